import pulumi
import pytest

from pulumi_onchange import ArgumentError, GceInstanceSet
from tests.samples import arguments

A, B = "europe-west4-a", "us-east1-b"


def declared(**more):
    return lambda: GceInstanceSet("a", arguments("GceInstanceSet", nodes=["n0", "n1"], **more))


@pytest.mark.parametrize("form", [str, pulumi.Output.from_input])
def test_a_nodes_disks_addresses_and_group_are_in_its_own_zone(declare, form):
    def program():
        groups = {A: form("first"), B: form(f"projects/p/zones/{B}/instanceGroups/second")}
        parts = {"data_disks": {"data": {"size": 10}}, "reserve_external_ip": True}
        return declared(zone=None, zones={"n0": form(A), "n1": form(B)}, instance_groups=groups, **parts)()

    made = declare(program)
    assert [made[name]["zone"] for name in ("a-n0", "a-n1", "a-n1-data", "a-n1-group")] == [A, B, B, B]
    assert made["a-n1-external"]["region"] == "us-east1"
    assert [made[f"a-{node}-group"]["instanceGroup"] for node in ("n0", "n1")] == ["first", "second"]


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"zone": None}, "zone: is required"),
        ({"zone": None, "zones": {"n0": A}}, "zones: has no zone for n1"),
        ({"zones": {"n2": A}}, "zones: 'n2' names no member"),
        ({"zones": {"n1": B}, "instance_groups": {A: "first"}}, "has no group for the zone of n1"),
        ({"instance_groups": {A: ""}}, "is empty"),
        ({"instance_groups": {A: f"projects/p/zones/{B}/instanceGroups/second"}}, "a group of another zone"),
    ],
)
def test_a_node_without_a_zone_or_a_group_is_refused(declare, more, words):
    with pytest.raises(ArgumentError, match=words):
        declare(declared(**more))
    assert declare.inputs == {}
