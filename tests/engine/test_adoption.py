"""Importing what exists replaces nothing, neither at the import nor afterwards."""

import shlex

import pytest

from tests.samples import CLOUD_CONFIG, component, raw, raw_gce, raw_pool, raw_server, ref


def adopt(project, kind, settings, existing):
    journal = project.deploy(component(kind, **settings, existing=existing), pack=True)
    assert {entry["action"] for entry in journal} <= {"update", "create"}
    assert [entry for entry in journal if entry["action"] == "create" and "Associate" not in entry["type"]] == []
    assert project.up(component(kind, **settings), flags=["--refresh"]) == []


def ids_of(project):
    return {name: state["id"] for name, state in project.resources().items()}


def test_a_server_with_its_port_and_volume(project, other_project):
    other_project.up(
        raw(
            "openstack.networking.Port",
            "port",
            network_id="net-1",
            admin_state_up=True,
            binding={"vnic_type": "normal"},
        ),
        raw("openstack.blockstorage.Volume", "data", size=10),
        raw_server("server", image_id="image-1", networks=[{"port": ref("port")}], user_data="#cloud-config\n\n"),
        raw("openstack.compute.VolumeAttach", "link", instance_id=ref("server"), volume_id=ref("data")),
    )
    old = ids_of(other_project)
    node = {"server": old["server"], "ports": {"net": old["port"]}, "volumes": {"data": old["data"]}}
    settings = {"extra_volumes": {"data": {"size": 10}}, "security_group_ids": ["web"]}
    settings["floating_ips"] = {"n0": "203.0.113.1"}
    settings["on_change"] = {"user_data": "ignore"}
    adopt(project, "ComputeGroup", settings, {"n0": node})
    assert ids_of(project)["a-n0"] == old["server"]
    assert project.pending() == {}
    assert project.up(component("ComputeGroup", **settings, user_data=CLOUD_CONFIG)) == []
    assert list(project.pending()["n0"]) == ["user_data"]
    for networks in (
        [{"name": "net", "network_id": "net-2"}],
        [{"name": n, "network_id": "net-1"} for n in ("net", "b")],
    ):
        line = component("ComputeGroup", **settings, networks=networks, floating_ip_network="net")
        assert project.fails(line, saying="cannot change on a-n0, which was adopted") == []

    advice = shlex.split(project.output.rpartition("first replace the server: pulumi up ")[2].splitlines()[0])
    assert project.up(component("ComputeGroup", **settings), flags=advice).of("a-n0") == ["delete", "create"]
    assert (ids_of(project)["a-n0-net"], project.pending()) == (old["port"], {})
    project.up(line)
    assert len(project.live("a-n0")["networks"]) == 2

    emptied = component("ComputeGroup", nodes=[], existing={"n0": node})
    assert project.up(emptied).of("a-n0") == ["delete"]
    assert project.up(emptied) == []


@pytest.mark.floor
def test_an_import_that_would_disturb_a_machine_is_refused_and_names_each_field(project, other_project):
    other_project.up(
        raw("openstack.networking.Port", "port", network_id="net-1", admin_state_up=True),
        raw_server("server", image_id="image-0", flavor_name="tiny", key_pair="old", networks=[{"port": ref("port")}]),
        raw_pool("pool", node_config={"machine_type": "old"}),
    )
    old = ids_of(other_project)
    ids = {"n0": {"server": old["server"], "ports": {"net": old["port"]}}}
    line = component("ComputeGroup", existing=ids, on_change={"image": "in_place"})
    project.write(line)
    project.pulumi("preview", status="failure")
    assert "image: is image-0 on a-n0 but image-1 in the program, so a-n0 would be wiped" in project.output
    assert "flavor: is tiny" in project.output and "key_pair: is old on a-n0 but not set" in project.output
    line = component("GkeNodePool", "p", existing=old["pool"], node_config={"machine_type": "new"})
    project.write(line)
    project.pulumi("preview", status="failure")
    assert "machine: is old on p but new in the program, so p would be rolled" in project.output


def test_a_pool_keeps_its_name_until_it_is_replaced(project, other_project):
    other_project.up(raw_pool("old", name="legacy", node_count=3))
    adopt(project, "GkeNodePool", {"node_count": 3}, ids_of(other_project)["old"])
    assert project.live("a")["name"] == "legacy"
    journal = project.deploy(component("GkeNodePool", node_config={"spot": True}), pack=True)
    assert journal.of("a") == ["create", "delete"]


def test_a_vsi_with_its_addresses_and_volume(project, other_project):
    nic = {"name": "eth0", "virtual_network_interface": {"id": ref("vni")}}
    place = {"vpc": "vpc-1", "zone": "eu-de-1", "image": "image-1", "profile": "small", "keys": ["key-1"]}
    other_project.up(
        raw("ibm.IsSubnetReservedIp", "ip", subnet="subnet-n0"),
        raw(
            "ibm.IsVirtualNetworkInterface",
            "vni",
            subnet="subnet-n0",
            primary_ip={"reserved_ip": ref("ip", "reserved_ip")},
        ),
        raw("ibm.IsFloatingIp", "fip", target=ref("vni")),
        raw("ibm.IsVolume", "data", zone="eu-de-1", profile="general-purpose", capacity=10),
        raw("ibm.IsInstance", "vsi", **place, primary_network_attachment=nic, volumes=[ref("data")], user_data="old"),
    )
    old = ids_of(other_project)
    ids = {"instance": old["vsi"], "network_interface": old["vni"], "reserved_ip": old["ip"], "floating_ip": old["fip"]}
    settings = {"volumes": {"data": {"capacity": 10}}, "floating_ip": True, "user_data": CLOUD_CONFIG}
    adopt(project, "VsiSet", settings, {"n0-001": ids | {"volumes": {"data": old["data"]}}})
    assert ids_of(project)["a-n0-001"] == old["vsi"]


def test_a_gce_instance_with_its_disk_and_its_script_byte_for_byte(project, other_project):
    script = "#!/bin/sh\r\ndate\r\n\r\n"
    standard = {"provisioning_model": "STANDARD", "automatic_restart": True}
    disks = [{"source": ref("disk", "self_link"), "device_name": "data"}]
    other_project.up(
        raw("gcp.compute.Disk", "disk", name="olddata", zone="europe-west4-a", type="pd-balanced", size=10),
        raw_gce("old", name="a-n0", metadata_startup_script=script, scheduling=standard, attached_disks=disks),
    )
    old = ids_of(other_project)
    ids = {"n0": {"instance": old["old"], "disks": {"data": old["disk"]}}}
    settings = {"startup_script": script, "data_disks": {"data": {"size": 10, "names": {"n0": "olddata"}}}}
    project.write(component("GceInstanceSet", **settings, spot=True, existing=ids))
    project.pulumi("preview", status="failure")
    assert project.output.count("so a-n0 would be replaced") >= 2
    adopt(project, "GceInstanceSet", settings | {"user_data_exact": True}, ids)
