"""Edits and refactors that could cost a machine, a disk or an address which nobody asked to lose."""

import json
import shlex

import pytest
import yaml

from tests.samples import Code, component, members, raw, ref, secret, subnet, unknown

TRANSFORM = "pulumi.runtime.register_resource_transform(lambda a: pulumi.ResourceTransformResult(a.props, a.opts))"
NULL = Code("pulumi.Output.from_input(None)")
NODES = ["n0", "n1", "n2"]
SERVERS = [f"a-{node}" for node in NODES]


def network(name="net", network_id="net-1", last=None):
    addresses = {"ip_addresses": {node: f"10.0.0.{last + n}" for n, node in enumerate(NODES)}} if last else {}
    return [{"name": name, "network_id": network_id, **addresses}]


@pytest.mark.floor
def test_a_transform_that_changes_nothing_changes_nothing(project):
    def program(size, network_id):
        return (
            TRANSFORM,
            component("GceInstanceSet", "gce", data_disks={"data": {"size": size}}),
            component("ComputeGroup", nodes=NODES, networks=network(network_id=network_id), max_unavailable=1),
        )

    project.up(*program(100, "net-1"))
    project.write(*program(10, "net-1"))
    project.pulumi("preview", status="failure")
    assert "would destroy the disk gce-n0-data. A disk cannot shrink" in project.output
    project.cloud.delays = {"*": 0.1}
    project.cloud.timeline.clear()
    assert project.up(*program(100, "net-2")).of("a-n0-net") == ["create", "delete"]
    assert project.cloud.timeline.most_down(SERVERS) == 1


@pytest.mark.floor
def test_making_a_provider_explicit_replaces_nothing(project, is_recent):
    def program(opts):
        return (
            "mine = ibm.Provider('mine')",
            component("BareMetalServer", "metal", opts),
            component("VsiSet", "vsi", opts, **members("VsiSet", ["n0"])),
        )

    project.up(*program({}))
    explicit = program({"providers": Code("[mine]")})
    if is_recent:
        assert project.up(*explicit) == []
    else:
        assert project.fails(*explicit, saying="opts.provider: needs Pulumi CLI 3.260.0 or newer") == []


def test_a_volume_that_the_stack_made_is_only_attached_once_it_is_retained(project):
    project.up(component("ComputeGroup", extra_volumes={"data": {"size": 10, "retain": False}}))
    project.rename_stack("other")
    for size in (None, NULL):
        line = component("ComputeGroup", extra_volumes={"data": {"size": size}})
        assert project.fails(line, saying="so Pulumi would delete that volume") == []
    project.up(component("ComputeGroup", extra_volumes={"data": {"size": 10}}))
    assert project.deploy(component("ComputeGroup", extra_volumes={"data": {}})) == []


def test_an_output_that_turns_out_null_is_an_argument_that_was_left_out(project):
    def program(null, image="image-1"):
        optional = dict.fromkeys(("root_volume_size", "server_group_id", "user_data", "key_pair"), null)
        by_node = {key: {"n0": null} for key in ("images", "flavors", "pin_to", "floating_ips", "node_user_data")}
        net = {"name": "net", "network_id": "net-1", "vnic_type": null, "ip_addresses": {"n0": null}}
        zone = {"availability_zone": "az", "networks": [net]}
        disks = {"data": {"size": 10, "type": null}}
        return (
            component("ComputeGroup", volume_backed=True, image_id=image, **optional, **by_node, **zone),
            component("GceInstanceSet", "gce", data_disks=disks, external_ips={"n0": null}, startup_script=null),
            component("VsiSet", "vsi", volumes={"data": {"capacity": 10, "profile": null}}, images={"n0-001": null}),
            component("GkeNodePool", "pool", node_config=null, node_drain_configs=null, autoscaling=null),
        )

    project.up(*program(None))
    assert project.deploy(*program(NULL)) == []
    assert project.fails(*program(None, image=unknown(None)), saying="image_id: is required.") == []


def test_a_subnets_zone_cannot_change_under_an_instance_that_has_no_volumes(project):
    project.up(component("VsiSet"))
    moved = component("VsiSet", subnets=[subnet("n0", secret("eu-de-2"))])
    assert project.fails(moved, saying="would destroy the instance a-n0-001") == []
    assert "eu-de-2" not in project.output


