"""A machine is known by its name in the cloud, so a rename or a move needs no alias."""

import re

import pytest

from tests.samples import BALANCER, FLEETS, Code, arguments, component, members, subnet, unknown

SITE = "site = pulumi.ComponentResource('test:index:Site', 'site')"
MORE = {
    **{kind: members(kind, ["n0", "n1"]) for kind in FLEETS},
    "SlurmCluster": {"compute": {"general": {"flavor": "small", **members("ComputeGroup", ["c0"])}}},
    "GkeNodePool": {"name": "gpu"},
    "BareMetalServer": {},
}
MORE["ComputeGroup"]["floating_ips"] = {"n0": "203.0.113.1"}
MORE["VsiSet"] |= {"load_balancers": [BALANCER], "security_group": {"name": "own", "rules": []}}


def everything(suffix, opts=None, **edits):
    yield SITE
    for kind, more in MORE.items():
        stem = kind.lower()
        yield component(kind, stem + suffix, opts, **arguments(kind, stem, **more) | edits.get(kind, {}))


@pytest.mark.floor
def test_every_component_can_be_renamed_and_given_a_parent(project):
    project.up(*everything(""))
    assert project.deploy(*everything("-new")) == []
    assert project.deploy(*everything("-new", {"parent": Code("site")})) == []


def test_a_pool_can_be_renamed_back(project):
    def pool(called, **more):
        return component("GkeNodePool", called, name="gpu", **more)

    project.up(pool("first"))
    assert project.up(pool("second")) == []
    assert project.deploy(pool("first")) == []
    assert project.deploy(pool("first", max_pods_per_node=32)).effects().popitem()[1] == "replace"


def test_a_rename_that_fails_halfway_is_retried_or_undone(project):
    project.up(*everything(""))
    reload = {"BareMetalServer": {"notes": "edited"}, "ComputeGroup": {"security_group_ids": ["edited"]}}
    for ending in (everything(""), everything("-new", **reload)):
        project.cloud.faults = {("update", "baremetalserver-new"), ("update", "computegroup-new-n1-net")}
        before = len(project.journal())
        project.up(*everything("-new", **reload), status="failure")
        project.cloud.faults = set()
        project.write(*ending)
        project.run("onchange", "apply", "--yes", "--no-gate")
        assert {entry["action"] for entry in project.journal()[before:]} <= {"update"}


def test_a_member_moves_to_a_component_that_is_declared_before_or_after(project):
    def program(**nodes):
        for kind in FLEETS:
            stem = kind[0].lower()
            for name, own in nodes.items():
                yield component(kind, stem + name, **arguments(kind, stem, **members(kind, own)))

    project.up(*program(a=["n0", "n1"], b=["n2", "n3"]))
    assert project.deploy(*program(a=["n0", "n3"], b=["n2", "n1"])) == []
    assert project.fails(*program(a=["n0", "n3", "n1"], b=["n2", "n1"]), saying="remove it where it was") == []


def test_a_namesake_in_another_zone_or_cloud_is_another_machine(project):
    def program(*names):
        yield "far = openstack.Provider('far')"
        for name in names:
            zone = Code(f"pulumi.Output.from_input('europe-west4-{name}')")
            yield component("GceInstanceSet", f"gce-{name}", name_prefix="web", zone=zone)
            opts = {"providers": Code("[far]")} if name == "b" else None
            yield component("ComputeGroup", name, opts, cluster_name="c")

    project.up(*program("a"))
    done = project.deploy(*program("b", "a"))
    assert done.actions() == {name: ["create"] for name in ("gce-b-n0", "b-n0", "b-n0-net")}


@pytest.mark.parametrize("kind", ["GkeNodePool", "VsiSet", "SlurmCluster"])
def test_a_rename_that_no_name_in_the_cloud_shows_is_refused_with_the_line_to_add(project, kind):
    project.up(component(kind, "old"))
    project.write(component(kind, "new"))
    project.pulumi("preview", status="failure")
    assert f"{kind} 'new' is new, and the machines of 'old' would be deleted" in project.output
    assert project.fails(saying="add this to its options") == []
    aliases = Code(re.search(r"aliases=(\[.*\])", project.output)[1])
    done = project.up(component(kind, "new", {"aliases": aliases}, **arguments(kind, "old")))
    assert done == []


def test_a_pool_can_be_added_before_one_that_stays_even_if_that_is_declared_late(project):
    late = f"pulumi.Output.from_input(1).apply(lambda _: exec({component('GkeNodePool', 'late')!r}, globals()))"
    project.up(component("GkeNodePool", "old"), late)
    assert project.up(component("GkeNodePool", "new"), component("GkeNodePool", "old"), late).actions() == {
        "new": ["create"]
    }


def test_two_components_cannot_swap_their_names(project):
    project.up(component("ComputeGroup", "a"), component("ComputeGroup", "b"))
    swapped = component("ComputeGroup", "a", cluster_name="b"), component("ComputeGroup", "b", cluster_name="a")
    assert project.fails(*swapped, saying="would give the port a-n0-net the name or address that b-n0-net has") == []


def test_a_networks_new_name_costs_nothing_and_a_subnets_is_refused(project):
    def program(first, second, subnet_name="n0"):
        networks = [{"name": first, "network_id": unknown("net-1")}, {"name": second, "network_id": "net-2"}]
        subnets = [subnet("n0") | {"name": subnet_name}]
        return component("ComputeGroup", networks=networks), component("VsiSet", "vsi", subnets=subnets)

    project.up(*program("net", "storage"))
    addresses = project.live("a-n0-net")["allFixedIps"]
    assert project.up(*program("access", "ceph")).actions() == {"a-n0-access": ["update"], "a-n0-ceph": ["update"]}
    assert project.live("a-n0-access")["allFixedIps"] == addresses
    assert project.fails(*program("access", "ceph", "zone-1"), saying="renames the subnet 'n0' to 'zone-1'") == []


def test_status_lists_each_member_once_after_a_rename_that_failed(project):
    nodes = {"cluster_name": "lab", "nodes": ["n0", "n1"]}
    project.up(component("ComputeGroup", "g", **nodes))
    project.cloud.faults = {("create", "h-n1")}
    project.fails(component("ComputeGroup", "h", **nodes, image_id="image-2"), saying="asked to fail")
    assert "2 members: 1 up to date, 1 missing" in project.run("onchange", "status")
