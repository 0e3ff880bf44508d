"""The default gate and those of onchange.yaml, held against a preview."""

import pytest

from pulumi_onchange import settings
from pulumi_onchange.common.errors import ToolError
from pulumi_onchange.pulumi_io import digest
from pulumi_onchange.review.gate import Gate
from pulumi_onchange.review.report import Report
from tests.review.steps import GROUP, PORT, SERVER, VOLUME, preview, replacement, same, step, update, urn, wipe
from tests.samples import gate_level

POOL = "gcp:container/nodePool:NodePool"
LISTED_MACHINE = "aws:lightsail/instance:Instance"
LISTED_DATA = "aws:redshift/cluster:Cluster"
RULE = "openstack:networking/secGroupRule:SecGroupRule"
UNKNOWN_TYPE = "acme:index/box:Box"


def edited(token, key="unheardOf", old="a", new="b"):
    return [update("a", {key: old}, {key: new}, token)]


def replaced(token, **more):
    return replacement("a", {"region": "a"}, {"region": "b"}, token, **more)


def deleted(token, **more):
    return [step("delete", "a", {}, None, token, **more)]


STOPPED = {
    "a restart": edited(SERVER, "flavorName"),
    "a wipe": [wipe("a")],
    "a replaced machine": replaced(SERVER),
    "a deleted machine": deleted(SERVER),
    "an unclassified update of a machine": edited(SERVER),
    "an unclassified update of a volume": edited(VOLUME),
    "an unclassified update of a pool": edited(POOL),
    "a rolled pool": edited(POOL, "version"),
    "a replaced pool": replaced(POOL),
    "a deleted pool": deleted(POOL),
    "a deleted cluster": deleted("gcp:container/cluster:Cluster"),
    "a deleted volume": deleted(VOLUME),
    "a volume that cannot shrink": edited(VOLUME, "size", 2, 1),
    "an outage": [*edited(PORT, "adminStateUp", True, False), same("b", {"networks": [{"port": "a-id"}]})],
    "a lost address": deleted(PORT),
    "a disk that is detached": deleted("openstack:compute/volumeAttach:VolumeAttach"),
    "an empty successor to a retained volume": replaced(VOLUME, retainOnDelete=True),
    "a successor to a retained machine": replaced(SERVER, retainOnDelete=True),
    "a retained member that leaves its component": deleted(SERVER, parent=urn("g", GROUP), retainOnDelete=True),
    "an update of a listed machine": edited(LISTED_MACHINE),
    "an update of listed data": edited(LISTED_DATA),
    "listed data that is replaced": replaced(LISTED_DATA),
    "an update of an unknown type": edited(UNKNOWN_TYPE),
    "an unknown type that is replaced": replaced(UNKNOWN_TYPE),
    "an unknown type that is deleted": deleted(UNKNOWN_TYPE),
}
PASSED = {
    "a new machine": [step("create", "a", None, {})],
    "a new resource of an unknown type": [step("create", "a", None, {}, UNKNOWN_TYPE)],
    "a machine's new name": edited(SERVER, "name"),
    "a volume that grows": edited(VOLUME, "size", 1, 2),
    "new tags on listed data": edited(LISTED_DATA, "tags", {"a": "1"}, {"a": "2"}),
    "a replaced rule": replaced(RULE),
    "a deleted rule": deleted(RULE),
    "a replaced group": replaced("aws:ec2/securityGroup:SecurityGroup"),
    "a replaced rule that the catalog describes": replaced("ibm:index/isSecurityGroupRule:IsSecurityGroupRule"),
    "a replaced password": replaced("random:index/randomPassword:RandomPassword"),
    "a replaced template": replaced("gcp:compute/instanceTemplate:InstanceTemplate"),
    "a retained volume that leaves": deleted(VOLUME, parent=urn("g", GROUP), retainOnDelete=True),
    "a retained machine that leaves": deleted(SERVER, retainOnDelete=True),
}


