"""What the review makes of single steps. tests/engine/test_review.py holds the same to what the clouds then do."""

import pytest

from pulumi_onchange import Effect
from pulumi_onchange.catalog import builtin
from pulumi_onchange.common import paths
from pulumi_onchange.common.paths import UNKNOWN
from pulumi_onchange.pulumi_io import SECRET
from pulumi_onchange.review.render.rows import change_rows
from tests.review.steps import GCE, PORT, SERVER, VOLUME, preview, replacement, review, same, step, update, urn

RELOAD = "pulumi-python:dynamic/onchange:OsReload"
DISK, IBM_VOLUME, VSI = "gcp:compute/disk:Disk", "ibm:index/isVolume:IsVolume", "ibm:index/isInstance:IsInstance"
HOLDER = same("holder", {"networks": [{"port": "it-id"}]})
ATTACHED = same("attach", {"volumeId": "it-id"}, "openstack:compute/volumeAttach:VolumeAttach")
ADDRESS = {"fixedIps": [{"ipAddress": "10.0.0.1"}]}
ROOT_VOLUME = {"blockDevices": [{"destinationType": "volume"}]}


def only(*steps, **more):
    [change] = review(preview(*steps, **more)).changes
    return change


@pytest.mark.parametrize(
    ("token", "old", "new", "others"),
    [
        (VOLUME, {"size": 20}, {"size": 10}, []),
        (VOLUME, {"size": 10}, {"size": 20}, [ATTACHED]),
        (PORT, {"binding": {"vnicType": "normal"}}, {"binding": {"vnicType": "direct"}}, [HOLDER]),
        (GCE, {"machineType": "small"}, {"machineType": "large"}, []),
        (GCE, {"serviceAccount": {"scopes": ["a"]}}, {"serviceAccount": {"scopes": ["b"]}}, []),
        (GCE, *({"bootDisk": {"initializeParams": {"size": size}}} for size in (20, 10)), []),
        (IBM_VOLUME, {"capacity": 20}, {"capacity": 10}, []),
        (VSI, {"bootVolume": {"size": 200}}, {"bootVolume": {"size": 100}}, []),
    ],
)
def test_an_update_that_the_cloud_will_refuse_trips_every_gate(token, old, new, others):
    saved = preview(update("it", old, new, token), *others)
    report = review(saved, Effect.DELETE)
    [row] = change_rows(report.changes)
    assert (report.exit_status, row.tone, row.what[:9]) == (1, "loss", "Will fail")
    assert report.verdict.startswith("1 change will fail")
    assert "→" in row.causes[0]
    assert review(saved).exit_status == 0


@pytest.mark.parametrize(
    ("token", "old", "new", "others"),
    [
        (VOLUME, {"size": 10}, {"size": 20}, []),
        (VOLUME, {"size": 10}, {"size": 20, "enableOnlineResize": True}, [ATTACHED]),
        (PORT, {"binding": {"vnicType": "normal"}}, {"binding": {"vnicType": "direct"}}, []),
        (PORT, {"securityGroupIds": ["a", "b"]}, {"securityGroupIds": ["a"]}, [HOLDER]),
        (PORT, {}, ADDRESS, [HOLDER]),
        (GCE, {"machineType": "small"}, {"machineType": "large", "allowStoppingForUpdate": True}, []),
        (DISK, {"size": 10}, {"size": 20}, []),
        (IBM_VOLUME, {"profile": "5iops-tier"}, {"profile": "10iops-tier"}, []),
        (SERVER, {"flavorName": "small"}, {"flavorName": "large"}, []),
    ],
)
def test_the_harmless_twin_of_such_an_update_has_no_warning_and_no_note(token, old, new, others):
    change = only(update("it", old, new, token, state={"allFixedIps": ["10.0.0.1"]}), *others)
    assert (change.fails, change.outage, change.notes) == (None, False, ())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (ADDRESS, {"fixedIps": [{"ipAddress": "10.0.0.2"}]}),
        ({}, {"fixedIps": [{"ipAddress": "10.0.0.2"}]}),
        ({"fixedIps": [{"subnetId": "a"}]}, {"fixedIps": [{"subnetId": "b"}]}),
        ({"securityGroupIds": ["a"]}, {"securityGroupIds": []}),
        ({}, {"noSecurityGroups": True}),
        ({"adminStateUp": True}, {"adminStateUp": False}),
    ],
)
def test_cutting_a_live_port_off_is_an_outage_that_counts_as_a_restart(old, new):
    edit = update("it", old, new, PORT, state={"allFixedIps": ["10.0.0.1"]})
    report = review(preview(edit, HOLDER), Effect.RESTART)
    [row] = change_rows(report.changes)
    assert (report.verdict, report.exit_status, row.tone) == ("1 port updated, 1 outage", 1, "disruption")
    assert "→" in row.causes[0]
    assert review(preview(edit), Effect.RESTART).exit_status == 0
    assert only(update("it", old, new, PORT, state={"deviceId": "a server of another stack"})).outage


