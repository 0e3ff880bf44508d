"""The rules and their levels, with no engine."""

import copy
from datetime import date

import pytest

from pulumi_onchange.catalog import builtin
from pulumi_onchange.catalog.intents import stamp
from pulumi_onchange.common import paths, waiver_line
from pulumi_onchange.common.errors import ToolError
from pulumi_onchange.policy import page, schema
from pulumi_onchange.policy.config import Config
from pulumi_onchange.policy.judge import Declared, Docket, Judge

SERVER = "openstack:compute/instance:Instance"
LINK = "openstack:compute/volumeAttach:VolumeAttach"
GCE = "gcp:compute/instance:Instance"
POOL = "gcp:container/nodePool:NodePool"
VSI = "ibm:index/isInstance:IsInstance"
BOX = "acme:index/box:Box"
UNLISTED = "acme:index/other:Other"
_BOX = {
    "kind": "machine",
    "noun": "box",
    "name_input": "label",
    "unique_name": True,
    "aspects": {"image": {"paths": ["disk"]}},
    "fields": {
        "disk": {"effect": "rebuild", "how": "read"},
        "label": {"effect": "replace", "how": "read"},
        "bootOptions.fastBoot": {"effect": "update", "how": "read"},
    },
}
CATALOG = builtin().merged("acme", {"types": {BOX: _BOX}})
TODAY = date(2030, 1, 15)


def urn(token, name="r"):
    return f"urn:pulumi:prod::project::{token}::{name}"


def judged(token, inputs, *ignored, first=None, config=None):
    judge = Judge(CATALOG, Config.of(config or {}), TODAY)
    return judge.resource(Declared(urn(token), inputs, ignored, first), Docket())


def levels(verdicts):
    return [(verdict.rule.name, verdict.level) for verdict in verdicts]


def test_a_message_says_what_happens_then_one_fix_to_a_line_then_where_to_read_more():
    [verdict] = judged(SERVER, {"imageId": "rocky"})
    assert verdict.message.splitlines() == [
        "r: a change to imageId would wipe its disk, and the preview would call that an update.",
        "  To replace it, add replace_on_changes=['imageId'], delete_before_replace=True,",
        """    ignore_changes=['["onchange:replace:imageId"]']""",
        "  To defer the change, add ignore_changes=['imageId']",
        """  To accept it in place, add ignore_changes=['["onchange:in_place:imageId"]']""",
        "  Other languages write these options in camelCase.",
        f"  See {page.FILE.as_uri()}#disk-wipe-needs-intent",
    ]


@pytest.mark.parametrize(
    ("token", "inputs", "path", "meant"),
    [
        (GCE, {}, "metadata.acme.role", 'metadata["acme.role"]'),
        (GCE, {}, "metadata['ssh-keys']", 'metadata["ssh-keys"]'),
        (GCE, {}, "metadata[ssh-keys]", 'metadata["ssh-keys"]'),
        (GCE, {}, ".machineType", "machineType"),
        (GCE, {}, "machineType.", "machineType"),
        (GCE, {}, "MachineType", "machineType"),
        (GCE, {}, "network_interfaces.0.network_ip", "networkInterfaces[0].networkIp"),
        (POOL, {}, "node_config.labels.cost_centre", "nodeConfig.labels.cost_centre"),
        (POOL, {}, "node_config.labels.acme.io/my_pool", 'nodeConfig.labels["acme.io/my_pool"]'),
        (POOL, {"nodeConfig": paths.UNKNOWN}, "nodeConfig.disk_type", "nodeConfig.diskType"),
        (UNLISTED, {"podSpec": {"maxAge": 1}}, "pod_spec.max_age", "podSpec.maxAge"),
        (UNLISTED, {"meta": {"acme.io/x": "a"}}, "meta.acme.io/x", 'meta["acme.io/x"]'),
        (BOX, {"bootOptions": {"fastBoot": True}}, "bootOptions.fast_boot", "bootOptions.fastBoot"),
        ("gcp:compute/disk:Disk", {}, "provisionedIop", "provisionedIops"),
        (BOX, {}, "bootOptions.fast_boot", "bootOptions.fastBoot"),
    ],
)
def test_a_path_that_the_engine_reads_as_nothing_is_caught_and_its_fix_passes(token, inputs, path, meant):
    for spelt in (path, stamp("replace", path)):
        [verdict] = judged(token, inputs, spelt, first=token != POOL)
        assert levels([verdict]) == [("ignore-path-matches-nothing", "mandatory")]
        assert f"Write {meant!r}." in verdict.message
    assert judged(token, inputs, meant) == []


