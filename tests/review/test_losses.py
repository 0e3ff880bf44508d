"""A loss inside an update reaches the gate, and the same edit the other way does not."""

import re

import pytest

from conformance.providers import sdk
from pulumi_onchange import Effect
from pulumi_onchange.catalog import builtin
from pulumi_onchange.common import paths
from pulumi_onchange.common.paths import UNKNOWN
from pulumi_onchange.pulumi_io import SECRET
from tests.review.steps import GCE, gated, preview, replacement, review, step, update, urn

CATALOG = builtin()
MIG, ASG = "gcp:compute/instanceGroupManager:InstanceGroupManager", "aws:autoscaling/group:Group"
CLUSTER, EKS = "gcp:container/cluster:Cluster", "aws:eks/nodeGroup:NodeGroup"
BUCKET, S3, TABLE = "gcp:storage/bucket:Bucket", "aws:s3/bucket:Bucket", "aws:dynamodb/table:Table"
LIFECYCLE = "aws:s3/bucketLifecycleConfiguration:BucketLifecycleConfiguration"
VSI, WORKERS = "ibm:index/isInstance:IsInstance", "ibm:index/containerVpcWorkerPool:ContainerVpcWorkerPool"
CACHE, RDS, EC2 = "aws:elasticache/cluster:Cluster", "aws:rds/instance:Instance", "aws:ec2/instance:Instance"
LOGS = "aws:cloudwatch/logGroup:LogGroup"
ECS, DEPLOYMENT = "aws:ecs/service:Service", "kubernetes:apps/v1:Deployment"
SQL, BACKUPS = "gcp:sql/databaseInstance:DatabaseInstance", "settings.backupConfiguration"
SCHEDULE, RETENTION = "gcp:compute/resourcePolicy:ResourcePolicy", "snapshotSchedulePolicy.retentionPolicy"
COS_LIFECYCLE = "ibm:index/cosBucketLifecycleConfiguration:CosBucketLifecycleConfiguration"


def nested(path, value):
    for key in reversed(paths.parse(path)):
        value = [value] if key == 0 else {key: value}
    return value


def edit(token, path, old, new, **more):
    return update("a", nested(path, old), nested(path, new), token, **more)


def delete(**condition):
    return {"action": {"type": "Delete"}, "condition": condition}


def expire(days, **more):
    return {"enabled": True, "expiration": {"days": days}, **more}


def rules(status="Enabled", days=1, **more):
    return [{"status": status, "expiration": {"days": days}, **more}]


def backends(*zones):
    return [{"group": f"zones/{zone}/instanceGroups/web"} for zone in zones]


def disks(*names):
    return [{"source": name, "deviceName": name} for name in names]


def taint(effect):
    return [{"key": "k", "value": "v", "effect": effect}]


