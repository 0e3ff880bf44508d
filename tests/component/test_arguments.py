"""Bad arguments are refused before anything registers, naming the argument, the cause and the fix."""

import sys

import pulumi
import pytest

import pulumi_onchange as onchange
from tests.samples import arguments, subnet

NET = {"name": "net", "network_id": "net-1"}
REFUSALS = {
    "ComputeGroup": [
        ({"imageId": "i"}, "imageId: is not an argument. Did you mean image_id?"),
        ({"flavor": None}, "flavor: is required."),
        ({"max_unavailable_percent": 0}, "max_unavailable_percent: must be more than 0, and at most 100."),
        ({"max_unavailable_percent": 101}, "max_unavailable_percent: must be more than 0, and at most 100."),
        ({"max_unavailable_percent": 50, "max_unavailable": 1}, "cannot be given with max_unavailable. Keep one."),
        ({"names": {"a-n1": "old"}}, "'a-n1' names no resource of this component"),
        ({"flavor": 2}, "flavor: must be text. In YAML, put it in quotes."),
        ({"image_id": " "}, "image_id: is empty."),
        ({"images": {"n0": ""}}, "images: is empty for n0."),
        ({"networks": [NET | {"networkId": "other"}]}, "networkId: is given as network_id too."),
        ({"nodes": ["a", "a-b"], "extra_volumes": {"b-c": {}, "c": {}}}, "'a-b-c' comes up 2 times"),
        ({"nodes": "n0"}, "nodes: should be a valid list."),
        ({"nodes": ["Node_0"]}, "'Node_0' is not a valid name"),
        ({"nodes": [f"n{i}" for i in range(10_001)]}, "at most 10000 items"),
        ({"networks": []}, "networks: is empty"),
        (
            {"networks": [{"name": "n", "netwrk_id": "i"}]},
            "networks[0].netwrk_id: is not a known key. Did you mean network_id?",
        ),
        ({"networks": [NET | {"ip_addresses": {"n1": "10.0.0.1"}}]}, "'n1' names no member"),
        ({"networks": [NET | {"ip_addresses": {"n0": "10.0.0"}}]}, "not an IP address"),
        ({"nodes": ["a", "b"], "floating_ips": {"a": "192.0.2.1", "b": "192.0.2.1"}}, "have the same address"),
        (
            {"networks": [NET, NET | {"name": "b"}], "floating_ips": {"n0": "192.0.2.1"}},
            "floating_ip_network: is needed",
        ),
        ({"on_change": {"image": "never"}}, "on_change.image: should be 'replace', 'in_place' or 'ignore'."),
        ({"on_change": {"user_data": "in_place"}}, "Use one of: replace, ignore."),
        ({"on_change": {"flavour": "ignore"}}, "Did you mean flavor?"),
        ({"on_change": {"image": "replace"}, "ignore_image_changes": True}, "contradicts on_change.image"),
        ({"on_change": {"image": "ignore"}, "ignore_image_changes": False}, "contradicts on_change.image"),
        ({"on_change": {"image": "in_place"}, "volume_backed": True}, "cannot be in_place with volume_backed"),
        ({"root_volume_size": 80}, "does nothing without volume_backed"),
        ({"extra_volumes": {"data": {"size": 0}}}, "extra_volumes.data.size: must be at least 1."),
        ({"max_unavailable": 0}, "max_unavailable: must be at least 1."),
        ({"images": {"n9": "i"}}, "images: 'n9' names no member"),
        ({"nodename_template": "${nod}.x"}, "The template knows node"),
        ({"nodes": ["a", "b"], "nodename_template": "x.${node}"}, "before the first dot"),
        ({"group_name": "control"}, "group_name: cannot be control"),
        ({"user_data": "#!/bin/sh\n" + "#" * 49_100}, "the cloud takes 49,149"),
        ({"user_data": "#cloud-config\nfqdn: x\n"}, "Use nodename_template"),
        ({"additional_cloud_config": "a: 1\n b: 2"}, "additional_cloud_config: is not valid YAML: line 2, column 3"),
        ({"images": dict.fromkeys(["zz"], "i"), "nodes": [f"n{i}" for i in range(40)]}, "n29 and 10 more."),
        ({"flavors": {"n1": "large"}}, "flavors: 'n1' names no member"),
        ({"user_data": '{"ignition": {"version": "3.4.0"}}'}, "is an Ignition config"),
        ({"user_data": "version: v1alpha1\nmachine:\n  network:\n    hostname: a\n"}, "is a Talos config"),
        ({"node_user_data": {"n0": "#ps1_sysnative\ndir\n"}}, "node_user_data.n0: is a Windows script"),
        ({"rollout": {}}, "rollout: is empty"),
        ({"rollout": {"drain": "kubectl drain"}}, "rollout.drain: should be a valid list"),
        ({"rollout": {"ready": []}}, "rollout.ready: names no program"),
        ({"rollout": {"ready": ["true"], "timeout_seconds": 0}}, "more than 0"),
        (
            {"import_ids": {"n0": {"server": "s", "ports": {"net": "p"}}}},
            "import_ids: is not an argument. Remove it, and give the ids of adopted machines in `existing`.",
        ),
    ],
    "GkeNodePool": [
        (
            {"node_config": {"machine_typ": "x"}},
            "node_config.machine_typ: is not a known key. Did you mean machine_type?",
        ),
        (
            {"node_config": {"secondary_boot_disks": [{}]}},
            "node_config.secondary_boot_disks[0].disk_image: is required.",
        ),
        ({"node_count": 1, "initial_node_count": 1}, "GKE refuses both"),
        ({"version": 1.33}, "put it in quotes"),
        ({"autoscaling": {"min_node_count": 3, "max_node_count": 2}}, "max_node_count: must be at least 3."),
        ({"name": "Pool"}, "not a valid name"),
        ({"adopted": True}, "adopted: is not an argument. Remove it, and give the ids"),
    ],
    "VsiSet": [
        ({"vsi_per_subnet": False}, "vsi_per_subnet: must be a number, not true or false."),
        ({"volumes": {"Data": {"capacity": 1}}}, "volumes: 'Data' is not a valid name"),
        ({"reserved_ips": {"n0-001": "10.0.0.300"}}, "n0-001 is not an IP address"),
        ({"prefix": "x" * 60}, "up to 63"),
        ({"subnets": [subnet("a"), subnet("a")]}, "'a' comes up 2 times"),
        ({"vsi_per_subnet": 10**9}, "must be from 0 to 10000"),
        ({"volumes": {f"v{i}": {"capacity": 1} for i in range(13)}}, "takes 12"),
        ({"user_data": "#!/bin/sh\n" + "é" * 32_000}, "is 64,011 bytes"),
        ({"user_data": "packages: [git]\n"}, "Make its first line #cloud-config"),
    ],
    "GceInstanceSet": [
        ({"startup_script": "a", "metadata": {"startup-script": "a"}}, "Keep only startup_script"),
        ({"startup_script": "#" * 262_144}, "the cloud takes 262,144"),
        ({"metadata": dict.fromkeys("abc", "#" * 200_000)}, "the cloud takes 512,000"),
        ({"metadata": {"user-data": "#cloud-config\n- a\n"}}, "user-data must be a YAML mapping"),
        ({"startup_script": "#!/bin/bash set -e apt-get update\n"}, "write the text after | and not >"),
        ({"metadata": {"user-data": "#!/bin/sh date\n\nreboot\n"}}, "has its commands on the #! line"),
        ({"reserve_internal_ip": True}, "subnetwork: is needed"),
    ],
    "BareMetalServer": [
        ({"existing": "db-1"}, "numeric hardware id"),
        ({"os_code": "x"}, "is not an argument"),
        ({"import_id": "1"}, "in `existing`"),
    ],
    "SlurmCluster": [
        ({"control": {"flavor": "small", "adopted": True}}, "control.adopted: is not a known key. Remove")
    ],
}


