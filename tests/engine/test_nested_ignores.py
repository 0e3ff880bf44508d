"""Limits of the engine that the components are built around, and that the docs state."""

import pytest

from tests.samples import component, raw_server


@pytest.mark.floor
def test_a_replacement_takes_a_nested_ignore_as_the_engine_does_and_pending_is_true(project, is_recent):
    def program(n):
        root = [{"uuid": f"image-{n}", "source_type": "image", "destination_type": "volume"}]
        config = {"machine_type": f"type-{n}", "spot": n == 2}
        return (
            raw_server("raw", {"ignore_changes": ["blockDevices[0].uuid"]}, block_devices=root, key_pair=f"key-{n}"),
            component("GkeNodePool", node_config=config, on_change={"machine": "ignore"}),
        )

    project.up(*program(1))
    assert project.deploy(*program(2)).actions() == {"raw": ["create", "delete"], "a": ["create", "delete"]}
    is_carried_over = not is_recent
    assert project.live("raw")["blockDevices"][0]["uuid"] == ("image-1" if is_carried_over else "image-2")
    assert project.live("a")["nodeConfig"]["machineType"] == ("type-1" if is_carried_over else "type-2")
    assert project.pending() == (
        {"a": {"machine": {"current": "type-1", "target": "type-2"}}} if is_carried_over else {}
    )


def test_lists_and_blocks_can_grow_shrink_and_go_under_every_ignore(project):
    def program(whole):
        disks = {key: {"size": 10} for key in ("a", "b")[: 2 * whole]}
        config = {"node_config": {"machine_type": "small", "boot_disk": {"size_gb": 50}}} if whole else {}
        metadata = {"metadata": {"role": "web"}} if whole else {}
        return (
            component("ComputeGroup", "group", volume_backed=whole, on_change={"image": "ignore"}),
            component("GkeNodePool", "pool", on_change={"machine": "ignore"}, **config),
            component("GceInstanceSet", "gce", data_disks=disks, on_change={"startup_script": "ignore"}, **metadata),
        )

    project.up(*program(False))
    grown = project.deploy(*program(True)).actions()
    assert grown == {"gce-n0-a": ["create"], "gce-n0-b": ["create"], "gce-n0": ["update"]}
    assert set(project.deploy(*program(False)).actions()) == {"gce-n0"}
    assert list(project.pending("gce")["n0"]) == ["metadata"]