def test_a_parent_that_is_renamed_with_an_alias_takes_every_child_along(project):
    def program(site, aliases):
        parent = {"parent": Code("site")}
        return (
            f"site = pulumi.ComponentResource('test:index:Site', {site!r}, None, pulumi.ResourceOptions({aliases}))",
            component("GkeNodePool", f"{site}-pool", parent, name="gpu"),
            component("ComputeGroup", f"{site}-group", parent, cluster_name="c", floating_ips={"n0": "203.0.113.1"}),
        )

    project.up(*program("old", ""))
    assert project.deploy(*program("new", "aliases=[pulumi.Alias(name='old')]")) == []


def test_a_rename_that_is_refused_halfway_loses_nothing_when_it_is_tried_again(project):
    def program(name, image="image-1", **opts):
        return component(
            "ComputeGroup", name, opts, cluster_name="c", image_id=image, **members("ComputeGroup", ["n0"])
        )

    project.up(program("old"))
    alias = {"aliases": Code("[pulumi.Alias(name='old')]")}
    assert project.fails(program("new", NULL, **alias), saying="image_id: is required") == []
    assert project.up(program("new", **alias)) == []


def test_a_floating_ip_moves_to_another_group_and_cannot_be_in_two(project):
    def program(*holders):
        return [component("ComputeGroup", n, floating_ips={"n0": "203.0.113.1"} if n in holders else {}) for n in "ab"]

    project.up(*program("b"))
    [moved] = project.deploy(*program("a"))
    assert project.live(moved["name"])["portId"] == project.resources()["a-n0-net"]["id"]
    assert project.fails(*program("a", "b"), saying="would have the same floating IP as n0 of ComputeGroup 'a'") == []


def test_a_retained_machine_is_not_replaced(project):
    retained = {"retain_on_delete": True}
    project.up(component("ComputeGroup", opts=retained))
    for opts in (retained, None):
        assert project.fails(component("ComputeGroup", opts=opts, image_id="2"), saying="would keep running") == []
    project.up(component("ComputeGroup"))
    assert project.up(component("ComputeGroup", image_id="2")).of("a-n0") == ["delete", "create"]


def test_a_pool_is_not_replaced_old_first_for_the_stacks_autonaming(project):
    def program(spot, labels):
        return component("GkeNodePool", node_config={"spot": spot, "labels": labels})

    project.up(program(True, {}))
    project.pulumi("config", "set", "--path", "pulumi:autonaming.mode", "verbatim")
    assert project.up(program(True, {"team": "a"})).of("a") == ["update"]
    for spot in (False, None):
        assert project.fails(program(spot, {"team": "a"}), saying="before it creates the new one") == []
    advice = yaml.safe_load(project.output.rpartition("in the stack's config: ")[2].splitlines()[0])
    file = project.folder / "Pulumi.dev.yaml"
    settings = yaml.safe_load(file.read_text())
    settings["config"]["pulumi:autonaming"] |= advice
    file.write_text(yaml.safe_dump(settings))
    assert project.up(program(False, {"team": "a"})).of("a") == ["create", "delete"]


def test_a_new_key_pair_can_be_deferred(project):
    def program(key):
        pair = raw("openstack.compute.Keypair", "key", public_key=key)
        return pair, component("ComputeGroup", key_pair=ref("key", "name"), on_change={"key_pair": "ignore"})

    project.up(*program("ssh-ed25519 one"))
    assert project.deploy(*program("ssh-ed25519 two"), pack=True).actions() == {"key": ["create", "delete"]}
    assert list(project.pending()["n0"]) == ["key_pair"]
    project.run("onchange", "roll", "n0", "--yes")
    assert project.live("a-n0")["keyPair"] == project.live("key")["name"]


@pytest.mark.parametrize(("organization", "names"), [("acme", 1), ("organization", 2)])
def test_a_state_that_cannot_be_read_stops_the_update(project, organization, names):
    unreadable = f"""
from pulumi_onchange.runtime.sdk_patches import sdk_internals
pulumi.get_organization, ask = lambda: {organization!r}, sdk_internals.ask
def failing(function, **arguments):
    if "stackName" in arguments:
        print("asked for", arguments["stackName"], file=open("asked", "a"))
        arguments["stackName"] = "organization/project/none"
    return ask(function, **arguments)
sdk_internals.ask = failing
"""
    project.up(component("ComputeGroup"))
    assert project.fails(unreadable, component("ComputeGroup", image_id="2"), saying="last state cannot be read") == []
    assert len((project.folder / "asked").read_text().splitlines()) == names


