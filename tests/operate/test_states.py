"""`status` and `inventory` over the first release's states, edited as unfinished updates leave them. No engine."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from pulumi_onchange.catalog import builtin
from pulumi_onchange.common.errors import ToolError
from pulumi_onchange.operate import ansible, choice, inventory, status
from pulumi_onchange.operate.fleet import Fleet
from pulumi_onchange.operate.roll.options import intents_in
from pulumi_onchange.pulumi_io import SECRET, export
from tests.samples import ROOT

BIN = Path(sys.executable).parent


class Stack:
    def __init__(self, name="slurm"):
        self.document = json.loads((ROOT / "tests/release/states/0.1.0" / f"{name}.json").read_text())
        self.resources = self.document["deployment"]["resources"]

    def __getitem__(self, name):
        return next(one for one in self.resources if one["urn"].endswith(f"::{name}"))

    @property
    def fleet(self):
        return Fleet.of(export.read(self.document), builtin())

    def members(self):
        return {one["member"]: one for one in status.as_json(self.fleet, status.of(self.fleet.members))["members"]}

    def listed(self, *only):
        return ansible.as_list(inventory.of(self.fleet, only).groups)


@pytest.fixture
def halfway():
    """The image was deferred on three nodes. Then a roll replaced one, and deleted another."""
    stack, change = Stack(), {"image": {"current": "rocky-9.5", "target": "rocky-9.6"}}
    stack["general"]["outputs"]["pending"] = {f"compute-{number}": change for number in range(3)}
    stack["general-compute-0"]["id"] = "new"
    stack["general-compute-0"]["outputs"] |= {"id": "new", "imageId": "rocky-9.6", "created": "today"}
    stack["general-compute-1"]["pendingReplacement"] = True
    return stack


def test_a_roll_that_stopped_halfway(halfway):
    assert list(status.by_component(halfway.fleet, status.of(halfway.fleet.members)))[:8] == [
        "onchange-examples/slurm: 4 members: 2 up to date, 1 with deferred changes, 1 missing",
        "If the last update did not finish, `onchange review` shows the members that it never got to.",
        "",
        "general (ComputeGroup)",
        "  missing: compute-1",
        "    It has no machine. Fix whatever stopped the last update, and run `onchange apply`.",
        "  deferred image, rocky-9.5 → rocky-9.6: compute-2",
        "  up to date: compute-0",
    ]
    listed = halfway.listed()
    assert listed["hpc_general"]["hosts"] == ["hpc-compute-0", "hpc-compute-2"]
    assert listed["_meta"]["hostvars"]["hpc-compute-0"]["instance_id"] == "new"


def test_what_the_outputs_do_not_know(halfway):
    halfway.resources.remove(gone := halfway["general-compute-1"])
    assert halfway.members()["compute-1"]["condition"] == "missing"
    halfway.document["deployment"]["pending_operations"] = [{"type": "creating", "resource": gone}]
    halfway["general-compute-0"]["initErrors"] = halfway["general-compute-2"]["initErrors"] = ["it says swordfish"]
    del halfway["general-compute-0"]["outputs"]["created"]
    halfway["general-compute-2"]["outputs"]["imageId"] = "rocky-9.6"
    found = halfway.members()
    assert [(one["condition"], list(one["pending"]), "--refresh" in str(one["advice"])) for one in found.values()] == [
        ("failed", [], False),
        ("interrupted", [], False),
        ("failed", ["image"], True),
        ("ok", [], False),
    ]
    assert "swordfish" not in str(found)


@pytest.mark.parametrize(
    ("name", "count"), [("slurm", 4), ("gce", 2), ("landing-zone", 3), ("bare-metal", 1), ("gke", 0)]
)
def test_every_machine_is_a_host_with_an_address(name, count):
    stack = Stack(name)
    assert {one["condition"] for one in stack.members().values()} == {"ok"}
    assert len({own["ansible_host"] for own in stack.listed()["_meta"]["hostvars"].values()}) == count


def test_the_children_give_the_hosts_that_the_output_had_even_where_it_is_secret_or_lacks_one():
    stack = Stack()
    groups = [stack[name]["outputs"]["inventory"][f"hpc_{name}"]["hosts"] for name in ("general", "interactive")]
    expected = groups[0] | groups[1]
    assert stack.listed()["_meta"]["hostvars"] == expected
    del groups[0]["hpc-compute-1"]
    assert stack.listed()["_meta"]["hostvars"] == expected
    stack["interactive"]["outputs"]["inventory"] = SECRET
    stack["interactive-floating-ip-631f0814"]["outputs"]["floatingIp"] = SECRET
    assert SECRET not in str(listed := stack.listed("interactive"))
    assert listed["_meta"]["hostvars"]["hpc-login-0"]["ansible_host"] == expected["hpc-login-0"]["ansible_host"]


def test_two_clusters_keep_their_own_names():
    stack = Stack()
    stack["interactive"]["outputs"]["inventory"]["all"]["vars"]["openhpc_cluster_name"] = "other"
    listed = stack.listed()
    assert listed["all"]["vars"] == {"cluster_compute_groups": ["general"], "cluster_domain_suffix": "internal"}
    assert [own["openhpc_cluster_name"] for own in listed["_meta"]["hostvars"].values()] == ["hpc"] * 3 + ["other"]


def test_ansible_reads_the_file_and_the_script_alike(halfway, tmp_path):
    halfway["general"]["outputs"]["inventory"]["hpc_general"]["vars"]["image_id"] = "{{ 6 * 7 }}"
    (tmp_path / "state.json").write_text(json.dumps(halfway.document), encoding="utf-8-sig")
    (tmp_path / "script").write_text('#!/bin/sh\nexec onchange inventory --state state.json "$@"\n')
    (tmp_path / "script").chmod(0o755)
    env = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}", "HOME": str(tmp_path), "LC_ALL": "C.UTF-8"}

    def run(*command):
        return subprocess.run(
            command, cwd=tmp_path, env=env, input="", capture_output=True, text=True, check=True
        ).stdout

    (tmp_path / "hosts.yml").write_text(run("./script"))
    of_file, of_script = (json.loads(run("ansible-inventory", "-i", one, "--list")) for one in ("hosts.yml", "script"))
    assert of_file["_meta"]["hostvars"] == of_script["_meta"]["hostvars"]
    assert of_file["compute"] == of_script["compute"] == {"children": ["hpc_general"]}
    host = of_script["_meta"]["hostvars"]["hpc-compute-0"]
    assert (host["instance_id"], host["image_id"]) == ("new", {"__ansible_unsafe": "{{ 6 * 7 }}"})
    assert json.loads(run("./script", "--host", "hpc-compute-0"))["instance_id"] == "new"


def test_names():
    stack = Stack()
    stack["interactive-login-0"]["urn"] = stack["interactive-login-0"]["urn"].replace("login-0", "compute-2")

    def chosen(*names):
        return [str(member) for member in choice.members(stack.fleet, names)]

    assert chosen("compute-0", "HPC-compute-0.hpc.internal", "general-compute-0") == ["general/compute-0"]
    assert chosen("*-2") == chosen("general/compute-2", "hpc-login-0") == ["general/compute-2", "interactive/compute-2"]
    mistakes = {
        "compute-2": "could be any of",
        "general": "is a component",
        "comptue-0": "Did you mean",
        "x*": "matches no",
    }
    for name, message in mistakes.items():
        with pytest.raises(ToolError, match=message):
            chosen(name)


@pytest.mark.parametrize("words", [["image"], ["image=rebuild"], ["image=replace", "image=in_place"]])
def test_a_bad_intent(words):
    with pytest.raises(ToolError, match="--as"):
        intents_in(words)
