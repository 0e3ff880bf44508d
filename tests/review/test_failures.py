"""Failures that follow from a resource's present state, or from the other steps."""

import pytest

from pulumi_onchange.common.paths import UNKNOWN
from tests.review.steps import GCE, PORT, SERVER, gated, replacement, same, step, update, urn

BUCKET, DISK = "gcp:storage/bucket:Bucket", "gcp:compute/disk:Disk"
TEMPLATE, MIG = "gcp:compute/instanceTemplate:InstanceTemplate", "gcp:compute/instanceGroupManager:InstanceGroupManager"
EC2, VSI = "aws:ec2/instance:Instance", "ibm:index/isInstance:IsInstance"
EBS, ATTACHED_DISK = "aws:ebs/volume:Volume", "gcp:compute/attachedDisk:AttachedDisk"


def failures(*steps):
    return {change.name: (change.fails, change.notes[0]) for change in gated(*steps).changes if change.fails}


def renamed(token, old, new=None, **more):
    return step("create", "new", None, new or old, token), step("delete", "old", old, None, token, **more)


def created_first(token, old, new, **more):
    return replacement("a", old, new, token, **more)[::-1]


@pytest.mark.parametrize(
    ("token", "inputs"),
    [
        (BUCKET, {"name": "logs"}),
        ("aws:s3/bucket:Bucket", {"bucket": "logs"}),
        ("openstack:objectstorage/container:Container", {"name": "logs"}),
        ("ibm:index/cosBucket:CosBucket", {"bucketName": "logs"}),
        (PORT, {"networkId": "net", "fixedIps": [{"ipAddress": "10.0.0.1"}]}),
        (SERVER, {"networks": [{"port": "p"}]}),
    ],
)
def test_a_new_pulumi_name_collides_with_the_old_resource(token, inputs):
    [(name, (fails, note))] = failures(*renamed(token, inputs)).items()
    assert (name, fails, "aliases" in note) == ("new", "will", True)
    assert "retained" in failures(*renamed(token, inputs, retainOnDelete=True))["new"][1]
    twins = [step("create", name, None, inputs, token) for name in "ab"]
    assert list(failures(*twins)) == list(failures(same("a", inputs, token), twins[1])) == ["b"]


def test_a_name_is_free_elsewhere():
    disk = {"name": "data", "zone": "a"}
    assert not failures(*renamed(DISK, disk, disk | {"zone": "b"}))
    assert not failures(*renamed(DISK, disk, disk | {"zone": UNKNOWN}))
    assert not failures(*renamed(DISK, disk, provider=f"{urn('other', 'pulumi:providers:gcp')}::1"))
    assert failures(*renamed(DISK, disk, provider=f"{urn('default_9_0_0', 'pulumi:providers:gcp')}::1"))
    assert failures(*renamed(BUCKET, {"name": "logs", "location": "EU"}, {"name": "logs", "location": "US"}))
    assert not failures(*renamed(SERVER, {"name": "web"}))


@pytest.mark.parametrize(
    ("token", "held", "key"),
    [
        (GCE, {"networkInterfaces": [{"accessConfigs": [{"natIp": "203.0.113.1"}]}]}, "zone"),
        (GCE, {"name": "web"}, "metadataStartupScript"),
        (EC2, {"privateIp": "10.0.0.1"}, "ami"),
        (SERVER, {"networks": [{"port": "p"}]}, "keyPair"),
        (VSI, {"volumes": ["v"]}, "image"),
    ],
)
def test_a_replacement_that_is_created_first_collides_with_what_it_replaces(token, held, key):
    old, new = held | {key: "a"}, held | {key: "b"}
    fails, note = failures(*created_first(token, old, new))["a"]
    assert (fails, "delete_before_replace" in note) == ("will", True)
    assert not failures(*replacement("a", old, new, token))
    assert not failures(*created_first(token, old, {key: "b"}))


@pytest.mark.parametrize(
    ("token", "name", "scope"),
    [
        ("aws:eks/nodeGroup:NodeGroup", "nodeGroupName", "clusterName"),
        ("aws:eks/nodeGroup:NodeGroup", "nodeGroupName", "region"),
        ("aws:dynamodb/table:Table", "name", "region"),
        ("aws:rds/instance:Instance", "identifier", "region"),
    ],
)
def test_an_aws_name_is_taken_only_in_its_own_region_and_cluster(token, name, scope):
    first = same("a", {name: "x", scope: "one"}, token)
    assert failures(first, step("create", "b", None, {name: "x", scope: "one"}, token))
    assert not failures(first, step("create", "b", None, {name: "x", scope: "two"}, token))


