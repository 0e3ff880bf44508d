"""A member moves between components, and no failure on the way costs it a volume or an address."""

import pytest

from tests.samples import Code, component, raw, raw_bare_metal, raw_gce, raw_pool, raw_server, ref

WAS_A = {"aliases": Code("[pulumi.Alias(name='a')]")}


def group(name, nodes, size=10, opts=None, **more):
    volumes = {"extra_volumes": {"data": {"size": size}}}
    return component("ComputeGroup", name, opts, cluster_name="c", nodes=nodes, **volumes | more)


def adopt_into_a(project, node):
    project.up(
        raw("openstack.networking.Port", "port", network_id="net-1"),
        raw("openstack.blockstorage.Volume", "data", size=10),
        raw_server("server", image_id="image-1", networks=[{"port": ref("port")}]),
        raw("openstack.compute.VolumeAttach", "link", instance_id=ref("server"), volume_id=ref("data")),
    )
    project.up(group("a", ["n0", node], moved_from={node: project.resources()["server"]["urn"]}))


def disturbances(journal):
    return [entry for entry in journal if entry["action"] != "update"]


def test_a_node_moves_to_another_group_with_its_server_and_volumes(project):
    def program(*gpus, **more):
        data = {"cluster_name": "c", "extra_volumes": {"data": {"size": 10}}}
        return (
            component("ComputeGroup", "gpu", nodes=["n1"], **data | more) if more else "",
            component("ComputeGroup", "cpu", nodes=[node for node in ("n0", "n1") if node not in gpus], **data),
        )

    project.up(*program())
    before = project.resources()["cpu-n1"]["id"]
    moved = {"moved_from": {"n1": "cpu"}}
    assert project.fails(*program("n1", moved_from={"n1": "cpus"}), saying="Did you mean cpu?") == []
    project.write(*program("n1", **moved, extra_volumes={}))
    assert project.gated_review(status=1)["verdict"].startswith("1 volume attachment deleted")
    project.cloud.faults = {("update", "gpu-n1")}
    assert project.up(*program("n1", **moved, flavors={"n1": "large"}), status="failure") == []
    project.cloud.faults = set()
    assert project.fails(saying="The cloud does not have the flavor_name of gpu-n1 as the program declares") == []
    assert project.up().actions() == {"gpu-n1": ["restart"]}
    assert project.resources()["gpu-n1"]["id"] == before


@pytest.mark.parametrize("back", [{}, {"moved_from": {"n1": "b"}}])
def test_a_move_that_failed_halfway_can_be_undone(project, back):
    project.up(group("a", ["n0", "n1"]))
    project.cloud.faults = {("update", "b-n1-data")}
    project.write(group("a", ["n0"]), group("b", ["n1"], 20, moved_from={"n1": "a"}))
    # One step at a time, or the server could move while the volume is still failing.
    project.up(flags=["--parallel=1"], status="failure")
    assert {"a-n1", "b-n1-data"} <= project.resources().keys()
    project.cloud.faults = set()
    assert disturbances(project.up(group("a", ["n0", "n1"], **back), flags=["--refresh"])) == []


def test_a_move_out_of_a_renamed_component_can_be_retried(project):
    project.up(group("a", ["n0", "n1"]))
    project.cloud.faults = {("update", "b-n1-data")}
    renamed = group("z", ["n0"], opts=WAS_A)
    project.up(renamed, group("b", ["n1"], 20, moved_from={"n1": "a"}), status="failure")
    project.cloud.faults = set()
    assert disturbances(project.fails(saying="does not have the size of b-n1-data")) == []
    assert project.up(flags=["--refresh"]).actions() == {"b-n1-data": ["update"]}


def test_a_half_made_namesake_in_another_component_is_left_to_it(project):
    project.up(component("ComputeGroup", "a"))
    project.cloud.faults = {("create", "b-n0")}
    volumes = {"extra_volumes": {"data": {"size": 10}}}
    project.up(component("ComputeGroup", "a"), component("ComputeGroup", "b", **volumes), status="failure")
    project.cloud.faults = set()
    done = project.up(component("ComputeGroup", "a", **volumes), component("ComputeGroup", "b", **volumes))
    assert done.actions() == {"a-n0-data": ["create", "create"], "b-n0": ["create"], "b-n0-data": ["create"]}


