"""`onchange roll`, and `status` and `inventory` around it, on the real engine."""

import json
import sys
from pathlib import Path

import pytest
import yaml

from tests.samples import Code, component, members, raw, raw_server, ref, secret

NODES = ["n0", "n1", "n2"]


def group(image="image-1", **more):
    return component(
        "ComputeGroup", **members("ComputeGroup", NODES) | {"on_change": {"image": "ignore"}} | more, image_id=image
    )


def server_id(project, name):
    with project.cloud.store.transaction():
        return project.cloud.store.find("name", name)[0].id


def hosts(project):
    return yaml.safe_load(project.run("onchange", "inventory"))["a_a"]["hosts"]


@pytest.mark.floor
def test_a_roll_touches_no_other_member_and_no_volume_whatever_else_is_edited(operator, project):
    own_volume = raw("openstack.blockstorage.Volume", "own", size=1)
    server = Code("made['a'].servers['n0'].id")
    own_link = raw("openstack.compute.VolumeAttach", "own-link", instance_id=server, volume_id=ref("own"))
    demand = {"required-intent": {"require": [{"aspect": "image", "intent": "ignore"}]}}
    (project.folder / "policy.json").write_text(json.dumps(demand))
    project.up(group(), own_volume, own_link)
    project.up(group("image-2"), own_volume, own_link)
    assert operator.waiting() == {f"a/{node}": ["image"] for node in NODES}

    edits = {
        "nodes": ["new", "n0", "n1"],
        "flavor": "large",
        "extra_volumes": {"data": {"size": 20}, "more": {"size": 1}},
    }
    project.write(group("image-2", **edits), own_volume, own_link, raw_server("unrelated"))
    assert not operator.changing("roll", "n2", "--yes", status=1)
    assert "removed a/n2" in project.output

    project.write(group("image-2", **edits), own_volume)
    assert not operator.changing("roll", "n0", "--yes", status=1)
    assert "removes own-link, which depends on a/n0" in project.output

    project.write(group("image-2", **edits), own_volume, own_link)
    pack = ("--policy-pack", project.pack, "--policy-pack-config=policy.json")
    assert operator.changing("roll", "A-N0.a.internal", "--yes", *pack).actions() == {
        name: ["delete", "create"] for name in ("a-n0", "a-n0-data", "own-link")
    }
    assert (project.live("a-n0")["imageId"], project.live("a-n1")["imageId"]) == ("image-2", "image-1")
    assert operator.waiting() == {"a/n1": ["flavor", "image"]}
    assert {host: own["instance_id"] for host, own in hosts(project).items()} == {
        f"a-{node}": server_id(project, f"a-{node}") for node in NODES
    }
    assert hosts(project)["a-n1"]["node_fqdn"] == "a-n1.a.internal"
    project.write(group("image-2"), own_volume, own_link)
    assert [change["name"] for change in project.review()["changes"]] == ["a-n0"]


def test_a_roll_drains_keeps_the_limit_and_goes_on_after_a_failure(operator, project):
    log = project.folder / "drained"
    note = (
        f"import os; print(os.environ['ONCHANGE_MEMBER'], os.environ['ONCHANGE_EFFECT'], file=open({str(log)!r}, 'a'))"
    )
    paced = {"max_unavailable": 1, "rollout": {"drain": [sys.executable, "-c", note]}}
    project.up(group())
    project.write(group("image-2", **paced))
    assert not operator.changing("roll", "n0", "--yes", status=1)
    assert "Apply it first" in project.output
    project.up()

    project.cloud.faults = {("create", "a-n1")}
    operator.changing("roll", "a/*", "--yes", status=2)
    found = operator.members()
    assert [(one["condition"], one["id"], list(one["pending"])) for one in found.values()] == [
        ("ok", server_id(project, "a-n0"), []),
        ("missing", None, []),
        ("ok", server_id(project, "a-n2"), ["image"]),
    ]
    assert {host: own["instance_id"] for host, own in hosts(project).items()} == {
        f"a-{node}": found[f"a/{node}"]["id"] for node in ("n0", "n2")
    }
    assert log.read_text().splitlines() == ["n0 replace", "n1 replace"]

    project.cloud.faults = set()
    project.cloud.timeline.clear()
    assert set(operator.changing("roll", "a/*", "--yes").actions()) == {"a-n1", "a-n1-data", "a-n2", "a-n2-data"}
    assert log.read_text().splitlines()[-1] == "n2 replace"
    assert project.cloud.timeline.most_down([f"a-{node}" for node in NODES]) == 1
    assert project.review()["verdict"] == "No changes"


