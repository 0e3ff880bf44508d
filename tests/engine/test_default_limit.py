"""With no option set, a tenth of the members change at once, and only what disturbs them waits."""

import threading

import pytest

from tests.samples import FLEETS, IMAGE, component, machine, members

NODES = [f"n{index}" for index in range(6)]
HARMLESS = {
    "ComputeGroup": {"metadata": {"rack": "7"}, "security_group_ids": ["web"]},
    "VsiSet": {"tags": ["web"]},
    "GceInstanceSet": {"metadata": {"rack": "7"}},
}


def all_at_once(project, operation, names):
    """Makes each of these operations wait until all of them have begun, and fail if they never do."""
    barrier, usual = threading.Barrier(len(names), timeout=60), project.cloud._fail_if_asked

    def meet(action, name):
        if action == operation and name in names:
            barrier.wait()
        usual(action, name)

    project.cloud._fail_if_asked = meet
    return barrier


@pytest.mark.floor
@pytest.mark.parametrize("kind", FLEETS)
def test_an_image_that_cannot_be_built_takes_one_of_six_down_however_often_it_is_tried(project, kind):
    names = [machine(kind, member=node) for node in NODES]
    project.up(component(kind, **members(kind, NODES)))
    project.cloud.faults = {("create", name) for name in names}
    project.write(component(kind, **members(kind, NODES), **{IMAGE[kind]: "broken"}, **HARMLESS[kind]))
    [outage] = project.review()["outages"]
    assert (outage["down"], outage["at_once"]) == (6, 1)
    done = project.up(status="failure")
    done += project.up(flags=["--refresh", "--disable-integrity-checking"], status="failure")
    assert [entry["name"] for entry in done if entry["action"] == "delete" and entry["name"] in names] == names[:1]


@pytest.mark.parametrize(
    ("kind", "more"), [*((kind, {}) for kind in FLEETS), ("ComputeGroup", {"rollout": {"budget": "b"}})]
)
def test_new_members_and_harmless_edits_go_at_once(project, kind, more):
    names = [machine(kind, member=node) for node in NODES[:3]]
    creates = all_at_once(project, "create", names)
    project.up(component(kind, **members(kind, NODES[:3]), **more))
    updates = all_at_once(project, "update", names)
    done = project.up(component(kind, **members(kind, NODES[:3]), **HARMLESS[kind], **more))
    assert [done.of(name) for name in names] == [["update"]] * 3
    assert not (creates.broken or updates.broken)


def test_a_dropped_input_or_a_forced_replacement_waits_its_turn(project):
    names = [f"a-{node}" for node in NODES[:3]]
    project.up(component("ComputeGroup", nodes=NODES[:3], instance_args={"scheduler_hints": [{"target_cell": "a"}]}))
    project.cloud.delays = {"*": 0.1}
    project.cloud.timeline.clear()
    assert project.up(component("ComputeGroup", nodes=NODES[:3], metadata={"rack": "7"})).of("a-n2") == [
        "delete",
        "create",
    ]
    forced = ["--replace=**Instance::a-*"]
    assert project.review("--", *forced)["outages"][0]["at_once"] == 1
    assert project.up(flags=forced).of("a-n2") == ["delete", "create"]
    assert project.cloud.timeline.most_down(names) == 1
    project.write(component("ComputeGroup", nodes=NODES[:3], metadata={"rack": "8"}))
    assert project.review("--", *forced)["outages"][0]["at_once"] == 3


def test_a_share_is_of_the_members_that_run_and_a_cluster_has_one_limit(project):
    def program(count, flavor):
        nodes = [f"n{index}" for index in range(count)]
        groups = {key: {"nodes": [f"{key}0"], "flavor": flavor} for key in ("x", "y")}
        return (
            component("ComputeGroup", nodes=nodes, flavor=flavor, max_unavailable_percent=50),
            component("SlurmCluster", "hpc", compute=groups, control={"flavor": flavor}),
        )

    project.up(*program(5, "small"))
    project.write(*program(10, "large"))
    assert {one["name"]: (one["at_once"], one["budget"]) for one in project.review()["outages"]} == {
        "a": (2, None),
        **{f"hpc-{key}": (1, "hpc") for key in ("control", "x", "y")},
    }
    project.cloud.delays = {"*": 0.2}
    project.cloud.timeline.clear()
    project.up()
    assert project.cloud.timeline.most_down([f"a-n{index}" for index in range(5)]) <= 2
    assert project.cloud.timeline.most_down(["hpc-control-control", "hpc-x-x0", "hpc-y-y0"]) == 1


@pytest.mark.parametrize("kind", FLEETS)
def test_a_member_that_a_failed_canary_left_without_a_machine_goes_first(project, kind):
    own, last = members(kind, ["n0", "n1"]), machine(kind, member="n1")
    project.up(component(kind, **own))
    project.cloud.faults = {("create", last)}
    project.fails(component(kind, **own, images={last.removeprefix("a-"): "bad"}), saying="asked to fail")
    project.cloud.faults = set()
    assert project.up(component(kind, **own, **{IMAGE[kind]: "image-2"}))[0]["name"] == last
