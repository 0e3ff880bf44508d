"""What the real providers do that the catalog does not state, as their source has them."""

import pytest

from pulumi_onchange.sandbox import planning, reading
from pulumi_onchange.sandbox.cloud import Unfinished
from pulumi_onchange.sandbox.clouds.ibm import BARE_METAL
from pulumi_onchange.sandbox.store import CloudError

SERVER, PORT = "openstack:compute/instance:Instance", "openstack:networking/port:Port"
VOLUME, ATTACH = "openstack:blockstorage/volume:Volume", "openstack:compute/volumeAttach:VolumeAttach"
GCE, VSI = "gcp:compute/instance:Instance", "ibm:index/isInstance:IsInstance"
VNI = "ibm:index/isVirtualNetworkInterface:IsVirtualNetworkInterface"
NOVA = {"name": "web", "imageId": "image-1", "flavorName": "small"}
VM = {
    "name": "vm",
    "zone": "europe-west4-a",
    "machineType": "small",
    "bootDisk": {"initializeParams": {"image": "debian-cloud/debian-12-v1"}},
    "networkInterfaces": [{"network": "default", "subnetwork": "nodes"}],
}


@pytest.fixture
def port(make):
    return make(PORT, "port", {"networkId": "net", "fixedIps": [{"ipAddress": "10.0.0.5"}]})


def test_an_imported_server_has_what_nova_knows_and_not_its_port_or_user_data(make, port):
    asked = NOVA | {"networks": [{"port": port.id}], "userData": "text", "metadata": {"a": "b"}}
    server = make(SERVER, "web", asked)
    assert server.state["id"] == server.id
    imported = server.imported()
    assert imported.inputs["networks"] == [{"name": "net", "uuid": "net", "fixedIpV4": "10.0.0.5"}]
    assert {"flavorId", "imageName", "region", "securityGroups", "metadata"} <= set(imported.inputs)
    assert not {"id", "powerState", "accessIpV4", "allMetadata", "created"} & set(imported.inputs)
    first_defaults = {"forceDelete": "none", "stopBeforeDestroy": "none"}
    assert imported.plan(asked) == {"userData": "replace", "networks[0].port": "replace"} | first_defaults
    assert imported.plan(NOVA | {"metadata": {"a": "b"}}) == {}
    assert "binding" not in port.imported().inputs
    assert port.imported().inputs["deviceId"] == server.id


def test_a_flavor_is_known_by_id_and_by_name_and_a_deleted_one_forces_a_replacement(make, cloud):
    server = make(SERVER, "web", NOVA)
    small = server.state["flavorId"]
    server.update(NOVA | {"flavorName": "large"})
    server.update({"name": "web", "flavorId": small})
    assert server.state["flavorName"] == "small"
    cloud.drift("web", "flavorId", "")
    assert server.plan(NOVA | {"flavorName": "large"}) == {"flavorName": "restart"}
    server.refresh()
    assert server.plan(NOVA) == {"flavorName": "replace"}


def test_a_failed_update_of_a_server_saves_the_new_values_until_a_refresh(make, cloud):
    server, large = make(SERVER, "web", NOVA), NOVA | {"flavorName": "large"}
    cloud.faults = {("update", "web")}
    with pytest.raises(Unfinished) as failure:
        server.update(large)
    server.state = failure.value.state
    assert server.plan(large) == {}
    server.refresh()
    assert server.plan(large) == {"flavorName": "restart"}


def test_a_refresh_gives_a_server_that_failed_to_build_inputs_that_the_provider_refuses(make, cloud, port):
    cloud.faults = {("unready", "web")}
    with pytest.raises(Unfinished) as failure:
        make(SERVER, "web", NOVA | {"networks": [{"port": port.id}]})
    left, stand_in = failure.value.state, cloud.stand_in(SERVER)
    assert (left["powerState"], left["networks"], "created" in left) == ("active", [{"port": port.id}], False)
    inputs = reading.refreshed_inputs(stand_in, left, cloud.read(left["id"], left))
    assert (inputs["powerState"], inputs["networks"]) == ("error", [])
    assert "expected power_state to be one of" in next(planning.problems(stand_in, inputs))


def test_updates_that_plan_well_and_then_fail(make, port):
    server = make(SERVER, "web", NOVA | {"networks": [{"port": port.id}]})
    volume = make(VOLUME, "data", {"size": 10.0})
    make(ATTACH, "link", {"instanceId": server.id, "volumeId": volume.id})
    vm = make(GCE, "vm", VM)
    smaller_disk = {"bootDisk": {"initializeParams": {"size": 5.0}}}
    for resource, inputs, message in [
        (volume, {"size": 5.0}, "cannot shrink"),
        (volume, {"size": 20.0}, "enable_online_resize"),
        (port, {"networkId": "net", "binding": {"vnicType": "direct"}}, "vNIC type cannot change"),
        (vm, VM | {"machineType": "large"}, "allow_stopping_for_update"),
        (vm, VM | smaller_disk, "cannot shrink"),
    ]:
        assert "replace" not in resource.plan(inputs).values()
        with pytest.raises(CloudError, match=message):
            resource.update(inputs)