@pytest.mark.parametrize(
    ("source", "first", "ending"),
    [
        ("a", "a", "retry"),
        ("a", "a", "undo"),
        ("a", "a", "move on"),
        ("a", None, "forget the source"),
        ("z", "z", "retry"),
        ("a", None, "retry"),
        (None, None, "retry"),
    ],
)
def test_an_adopted_machine_stays_adopted_through_a_move_that_fails(project, source, first, ending):
    """`source` is the old group's name after the edit. It finishes if it goes `first`, and fails otherwise."""
    adopt_into_a(project, "n1")
    project.cloud.faults = {("create", "b-n2-data"), *([] if first else [("update", "a-n0-data")])}
    rest = group(source, ["n0"], 20, WAS_A if source == "z" else None) if source else ""
    after = {"depends_on": Code(f"[made['{first}']]")} if first else None
    taker = group("b", ["n1", "n2"], opts=after, moved_from={"n1": "a"})
    # A source that is to fail comes last, or it could stop the update before the move has begun.
    project.up(*([rest, taker] if first else [taker, rest]), status="failure")
    project.up(status="failure")
    project.cloud.faults = set()
    if ending == "undo":
        project.write(group("a", ["n0", "n1"], 20))
    elif ending == "move on":
        project.write(rest, group("b", ["n2"]), group("c", ["n1"], moved_from={"n1": "b"}))
    elif ending == "forget the source":
        assert any(name.startswith("b-n1") for name in project.resources())
        project.write(rest, group("b", ["n1", "n2"]))
    done = project.up(flags=["--refresh"])
    assert [entry for entry in disturbances(done) if "n1" in entry["name"]] == []
    assert project.up() == []
    assert not any("left" in own.get("outputs", {}).get("record", {}) for own in project._state())


def test_a_stray_is_not_taken_for_a_part_of_the_member_whose_key_starts_its_own(project):
    adopt_into_a(project, "web-2")
    project.up(group("a", ["n0", "web-2"]), group("b", ["web"]))
    project.cloud.faults = {("create", "b-n2-data")}
    after = {"depends_on": Code("[made['a']]")}
    project.write(group("a", ["n0"]), group("b", ["web", "web-2", "n2"], opts=after, moved_from={"web-2": "a"}))
    project.up(status="failure")
    project.up(status="failure")
    project.cloud.faults = set()
    assert [entry for entry in disturbances(project.up()) if "web" in entry["name"]] == []


def test_a_new_member_does_not_inherit_the_record_of_one_whose_disk_had_the_same_id(project):
    def program(*nodes, **more):
        disks = {"data": {"size": 10}}
        return component("GceInstanceSet", nodes=list(nodes), startup_script="date\n", data_disks=disks, **more)

    attached = [{"source": ref("disk", "self_link"), "device_name": "data"}]
    project.up(
        raw("gcp.compute.Disk", "disk", name="a-n1-data", zone="europe-west4-a", type="pd-balanced", size=10),
        raw_gce("old", name="legacy", metadata_startup_script="date\n", attached_disks=attached),
    )
    project.up(program("n0", "n1", moved_from={"n1": project.resources()["old"]["urn"]}))
    project.up(program("n0"))
    project.cloud.faults = {("create", "a-n2")}
    # Otherwise the failure could stop the update before it has made n1.
    failed = project.up(program("n0", "n1", "n2"), flags=["--continue-on-error"], status="failure")
    assert failed.of("a-n1") == ["create"]
    project.cloud.faults = set()
    assert [entry for entry in disturbances(project.up()) if "n1" in entry["name"]] == []


def test_a_move_out_of_a_half_renamed_component_keeps_a_volume_that_it_forgets(project):
    project.up(group("a", ["n0", "n1"]))
    project.cloud.faults = {("update", "z-n0-data")}
    project.up(group("z", ["n0", "n1"], 20, WAS_A), flags=["--parallel=1"], status="failure")
    project.cloud.faults = set()
    forgetful = group("b", ["n1"], extra_volumes={}, moved_from={"n1": "a"})
    done = disturbances(project.up(group("z", ["n0"], 20, WAS_A), forgetful, flags=["--refresh"]))
    assert [entry["type"] for entry in done] == ["openstack:compute/volumeAttach:VolumeAttach"]


@pytest.mark.parametrize(("kind", "machine"), [("GkeNodePool", raw_pool), ("BareMetalServer", raw_bare_metal)])
def test_a_component_that_is_one_adopted_machine_can_be_renamed(project, kind, machine):
    project.up(machine("old"))
    hostname = {"hostname": "old"} if kind == "BareMetalServer" else {}
    project.up(component(kind, "a", moved_from=project.resources()["old"]["urn"], **hostname))
    assert disturbances(project.up(component(kind, "z", WAS_A, **hostname))) == []
    assert project.up() == []