@pytest.mark.parametrize(
    ("volume", "flag", "on", "off", "token", "holding"),
    [
        (EBS, "multiAttachEnabled", True, False, "aws:ec2/volumeAttachment:VolumeAttachment", {"volumeId": "v-id"}),
        (DISK, "multiWriter", True, False, GCE, {"attachedDisks": [{"source": "zones/a/disks/data"}]}),
        (DISK, "accessMode", "READ_WRITE_MANY", "READ_WRITE_SINGLE", ATTACHED_DISK, {"disk": "data"}),
    ],
)
def test_several_machines_can_hold_a_multi_attach_volume(volume, flag, on, off, token, holding):
    links = same("a", holding, token), step("create", "b", None, holding, token)
    assert not failures(same("v", {"name": "data", flag: on}, volume), *links)
    assert failures(same("v", {"name": "data", flag: off}, volume), *links)


def test_the_same_private_address_is_free_in_another_subnet():
    assert not failures(*created_first(EC2, *({"privateIp": "10.0.0.1", "subnetId": subnet} for subnet in "ab")))


def test_a_disk_that_moves_between_instances_needs_an_order():
    disk = {"attachedDisks": [{"source": "data"}]}
    giving = update("from", disk, {}, GCE)
    assert failures(giving, update("to", {}, disk, GCE))["to"][0] == "may"
    assert not failures(giving, update("to", {}, disk, GCE, dependencies=[urn("from", GCE)]))


@pytest.mark.parametrize(
    ("token", "state", "cure"),
    [
        (BUCKET, {"deletionPolicy": "PREVENT"}, {"deletionPolicy": "DELETE"}),
        ("aws:rds/instance:Instance", {"skipFinalSnapshot": False}, {"finalSnapshotIdentifier": "last"}),
        ("aws:rds/cluster:Cluster", {"skipFinalSnapshot": False}, {"skipFinalSnapshot": True}),
    ],
)
def test_the_provider_refuses_some_deletions(token, state, cure):
    assert "earlier update" in failures(step("delete", "a", {}, None, token, state=state))["a"][1]
    assert not failures(step("delete", "a", {}, None, token, state=state | cure))


def test_a_server_that_was_shelved_outside_stays_so_only_if_its_power_state_is_ignored():
    old, new = ({"powerState": "active", "metadata": {"a": value}} for value in "12")
    shelved = {"state": {"powerState": "shelved_offloaded"}}
    assert "shelved" in failures(update("a", old, new, ignoreChanges=["powerState"], **shelved))["a"][1]
    assert not failures(update("a", old, new, diff=["metadata", "powerState"], **shelved))


def test_a_replacement_by_another_provider_may_keep_its_name():
    assert not failures(*created_first(DISK, {"name": "a"}, {"name": "a"}, diff=["provider"]))


def test_a_template_cannot_be_deleted_while_a_group_uses_it():
    old, new = ({"name": "web", "machineType": size} for size in "ab")
    group = update("group", *({"versions": [{"instanceTemplate": id}]} for id in ("a-id", UNKNOWN)), MIG)
    assert "`group` still uses it" in failures(*replacement("a", old, new, TEMPLATE), group)["a"][1]
    assert not failures(*created_first(TEMPLATE, old, new | {"name": "web-2"}), group)


@pytest.mark.parametrize(
    ("token", "present", "key", "old", "new", "cure"),
    [
        (SERVER, {"powerState": "shelved_offloaded"}, "metadata", {"a": "1"}, {"a": "2"}, {"powerState": "active"}),
        (SERVER, {"powerState": "paused"}, "flavorName", "a", "b", {"powerState": "active"}),
        (
            GCE,
            {"scratchDisks": [{"interface": "NVME"}], "allowStoppingForUpdate": True},
            "machineType",
            "a",
            "b",
            {"scratchDisks": []},
        ),
        (
            GCE,
            {"scratchDisks": [{"interface": "NVME"}]},
            "desiredStatus",
            "RUNNING",
            "TERMINATED",
            {"scratchDisks": []},
        ),
        (
            "gcp:filestore/instance:Instance",
            {"tier": "BASIC_HDD"},
            "fileShares",
            {"capacityGb": 2},
            {"capacityGb": 1},
            {"tier": "ZONAL"},
        ),
    ],
)
def test_the_cloud_refuses_some_calls_in_some_states(token, present, key, old, new, cure):
    assert failures(update("a", present | {key: old}, present | {key: new}, token))["a"][0] == "will"
    assert not failures(update("a", present | cure | {key: old}, present | cure | {key: new}, token))


@pytest.mark.parametrize(
    ("token", "key", "low", "high"),
    [
        ("aws:rds/instance:Instance", "engineVersion", "15.9", "15.10"),
        ("gcp:sql/databaseInstance:DatabaseInstance", "databaseVersion", "POSTGRES_9_6", "POSTGRES_15"),
        ("ibm:index/containerVpcCluster:ContainerVpcCluster", "kubeVersion", "1.30", "1.31"),
        ("ibm:index/isShare:IsShare", "size", 10, 20),
        ("ibm:index/piVolume:PiVolume", "piVolumeSize", 10, 20),
    ],
)
def test_some_values_cannot_go_back(token, key, low, high):
    assert failures(update("a", {key: high}, {key: low}, token))["a"][0] == "will"
    assert not failures(update("a", {key: low}, {key: high}, token))
