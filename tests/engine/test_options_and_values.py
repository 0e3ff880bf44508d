"""Callers' options reach the children, and unknown and secret values work wherever they are passed."""

import json

import pytest

from tests.samples import CLOUD_CONFIG, FLEETS, IMAGE, Code, component, members, secret, unknown

CLOUDS = {"ComputeGroup": "openstack", "GkeNodePool": "gcp", "GceInstanceSet": "gcp", "VsiSet": "ibm"}
KINDS = [*CLOUDS, "BareMetalServer"]
PASSWORD = "#cloud-config\npassword: hunter2\n"


def test_provider_protect_and_aliases_reach_every_child(project):
    providers = [f"{cloud}_provider = {cloud}.Provider('mine')" for cloud in ("openstack", "gcp", "ibm")]

    def program(suffix, image="image-1", aliased=False):
        for kind in KINDS:
            opts = {"provider": Code(f"{CLOUDS.get(kind, 'ibm')}_provider"), "protect": True}
            opts |= {"aliases": [Code(f"pulumi.Alias(name='{kind} old')")]} if aliased else {}
            own = members(kind, ["n0"]) | {IMAGE[kind]: image} if kind in FLEETS else {}
            line = component(kind, kind.lower(), opts, **own)
            yield line.replace(f"({kind.lower()!r},", f"('{kind} {suffix}',")

    project.up(*providers, *program("old"))
    children = [state for state in project.resources().values() if "onchange:index:" in state["urn"]]
    assert len(children) > 10
    assert all(child["protect"] for child in children)
    assert all("::mine::" in child["provider"] for child in children if "dynamic" not in child["type"])
    assert project.deploy(*providers, *program("new", aliased=True)) == []
    assert project.fails(*providers, *program("new", "image-2"), saying="marked for protection") == []


@pytest.mark.parametrize("wrap", [unknown, secret])
def test_every_value_can_be_an_output(project, wrap):
    def wrapped(**values):
        return {key: wrap(value) for key, value in values.items()}

    def program(password):
        network = {"name": "net", "ip_addresses": wrapped(n0="10.0.0.5"), **wrapped(network_id="n", subnet_id="s")}
        return (
            component(
                "ComputeGroup",
                "group",
                networks=[network],
                volume_backed=True,
                on_change={"user_data": "ignore", "image": "ignore"},
                extra_volumes={"data": wrapped(size=10)},
                floating_ips=wrapped(n0="203.0.113.1"),
                pin_to=wrapped(n0="host"),
                additional_cloud_config="timezone: ${zone}",
                additional_cloud_config_vars=wrapped(zone="UTC"),
                **wrapped(image_id="image-1", flavor="small", user_data=password, security_group_ids=["web"]),
                **wrapped(root_volume_size=50, availability_zone="az", control_address="10.0.0.1", key_pair="key"),
            ),
            component(
                "GkeNodePool",
                "pool",
                node_config={"machine_type": wrap("small"), "metadata": wrap({"token": "hunter2"})},
                **wrapped(cluster="c", location="l", version="1.33", autoscaling={"min_node_count": 1}),
            ),
            component("GkeNodePool", "whole", **wrapped(node_config={"spot": True}, node_drain_configs=[{}])),
            component(
                "VsiSet",
                "vsi",
                subnets=[{"name": "n0", **wrapped(id="subnet", zone="eu-de-1")}],
                volumes={"data": wrapped(capacity=10, encryption_key="crn")},
                on_change={"user_data": "ignore"},
                ssh_key_ids=[wrap("key-1")],
                **wrapped(vpc_id="vpc", image_id="image-1", profile="small", user_data=password, tags=["a"]),
            ),
            component(
                "GceInstanceSet",
                "gce",
                data_disks={"data": wrapped(size=10)},
                reserve_external_ip=True,
                on_change={"startup_script": "ignore"},
                metadata={"user-data": wrap(CLOUD_CONFIG)},
                **wrapped(zone="europe-west4-a", image="image-1", startup_script=password, labels={"a": "b"}),
            ),
            component("BareMetalServer", "metal", **wrapped(hostname="db", os_reference_code="ROCKY_9_64")),
        )

    project.write(*program(PASSWORD))
    first = project.review("--policy-pack", project.pack)
    assert (first["worst"], first["violations"]) == ("create", [])
    project.up()
    assert project.up(*program(PASSWORD + "timeout: 1\n")) == []
    pending = project.outputs()["pending"]
    assert pending["vsi"]["n0-001"]["user_data"]["target"].startswith("[secret]" if wrap is secret else "sha1:")
    assert {name for name, held in pending.items() if held} == {"group", "vsi", "gce"}
    if wrap is secret:
        assert project.review()["changes"] == []
        assert "hunter2" not in project.output + project.pulumi("stack", "export") + json.dumps(pending)


def test_the_same_value_as_a_secret_replaces_nothing(project):
    def program(wrap):
        return (component(kind, kind.lower(), user_data=wrap(PASSWORD), image_id=wrap("i")) for kind in FLEETS[:2])

    project.up(*program(str))
    assert project.deploy(*program(secret)) == []


def test_bad_arguments_and_options_are_reported_together_before_anything_registers(project):
    line = component("ComputeGroup", "a", {"ignore_changes": ["imageId"]}, flavour="small", nodes=["a", "a"])
    assert project.fails(line, saying="flavour: is not an argument. Did you mean flavor?") == []
    assert "opts.ignore_changes: does not reach" in project.output
    assert "'a' comes up 2 times" in project.output
    assert "Traceback" not in project.output
    assert "onchange:index" not in project.pulumi("stack", "export")


def test_depending_on_a_component_waits_for_every_member_and_no_other_cloud_is_imported(project):
    project.start_python_afresh()
    journal = project.up(
        component("ComputeGroup", nodes=["n0", "n1", "n2"], max_unavailable=1),
        "openstack.networking.Network('after', opts=pulumi.ResourceOptions(depends_on=[made['a']]))",
        "import sys",
        "assert not {'pulumi_gcp', 'pulumi_ibm', 'SoftLayer', 'pulumi_policy'} & set(sys.modules)",
    )
    assert journal[-1]["name"] == "after"
    assert len(project.resources()["after"]["dependencies"]) >= 6


def test_retaining_reaches_the_children(project):
    project.up(component("ComputeGroup", "a", {"retain_on_delete": True}))
    assert project.up("") == []