@pytest.mark.floor
def test_fixed_addresses_change_in_turn_and_a_renamed_network_keeps_them(project):
    def program(name, last):
        return component("ComputeGroup", nodes=NODES, networks=network(name, last=last), max_unavailable=1)

    project.up(program("net", 10))
    project.cloud.delays = {"*": 0.1}
    project.cloud.timeline.clear()
    project.up(program("net", 20))
    assert project.cloud.timeline.most_changing([f"{server}-net" for server in SERVERS]) == 1
    assert project.up(program("access", 20)).actions() == {f"{server}-access": ["update"] for server in SERVERS}
    assert project.live("a-n1-access")["allFixedIps"] == ["10.0.0.21"]


@pytest.mark.floor
def test_a_failed_build_is_replaced_but_a_failed_update_is_not(project):
    def program(flavor="small", spot=False):
        return component("ComputeGroup", flavor=flavor), component("GkeNodePool", "pool", node_config={"spot": spot})

    project.cloud.faults = {("unready", "a-n0")}
    project.up(*program(), status="failure")
    project.cloud.faults = set()
    assert project.up().of("a-n0") == ["delete", "create"]

    project.cloud.faults = {("unready", "pool")}
    assert project.up(*program(spot=True), status="failure").of("pool") == ["create"]
    project.cloud.faults = set()
    project.up()
    assert project.cloud.broken() == []

    before = project.resources()["a-n0"]["id"]
    project.cloud.faults = {("update", "a-n0")}
    project.up(*program("large", spot=True), status="failure")
    project.cloud.faults = set()
    assert project.up(flags=["--refresh"]).of("a-n0") == ["restart"]
    assert project.resources()["a-n0"]["id"] == before


def test_a_failed_build_is_not_taken_for_deployed_after_a_refresh(project):
    project.cloud.faults = {("unready", "a-n0")}
    project.up(component("ComputeGroup"), status="failure")
    project.cloud.faults = set()
    project.pulumi("refresh", "--skip-preview")
    assert project.up().of("a-n0") == ["delete", "create"]
    assert project.cloud.broken() == []


def test_a_failed_build_whose_networks_nova_still_lists_stops_the_update_and_the_advice_mends_it(project):
    project.cloud.faults = {("unready", "a-n0")}
    project.up(component("ComputeGroup"), status="failure")
    project.cloud.faults = set()
    # This is what a refresh leaves when Nova still lists them.
    state = json.loads(project.pulumi("stack", "export"))
    [server] = (one for one in state["deployment"]["resources"] if one.pop("initErrors", None))
    server["outputs"] |= {"powerState": "error", "created": "2020-01-01 00:00:00 +0000 UTC"}
    project.pulumi("stack", "import", input=json.dumps(state))

    assert project.fails(saying="a-n0 failed to build") == []
    advice = project.output.rpartition("To replace it, run: pulumi up ")[2].splitlines()[0]
    assert project.up(flags=shlex.split(advice)).of("a-n0") == ["delete", "create"]
    assert project.cloud.broken() == []


def test_bare_metal_is_not_ordered_twice(project):
    project.cloud.faults = {("timeout", "a")}
    project.up(component("BareMetalServer"), status="failure")
    project.cloud.faults = set()
    assert project.fails(saying="give its id as `existing`") == []


def test_a_raw_association_is_not_deleted_from_under_ours(project):
    link = raw("openstack.networking.FloatingIpAssociate", "old", floating_ip="203.0.113.1", port_id="elsewhere")
    project.up(link)
    ours = component("ComputeGroup", floating_ips={"n0": "203.0.113.1"})
    assert project.fails(ours, saying="Remove it in an update of its own first") == []


def test_a_state_that_is_being_saved_is_read_again(project):
    caught_twice = """
from pulumi_onchange.runtime.sdk_patches import sdk_internals
ask, errors = sdk_internals.ask, ["failed to load checkpoint: EOF"] * 2
async def half_written(function, **arguments):
    if function == "readStackResourceOutputs" and errors:
        raise sdk_internals.EngineError(errors.pop())
    return await ask(function, **arguments)
sdk_internals.ask = half_written
"""
    assert project.up(caught_twice, component("ComputeGroup"), "assert not errors").of("a-n0") == ["create"]