def refusal(declare, kind, args, opts=None):
    with pytest.raises(onchange.ArgumentError) as raised:
        getattr(onchange, kind)("a", args, opts)
    assert declare(lambda: None) == {}
    return raised.value


@pytest.mark.parametrize(
    ("kind", "bad", "words"),
    [pytest.param(kind, *case, id=case[1]) for kind, cases in REFUSALS.items() for case in cases],
)
def test_a_bad_argument_is_refused(declare, kind, bad, words):
    assert words in str(refusal(declare, kind, arguments(kind, **bad)))


def test_problems_of_every_kind_come_together(declare):
    bad = arguments("ComputeGroup", flavor=[], nodez=[], max_unavailable=0, user_data="#cloud-config\n[")
    opts = pulumi.ResourceOptions(replace_on_changes=["imageId"], delete_before_replace=True)
    assert {problem.argument for problem in refusal(declare, "ComputeGroup", bad, opts).problems} == {
        *("flavor", "nodez", "max_unavailable", "user_data", "opts.replace_on_changes", "opts.delete_before_replace")
    }


def test_an_output_cannot_decide_which_resources_exist(declare):
    bad = arguments("ComputeGroup", nodes=pulumi.Output.from_input(["n0"]))
    assert "nodes: decides which resources exist" in str(refusal(declare, "ComputeGroup", bad))


def test_a_node_cannot_be_in_two_groups_of_one_cluster(declare):
    def program():
        for name, cluster in (("one", "slurmci-RL9-12"), ("two", "other"), ("three", "slurmci-rl9-12")):
            onchange.ComputeGroup(name, arguments("ComputeGroup", cluster, role="control"))

    with pytest.raises(onchange.ArgumentError, match=r"(?s)'three'.*same hostname as n0 of ComputeGroup 'one'"):
        declare(program)


def test_an_output_is_checked_like_a_plain_value_before_any_child_registers(declare):
    same = {node: pulumi.Output.secret("10.0.0.1") for node in "ab"}
    with pytest.raises(onchange.ArgumentError, match="a and b have the same address"):
        bad = arguments("ComputeGroup", nodes=list(same), networks=[NET | {"ip_addresses": same}])
        declare(lambda: onchange.ComputeGroup("a", bad))
    assert set(declare.inputs) <= {"a"}


def test_an_ignored_machine_cannot_be_inside_one_output(declare):
    bad = arguments("GkeNodePool", node_config=pulumi.Output.from_input({}), on_change={"machine": "ignore"})
    assert "Make it a dict whose values are Outputs" in str(refusal(declare, "GkeNodePool", bad))


def test_a_missing_ibm_sdk_gives_the_command_that_generates_it(declare, monkeypatch):
    monkeypatch.setitem(sys.modules, "pulumi_ibm", None)
    with pytest.raises(pulumi.RunError, match="pulumi package add terraform-provider ibm-cloud/ibm"):
        onchange.VsiSet("a", arguments("VsiSet"))
