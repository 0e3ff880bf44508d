"""The facts that matter most about the types that our components do not use. Conformance checks the plans."""

import pytest

from conformance.providers import sdk
from pulumi_onchange.catalog import builtin
from pulumi_onchange.catalog.conditions import Sides
from pulumi_onchange.common import paths
from pulumi_onchange.common.words import worst

CATALOG = builtin()
DISK, CLUSTER = "gcp:compute/disk:Disk", "gcp:container/cluster:Cluster"
GROUP, CLOUD_SQL = "gcp:compute/instanceGroupManager:InstanceGroupManager", "gcp:sql/databaseInstance:DatabaseInstance"
EC2, SCALING, RDS = "aws:ec2/instance:Instance", "aws:autoscaling/group:Group", "aws:rds/instance:Instance"
CACHE, WORKERS = "aws:elasticache/cluster:Cluster", "ibm:index/containerVpcWorkerPool:ContainerVpcWorkerPool"

OLD_TEMPLATE, NEW_TEMPLATE = ({"versions": [{"instanceTemplate": name}]} for name in "ab")
OLD_VERSION, NEW_VERSION = ({"launchTemplate": {"version": number}} for number in "12")
PROACTIVE = {"type": "PROACTIVE", "minimalAction": "REPLACE"}
REFRESH = {"instanceRefresh": {"strategy": "Rolling"}}
TAG = {"tags": [{"key": "team", "value": "a"}]}
ZONE = {"name": "us-south-1", "subnetId": "a"}


def effect(token, old, edit):
    new = old | edit
    outcomes = [CATALOG[token].outcome(*change, Sides(old, new, old)) for change in paths.differences(old, new)]
    return worst(outcome.effect for outcome in outcomes)


@pytest.mark.parametrize(
    ("token", "old", "edit", "expected"),
    [
        (DISK, {"snapshot": "a"}, {"snapshot": "b"}, "replace"),
        (DISK, {"image": "a"}, {"image": "b"}, "replace"),
        (CLUSTER, {"network": "a"}, {"network": "b"}, "replace"),
        (CLUSTER, {"nodeConfig": {"machineType": "a"}}, {"nodeConfig": {"machineType": "b"}}, "roll"),
        (CLUSTER, {}, {"resourceLabels": {"team": "a"}}, "update"),
        (GROUP, OLD_TEMPLATE, NEW_TEMPLATE, "update"),
        (GROUP, OLD_TEMPLATE | {"updatePolicy": PROACTIVE}, NEW_TEMPLATE, "roll"),
        (GROUP, OLD_TEMPLATE | {"updatePolicy": PROACTIVE}, NEW_TEMPLATE | {"updatePolicy": None}, "roll"),
        (GROUP, {"updatePolicy": PROACTIVE | {"type": "OPPORTUNISTIC"}}, {"updatePolicy": PROACTIVE}, "roll"),
        (GROUP, {"updatePolicy": PROACTIVE}, {"targetSize": 3}, "update"),
        (CLOUD_SQL, {"settings": {"tier": "a"}}, {"settings": {"tier": "b"}}, "restart"),
        (CLOUD_SQL, {}, {"restoreBackupContext": {"backupRunId": 1}}, "rebuild"),
        (CLOUD_SQL, {"restoreBackupContext": {"backupRunId": 1}}, {"restoreBackupContext": None}, "update"),
        (EC2, {"userData": "a"}, {"userData": "b"}, "restart"),
        (EC2, {"userData": "a", "userDataReplaceOnChange": True}, {"userData": "b"}, "replace"),
        (SCALING, OLD_VERSION, NEW_VERSION, "update"),
        (SCALING, OLD_VERSION | REFRESH, NEW_VERSION, "roll"),
        (SCALING, REFRESH, TAG, "update"),
        (SCALING, {"instanceRefresh": {"triggers": ["min_size", "tag"]}}, TAG, "roll"),
        ("aws:eks/nodeGroup:NodeGroup", OLD_VERSION, NEW_VERSION, "roll"),
        (RDS, {"instanceClass": "a"}, {"instanceClass": "b"}, "restart"),
        (RDS, {"backupRetentionPeriod": 7}, {"backupRetentionPeriod": 14}, "update"),
        (RDS, {"backupRetentionPeriod": 7}, {"backupRetentionPeriod": 0}, "restart"),
        (CACHE, {"engineVersion": "6.10"}, {"engineVersion": "6.9"}, "replace"),
        (CACHE, {"engineVersion": "6.9"}, {"engineVersion": "6.10"}, "restart"),
        (CACHE, {"engineVersion": "6.2.6"}, {"engineVersion": "6.2"}, "restart"),
        ("openstack:containerinfra/cluster:Cluster", {"clusterTemplateId": "a"}, {"clusterTemplateId": "b"}, "roll"),
        (WORKERS, {"zones": [ZONE]}, {"zones": [ZONE, ZONE | {"name": "us-south-2"}]}, "update"),
        (WORKERS, {"zones": [ZONE, ZONE | {"name": "us-south-2"}]}, {"zones": [ZONE]}, "roll"),
    ],
)
def test_what_an_edit_does(token, old, edit, expected):
    assert effect(token, old, edit) == expected


@pytest.mark.parametrize("package", ["aws", "gcp", "openstack"])
def test_every_type_of_the_sdk_is_described_or_listed(package):
    assert sorted(token for token in sdk.tokens(package) if not CATALOG.holds(token)) == []


@pytest.mark.parametrize(
    ("token", "holds"),
    [
        ("aws:iam/role:Role", "neither"),
        ("aws:kms/key:Key", "data"),
        ("aws:emr/cluster:Cluster", "machine"),
        ("gcp:bigquery/table:Table", "data"),
        ("gcp:compute/firewall:Firewall", "neither"),
        ("azure:compute/virtualMachine:VirtualMachine", None),
    ],
)
def test_what_a_type_holds(token, holds):
    assert CATALOG.holds(token) == holds


def test_what_goes_with_a_resource_is_a_type_that_has_that_input():
    assert [dependent.type for dependent in CATALOG[CLUSTER].takes] == ["gcp:container/nodePool:NodePool"]
    for dependent in {dependent for facts in CATALOG.values() for dependent in facts.takes}:
        assert CATALOG.holds(dependent.type), dependent
        if dependent.type.startswith(("aws:", "gcp:", "openstack:")):
            assert paths.parse(dependent.path) in sdk.inputs(dependent.type), dependent


def test_an_input_that_names_a_resource_is_one_of_its_fields():
    assert [
        token for token, facts in CATALOG.items() if facts.unique_name and (facts.name_input,) not in facts.fields
    ] == []
