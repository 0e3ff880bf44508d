import re
import typing
from collections.abc import Mapping, Sequence

import pulumi_gcp

from pulumi_onchange import catalog
from pulumi_onchange.common import paths
from pulumi_onchange.component.shapes import members_of
from tests.samples import Code, component

POOL = catalog.builtin()["gcp:container/nodePool:NodePool"]


def pool(name="a", /, **more):
    return component("GkeNodePool", name, **more)


def sample(hint, path, number):
    """A value of the SDK's type, with its required keys, that differs by `number` at the path alone."""
    while typing.get_origin(hint) is typing.Union:
        hint = typing.get_args(hint)[0]
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin is Sequence:
        return [sample(parts[0], path[1:], number)]
    if origin is Mapping:
        return {"key": sample(parts[1], (), number)}
    if hint in (str, int, float, bool):
        return {str: f"value-{number}", bool: number == 2}.get(hint, number)
    wanted = {key: key.replace("_", "") == str(path[0]).lower() if path else False for key in members_of(hint)}
    return {
        key: sample(member, path[1:], number) if wanted[key] else sample(member, (), 1)
        for key, (member, required) in members_of(hint).items()
        if wanted[key] or required
    }


def test_every_field_that_forces_a_replacement_or_is_never_sent_replaces_under_a_fresh_name(project):
    fields = [path for path, field in POOL.fields.items() if field.effect == "replace" or field.dropped == "unsent"]
    # The initial count is ignored, and a new name is a new resource: both have tests below.
    fields = [path for path in fields if path[0] not in ("initialNodeCount", "name", "namePrefix")]
    assert len(fields) > 60

    def program(number):
        return [pool(f"p{i}", **sample(pulumi_gcp.container.NodePoolArgs, p, number)) for i, p in enumerate(fields)]

    project.up(*program(1))
    before = project.resources()
    journal = project.deploy(*program(2), pack=True)
    assert {paths.show(path): journal.of(f"p{i}") for i, path in enumerate(fields)} == {
        paths.show(path): ["create", "delete"] for path in fields
    }
    after = project.resources()
    assert all(before[f"p{i}"]["outputs"]["name"] != after[f"p{i}"]["outputs"]["name"] for i in range(len(fields)))


def test_what_gke_changes_by_itself_causes_no_diff(project):
    def program(count, labels):
        config = {"labels": labels, "metadata": {"team": "a"}}
        limits = {"min_node_count": 1, "max_node_count": 9}
        return pool(node_count=count, autoscaling=limits, version="1.33", node_config=config)

    project.up(program(2, {"a": "1"}))
    for path, value in {"nodeCount": 7, "initialNodeCount": 7, "version": "1.34.0-gke.1"}.items():
        project.cloud.drift("a", path, value)
    assert project.up(flags=["--refresh"]) == []
    project.cloud.drift("a", "nodeCount", 8)
    assert project.deploy(program(3, {"a": "2"}), pack=True).actions() == {"a": ["update"]}
    assert (project.live("a")["nodeCount"], project.live("a")["version"]) == (8, "1.34.0-gke.1")


def test_any_name_gives_a_valid_pool_and_a_new_name_creates_first(project):
    names = ["GPU Pool_1", "gpu-pool-1", "9" * 50, "x" * 50]
    project.up(*(pool(name) for name in names), pool("b", name="old"), pool("c", name_prefix="old"))
    cloud_names = {state["outputs"]["name"] for state in project.resources().values() if "NodePool" in state["type"]}
    assert len(cloud_names) == 6
    assert all(re.fullmatch("[a-z][a-z0-9-]{0,39}", name) for name in cloud_names)
    journal = project.deploy(*(pool(name) for name in names), pool("b", name="new"), pool("c", name_prefix="new"))
    assert [entry["action"] for entry in journal] == ["create", "create", "delete", "delete"]


