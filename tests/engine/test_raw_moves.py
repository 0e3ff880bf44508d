"""Raw resources of the same stack come under a component, and the cloud sees at most an update."""

import pytest

from tests.samples import CLOUD_CONFIG, component, raw, raw_bare_metal, raw_gce, raw_pool, raw_server, ref

_PLACE = {"vpc": "vpc-1", "zone": "eu-de-1", "image": "image-1", "profile": "small", "keys": ["key-1"]}
RAW = (
    raw("openstack.networking.Port", "port", network_id="net-1"),
    raw("openstack.blockstorage.Volume", "one", size=10),
    raw("openstack.blockstorage.Volume", "two", size=20),
    raw_server("server", image_id="image-1", networks=[{"port": ref("port")}], user_data=CLOUD_CONFIG),
    *(
        raw("openstack.compute.VolumeAttach", f"{n}-link", instance_id=ref("server"), volume_id=ref(n))
        for n in ("one", "two")
    ),
    raw("openstack.networking.FloatingIpAssociate", "public", floating_ip="203.0.113.1", port_id=ref("port")),
    raw("gcp.compute.Disk", "disk", zone="europe-west4-a", type="pd-balanced", size=10),
    raw_gce(
        "gce",
        metadata_startup_script="date\n",
        attached_disks=[{"source": ref("disk", "self_link"), "device_name": "data"}],
    ),
    raw("ibm.IsSubnetReservedIp", "ip", subnet="subnet-n0"),
    raw(
        "ibm.IsVirtualNetworkInterface", "vni", subnet="subnet-n0", primary_ip={"reserved_ip": ref("ip", "reserved_ip")}
    ),
    raw("ibm.IsFloatingIp", "fip", target=ref("vni")),
    raw("ibm.IsVolume", "volume", zone="eu-de-1", profile="general-purpose", capacity=10),
    raw(
        "ibm.IsInstance",
        "vsi",
        **_PLACE,
        primary_network_attachment={"virtual_network_interface": {"id": ref("vni")}},
        volumes=[ref("volume")],
    ),
    raw_pool("pool", node_count=3),
    raw_pool("by-id", node_count=3),
    raw_bare_metal("metal"),
)


@pytest.mark.floor
def test_each_component_takes_its_raw_machine_with_its_addresses_and_volumes(project):
    project.up(*RAW)
    before = project.resources()
    urn = {name: own["urn"] for name, own in before.items()}
    volumes = {"data": {"size": 20}, "logs": {"size": 10}}

    def program(**edit):
        group = {"extra_volumes": volumes, "floating_ips": {"n0": "203.0.113.1"}, "moved_from": {"n0": urn["server"]}}
        return (
            component("ComputeGroup", **group | edit),
            component(
                "GceInstanceSet",
                "g",
                startup_script="date\n",
                data_disks={"data": {"size": 10}},
                moved_from={"n0": urn["gce"]},
            ),
            component(
                "VsiSet", "v", volumes={"data": {"capacity": 10}}, floating_ip=True, moved_from={"n0-001": urn["vsi"]}
            ),
            component("GkeNodePool", "p", node_count=3, moved_from=urn["pool"]),
            component("GkeNodePool", "q", node_count=3, existing=before["by-id"]["id"]),
            component("BareMetalServer", "metal", moved_from=urn["metal"]),
        )

    for edit, words in (
        ({"image_id": "image-2"}, "image: is image-1 on a-n0 but image-2 in the program, so a-n0 would be replaced"),
        ({"extra_volumes": {"data": {"size": 20}}}, "would leave the volume one behind"),
        ({"moved_from": {"n0": urn["port"]}}, f"Use one of: {urn['server']}"),
    ):
        assert project.fails(*program(**edit), saying=words) == []

    moved = project.deploy(*program(), pack=True)
    assert {entry["action"] for entry in moved} == {"update"}
    after = project.resources()
    assert {own["id"] for own in before.values()} <= {own["id"] for own in project._state() if own["custom"]}
    assert (after["a-n0-data"]["id"], after["g-n0"]["outputs"]["name"]) == (
        before["two"]["id"],
        before["gce"]["outputs"]["name"],
    )
    assert {
        name: {key: list(own) for key, own in members.items()}
        for name, members in project.outputs()["pending"].items()
        if members
    } == {"a": {"n0": ["user_data"]}}

    edited = project.deploy(*program(user_data="#cloud-config\npackages: [vim]\n", moved_from=None))
    assert (edited.of("a-n0"), project.pending()) == (["delete", "create"], {})
    assert project.resources()["a-n0-net"]["id"] == before["port"]["id"]


def test_a_stack_that_exports_nothing_previews_the_move_and_no_deletion(project):
    def write(*lines):
        project.write(*lines)
        program = project.folder / "__main__.py"
        program.write_text(program.read_text().replace("pulumi.export(", "("))

    write(RAW[0], raw_server("server", image_id="image-1", networks=[{"port": ref("port")}]))
    project.up()
    write(component("ComputeGroup", moved_from={"n0": project.resources()["server"]["urn"]}))
    assert {entry["action"] for entry in project.deploy()} == {"update"}


def test_an_imported_ports_address_is_not_sent_again_until_it_is_edited(project, other_project):
    other_project.up(
        raw("openstack.networking.Port", "port", network_id="net-1", fixed_ips=[{"ip_address": "10.0.0.5"}]),
        raw_server("server", image_id="image-1", networks=[{"port": ref("port")}]),
    )
    ids = {name: own["id"] for name, own in other_project.resources().items()}

    def program(address):
        network = {"name": "net", "network_id": "net-1", "subnet_id": "subnet-1", "ip_addresses": {"n0": address}}
        existing = {"n0": {"server": ids["server"], "ports": {"net": ids["port"]}}}
        return component("ComputeGroup", networks=[network], existing=existing)

    project.env["PULUMI_SKIP_CHECKPOINTS"] = "true"
    assert project.fails(program("10.0.0.5"), saying="existing: needs the stack's last state") == []
    del project.env["PULUMI_SKIP_CHECKPOINTS"]
    project.up()
    project.deploy()
    assert not project.resources()["a-n0-net"]["outputs"].get("fixedIps")
    assert project.up(program("10.0.0.6")).of("a-n0-net") == ["update"]
    assert project.resources()["a-n0-net"]["outputs"]["allFixedIps"] == ["10.0.0.6"]