def test_an_effect_can_depend_on_the_state():
    flavors = {"flavorName": "gone"}, {"flavorName": "large"}
    [change] = review(preview(*replacement("a", *flavors, state={"flavorName": ""}))).changes
    assert "no longer exists" in change.notes[0]
    volume_backed = {"imageId": "Attempt to boot from volume - no image supplied"}
    assert only(update("a", ROOT_VOLUME, ROOT_VOLUME | {"imageId": "b"}, state=volume_backed)).fails == "will"
    stopped = {"currentStatus": "TERMINATED"}
    assert only(update("a", {"machineType": "a"}, {"machineType": "b"}, GCE, state=stopped)).fails is None


def test_deletion_protection_fails_a_delete_and_a_replacement():
    protected = {"deletionProtection": True, "zone": "a"}
    assert only(step("delete", "a", protected, None, GCE)).fails == "will"
    assert only(*replacement("a", protected, {"zone": "b"}, GCE)).fails == "will"
    assert only(step("delete", "a", {"deletionProtection": False}, None, GCE)).fails is None


def test_a_secret_that_the_provider_does_not_name_is_taken_to_have_changed():
    old, new = ({"osReferenceCode": SECRET, "timeoutMinutes": minutes} for minutes in (1, 2))
    for state in ({"runningOs": "A"}, {"runningOs": SECRET}):
        assert only(update("a", old, new, RELOAD, diff=[], state=state)).effect == "rebuild"
    assert only(update("a", old, new, RELOAD)).effect == "none"
    old, new = ({"availability": {"class": SECRET}, "name": name} for name in "ab")
    assert only(update("a", old, new, VSI, diff=["availability"])).effect == "restart"


def test_a_hidden_value_is_graded_at_its_worst():
    assert only(update("a", {"size": 10}, {"size": UNKNOWN}, DISK)).effect == "replace"
    assert only(update("a", {"profile": "a"}, {"profile": UNKNOWN}, IBM_VOLUME)).effect == "replace"
    # The provider has seen the secret, and did not ask for a replacement.
    assert only(update("a", {"size": 10}, {"size": SECRET}, DISK)).effect == "update"
    for hidden in (SECRET, UNKNOWN):
        change = only(update("a", {"size": 10}, {"size": hidden}, VOLUME))
        assert (change.fails, "worst is assumed" in change.notes[0]) == ("may", True)
        assert only(update("it", {"securityGroupIds": ["a"]}, {"securityGroupIds": hidden}, PORT), HOLDER).outage
    warning = {urn("a"): "The provider for this resource has inputs that are not known during preview."}
    assert only(update("a", {"keyPair": "a"}, {"keyPair": "b"}), warnings=warning).effect == "replace"


def _nested(path, value):
    for key in reversed(path):
        value = [value] if key == 0 else {key: value}
    return value


@pytest.mark.parametrize("token", [SERVER, PORT, VOLUME, GCE, DISK, VSI, IBM_VOLUME, RELOAD])
def test_hiding_any_part_of_an_edit_never_makes_it_milder(token):
    def graded(path, old, new):
        change = only(update("it", old, new, token, diff=[paths.show(path)]), HOLDER, ATTACHED)
        return change.effect.rank, bool(change.fails), change.outage, change.loses_data

    for pattern in builtin()[token].fields:
        path = tuple(0 if key == "*" else key for key in pattern)
        plain = graded(path, _nested(path, 20), _nested(path, 10))
        for depth in range(1, len(path) + 1):
            secret, unknown = _nested(path[:depth], SECRET), _nested(path[:depth], UNKNOWN)
            for old, new in ((secret, secret), (_nested(path, 20), secret), (_nested(path, 20), unknown)):
                hidden = graded(path, old, new)
                # Where the catalog expects a replacement, a secret that the provider only updates is no understatement.
                is_overruled = plain[0] == Effect.UNCLASSIFIED.rank and new is secret
                assert is_overruled or all(a >= b for a, b in zip(hidden, plain, strict=True)), (path, old, new)


