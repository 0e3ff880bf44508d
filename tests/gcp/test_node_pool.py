import pulumi
import pulumi_gcp
import pytest

from pulumi_onchange import ArgumentError, GkeNodePool, GkeNodePoolArgs
from pulumi_onchange.component.shapes import members_of
from pulumi_onchange.gcp import pool_size
from tests.samples import arguments


def test_every_input_of_a_node_pool_is_an_argument():
    assert set(members_of(pulumi_gcp.container.NodePoolArgs)) <= set(members_of(GkeNodePoolArgs))


def test_blocks_can_be_dicts_in_either_spelling_or_the_sdks_classes(declare):
    forms = {
        "snake": {"machine_type": "small", "metadata": {"my_key": "a"}},
        "camel": {"machineType": "small", "metadata": {"my_key": "a"}},
        "typed": pulumi_gcp.container.NodePoolNodeConfigArgs(machine_type="small", metadata={"my_key": "a"}),
    }
    forms |= {f"later-{name}": pulumi.Output.from_input(form) for name, form in forms.items()}
    made = declare(lambda: [GkeNodePool(f"{n}!", arguments("GkeNodePool", node_config=c)) for n, c in forms.items()])
    configs = [inputs["nodeConfig"] for inputs in made.values() if inputs]
    assert configs == [{"machineType": "small", "metadata": {"my_key": "a", "disable-legacy-endpoints": "true"}}] * 6


def test_the_stem_of_a_name_is_frozen_and_budgets_can_be_waived(declare):
    drain = [{"respect_pdb_during_node_pool_deletion": False}]
    made = declare(lambda: GkeNodePool("GPU Pool", arguments("GkeNodePool", node_drain_configs=drain)))
    assert made["gpu-pool-63a4"]["nodeDrainConfigs"] == [{"respectPdbDuringNodePoolDeletion": False}]


@pytest.mark.parametrize(
    ("place", "start"),
    [({}, 3), ({"location": "europe-west4-a"}, 7), ({"node_locations": ["europe-west4-a", "europe-west4-b"]}, 4)],
)
def test_a_new_pool_starts_with_its_total_minimum_spread_over_its_zones(declare, place, start):
    limits = {"total_min_node_count": 7, "total_max_node_count": 20}
    made = declare(lambda: GkeNodePool("a", arguments("GkeNodePool", autoscaling=limits, name="p", **place)))
    assert [inputs["initialNodeCount"] for inputs in made.values() if inputs] == [start]


@pytest.mark.parametrize(
    ("old", "limits", "zones", "declared", "start"),
    [
        ({"a": 10, "b": 10, "c": 10}, {"max_node_count": 30}, None, 1, 10),
        ({"a": 9, "b": 1, "c": 1}, {"max_node_count": 30}, None, 1, 9),
        ({"a": 9, "b": 1, "c": 1}, {"max_node_count": 5}, None, 1, 5),
        ({"a": 9, "b": 1, "c": 1}, {"total_max_node_count": 12}, None, 1, 4),
        ({"a": 1, "b": 0, "c": 0}, {"total_max_node_count": 2}, None, None, 1),
        ({"a": 4, "b": 4, "c": 4}, None, ["a", "b"], None, 6),
        ({"a": 9, "b": 1, "c": 1}, None, ["b", "c", "d"], None, 4),
        ({"a": 2}, {"max_node_count": 30}, None, 5, 5),
        ({"a": 0}, {"max_node_count": 30}, None, 0, 0),
    ],
)
def test_a_successor_has_room_for_the_pods_of_each_zone(old, limits, zones, declared, start):
    assert pool_size.of_a_successor(old, list(old), limits, zones, declared) == start


@pytest.mark.parametrize(
    ("rollout", "words"),
    [
        ({}, "rollout: is empty. Give kubernetes"),
        ({"drain": ["./drain.sh"]}, "rollout.drain"),
        ({"kubernetes": {"kubeconfig": "apiVersion: v1\ntoken: hunter2"}}, "the path of a file, and not its content"),
        ({"kubernetes": {"context": " "}}, "rollout.kubernetes.context: is empty"),
        ({"soak_seconds": -1}, "rollout.soak_seconds"),
    ],
)
def test_a_bad_rollout_is_refused(declare, rollout, words):
    with pytest.raises(ArgumentError, match=words) as refusal:
        declare(lambda: GkeNodePool("a", arguments("GkeNodePool", rollout=rollout)))
    assert "hunter2" not in str(refusal.value)