@pytest.mark.parametrize(
    ("ignored", "meant"),
    [
        (["metadata.ssh-keys"], 'metadata["ssh-keys"]'),
        (["labels.2fa"], 'labels["2fa"]'),
        (["metadata.*"], "metadata"),
        (["attachedDisks[*].source"], "attachedDisks"),
        (["metadata.ssh-keys", 'metadata["ssh-keys"]'], None),
        (["*", "attachedDisks[0]", 'metadata.["a.b"]', stamp("replace", "#initerror")], None),
    ],
)
def test_a_path_that_works_only_sometimes_is_a_warning(ignored, meant):
    verdicts = judged(GCE, {"zone": "z"}, *ignored)
    assert levels(verdicts) == [("ignore-path-not-portable", "advisory")] * bool(meant)
    assert all(f"Write {meant!r}" in verdict.message for verdict in verdicts)


@pytest.mark.parametrize("path", ["metadata.user-data", 'metadata["user-data"]', "metadata"])
def test_gce_user_data_needs_an_intent_in_any_spelling(path):
    inputs = {"metadata": {"user-data": "#cloud-config"}}
    assert levels(judged(GCE, inputs)) == [("dropped-change-needs-intent", "mandatory")]
    for kind in ("replace", "in_place"):
        assert judged(GCE, inputs, stamp(kind, path)) == []


@pytest.mark.parametrize(("replaces", "count"), [(None, 1), (False, 1), (True, 0), (paths.UNKNOWN, 0)])
def test_user_data_needs_no_intent_where_another_input_makes_it_replace(replaces, count):
    inputs = {"userData": "#cloud-config", "userDataReplaceOnChange": replaces}
    assert levels(judged("aws:ec2/instance:Instance", inputs)) == [("dropped-change-needs-intent", "mandatory")] * count


def test_a_nested_replace_cannot_fire_where_the_provider_names_only_top_level_inputs():
    [verdict] = judged(VSI, {}, stamp("replace", "metadataService.enabled"))
    assert levels([verdict]) == [("replace-cannot-fire", "mandatory")]
    assert "replace_on_changes=['metadataService']" in verdict.message
    assert judged(VSI, {}, stamp("replace", "metadataService")) == []


@pytest.mark.parametrize(
    ("config", "level"),
    [
        ({}, "mandatory"),
        ({"all": "advisory"}, "advisory"),
        ({"all": "advisory", "disk-wipe-needs-intent": "mandatory"}, "mandatory"),
        ({"disk-wipe-needs-intent": "advisory"}, "advisory"),
        ({"all": "disabled"}, None),
    ],
)
def test_only_the_config_lowers_a_finding(config, level):
    assert [verdict.level for verdict in judged(BOX, {"disk": "d"}, config=config)] == [level] * bool(level)


@pytest.mark.parametrize("token", [token for token in CATALOG if not CATALOG[token].partial])
def test_a_rule_is_enforced_on_every_type(token):
    assert ("ignore-path-matches-nothing", "mandatory") in levels(judged(token, {}, "noSuchInput"))


@pytest.mark.parametrize("types", ["*", "acme:*"])
def test_a_demand_blocks_every_type_that_it_matches(types):
    demand = {"required-intent": {"require": [{"types": types, "aspect": "image", "intent": "ignore"}]}}
    verdicts = judged(BOX, {"disk": "d"}, stamp("in_place", "disk"), config=demand)
    assert levels(verdicts) == [("required-intent", "mandatory")]


@pytest.mark.parametrize(
    "document",
    [
        {"advisory": True, "types": {}},
        {"types": {BOX: {"advisory": True}}},
        {"types": {BOX: {"advisory_fields": True}}},
        {"types": {BOX: {"aspects": {"image": {"paths": ["disk"], "advisory": True}}}}},
    ],
)
def test_a_catalog_file_cannot_lower_a_finding_and_is_told_what_can(document):
    with pytest.raises(ToolError, match="Remove it, and lower the rule or waive the finding in the pack's config"):
        CATALOG.merged("team.yaml", document)


@pytest.mark.parametrize("more", [(), (stamp("replace", "imageId"),)])
def test_a_member_that_is_rolled_meets_a_demand_to_ignore_and_a_raw_resource_cannot_claim_that(more):
    demand = {"required-intent": {"require": [{"aspect": "image", "intent": "ignore"}]}}
    options = (stamp("released", "imageId"), *CATALOG[SERVER].always_ignore, *more)
    member = f"onchange:index:ComputeGroup${SERVER}"
    assert judged(member, {"imageId": "i"}, *options, first=True, config=demand) == []
    raw = judged(SERVER, {"imageId": "i"}, *options, first=True, config=demand)
    assert ("required-intent", "mandatory") in levels(raw)