def test_outputs_that_follow_from_labels_are_part_of_a_plain_update():
    derived = ["effectiveLabels.team", "pulumiLabels.team"]
    for token in (GCE, DISK):
        change = only(
            update("a", {"labels": {"team": "a"}}, {"labels": {"team": "b"}}, token, diff=["labels.team", *derived])
        )
        assert (change.effect, [found.path for found in change.properties]) == ("update", ["labels.team"])
        assert only(update("a", {}, {}, token, diff=derived)).effect == "update"


def test_the_clouds_own_spelling_after_a_refresh_is_not_a_dropped_edit():
    url = "https://www.googleapis.com/compute/v1/projects/p/global"
    old = {"networkInterfaces": [{"network": f"{url}/networks/default"}], "serviceAccount": {"scopes": [f"{url}/x"]}}
    new = {"networkInterfaces": [{"network": "default"}], "serviceAccount": {"scopes": ["an-alias"]}}
    assert review(preview(step("same", "a", old, new, GCE))).changes == []
    pinned = ({"availabilityZone": f"nova::{node}"} for node in "ab")
    assert only(step("same", "a", *pinned, state={"availabilityZone": "nova"})).properties[0].dropped


def test_what_only_an_import_had_set_is_not_a_dropped_edit():
    imported = {"flavorId": "2", "flavorName": "small", "hypervisorHostname": "host"}
    edit = ("a", imported, {"flavorName": "small", "metadata": {"a": "b"}})
    adopted = only(update(*edit, diff=["metadata.a"], importID="a-id"))
    assert (adopted.effect, [found.path for found in adopted.properties]) == ("update", ["metadata.a"])
    assert [found.path for found in only(update(*edit, diff=["metadata.a"])).properties if found.dropped] == [
        "hypervisorHostname"
    ]


def test_the_second_step_of_an_adoption_as_the_real_provider_reports_it_is_an_update():
    options = {"__defaults": ["ignoreResizeConfirmation"], "detachPortsBeforeDestroy": True}
    server = update("a", {}, {"vendorOptions": options, "forceDelete": False, "metadata": {"a": "b"}}, importID="a")
    new, live = {"name": "b", "binding": {"__defaults": [], "vnicType": "normal"}}, {"hostId": "", "vnicType": "normal"}
    port = update("p", {"name": "a"}, new, PORT, diff=["name"], state={"binding": live}, importID="p")
    assert review(preview(server, port)).verdict == "1 server updated, 1 port updated"


def test_the_retry_of_a_failed_resource_is_an_update_that_says_so():
    inputs = {"imageId": "a", "userData": SECRET}
    change = only(update("a", inputs, inputs, initErrors=["ERROR"]))
    assert (change.effect, change.properties, "--refresh" in change.notes[0]) == ("update", (), True)
    recorded = {"diff": [], "state": {"size": 20}, "initErrors": ["updating: quota"]}
    assert only(update("a", {"size": 10}, {"size": 20}, VOLUME, **recorded)).properties[0].dropped


@pytest.fixture
def acme():
    field = {"effect": "replace", "how": "read"}
    return builtin().merged(
        "acme.json",
        {
            "types": {
                "acme:index:Cluster": {
                    "kind": "cluster",
                    "noun": "cluster",
                    "fields": {"network": field},
                    "takes": [{"type": "acme:index:Pool", "path": "cluster", "why": "Pools go with their cluster."}],
                },
                "acme:index:Pool": {
                    "kind": "pool",
                    "noun": "pool",
                    "fields": {"cluster": field},
                    "takes": [{"type": "acme:index:Cache", "path": "pools[*]"}],
                },
                "acme:index:Cache": {"kind": "store", "noun": "cache", "fields": {"pools": field}},
            },
            "others": {"neither": ["acme:index:Role"], "machine": ["acme:index:Box"], "data": ["acme:index:Tape"]},
        },
    )