@pytest.mark.parametrize("case", [*STOPPED, *PASSED])
def test_the_default_gate_stops_what_can_cost_a_machine_or_data_and_nothing_else(tmp_path, case):
    team = settings.load(cwd=tmp_path)
    report = Report.of(digest.read(preview(*(STOPPED | PASSED)[case])), team.catalog, Gate.of(team, (), False, ()))
    assert (len(report.changes), report.exit_status) == (1, case in STOPPED)


def gated(folder, entry):
    (folder / "onchange.yaml").write_text(f"gate: [{{fail_on: rebuild, {entry}}}]")
    team = settings.load(cwd=folder)
    saved = preview(wipe("member", parent=urn("group", GROUP)), wipe("alone"))
    return [change.name for change in Report.of(digest.read(saved), team.catalog, Gate(rules=team.gate)).gated]


@pytest.mark.parametrize("types", [GROUP, "onchange:*"])
def test_a_gate_on_a_component_holds_its_children(tmp_path, types):
    assert gated(tmp_path, f"types: '{types}'") == ["member"]


@pytest.mark.parametrize("entry", ["types: 'aws_db_*'", "types: 'aws:*;gcp:*'", "types: '!aws:*'", "stacks: '!dev'"])
def test_a_pattern_that_could_never_trip_is_refused(tmp_path, entry):
    with pytest.raises(ToolError, match="matches nothing"):
        gated(tmp_path, entry)


@pytest.mark.parametrize(
    ("pattern", "advice"),
    [
        ("opensatck:compute/*", "Did you mean openstack:compute/*?"),
        ("opensatck*", "Did you mean openstack*?"),
        ("openstack:compte/*", "Did you mean openstack:compute/*?"),
        ("gpc:*", "Did you mean gcp:*?"),
        ("google:sql/*", "Did you mean gcp:sql/*?"),
        ("kuberentes:*", "Did you mean kubernetes:*?"),
        ("*:Volme", "Did you mean *:volume?"),
        ("onchange:index:ComputeGrup", "Did you mean onchange:index:ComputeGroup?"),
        ("openstack:nova/*", "Check it against the types of openstack."),
    ],
)
def test_a_mistyped_pattern_is_refused_with_what_was_meant(tmp_path, pattern, advice):
    with pytest.raises(ToolError) as refusal:
        gated(tmp_path, f"types: ['aws:*', '{pattern}']")
    assert f"gate[0].types has {pattern}, which matches no known type. {advice}" in str(refusal.value)


@pytest.mark.parametrize(
    ("pattern", "token"),
    [
        ("azure-native:compute:*", "azure-native:compute:VirtualMachine"),
        ("awsx:ec2:Vpc", "awsx:ec2:Vpc"),
        ("hcloud:*", "hcloud:index/server:Server"),
        ("opensearch:*", "opensearch:index/index:Index"),
        ("*:StatefulSet", "kubernetes:apps/v1:StatefulSet"),
        ("pulumi-python:dynamic:Resource", "pulumi-python:dynamic:Resource"),
    ],
)
def test_a_pattern_can_name_a_provider_that_the_catalog_lacks(tmp_path, pattern, token):
    (tmp_path / "onchange.yaml").write_text(f"gate: [{{fail_on: rebuild, types: '{pattern}'}}]")
    assert gate_level(settings.load(cwd=tmp_path), token, "dev") == "rebuild"


def test_a_type_that_is_newer_than_the_catalog_can_be_named_once_it_is_listed(tmp_path):
    token = "openstack:compute/instance2:Instance2"
    (tmp_path / "new.yaml").write_text(f"others: {{machine: ['{token}']}}")
    (tmp_path / "onchange.yaml").write_text(f"catalogs: new.yaml\ngate: [{{fail_on: rebuild, types: '{token}'}}]")
    assert gate_level(settings.load(cwd=tmp_path), token, "dev") == "rebuild"
