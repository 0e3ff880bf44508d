"""A data volume stays unless the program says that it may go, and its member gets it again."""

import json
import shlex

import pytest

from tests.samples import FLEETS, Code, component, machine, members, raw_server

VOLUMES = {"ComputeGroup": "extra_volumes", "VsiSet": "volumes", "GceInstanceSet": "data_disks"}
SIZE = {"ComputeGroup": "size", "VsiSet": "capacity", "GceInstanceSet": "size"}


def fleets(nodes, scratch=None, size=10, **more):
    for kind in FLEETS:
        own = members(kind, nodes) | more
        own[VOLUMES[kind]] = {"data": {SIZE[kind]: size}}
        if scratch is not None:
            own[VOLUMES[kind]]["scratch"] = {SIZE[kind]: 10, "retain": scratch}
        yield component(kind, kind[0].lower(), **own)


def named(member, key="data"):
    return {f"{machine(kind, kind[0].lower(), member)}-{key}" for kind in FLEETS}


def volumes(project):
    """Their ids, by their names in the cloud."""
    with project.cloud.store.transaction():
        found = [one for one in project.cloud.store.everything() if project.cloud.catalog.holds(one.type) == "data"]
    assert len({one.state["name"] for one in found}) == len(found), "A volume has a twin."
    return {one.state["name"]: one.id for one in found}


@pytest.mark.floor
def test_a_mistyped_member_keeps_its_volume_and_gets_it_back(project):
    project.up(*fleets(["db-0"], scratch=False))
    before = volumes(project)

    project.write(*fleets(["bd-0"], scratch=False))
    report = project.review()
    assert "2 volumes kept in the cloud" in report["verdict"]
    changes = {change["name"]: change for change in report["changes"] if change["type"].endswith(("Volume", "Disk"))}
    assert {name for name, change in changes.items() if change["loses_data"]} == named("db-0", "scratch")
    assert changes["c-db-0-data"]["notes"] == [
        "To use it again, add it back to the program.",
        f"To delete it afterwards, run `openstack volume delete {before['c-db-0-data']}`.",
    ]
    project.up()
    assert "stay in the cloud with their data: c-db-0-data, g-db-0-data, v-db-0-001-data." in project.output
    assert before.keys() - volumes(project).keys() == named("db-0", "scratch")

    done = project.up(*fleets(["db-0"], scratch=False))
    made = {one["name"] for one in done if one["action"] == "create" and one["type"].endswith(("Volume", "Disk"))}
    assert made == named("db-0", "scratch")
    assert project.live("g-db-0")["attachedDisks"][0]["source"].endswith(before["g-db-0-data"])
    assert before["v-db-0-001-data"] in project.live("v-db-0-001")["volumes"]
    assert project.resources()["c-db-0-data"]["id"] == before["c-db-0-data"]
    assert {entry["action"] for entry in project.up()} <= {"update"}
    assert project.review()["changes"] == []


def test_a_removed_key_or_component_and_a_destroy_keep_the_data_unless_it_may_go(project):
    project.up(*fleets(["n0"], scratch=True))
    before = volumes(project)
    project.up(*fleets(["n0"]))
    project.up("")
    project.up(*fleets(["n0"]))
    project.pulumi("destroy", "--skip-preview")
    assert volumes(project) == before

    assert project.fails(*fleets(["n0"], size=5), saying="has 10 GB, and cannot shrink").of("g-n0-data") == []
    project.fails(*fleets(["n0"], retain_volumes=False), saying="To use it, set its `retain` to true")
    project.up(*fleets(["n0"], size=20))
    assert (volumes(project), project.live("g-n0-data")["size"]) == (before, 20)

    project.up(*fleets(["n0"], size=20, retain_volumes=False))
    project.fails(*fleets(["n1"], size=20), saying="would delete these volumes with their data: c-n0-data, g-n0-data")
    assert before.items() <= volumes(project).items()
    project.up(*fleets(["n0"], size=20, retain_volumes=False))
    project.pulumi("destroy", "--skip-preview")
    assert named("n0").isdisjoint(volumes(project))