OUTAGES = [
    (MIG, "targetSize", 10, 3, "7 of its 10 instances"),
    (MIG.replace("instanceG", "regionInstanceG").replace(":I", ":RegionI"), "targetSize", 2, 0, "all its 2 instances"),
    (MIG, "targetPools", ["a"], [], "its only target pool: `a`"),
    (CLUSTER, "nodeLocations", ["a", "b"], ["b"], "1 of its 2 zones: `a`"),
    (CLUSTER, "nodePools[0].nodeCount", 3, 1, "2 of its 3 nodes in each zone"),
    (CLUSTER, "nodeConfig.taints", taint("NO_SCHEDULE"), taint("NO_EXECUTE"), "evicts"),
    (GCE, "attachedDisks", disks("a", "b"), disks("b"), "1 of its 2 attached disks: `a`"),
    ("gcp:compute/instanceFromTemplate:InstanceFromTemplate", "attachedDisks", disks("a"), [], "its only"),
    ("gcp:compute/instanceGroup:InstanceGroup", "instances", ["z/a", "z/b"], ["z/a"], "instances: `b`"),
    ("gcp:compute/autoscaler:Autoscaler", "autoscalingPolicy.maxReplicas", 30, 3, "maximum"),
    (ASG, "desiredCapacity", 10, 0, "all its 10 instances"),
    (ASG, "vpcZoneIdentifiers", ["a", "b"], ["a"], "subnets: `b`"),
    (ASG, "targetGroupArns", ["a"], None, "traffic"),
    (EKS, "scalingConfig.desiredSize", 4, 1, "3 of its 4 nodes"),
    (EKS, "taints", None, taint("NO_EXECUTE"), "evicts"),
    ("aws:ecs/service:Service", "desiredCount", 3, 0, "all its 3 tasks"),
    ("aws:ec2/eip:Eip", "instance", "i-1", None, "connections are cut"),
    ("aws:elasticache/replicationGroup:ReplicationGroup", "numCacheClusters", 3, 2, "1 of its 3 nodes"),
    (TABLE, "globalSecondaryIndexes", [{"name": "a"}], None, "its only index"),
    ("openstack:containerinfra/cluster:Cluster", "nodeCount", 3, 1, "2 of its 3 nodes"),
    ("openstack:containerinfra/nodeGroup:NodeGroup", "nodeCount", 3, 1, "2 of its 3 nodes"),
    ("openstack:loadbalancer/members:Members", "members", [{"address": "10.0.0.1"}], [], "`10.0.0.1`"),
    ("openstack:compute/instance:Instance", "securityGroups", ["default"], [], "nothing in or out"),
    (VSI, "volumes", ["a", "b"], ["a"], "volumes: `b`"),
    ("ibm:index/isInstanceGroup:IsInstanceGroup", "instanceCount", 3, 1, "2 of its 3 instances"),
    (WORKERS, "workerCount", 3, 1, "2 of its 3 workers in each zone"),
    (WORKERS, "taints", None, taint("NoExecute"), "evicts"),
    (
        "ibm:index/storageFile:StorageFile",
        "allowedSubnets",
        ["10.0.0.0/24", "10.1.0.0/24"],
        ["10.1.0.0/24"],
        "10.0.0.0/24",
    ),
    ("ibm:index/computeBareMetal:ComputeBareMetal", "blockStorageIds", [1], [], "access to the storage"),
    ("kubernetes:apps/v1:Deployment", "spec.replicas", 3, 0, "all its 3 pods"),
    (DEPLOYMENT, "spec.replicas", 10, None, "9 of its 10 pods"),
    (ECS, "desiredCount", 3, None, "all its 3 tasks"),
    ("openstack:containerinfra/cluster:Cluster", "nodeCount", 3, None, "2 of its 3 nodes"),
    ("openstack:containerinfra/nodeGroup:NodeGroup", "nodeCount", 3, None, "2 of its 3 nodes"),
    ("ibm:index/isInstanceGroup:IsInstanceGroup", "instanceCount", 3, None, "all its 3 instances"),
    ("kubernetes:apps/v1:DaemonSet", "spec.template.spec.nodeSelector", None, {"a": "b"}, "no longer match"),
    ("gcp:compute/backendService:BackendService", "backends", backends("a"), [], "its only backend"),
    ("gcp:compute/regionBackendService:RegionBackendService", "backends", backends(*"ab"), backends("a"), "1 of its 2"),
    ("gcp:compute/networkEndpointList:NetworkEndpointList", "networkEndpoints", [{"instance": "a"}], [], "traffic"),
]
LOSSES = [
    (BUCKET, "lifecycleRules", None, [delete(age=0, sendAgeIfZero=True)], "covers every object"),
    (BUCKET, "lifecycleRules", [delete(age=60)], [delete(age=30)], "`condition.age: 30`"),
    (BUCKET, "lifecycleRules", [delete(age=9, matchesPrefixes=["tmp/"])], [delete(age=9)], "`condition.age: 9`."),
    (BUCKET, "lifecycleRules", [delete(createdBefore="2020-01-01")], [delete(createdBefore="2024-01-01")], "2024"),
    (S3, "lifecycleRules", [expire(1, enabled=False)], [expire(1)], "`expiration.days: 1`"),
    (S3, "lifecycleRules", [expire(1, prefix="logs/old")], [expire(1, prefix="logs/")], "logs/"),
    ("aws:s3/bucketV2:BucketV2", "lifecycleRules", None, [{"enabled": True, "expirations": [{"days": 1}]}], "days: 1"),
    (LIFECYCLE, "rules", *([{"status": "Enabled", "expiration": {"days": days}}] for days in (90, 9)), "days: 9`"),
    ("ibm:index/cosBucket:CosBucket", "expireRules", None, [{"enable": True, "days": 1}], "`days: 1`"),
    (TABLE, "ttl.enabled", False, True, "every item"),
    (TABLE, "replicas", [{"regionName": "a"}, {"regionName": "b"}], [{"regionName": "b"}], "replicas: `a`"),
    (CACHE, "numCacheNodes", 4, 1, "3 of its 4 nodes"),
    (RDS, "backupRetentionPeriod", 14, 7, "backups"),
    (LOGS, "retentionInDays", 30, 7, "older"),
    (LOGS, "retentionInDays", 0, 7, "older"),
    (SQL, f"{BACKUPS}.enabled", True, False, "No more backups"),
    (SQL, f"{BACKUPS}.backupRetentionSettings.retainedBackups", 7, 6, "backups"),
    (SCHEDULE, f"{RETENTION}.maxRetentionDays", 365, 1, "less time"),
    (SCHEDULE, RETENTION, None, {"maxRetentionDays": 1}, "less time"),
    (BUCKET, "softDeletePolicy.retentionDurationSeconds", 604800, 0, "restored"),
    ("gcp:firestore/backupSchedule:BackupSchedule", "retention", "1209600s", "86400s", "less time"),
    ("gcp:spanner/backupSchedule:BackupSchedule", "retentionDuration", "1209600s", "86400s", "less time"),
    ("aws:redshift/snapshotCopy:SnapshotCopy", "retentionPeriod", 7, 1, "less time"),
    ("aws:amp/workspaceConfiguration:WorkspaceConfiguration", "retentionPeriodInDays", 150, 7, "older"),
    ("aws:sqs/queue:Queue", "messageRetentionSeconds", 1209600, None, "older"),
    (COS_LIFECYCLE, "lifecycleRules", rules("enable", 90), rules("enable", 9), "days: 9`"),
    (BUCKET, "lifecycleRules", [delete(age=9, withState="ARCHIVED")], [delete(age=9, withState="ANY")], "age: 9`."),
    (LIFECYCLE, "rules", rules(prefix="tmp/a"), rules(filter={"prefix": "tmp/"}), "`filter.prefix"),
    (LIFECYCLE, "rules", rules(filter={"and": {"prefix": "a", "tags": {"b": "c"}}}), rules(prefix="a"), "`prefix"),
]