def test_the_catalog_says_which_input_is_the_name():
    assert judged(BOX, {"name": "fixed", "label": "r-0a1b2c3"}, first=False) == []
    [verdict] = judged(BOX, {"label": "fixed"}, first=False)
    assert "holds its label" in verdict.message


_ROOT = {"uuid": "i", "sourceType": "image", "destinationType": "volume", "deleteOnTermination": True, "bootIndex": 0}
_SHARED = {"uuid": "v", "sourceType": "volume", "multiattach": True, "deleteOnTermination": False}


@pytest.mark.parametrize(
    ("token", "inputs", "ignored"),
    [
        (SERVER, {"blockDevices": [_ROOT, _SHARED], "imageId": "i"}, ["imageId", "blockDevices[0].uuid"]),
        (LINK, {"volumeId": "v", "multiattach": True}, []),
        (POOL, {"version": "1.33", "management": {"autoUpgrade": False}}, []),
        (POOL, {"placementPolicy": {"policyName": "p"}}, ["placementPolicy.policyName"]),
        (POOL, {"nodeConfig": {"newerThanTheCatalog": 1}}, ["nodeConfig.newerThanTheCatalog"]),
        (GCE, {"attachedDisks": [{"source": "d", "mode": "READ_ONLY"}]}, []),
        (VSI, {"autoDeleteVolume": False, "volumePrototypes": [{"deleteVolumeOnInstanceDelete": False}]}, []),
    ],
)
def test_what_passes_still_passes_with_any_one_value_or_block_unknown(token, inputs, ignored):
    assert judged(token, inputs, *ignored) == []
    for path in {leaf[:length] for leaf, _ in paths.leaves(inputs) for length in range(1, len(leaf) + 1)}:
        hidden = copy.deepcopy(inputs)
        paths.get(hidden, path[:-1])[path[-1]] = paths.UNKNOWN
        assert judged(token, hidden, *ignored) == [], path


@pytest.mark.parametrize(
    ("token", "inputs"),
    [
        (SERVER, lambda value: {"imageId": value, "networks": [{"port": value}]}),
        (POOL, lambda value: {"name": value, "nodeCount": value, "autoscaling": value}),
        (GCE, lambda value: {"bootDisk": {"source": value}, "metadata": {"startup-script": value}}),
    ],
)
def test_what_fails_gets_the_same_words_whatever_its_values_are(token, inputs):
    plain = judged(token, inputs("hunter2"))
    assert len(plain) >= 2
    assert "hunter2" not in str(plain)
    assert judged(token, inputs(paths.UNKNOWN)) == plain


def test_one_judge_tells_apart_resources_that_differ_only_in_what_a_rule_compares():
    judge = Judge(CATALOG, Config(), TODAY)
    disks = [{"attachedDisks": [{"source": "d", "mode": mode}]} for mode in ("READ_ONLY", "READ_WRITE", "READ_ONLY")]
    assert [len(judge.resource(Declared(urn(GCE), inputs), Docket())) for inputs in disks] == [0, 1, 0]


@pytest.mark.parametrize(
    ("inputs", "ignored", "first", "passes"),
    [
        ({"name": "fixed"}, (), None, True),
        ({}, (), True, True),
        ({}, (), None, False),
        ({"name": "fixed"}, (), False, False),
        ({"name": "fixed"}, (stamp("replace", "flavorName"),), None, False),
    ],
)
def test_an_attachment_passes_if_its_own_server_deletes_first(inputs, ignored, first, passes):
    judge, docket = Judge(CATALOG, Config(), TODAY), Docket()
    stack = [
        Declared(urn(SERVER, "unrelated"), {"name": "unrelated"}),
        Declared(urn(SERVER), inputs, ignored, first),
        Declared(urn(LINK), {"volumeId": "v"}),
    ]
    verdicts = [verdict for declared in stack for verdict in judge.resource(declared, docket)]
    verdicts += docket.close({urn(LINK): [urn(SERVER)]})
    assert levels(verdicts) == [("replacement-collides", "mandatory")] * (not passes)