@pytest.mark.floor
def test_in_place_never_becomes_a_replacement_and_a_failed_rebuild_is_not_forgotten(operator, project):
    def program(image, text):
        intents = {"image": "ignore", "user_data": "ignore"}
        return component("ComputeGroup", nodes=NODES, image_id=image, user_data=secret(text), on_change=intents)

    project.up(program("image-1", "#!/bin/sh\necho swordfish"))
    project.up(program("image-2", "#!/bin/sh\necho marlin"))
    assert not operator.changing("roll", "n0", "--as=image=in_place", "--yes", status=1)
    assert "would be replaced" in project.output

    in_place = ("roll", "n0", "--as=image=in_place", "--as=user_data=ignore", "--yes")
    project.cloud.faults = {("update", "a-n0")}
    operator.changing(*in_place, status=2)
    failed = operator.members()["a/n0"]
    assert (failed["condition"], sorted(failed["pending"])) == ("failed", ["image", "user_data"])
    assert "pulumi up --refresh" in failed["advice"]
    project.cloud.faults = set()
    assert operator.changing(*in_place).actions() == {"a-n0": ["rebuild"]}

    project.cloud.drift("a-n0", "imageId", "image-0")
    project.cloud.drift("a-n1", "imageId", "image-2")
    project.pulumi("refresh", "--skip-preview")
    assert operator.waiting() == {"a/n0": ["image", "user_data"], "a/n1": ["user_data"], "a/n2": ["image", "user_data"]}
    project.pulumi("stack", "export", "--show-secrets", "--file=plain.json")
    said = [
        project.run("onchange", *words, "--state=plain.json") for words in (["status", "--format=json"], ["inventory"])
    ]
    assert "marlin" not in str(said) and "swordfish" not in str(said)


@pytest.mark.floor
def test_keys_that_give_no_diff_replace_and_hardware_is_kept(operator, project):
    def program(key, os, hostname):
        metal = {"os_reference_code": os, "hostname": hostname, "on_change": {"os": "ignore"}}
        return (
            component("VsiSet", **members("VsiSet", NODES[:2]), ssh_key_ids=[key]),
            component("BareMetalServer", "db", **metal),
        )

    project.up(*program("key-1", "UBUNTU_22_64", "db"))
    project.up(*program("key-2", "UBUNTU_24_64", "DB"))
    assert operator.changing("roll", "n1-001", "db", "--yes").actions() == {
        "a-n1-001": ["delete", "create"],
        "db": ["rebuild"],
    }
    assert "db/db keeps hostname pending" in project.output
    assert project.live("a-n1-001")["keys"] == ["key-2"]
    assert operator.waiting() == {"a/n0-001": ["ssh_keys"], "db/db": ["hostname"]}
    assert project.review()["changes"] == []


