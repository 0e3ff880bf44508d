import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from pulumi_onchange import ArgumentError, ComputeGroup, inventory_yaml, merge_inventories
from tests.samples import arguments


def test_the_appliances_settings_reach_the_server_and_its_ports(declare):
    settings = {
        "networks": [
            {"name": "net", "network_id": "n1", "subnet_id": "s1", "ip_addresses": {"n0": "10.0.0.1"}},
            {"name": "fabric", "network_id": "n2", "vnic_type": "direct", "no_security_groups": True},
        ],
        "security_group_ids": ["ssh"],
        "server_group_id": "spread",
        "availability_zone": "east",
        "pin_to": {"n0": "ironic-uuid"},
        "volume_backed": True,
        "root_volume_type": "ssd",
        "nodename_template": "${node}.${environment_name}.${cluster_domain_suffix}",
        "environment_root": "/srv/environments/prod",
        "compute_init_enable": ["compute"],
        "gateway_ip": "10.0.0.254",
    }
    made = declare(lambda: ComputeGroup("a", arguments("ComputeGroup", **settings)))
    server, access, fabric = made["a-n0"], made["a-n0-net"], made["a-n0-fabric"]
    assert (server["name"], server["userData"]) == ("n0", "#cloud-config\nfqdn: n0.prod.internal\n")
    assert (server["availabilityZoneHints"], server["schedulerHints"]) == ("east::ironic-uuid", [{"group": "spread"}])
    assert not {"imageId", "availabilityZone"} & set(server)
    assert server["blockDevices"][0].items() >= {"uuid": "image-1", "volumeSize": 40, "volumeType": "ssd"}.items()
    assert server["metadata"] == {
        "compute": "true",
        "access_ip": "10.0.0.1",
        "environment_root": "/srv/environments/prod",
        "gateway_ip": "10.0.0.254",
    }
    assert [nic["accessNetwork"] for nic in server["networks"]] == [True, False]
    assert (access["fixedIps"], access["securityGroupIds"]) == ([{"subnetId": "s1", "ipAddress": "10.0.0.1"}], ["ssh"])
    assert (fabric["binding"], fabric["noSecurityGroups"], "securityGroupIds" in fabric) == (
        {"vnicType": "direct"},
        True,
        False,
    )


def test_ansible_reads_merged_groups_with_a_canary_and_text_stays_text(declare, tmp_path):
    hosts, template = tmp_path / "hosts.yml", "{{ 6 * 7 }}"

    def program():
        general = ComputeGroup("general", arguments("ComputeGroup", "hpc", nodes=["n0", "n1"], images={"n1": template}))
        gpu = ComputeGroup("gpu", arguments("ComputeGroup", "hpc", nodes=["g0"], image_id="cuda"))
        inventory_yaml(general.inventory, gpu.inventory, {"control": {"hosts": {"ctl": {}}}}).apply(hosts.write_text)

    declare(program)
    command = [Path(sys.executable).with_name("ansible"), "compute", "-i", hosts, "-m", "debug", "-a", "var=image_id"]
    env = os.environ | {"LC_ALL": "C.UTF-8", "HOME": str(tmp_path)}
    subprocess.run(
        [*command, "-c", "local", "--tree", tmp_path / "out"], env=env, input=b"", capture_output=True, check=True
    )
    images = {file.name: json.loads(file.read_text())["image_id"] for file in (tmp_path / "out").iterdir()}
    assert images == {"hpc-n0": "image-1", "hpc-n1": template, "hpc-g0": "cuda"}


def test_inventories_that_disagree_are_not_merged(declare):
    with pytest.raises(ArgumentError, match=r"all\.vars\.openhpc_cluster_name: differs"):
        declare(lambda: merge_inventories(*(ComputeGroup(n, arguments("ComputeGroup", n)).inventory for n in "ab")))