def test_a_pool_with_local_ssds_is_replaced_and_the_review_gives_both_sizes(project):
    def program(machine_type, most=9):
        limits = {"min_node_count": 1, "max_node_count": most}
        return pool(autoscaling=limits, node_config={"machine_type": machine_type})

    project.up(program("c3-standard-4-lssd"))
    assert project.live("a")["nodeDrainConfigs"] == [{"respectPdbDuringNodePoolDeletion": True}]
    project.cloud.drift("a", "nodeCount", 8)
    assert project.deploy(program("c3-standard-8-lssd", most=5)).of("a") == ["create", "delete"]
    [change] = project.report["changes"]
    assert change["order"] == "create first"
    assert change["notes"][0].startswith("It has 24 nodes, and the new pool starts with 15.")


def test_a_version_is_applied_when_an_output_turns_auto_upgrade_off(project):
    management = {"auto_upgrade": Code("pulumi.Output.from_input(False)")}
    project.up(pool(version="1.33", management=management))
    assert project.up(pool(version="1.34", management=management)).actions() == {"a": ["roll"]}


def test_a_pool_that_has_grown_is_replaced_by_one_as_large_even_after_a_failure(project):
    def program(machine_type, most=30):
        scaling = {"autoscaling": {"min_node_count": 2, "max_node_count": most}, "on_change": {"machine": "replace"}}
        return component("GkeNodePool", node_config={"machine_type": machine_type}, **scaling)

    project.up(program("e2-small"))
    project.cloud.drift("a", "nodeCount", 20)
    project.cloud.faults = {("unready", "a")}
    project.fails(program("e2-large"), saying="to become ready")
    project.cloud.faults = set()
    project.up(program("e2-small"))
    assert (project.live("a")["nodeCount"], project.cloud.broken()) == (20, [])
    project.deploy(program("e2-large", most=8))
    assert project.live("a")["nodeCount"] == 8


def test_a_pool_keeps_its_size_under_a_new_name_and_when_it_was_resized_by_hand(project):
    limits = {"min_node_count": 1, "max_node_count": 30}
    zonal = {"location": "europe-west4-a", "autoscaling": limits}
    spread = pool("d", node_locations=["europe-west4-a", "europe-west4-b"], **zonal)
    project.up(
        pool("a", name="old", autoscaling=limits), pool("b", initial_node_count=1), pool("c", node_count=2), spread
    )
    for name in ("b", "c", "d", *(one for one in project.resources() if one.startswith("old"))):
        project.cloud.drift(name, "nodeCount", 7)
    edit = {"max_pods_per_node": 32}
    project.deploy(
        pool("a", name="new", autoscaling=limits),
        pool("b", initial_node_count=1, **edit),
        pool("c", node_count=2, **edit),
        pool("d", **zonal, **edit),
    )
    [note] = (change["notes"][0] for change in project.report["changes"] if change["name"] == "d")
    assert note.startswith("It has 14 nodes, and the new pool starts with 14.")
    pools = (one for one in project.resources().values() if one["type"] == POOL.token)
    assert {one["outputs"]["name"].partition("-")[0]: one["outputs"]["nodeCount"] for one in pools} == {
        "new": 7,
        "b": 7,
        "c": 2,
        "d": 14,
    }


def test_a_replacement_that_cannot_work_is_refused_before_a_pool_is_made(project):
    ranges = {"create_pod_range": True, "pod_range": "pods", "pod_ipv4_cidr_block": "10.8.0.0/16"}
    rollout = {"kubernetes": {"kubeconfig": "absent"}}
    project.up(pool(network_config=ranges, rollout=rollout))
    edits = {
        "the pod range that the old one still has": [
            {"network_config": ranges, "max_pods_per_node": 32},
            {"network_config": ranges | {"pod_range": "other", "pod_ipv4_cidr_block": "10.8.4.0/22"}},
        ],
        "where its pods cannot follow": [{"cluster": "other", "rollout": rollout}],
    }
    for saying, some in edits.items():
        assert [project.fails(pool(**edit), saying=saying) for edit in some] == [[]] * len(some)
    free = ranges | {"pod_range": "other", "pod_ipv4_cidr_block": "/16"}
    assert project.up(pool(network_config=free)).of("a") == ["create", "delete"]
