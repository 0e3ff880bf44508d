"""Fleets change a few members at a time, stop at a failure, and recover from one."""

import pytest

from tests.samples import FLEETS, IMAGE, component, machine, members

NODES = [f"n{index}" for index in range(5)]


def fleet(kind, image="image-1", nodes=NODES, **more):
    return component(kind, **members(kind, nodes), **{IMAGE[kind]: image}, **more)


def resume(project, kind):
    """As the docs say: before CLI 3.131, a half-replaced server with attachments trips the engine's own check."""
    project.up(flags=["--disable-integrity-checking"] * (kind == "ComputeGroup"))


def kept(project):
    """The ids of every volume and address."""
    machines_and_links = ("Instance", "IsInstance", "VolumeAttach")
    with project.cloud.store.transaction():
        records = [record for name in project.journal().actions() for record in project.cloud.store.find("name", name)]
    return {(r.id, r.state.get("address")) for r in records if r.type.rpartition(":")[2] not in machines_and_links}


@pytest.mark.parametrize("kind", FLEETS)
def test_a_canary_then_a_roll_that_stops_at_the_first_failure_and_converges(project, kind):
    names = [machine(kind, member=node) for node in NODES]
    project.up(fleet(kind, max_unavailable=2))
    before = kept(project)

    canary = {names[4].removeprefix("a-"): "image-2"}
    assert set(names) & set(project.deploy(fleet(kind, max_unavailable=2, images=canary)).actions()) == {names[4]}

    project.cloud.faults = {("create", names[1])}
    journal = project.fails(fleet(kind, "image-3", max_unavailable=2), saying="asked to fail")
    assert journal.of(names[1]) == ["delete"]
    assert not [entry for entry in journal if entry["name"].startswith(tuple(names[2:]))]

    project.cloud.faults = set()
    resume(project, kind)
    project.cloud.delays = dict.fromkeys(names, 1)
    project.cloud.timeline.clear()
    project.deploy(fleet(kind, "image-4", max_unavailable=2))
    assert project.cloud.timeline.most_down(names) == 2
    order = project.cloud.timeline.order(names)
    assert [set(order[start : start + 2]) for start in (0, 2, 4)] == [
        set(names[start : start + 2]) for start in (0, 2, 4)
    ]
    assert kept(project) == before


def test_rebuilds_go_in_order_too(project):
    def program(image):
        return fleet("ComputeGroup", image, NODES[::-1], max_unavailable=1, on_change={"image": "in_place"})

    project.up(program("image-1"))
    project.cloud.faults = {("update", "a-n1")}
    journal = project.fails(program("image-2"), saying="asked to fail")
    assert [(entry["action"], entry["name"]) for entry in journal] == [("rebuild", f"a-n{n}") for n in (4, 3, 2)]


@pytest.mark.parametrize(("intent", "fault", "done"), [("replace", "create", ["delete"]), ("in_place", "update", [])])
def test_continue_on_error_does_not_take_down_the_next_member(project, intent, fault, done):
    def program(image):
        return component("ComputeGroup", nodes=NODES, image_id=image, max_unavailable=1, on_change={"image": intent})

    project.up(program("image-1"))
    project.cloud.faults = {(fault, "a-n0")}
    journal = project.fails(program("image-2"), saying="stopped at n0: a-n0 failed", flags=["--continue-on-error"])
    assert [entry["action"] for entry in journal] == journal.of("a-n0") == done