@pytest.mark.parametrize(("token", "path", "much", "little", "amount"), OUTAGES + LOSSES)
def test_a_loss_is_gated_and_measured_and_its_reverse_is_harmless(token, path, much, little, amount):
    is_data = (token, path, much, little, amount) in LOSSES
    report = gated(there := edit(token, path, much, little))
    [change] = report.gated
    assert (change.outage, change.loses_data, change.fails) == (not is_data, is_data, None)
    assert amount in " ".join(change.notes)
    assert review(preview(there), Effect.REBUILD if is_data else Effect.RESTART).exit_status == 1
    back = gated(edit(token, path, little, much))
    assert (back.gated, back.worst, back.changes[0].notes) == ([], "update", ())
    for hidden in (SECRET, UNKNOWN):
        assert gated(edit(token, path, much, hidden)).gated, hidden


@pytest.mark.parametrize(
    "harmless",
    [
        edit(GCE, "attachedDisks", disks("b"), disks("a", "b")),
        edit(GCE, "attachedDisks", disks("b"), [*disks("b"), {"source": UNKNOWN}]),
        edit(GCE, "attachedDisks", [{"source": "https://x/disks/a"}], [{"source": "a"}]),
        edit(VSI, "volumes", ["a"], ["a", UNKNOWN]),
        edit(BUCKET, "lifecycleRules", [delete(age=9)], [{"action": {"type": "SetStorageClass"}}, delete(age=9)]),
        edit(S3, "lifecycleRules", [expire(9, id="a")], [expire(9, id="b")]),
        edit(S3, "lifecycleRules", None, [{"enabled": True, "abortIncompleteMultipartUploadDays": 7}]),
        edit(LIFECYCLE, "rules", rules(prefix="tmp/"), rules(filter={"prefix": "tmp/"})),
        edit(BUCKET, "lifecycleRules", [delete(age=9, withState="ANY")], [delete(age=9)]),
        edit(DEPLOYMENT, "spec.replicas", 1, None),
        edit(EKS, "taints", taint("NO_EXECUTE"), taint("NO_SCHEDULE") + taint("NO_EXECUTE")),
        edit(ASG, "maxSize", 30, 10, state={"desiredCapacity": 10}),
        edit(ASG, "desiredCapacity", 10, 5, state={"desiredCapacity": 2}),
    ],
)
def test_an_edit_that_takes_nothing_passes(harmless):
    assert gated(harmless).gated == []


