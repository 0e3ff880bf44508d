"""Text stays text in each form of an inventory, as the real Ansible reads it."""

import asyncio
import base64
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pulumi_onchange import ArgumentError, inventory_yaml
from pulumi_onchange.common.errors import ToolError
from pulumi_onchange.operate import ansible
from pulumi_onchange.operate.inventory import Group

TEMPLATES = ["{{ 6 * 7 }}", "{% if 1 %}x{% endif %}", "a{# b #}", "#jinja2:variable_start_string:'<'\n< 6 * 7 }}"]
ODD = ["007", "1:30", "no", "~", "<<", "=", "[1]", "!vault x", " a ", "é\x85"]
PATTERNS = ["n[1:3]", "n[a:c].example", "n[1", "a:22", "10.0.0.1:22", "[::1]:22"]
_PLAY = """
- hosts: all
  gather_facts: false
  tasks:
    - debug:
        msg: "{{ [inventory_hostname, texts, groups] | to_json | b64encode }}"
"""


def of_a_program(groups):
    async def written():
        plain = {
            name: {"hosts": group.hosts, "children": dict.fromkeys(group.children)} for name, group in groups.items()
        }
        return await inventory_yaml(plain).future()

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        return runner.run(written())


def as_script(groups):
    return f"#!/bin/sh\ncat <<'END'\n{json.dumps(ansible.as_list(groups))}\nEND\n"


def as_ansible_sees(folder, text):
    inventory = folder / ("script" if text.startswith("#!") else "hosts.yml")
    inventory.write_text(text)
    inventory.chmod(0o755 if text.startswith("#!") else 0o644)
    (folder / "play.yml").write_text(_PLAY)
    command = [Path(sys.executable).parent / "ansible-playbook", "-i", inventory, "--connection=local", "play.yml"]
    env = os.environ | {"HOME": str(folder), "LC_ALL": "C.UTF-8"}
    done = subprocess.run(command, cwd=folder, env=env, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return [json.loads(base64.b64decode(said)) for said in re.findall(r'"msg": "(.*)"', done.stdout)]


@pytest.mark.parametrize("write", [of_a_program, ansible.as_yaml, as_script])
def test_values_and_the_names_of_hosts_and_groups_reach_a_play_unchanged(tmp_path, write):
    texts = [*TEMPLATES, *ODD, *PATTERNS]
    hosts = [*TEMPLATES, "007", "no", "fe80::1", "a:b", *(PATTERNS if write is as_script else ())]
    value = [*texts, dict(zip(texts, texts, strict=True))]
    names = [f"g{text}" for text in texts]
    groups = {"top": Group({host: {"texts": value} for host in hosts}, children=dict.fromkeys(names))}
    groups |= {name: Group({"007": {}}) for name in (*names, "007")}
    found = as_ansible_sees(tmp_path, write(groups))
    assert {host: own for host, own, _ in found} == dict.fromkeys(hosts, value)
    members = found[0][2]
    assert members.keys() == {"all", "ungrouped", *groups}
    assert sorted(members["top"]) == sorted(hosts)


@pytest.mark.parametrize("host", PATTERNS)
def test_a_name_that_yaml_cannot_carry_is_refused(host):
    groups = {"top": Group({host: {}})}
    with pytest.raises(ToolError, match=r"would read as a (range|host and a port).* --list"):
        ansible.as_yaml(groups)
    with pytest.raises(ArgumentError, match="by a plain name"):
        of_a_program(groups)


@pytest.mark.parametrize(
    "groups", [{"_meta": Group({"a": {}})}, {"top": Group({"a": {"networks": {"__ansible_vault": "x"}}})}]
)
def test_a_name_that_a_script_cannot_carry_is_refused(groups):
    with pytest.raises(ToolError, match="Use the YAML inventory"):
        ansible.as_list(groups)


@pytest.mark.parametrize("write", [of_a_program, ansible.as_yaml, as_script])
def test_a_host_whose_variables_would_go_to_other_hosts_is_refused(write):
    with pytest.raises((ArgumentError, ToolError), match="names a host and a group"):
        write({"web": Group({"db": {"ansible_host": "10.0.0.1"}}), "db": Group({"db-0": {}})})


@pytest.mark.parametrize("write", [ansible.as_yaml, as_script])
def test_a_variable_that_is_nested_too_deeply_is_refused(write):
    with pytest.raises(ToolError, match="more than 50 levels"):
        write({"all": Group(vars={"a": json.loads("[" * 900 + "]" * 900)})})
