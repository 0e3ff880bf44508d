"""SlurmCluster against mocks: what groups inherit, what the appliance needs, and whose arguments an error names."""

import os
import subprocess

import pulumi
import pytest
import yaml

from pulumi_onchange import ArgumentError, SlurmCluster, SlurmClusterArgs
from pulumi_onchange.component.shapes import members_of
from pulumi_onchange.openstack.slurm_cluster_args import ControlNode, NodeGroup
from pulumi_onchange.openstack.slurm_cluster_control import mounting
from pulumi_onchange.openstack.slurm_cluster_groups import groups_of
from tests.docs.pages import PAGES

# From environments/site/tofu of stackhpc/ansible-slurm-appliance, at commit f49fc24f.
CLUSTER_VARIABLES = """cluster_name cluster_domain_suffix cluster_networks key_pair control_ip_addresses
control_node_flavor login cluster_image_id compute additional_nodegroups environment_root
state_dir state_volume_size state_volume_type
state_volume_provisioning home_volume_size home_volume_type home_volume_provisioning vnic_types login_security_groups
nonlogin_security_groups volume_backed_instances root_volume_size root_volume_type gateway_ip cluster_nodename_template
config_drive additional_cloud_config additional_cloud_config_vars control_server_group_id"""
GROUP_KEYS = """nodes flavor image_id extra_networks vnic_types compute_init_enable ignore_image_changes
volume_backed_instances root_volume_size root_volume_type extra_volumes fip_addresses fip_network match_ironic_node
availability_zone ip_addresses gateway_ip nodename_template security_group_ids additional_cloud_config
additional_cloud_config_vars server_group_id"""
HOST_VARIABLES = {"ansible_host", "instance_id", "networks", "node_fqdn", "volumes"}


def group(*nodes, **more):
    return {"nodes": list(nodes), "flavor": "small", **more}


def arguments(**more):
    return {
        "cluster_name": "hpc",
        "image_id": "image-1",
        "networks": [{"name": "net", "network_id": "net-1"}],
        "control": {"flavor": "small"},
        "compute": {"general": group("c0")},
    } | more


def test_each_variable_of_the_appliance_is_an_argument_or_the_manual_names_its_argument():
    table = PAGES["docs/reference/slurm-cluster.md"].partition("## From the appliance")[2].partition("\n## ")[0]
    rows = [[cell.strip(" `") for cell in row.split("|")[1:3]] for row in table.splitlines() if row.startswith("| `")]
    renamed = {theirs: ours for cell, ours in rows for theirs in cell.split("`, `")}
    known = {*members_of(SlurmClusterArgs), *(f"control.{key}" for key in members_of(ControlNode))}
    known.add("networks[].ip_addresses")
    assert {renamed.get(name, name) for name in CLUSTER_VARIABLES.split()} <= known
    assert {renamed.get(name, name) for name in GROUP_KEYS.split()} <= {
        *members_of(NodeGroup),
        "networks[].ip_addresses",
    }


def test_groups_inherit_and_the_inventory_has_all_that_the_playbooks_read(declare, monkeypatch):
    monkeypatch.setattr("tests.conftest.Recorder.call", lambda *_: {"name": "sub", "cidr": "10.0.0.0/24"})
    args = arguments(
        key_pair="key",
        security_group_ids=["inside"],
        login_security_group_ids=["inside", "ssh"],
        volume_backed=True,
        root_volume_size=20,
        state_dir="/srv/state",
        networks=[{"name": "net", "network_id": "net-1", "ip_addresses": {"control": "10.0.0.1"}}],
        login={"front": group("l0", floating_ips={"l0": "203.0.113.1"})},
        compute={"general": group("c0"), "big": group("c1", image_id="image-2", volume_backed=False)},
    )
    found = {}
    made = declare(lambda: pulumi.export("all", SlurmCluster("hpc", args).inventory.apply(found.update)))

    assert [(made[name]["name"], made[name]["size"]) for name in ("hpc-state", "hpc-home")] == [
        ("hpc-state", 150),
        ("hpc-home", 100),
    ]
    assert made["hpc-control-control-home"]["volumeId"] == "hpc-home-id"
    config = yaml.safe_load(made["hpc-control-control"]["userData"])
    assert config["mounts"] == [["LABEL=state", "/srv/state"], ["LABEL=home", "/exports/home"]]
    assert config["fqdn"] == "hpc-control.hpc.internal"
    assert made["hpc-control-control-net"]["fixedIps"] == [{"ipAddress": "10.0.0.1"}]
    assert made["hpc-front-l0-net"]["securityGroupIds"] == ["inside", "ssh"]
    assert made["hpc-general-c0-net"]["securityGroupIds"] == ["inside"]
    assert made["hpc-general-c0"]["blockDevices"][0]["volumeSize"] == 20
    big = made["hpc-big-c1"]
    assert (big["imageId"], big["keyPair"], big["metadata"]["control_address"]) == ("image-2", "key", "10.0.0.1")

    assert found["all"]["vars"] == {
        "openhpc_cluster_name": "hpc",
        "cluster_domain_suffix": "internal",
        "cluster_home_volume": True,
        "cluster_compute_groups": ["big", "general"],
        "cluster_subnets": [{"name": "sub", "cidr": "10.0.0.0/24"}],
    }
    assert {name: sorted(one["children"]) for name, one in found.items() if "children" in one} == {
        "control": ["hpc_control"],
        "login": ["hpc_front"],
        "compute": ["hpc_big", "hpc_general"],
        "additional": [],
        **{key: [f"hpc_{key}"] for key in ("front", "big", "general")},
    }
    assert found["control"]["vars"] == {"appliances_state_dir": "/srv/state"}
    assert found["hpc_big"]["vars"] == {"image_id": "image-2"}
    assert set(found["hpc_control"]["hosts"]["hpc-control"]) == HOST_VARIABLES
    assert set(found["hpc_front"]["hosts"]["hpc-l0"]) == HOST_VARIABLES | {"node_fip"}