@pytest.mark.parametrize(
    ("losing", "amount"),
    [
        (edit(ASG, "maxSize", 30, 3, state={"desiredCapacity": 10}), "7 of its 10"),
        (edit(ASG, "desiredCapacity", 2, 4, state={"desiredCapacity": 10}), "6 of its 10"),
        (edit(MIG, "targetSize", None, 0, state={"targetSize": 8}), "all its 8"),
        (
            edit(GCE, "attachedDisks", *([{"source": "a", "mode": mode}] for mode in ("READ_WRITE", "READ_ONLY"))),
            "again",
        ),
    ],
)
def test_what_goes_is_measured_against_what_there_is_now(losing, amount):
    [change] = gated(losing).gated
    assert (change.outage, amount in change.notes[0]) == (True, True)


@pytest.mark.parametrize(
    ("token", "key", "with_disks", "without"),
    [
        (EC2, "instanceType", "m6gd.large", "m6g.large"),
        (EC2, "instanceType", "i4i.large", "inf2.xlarge"),
        (VSI, "profile", "bx2d-2x8", "bx2-2x8"),
    ],
)
def test_a_stop_erases_local_disks(token, key, with_disks, without):
    report = gated(edit(token, key, with_disks, without))
    assert report.verdict == "1 instance restarted (data lost)"
    assert gated(edit(token, key, without, with_disks)).verdict == "1 instance restarted"
    stopped = {"instanceState": "stopped", "status": "stopped"}
    assert not gated(edit(token, key, with_disks, without, state=stopped)).changes[0].loses_data


def test_a_new_lifecycle_configuration_is_a_loss_unless_its_bucket_is_new_too():
    rules = {"bucket": "b", "rules": [{"status": "Enabled", "expiration": {"days": 1}}]}
    made = step("create", "rules", None, rules, LIFECYCLE, dependencies=[urn("b", S3)])
    assert gated(made).verdict == "1 resource created (data lost)"
    assert gated(made).exit_status == 1
    assert gated(step("create", "b", None, {}, S3), made).exit_status == 0


@pytest.mark.parametrize(
    "token",
    [
        "aws:ec2/networkInterfaceAttachment:NetworkInterfaceAttachment",
        "aws:ec2/eip:Eip",
        "gcp:compute/attachedDisk:AttachedDisk",
        "openstack:compute/interfaceAttach:InterfaceAttach",
        "ibm:index/isLbPoolMember:IsLbPoolMember",
    ],
)
def test_deleting_an_attachment_is_gated(token):
    assert gated(step("delete", "a", {}, None, token)).exit_status == 1


@pytest.mark.parametrize(
    "token",
    [
        *sorted({row[0] for row in OUTAGES + LOSSES}),
        "aws:elb/loadBalancer:LoadBalancer",
        "kubernetes:core/v1:Service",
        "kubernetes:networking.k8s.io/v1:Ingress",
    ],
)
def test_what_cannot_shrink_unasked_cannot_go_unasked(token):
    assert gated(step("delete", "a", {}, None, token)).gated
    assert gated(*replacement("a", {"name": "a"}, {"name": "b"}, token)).gated
    assert not gated(step("delete", "a", {}, None, token, retainOnDelete=True)).gated