def test_an_address_has_one_holder_whether_a_port_or_a_server_asks_for_it(make, port):
    with pytest.raises(CloudError, match="already in use"):
        make(PORT, "second", {"networkId": "net", "fixedIps": [{"ipAddress": "10.0.0.5"}]})
    with pytest.raises(CloudError, match="already in use"):
        make(SERVER, "web", NOVA | {"networks": [{"uuid": "net", "fixedIpV4": "10.0.0.5"}]})


def test_google_reads_links_back_as_urls_and_plans_no_change_for_them(make):
    vm = make(GCE, "vm", VM)
    vm.refresh()
    project = "https://www.googleapis.com/compute/v1/projects"
    assert vm.inputs["networkInterfaces"] == [
        {
            "network": f"{project}/sandbox/global/networks/default",
            "subnetwork": f"{project}/sandbox/regions/europe-west4/subnetworks/nodes",
        }
    ]
    assert vm.inputs["bootDisk"]["initializeParams"]["image"] == f"{project}/debian-cloud/global/images/debian-12-v1"
    assert vm.plan(VM) == {}
    assert vm.plan(VM | {"networkInterfaces": [{"network": "other"}]}) == {"networkInterfaces[0].network": "restart"}


def test_an_instance_made_with_no_scheduling_block_is_read_with_the_standard_one(make):
    imported = make(GCE, "vm", VM).imported()
    standard = {"provisioningModel": "STANDARD", "preemptible": False, "automaticRestart": True}
    assert imported.plan(VM) == imported.plan(VM | {"scheduling": standard}) == {}
    assert imported.plan(VM | {"scheduling": {"provisioningModel": "SPOT"}}) == {
        "scheduling.provisioningModel": "replace"
    }


def test_a_label_changes_the_two_outputs_that_hold_all_labels(make):
    vm = make(GCE, "vm", VM | {"labels": {"team": "a"}})
    assert set(vm.plan(VM | {"labels": {"team": "b"}})) == {"labels.team", "effectiveLabels.team", "pulumiLabels.team"}
    vm.update(VM | {"labels": {"team": "b"}})
    assert vm.state["effectiveLabels"] == {"goog-pulumi-provisioned": "true", "team": "b"}


def test_deletion_protection_must_be_lifted_first(make):
    vm = make(GCE, "vm", VM | {"deletionProtection": True})
    with pytest.raises(CloudError, match="deletion protection"):
        vm.delete()
    vm.update(VM)
    vm.delete()


def test_a_cluster_is_protected_by_default_and_takes_its_pools(make):
    cluster = make("gcp:container/cluster:Cluster", "gke", {"name": "gke"})
    own, other = (make("gcp:container/nodePool:NodePool", name, {"cluster": name}) for name in ("gke", "other"))
    with pytest.raises(CloudError, match="deletion protection"):
        cluster.delete()
    cluster.update({"name": "gke", "deletionProtection": False})
    cluster.delete()
    assert [bool(pool.cloud.read(pool.id, {})) for pool in (own, other)] == [False, True]


def test_aws_refuses_what_the_catalog_says_will_fail(make):
    server = make("aws:ec2/instance:Instance", "web", asked := {"disableApiTermination": True})
    server.update(asked | {"rootBlockDevice": {"volumeSize": 20.0}})
    with pytest.raises(Unfinished):
        server.update(asked | {"rootBlockDevice": {"volumeSize": 10.0}})
    with pytest.raises(CloudError, match="deletion protection"):
        server.delete()


def test_ibm_imports_blocks_that_its_own_check_refuses(make):
    ip = make("ibm:index/isSubnetReservedIp:IsSubnetReservedIp", "ip", {"subnet": "subnet"})
    vni = make(VNI, "vni", asked := {"subnet": "subnet", "primaryIp": {"reservedIp": ip.state["reservedIp"]}})
    attachment = {"primaryNetworkAttachment": {"virtualNetworkInterface": {"id": vni.id}}}
    for resource, inputs in [(vni, asked), (make(VSI, "vsi", attachment), attachment)]:
        assert resource.plan(inputs) == {}
        assert not list(planning.problems(resource.stand_in, inputs))
        assert "conflicts with" in next(planning.problems(resource.stand_in, resource.imported().inputs))


def test_a_failed_ibm_create_leaves_an_orphan_and_bare_metal_can_be_ordered_twice(make, cloud):
    cloud.faults = {("unready", "vsi"), ("timeout", "db")}
    for token, name, inputs in [(VSI, "vsi", {"name": "vsi"}), (BARE_METAL, "db", {"hostname": "db"})]:
        with pytest.raises(CloudError, match="to become ready") as failure:
            make(token, name, inputs)
        assert not isinstance(failure.value, Unfinished)
    assert cloud.broken() == ["vsi"]
    cloud.faults = set()
    with pytest.raises(CloudError, match="vsi already exists"):
        make(VSI, "vsi", {"name": "vsi"})
    second = make(BARE_METAL, "db", {"hostname": "db"})
    assert len(cloud.store.find("name", "db")) == 2
    assert (second.state["redundantPowerSupply"], second.plan({"hostname": "db"})) == (True, {})