def test_groups_share_the_budget_and_only_compute_nodes_are_drained_through_slurm():
    compute = {"general": group("c0"), "own": group("c1", max_unavailable=5)}
    compute["checked"] = group("c2", rollout={"ready": ["true"]})
    args = arguments(rollout={"slurm": {}}, login={"front": group("l0")}, compute=compute)
    assert {one.key: one.arguments("hpc", ())["rollout"] for one in groups_of(args)} == {
        "control": {"budget": "hpc"},
        "front": {"budget": "hpc"},
        "general": {"slurm": {}, "budget": "hpc"},
        "own": {"slurm": {}, "budget": "hpc-own"},
        "checked": {"slurm": {}, "ready": ["true"], "budget": "hpc"},
    }


@pytest.mark.parametrize(
    ("more", "argument"),
    [
        ({"compute": {"general": group("BAD_")}}, "compute.general.nodes"),
        ({"compute": {"general": group("c0", flavors={"c9": "large"})}}, "compute.general.flavors"),
        (
            {"compute": {"general": group("c0", on_change={"user_data": "in_place"})}},
            "compute.general.on_change.user_data",
        ),
        ({"on_change": {"image": "in_place"}, "volume_backed": True}, "on_change.image"),
        ({"compute": {"default": group("c0")}}, "compute.default"),
        ({"login": {"front": group("c0")}}, "compute.general.nodes"),
        ({"additional_nodegroups": {"squid": group("control")}}, "additional_nodegroups.squid.nodes"),
        (
            {
                "login": {
                    "a": group("l0", extra_networks=[{"name": "b", "network_id": "b", "ip_addresses": {"l0": "?"}}])
                }
            },
            "login.a.extra_networks[0].ip_addresses",
        ),
        ({"additional_cloud_config": "mounts: []"}, "additional_cloud_config"),
        ({"control": {"flavor": "small", "rollout": {"slurm": {}}}}, "control.rollout.slurm"),
        ({"state_volume_provisioning": "none"}, "state_volume_provisioning"),
        ({"home_volume_size": 0}, "home_volume_size"),
        ({"state_dir": "state; reboot"}, "state_dir"),
        ({"vnic_types": {"nett": "direct"}}, "vnic_types"),
    ],
)
def test_an_error_names_the_clusters_own_argument_before_anything_registers(declare, more, argument):
    with pytest.raises(ArgumentError, match="SlurmCluster 'hpc' cannot") as raised:
        declare(lambda: SlurmCluster("hpc", arguments(**more)))
    assert ([problem.argument for problem in raised.value.problems], declare.inputs) == ([argument], {})


def test_the_boot_command_formats_an_empty_disk_and_no_other(tmp_path):
    [command] = yaml.safe_load(mounting({"state": "0123456789abcdef01234567"}, "/state"))["bootcmd"]
    command[2] = command[2].replace("/dev/disk/by-id", str(tmp_path))
    disk = tmp_path / "virtio-0123456789abcdef0123"
    disk.write_bytes(bytes(8 << 20))

    def boot():
        env = {"PATH": f"{os.defpath}:/usr/sbin:/sbin"}
        return subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout

    boot()
    formatted = disk.read_bytes()
    assert 'LABEL="state"' in boot()
    assert disk.read_bytes() == formatted