@pytest.mark.parametrize(("day", "holds"), [("2030-01-14", False), ("2030-01-15", True), (None, True)])
def test_a_waiver_holds_on_its_last_day_and_reaches_a_report_with_its_reason(day, holds):
    waiver = {"resource": "r", "reason": "Retired: soon\n(really)"} | ({"expires": day} if day else {})
    [verdict] = judged(SERVER, {"imageId": "i"}, config={"disk-wipe-needs-intent": {"waivers": [waiver]}})
    assert (verdict.level, bool(verdict.waiver)) == (("advisory", True) if holds else ("mandatory", False))
    if holds:
        sent = f"{verdict.message}\n{verdict.waiver.line}"
        assert waiver_line.split(sent) == (verdict.message, "Retired: soon (really)", day)


def test_starting_checks_only_the_types_that_a_stack_has():
    catalog = CATALOG._with("broken", {"types": {"acme:index/bad:Bad": {"kind": "machin", "aspects": {"odd": {}}}}})
    assert "'odd'" in str(schema.properties(catalog))
    judge = Judge(catalog, Config(), TODAY)
    assert judge.resource(Declared(urn("pulumi:pulumi:Stack"), {}), Docket()) == []
    assert len(judge.resource(Declared(urn(SERVER), {"imageId": "i"}), Docket())) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ['{"all": "advisory"}', '{"version": 2,\r\n"policies": {"all": "advisory"}}'])
def test_a_config_file_is_read_however_it_was_saved(tmp_path, encoding, text):
    (tmp_path / "policy.json").write_text(text, encoding=encoding)
    assert {rule.level for rule in Config.read(tmp_path / "policy.json").rules.values()} == {"advisory"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[]", "must be a JSON object"),
        ('{"disk-wipe": "advisory"}', "'disk-wipe', which is not a rule"),
        ('{"newly-covered": "mandatory"}', 'Remove it: .* set "all": "advisory"'),
        ('{"cloud-owned-value": "off"}', "cloud-owned-value.enforcementLevel"),
        ('{"cloud-owned-value": {"waivers": [{"resource": "*"}]}}', "cloud-owned-value.waivers.0.reason"),
        ('{"cloud-owned-value": {"waivers": [{"resource": "*", "reason": " "}]}}', "cloud-owned-value.waivers.0"),
        ('{"required-intent": {"require": [{"aspect": "image", "intent": "keep"}]}}', "require.0.intent"),
    ],
)
def test_a_bad_config_file_is_refused_with_the_entry_named(tmp_path, text, words):
    (tmp_path / "policy.json").write_text(text)
    with pytest.raises(ToolError, match=words):
        Config.read(tmp_path / "policy.json")


def _for_pools(entry):
    return {"mode": "verbatim", "providers": {"gcp": {"resources": {POOL: entry}}}}


@pytest.mark.parametrize(
    ("naming", "is_forced"),
    [
        (None, False),
        ({"mode": "verbatim"}, True),
        ({"mode": "disabled"}, True),
        ({"pattern": "${stack}-${name}"}, True),
        ({"pattern": "${name}-${hex(4)}"}, False),
        ({"providers": {"gcp": {"mode": "verbatim"}}}, True),
        ({"providers": {"aws": {"mode": "verbatim"}}}, False),
        ({"mode": "verbatim", "providers": {"gcp": {"resources": {GCE: {"mode": "default"}}}}}, True),
        (_for_pools({"mode": "default"}), False),
        (_for_pools({"pattern": "${uuid}"}), False),
    ],
)
def test_an_order_that_autonaming_forces_is_not_blamed_on_a_transform(naming, is_forced):
    def messages(token, *ignored):
        declared = Declared(urn(token), {"name": "r-0a1b2c3"}, ignored, True)
        return [one.message for one in Judge(CATALOG, Config(), TODAY, naming=naming).resource(declared, Docket())]

    ours = messages(f"onchange:index:GkeNodePool${POOL}", *CATALOG[POOL].always_ignore)
    assert ["deleteBeforeReplace option" in text for text in ours] == [True] * (not is_forced)
    assert ["pulumi:autonaming" in text for text in messages(POOL)] == [True] * is_forced


@pytest.mark.parametrize(("name", "count"), [("prod.r-x7k2", 0), ("prod.other-x7k2", 1), ("r", 1)])
def test_a_name_from_the_stacks_pattern_is_not_taken_for_a_fixed_one(name, count):
    judge = Judge(CATALOG, Config(), TODAY, naming={"pattern": "${stack}.${name}-${alphanum(4)}"})
    assert len(judge.resource(Declared(urn(POOL), {"name": name}), Docket())) == count