def test_an_adopted_server_is_replaced_only_for_what_needs_that(operator, project, other_project):
    port = raw(
        "openstack.networking.Port", "port", network_id="net-1", admin_state_up=True, binding={"vnic_type": "normal"}
    )
    other_project.up(port, raw_server("server", image_id="image-1", networks=[{"port": ref("port")}]))
    ids = {name: state["id"] for name, state in other_project.resources().items()}
    existing = {"n0": {"server": ids["server"], "ports": {"net": ids["port"]}}}

    def program(**more):
        return component(
            "ComputeGroup", existing=existing, on_change={"flavor": "ignore", "user_data": "ignore"}, **more
        )

    project.up(program())
    project.up(program(flavor="large"))
    assert [entry["action"] for entry in operator.changing("roll", "n0", "--yes")] == ["restart"]
    project.write(program(flavor="large", user_data="#!/bin/sh\ntrue"))
    assert [entry["action"] for entry in operator.changing("roll", "n0", "--yes")] == ["delete", "create"]
    assert project.review()["verdict"] == "No changes"
    assert operator.members()["a/n0"]["pending"] == {}


@pytest.mark.floor
def test_a_node_that_slurm_has_rebuilt_is_left_alone_and_only_the_named_are_read(operator, project):
    project.up(group())
    project.up(group("image-2"))
    for name in ("a-n0", "a-n2"):
        project.cloud.drift(name, "imageId", "image-2")
    assert not operator.changing("roll", "n0", "n1", input="n\n", status=1)
    assert "Nothing is deferred on a/n0." in project.output
    assert operator.waiting() == {"a/n1": ["image"], "a/n2": ["image"]}
    assert set(operator.changing("roll", "a/*", "--yes").actions()) == {"a-n1", "a-n1-data"}
    assert operator.waiting() == {}


def test_nodes_that_were_rebuilt_with_an_old_image_are_rolled_within_the_limit(operator, project):
    project.up(group("image-2", max_unavailable=1))
    for node in NODES:
        project.cloud.drift(f"a-{node}", "imageId", "image-1")
    project.cloud.timeline.clear()
    operator.changing("roll", "a/*", "--yes")
    assert {project.live(f"a-{node}")["imageId"] for node in NODES} == {"image-2"}
    assert project.cloud.timeline.most_down([f"a-{node}" for node in NODES]) == 1


@pytest.mark.floor
def test_a_roll_remakes_a_server_that_is_gone_and_never_forgets_a_volume(operator, project):
    def vanish(name, token):
        with project.cloud.store.transaction():
            [record] = (one for one in project.cloud.store.find("name", name) if one.type == token)
        project.cloud.delete(record.id, name)

    project.up(group())
    project.up(group("image-2"))
    for node in ("n0", "n1"):
        vanish(f"a-{node}-data", "openstack:compute/volumeAttach:VolumeAttach")
        vanish(f"a-{node}", "openstack:compute/instance:Instance")
    vanish("a-n1-data", "openstack:blockstorage/volume:Volume")

    before = project.resources()
    assert not operator.changing("roll", "n1", "--yes", status=1)
    assert "The cloud does not have a-n1-data" in project.output
    assert project.resources() == before
    assert operator.changing("roll", "n0", "--yes").actions() == {"a-n0": ["create"], "a-n0-data": ["create"]}


def test_a_declined_roll_leaves_a_failed_member_marked(operator, project):
    project.up(group())
    project.up(group("image-2"))
    project.cloud.faults = {("update", "a-n0")}
    operator.changing("roll", "n0", "--as=image=in_place", "--yes", status=2)
    assert not operator.changing("roll", "n0", input="n\n", status=1)
    assert operator.members()["a/n0"]["condition"] == "failed"


def test_no_command_goes_on_without_the_last_state(operator, project):
    project.up(group())
    project.write(group("image-2", nodes=["n0", "new"]))
    stacks = Path(project.env["PULUMI_BACKEND_URL"].removeprefix("file://"), ".pulumi", "stacks")
    (stacks / "project" / "dev.json").write_text('{"version": 3, "checkpoint": {')
    for command in ("roll n0 --yes", "apply --no-gate --yes", "review --no-gate", "status", "inventory"):
        assert not operator.changing(*command.split(), status=2)
        assert "error: Pulumi could not" in project.output
    (stacks / "project" / "dev.json.attrs").write_text("")
    project.run("onchange", "status", status=2)
    assert "an empty file that ends in .attrs" in project.output