def test_what_goes_with_a_resource_is_named_although_pulumi_plans_nothing(acme):
    cluster = "acme:index:Cluster"
    replaced = [{"network": network, "name": "main"} for network in "ab"]
    others = [
        same("by-name", {"cluster": "main"}, "acme:index:Pool"),
        same("by-secret", {"cluster": SECRET}, "acme:index:Pool", dependencies=[urn("c", cluster)]),
        same("elsewhere", {"cluster": "other"}, "acme:index:Pool"),
        same("cache", {"pools": ["by-name-id"]}, "acme:index:Cache"),
    ]
    report = review(preview(*replacement("c", *replaced, cluster), *others), catalog=acme)
    assert report.verdict == "1 cache deleted (data lost), 2 pools deleted, 1 cluster replaced"
    retained = replacement("c", *replaced, cluster, retainOnDelete=True)
    assert review(preview(*retained, *others), catalog=acme).verdict == "1 cluster replaced"
    [alone] = review({"steps": replacement("c", *replaced, cluster), "changeSummary": {}}, catalog=acme).changes
    assert alone.notes == ("Pools go with their cluster.",)


def test_a_volume_that_the_cloud_deletes_is_lost_even_if_pulumi_retains_it():
    server = step("delete", "vsi", {"volumes": ["data-id"], "autoDeleteVolume": True}, None, VSI)
    volume = step("delete", "data", {}, None, IBM_VOLUME, retainOnDelete=True)
    assert review(preview(volume)).verdict == "1 volume kept in the cloud"
    assert review(preview(server, volume)).verdict == "1 instance deleted, 1 volume deleted (data lost)"


def test_tags_alone_are_a_plain_update_on_a_listed_type_that_holds_data():
    logs = "aws:cloudwatch/logGroup:LogGroup"
    assert only(update("a", {}, {"tags": {"a": "b"}}, logs, diff=["tags.a", "tagsAll.a"])).effect == "update"
    assert only(update("a", {}, {"tags": {"a": "b"}, "kmsKeyId": 1}, logs)).effect == "unclassified"


def test_a_type_that_is_only_listed_is_graded_by_what_it_holds(acme):
    def graded(name, op="update"):
        saved = preview(step(op, "a", {"size": 1}, {"size": 2} if op == "update" else None, f"acme:index:{name}"))
        report = review(saved, Effect.REBUILD, catalog=acme)
        assert change_rows(report.changes)[0].type == f"acme:index:{name}"
        return report.worst, report.exit_status, report.changes[0].loses_data

    assert graded("Role") == ("update", 0, False)
    assert graded("Box") == ("unclassified", 1, False)
    assert (graded("Tape"), graded("Unlisted")) == (("unclassified", 1, False), ("unclassified", 0, False))
    assert (graded("Tape", "delete"), graded("Role", "delete")) == (("delete", 1, True), ("delete", 1, False))


@pytest.mark.parametrize(
    ("token", "key", "effect"),
    [
        ("aws:cloudwatch/logGroup:LogGroup", "tags", "update"),
        ("aws:cloudwatch/logGroup:LogGroup", "kmsKeyId", "unclassified"),
        ("aws:kms/key:Key", "description", "update"),
        ("gcp:pubsub/topic:Topic", "labels", "update"),
        ("gcp:dataflow/job:Job", "labels", "unclassified"),
    ],
)
def test_new_labels_are_a_plain_update_of_a_listed_type_that_holds_data(token, key, effect):
    assert only(update("a", {key: 1}, {key: 2}, token)).effect == effect


def test_a_step_without_its_states_still_trips_the_gate():
    report = review(preview({"op": "delete", "urn": urn("a")}), Effect.DELETE)
    assert (report.verdict, report.exit_status) == ("1 server deleted", 1)


def test_a_resource_that_becomes_a_component_is_still_lost():
    replaced = step("replace", "a", {}, {})
    replaced["newState"]["custom"] = False
    assert review(preview(replaced), Effect.REPLACE).exit_status == 1