def test_a_namesake_that_is_not_the_members_own_is_refused_with_the_line_to_add(project, other_project):
    group = {"extra_volumes": {"data": {"size": 10}}}
    other_project.up(component("ComputeGroup", **group))
    assert project.fails(component("ComputeGroup", **group), saying="a-n0-data already, which is attached") == []
    other_project.up(component("ComputeGroup", nodes=[]))
    assert project.fails(saying="was made by the stack other/dev. To use it here, run `openstack volume set") == []
    assert "add `names`: {'a-n0-data': 'a-n0-data-2'}" in project.output
    project.up(component("ComputeGroup", **group, names={"a-n0-data": "a-n0-data-2"}))
    assert volumes(project).keys() == {"a-n0-data", "a-n0-data-2"}

    project.up(component("ComputeGroup", nodes=[]))
    with project.cloud.store.transaction():
        for volume in project.cloud.store.everything():
            volume.state["name"] = "a-n0-data"
            project.cloud.store.save(volume)
    assert project.fails(component("ComputeGroup", **group), saying="rename or delete all but that one") == []
    attached = component("ComputeGroup", extra_volumes={"data": {}})
    assert project.fails(attached, saying="extra_volumes.data: attaches the volume a-n0-data, and needs exactly") == []
    assert "Traceback" not in project.output


@pytest.mark.parametrize("more", [{}, {"retain_volumes": True}], ids=["default", "said"])
def test_a_destroyed_cluster_comes_back_on_its_own_volumes(project, more):
    project.up(component("SlurmCluster", **more))
    before = volumes(project)
    project.pulumi("destroy", "--skip-preview")
    project.up()
    assert volumes(project) == before
    assert project.resources()["a-control-control-home"]["inputs"]["volumeId"] == before["a-home"]
    assert project.up(component("SlurmCluster", home_volume_provisioning="attach", **more)) == []


def as_0_2_left_it(project):
    state = json.loads(project.pulumi("stack", "export"))
    for resource in state["deployment"]["resources"]:
        resource.pop("retainOnDelete", None)
        resource.get("outputs", {}).get("record", {}).pop("version", None)
    project.pulumi("stack", "import", input=json.dumps(state))


@pytest.mark.floor
def test_the_update_that_upgrades_a_stack_deletes_no_volume(project):
    project.up(*fleets(["n0", "n1"], scratch=True))
    before = volumes(project)
    as_0_2_left_it(project)
    for program in (fleets(["n0"], scratch=True), fleets(["n0", "n1"]), [""]):
        project.write(*program)
        project.pulumi("preview", status="failure")
        assert "This update would delete these volumes with their data: c-n" in project.output
    project.fails(saying="Put back what you removed, run `pulumi up`")
    attached = component("ComputeGroup", "c", nodes=["n0", "n1"], extra_volumes={"data": {}})
    assert project.fails(attached, saying="so Pulumi would delete that volume") == []
    assert project.up(*fleets(["n0", "n1"], scratch=True)) == []
    project.up(*fleets(["n0"]))
    assert volumes(project) == before


def test_a_roll_is_not_taken_for_the_update_that_upgrades_a_stack(project):
    def program(image, nodes=("n0", "n1")):
        return component(
            "ComputeGroup", **members("ComputeGroup", list(nodes)), image_id=image, ignore_image_changes=True
        )

    project.up(program("image-1"))
    project.up(program("image-2"))
    as_0_2_left_it(project)
    project.run(*shlex.split("onchange roll n0 --yes"))
    project.fails(program("image-2", ["n0"]), saying="would delete these volumes with their data: a-n1-data")


def test_a_volume_that_a_failed_or_targeted_update_left_deletable_is_not_lost(project):
    project.up(*fleets(["n0", "n1"]))
    before = volumes(project)
    project.cloud.faults = {("create", "late")}
    late = raw_server("late", {"depends_on": [Code(f"made[{name!r}]") for name in "cg"]}, image_id="a")
    project.fails(*fleets(["n0", "n1"], retain_volumes=False), late, saying="asked to fail")
    project.up(*fleets(["n0", "n1"]), flags=["--target=**::c-n0", "--target-dependents"])
    project.fails(*fleets(["n0"]), saying="would delete these volumes with their data: c-n1-data, g-n1-data")
    assert volumes(project) == before


def test_a_corrected_name_does_not_make_an_empty_twin(project):
    def program(cluster_name):
        return component("ComputeGroup", cluster_name=cluster_name, **members("ComputeGroup", ["n0"]))

    project.up(program("lab"))
    project.pulumi("destroy", "--skip-preview")
    project.up(program("lba"))
    assert project.fails(program("lab"), saying="the cloud has another volume of that name") == []


def test_a_scratch_volume_can_go_though_its_key_ends_like_another(project):
    data = {"data": {"size": 10}}
    project.up(component("ComputeGroup", extra_volumes=data | {"tmp-data": {"size": 10, "retain": False}}))
    assert project.up(component("ComputeGroup", extra_volumes=data)).of("a-n0-tmp-data") == ["delete", "delete"]