@pytest.mark.parametrize(
    ("token", "losing", "harmless"),
    [
        (COS_LIFECYCLE, {"lifecycleRules": rules("enable")}, {"lifecycleRules": rules("disable")}),
        (LIFECYCLE.replace("s3", "s3control"), {"rules": rules(None)}, {"rules": rules("Disabled")}),
        ("gcp:firestore/field:Field", {"ttlConfig": {}}, {"indexConfig": {}}),
        ("gcp:bigtable/gCPolicy:GCPolicy", {"maxAge": {"duration": "1h"}}, {}),
        ("aws:opensearch/serverlessLifecyclePolicy:ServerlessLifecyclePolicy", {"policy": "{}"}, {}),
        ("aws:cfg/retentionConfiguration:RetentionConfiguration", *({"retentionPeriodInDays": n} for n in (30, 2557))),
    ],
)
def test_a_new_resource_can_expire_what_an_old_store_holds(token, losing, harmless):
    [change] = gated(step("create", "a", None, losing, token)).gated
    assert change.loses_data
    assert not gated(step("create", "a", None, harmless, token)).gated


@pytest.mark.parametrize(
    ("token", "block", "key", "now"),
    [
        (BUCKET, "softDeletePolicy", "retentionDurationSeconds", 604800),
        (SQL, f"{BACKUPS}.backupRetentionSettings", "retainedBackups", 7),
    ],
)
def test_a_new_block_is_compared_with_what_the_cloud_had_chosen(token, block, key, now):
    def loses(value):
        return gated(edit(token, block, None, {key: value}, state=nested(block, {key: now}))).changes[0].loses_data

    assert (loses(1), loses(UNKNOWN), loses(now + 1)) == (True, True, False)


def test_the_cases_of_a_listed_type_name_its_inputs():
    for token in CATALOG.known_types():
        if token not in CATALOG and token.startswith(("aws:", "gcp:", "openstack:")):
            for path in (paths.parse(own) for case in CATALOG.cases(token) for own in case.paths):
                assert any(paths.contains(path, known) for known in sdk.inputs(token)), (token, path)


def test_a_change_that_waits_for_the_maintenance_window_says_so():
    def verdict(**more):
        return gated(update("a", {"nodeType": "a", **more}, {"nodeType": "b", **more}, CACHE)).verdict

    assert verdict() == verdict(applyImmediately=False) == "1 cache restarted in the maintenance window"
    assert verdict(applyImmediately=True) == verdict(applyImmediately=UNKNOWN) == "1 cache restarted"


LOSS = re.compile(
    r"delet|terminat|wipe|eras|\blos[et]|detach|evict|expir|empt(y|ies)|\bcut\b|drain|recreat|remove|\bgo(es)?\b"
    r"|cannot be reached|no more traffic|no longer reach",
    re.IGNORECASE,
)
# Each was read, and is about something other than what a change to its input takes from a machine or a store.
NO_LOSS = (
    "deleting the bucket deletes every object",
    "deleting the container deletes every object",
    "so keys that are not in it go",
    "replacing the instance then deletes the volume",
    "A target that is not yet known replaces it",
)


def notes_without_a_fact(catalog):
    def is_a_fact(case, usual=Effect.UPDATE):
        return case.outage or case.loses_data or case.fails or (case.effect or usual).rank >= Effect.ROLL.rank

    def speaks_of_a_loss(note):
        return LOSS.search(note) and not any(text in note for text in NO_LOSS)

    for token in catalog.known_types():
        cases = catalog.cases(token)
        for case in cases:
            if speaks_of_a_loss(case.note) and not is_a_fact(case, case.of_effect or Effect.UPDATE):
                yield token, case.note
        for path, field in catalog[token].fields.items() if token in catalog else ():
            has_case = any(is_a_fact(case) and not case.fails and case.is_about(path, field.effect) for case in cases)
            if speaks_of_a_loss(field.note) and field.effect.rank < Effect.ROLL.rank and not has_case:
                yield token, field.note


def test_a_note_that_speaks_of_a_loss_has_a_fact_for_it():
    assert list(notes_without_a_fact(CATALOG)) == []
    fields = {"size": {"effect": "update", "how": "read", "note": "The rest are deleted."}}
    box = {"kind": "pool", "noun": "box", "fields": fields, "cases": [{"paths": ["size"], "note": "Pods are evicted."}]}
    assert len(list(notes_without_a_fact(CATALOG.merged("acme.json", {"types": {"acme:index:Box": box}})))) == 2
