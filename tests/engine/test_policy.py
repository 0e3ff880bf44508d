"""Each rule has a failing and a passing stack, previewed by the real engine under the pack."""

import json
import re
from datetime import date, timedelta

import pytest

from pulumi_onchange.policy.rules import RULES
from pulumi_onchange.pulumi_io import events
from tests.samples import (
    EXAMPLES,
    ROOT,
    Code,
    component,
    raw,
    raw_bare_metal,
    raw_gce,
    raw_pool,
    raw_server,
    ref,
    secret,
    unknown,
)

ATTEST = "onchange.attest()"
FIRST = {"delete_before_replace": True}
ROOT_VOLUME = [{"uuid": "image-1", "source_type": "image", "destination_type": "volume", "delete_on_termination": True}]
SCRIPT = {"metadata": {"startup-script": "date"}}
FILES = [{"file": "/etc/motd", "content": "hello"}]
LIMITS = {"min_node_count": 1, "max_node_count": 3}
DEMAND = {"required-intent": {"require": [{"stacks": "d*", "types": "ibm:*", "aspect": "profile", "intent": "ignore"}]}}

ODD_VALUES = """
deep = "leaf"
for _ in range(60):
    deep = {"a": deep}
odd = {
    "resource": pulumi.ComponentResource("my:index:Other", "other"),
    "hidden": pulumi.Output.secret([None, later("value")]),
    "deep": deep,
}
pulumi.CustomResource("gcp:made/up:Up", "odd", odd, pulumi.ResourceOptions(ignore_changes=list(odd)))
# Python's SDK cannot read an empty file back, so these go to a resource that does not repeat its inputs.
empty = pulumi.StringAsset("")
files = {"file": empty, "archive": pulumi.AssetArchive({}), "nested": pulumi.AssetArchive({"empty": empty})}
pulumi.ComponentResource("my:index:Files", "files", files, pulumi.ResourceOptions(ignore_changes=list(files)))
"""


def ignoring(*paths, **more):
    return {"ignore_changes": list(paths), **more}


def vpc_metal(name, opts):
    return raw("ibm.IsBareMetalServer", name, opts, image="i", keys=["k"], user_data="u")


def attachment(name, **inputs):
    return raw("ibm.IsInstanceVolumeAttachment", name, FIRST, instance="i", volume="v", **inputs)


def wrapper(name, opts):
    return f"pulumi.ComponentResource('my:index:Group', {name!r}, opts=pulumi.ResourceOptions(**{opts!r}))"


def stripped(name, option):
    strip = f"setattr(a.opts, {option!r}, None) or pulumi.ResourceTransformResult(a.props, a.opts)"
    return component("GceInstanceSet", name, {"transforms": [Code(f"lambda a: {strip}")]})


# For each rule: the failing resource, what its message says, and the same resource put right.
CASES = [
    (
        "disk-wipe-needs-intent",
        lambda n: raw_server(n, image_id=unknown("i")),
        """ignore_changes=['["onchange:replace:imageId"]']""",
        lambda n: raw_server(n, {"replace_on_changes": ["image_id"]}, image_id=unknown("i")),
    ),
    (
        "disk-wipe-needs-intent",
        lambda n: raw_server(n, ignoring('["onchange:replace:imageId"]'), image_id=secret("hunter2")),
        "imageId would wipe its disk",
        lambda n: raw_server(n, ignoring('["onchange:in_place:imageId"]'), image_id=secret("hunter2")),
    ),
    (
        "disk-wipe-needs-intent",
        lambda n: vpc_metal(n, ignoring("image", "user_data")),
        "ignore_changes=['keys']",
        lambda n: vpc_metal(n, ignoring("image", "user_data", "keys")),
    ),
    (
        "dropped-change-needs-intent",
        raw_bare_metal,
        "osReferenceCode",
        lambda n: raw_bare_metal(n, ignoring("osReferenceCode")),
    ),
    (
        "dropped-change-needs-intent",
        lambda n: raw("ibm.ComputeVmInstance", n, ssh_key_ids=[1]),
        "replace_on_changes=['sshKeyIds']",
        lambda n: raw("ibm.ComputeVmInstance", n, {"replace_on_changes": ["sshKeyIds"]}, ssh_key_ids=[1]),
    ),
    (
        "replacement-collides",
        lambda n: raw_server(n, networks=[{"port": unknown("p")}]),
        "networks[0].port. Add delete_before_replace=True",
        lambda n: raw_server(n, name="fixed", networks=[{"port": unknown("p")}]),
    ),
    (
        "replacement-collides",
        lambda n: raw_gce(n, {"replace_on_changes": ["machineType"]}, name="fixed"),
        "holds its name",
        lambda n: raw_gce(n, {"replace_on_changes": ["machineType"], **FIRST}, name="fixed"),
    ),
    (
        "replacement-collides",
        lambda n: raw_pool(n, {"replace_on_changes": ["version"], "delete_before_replace": False}, name="fixed"),
        "Remove name",
        lambda n: raw_pool(n, {"replace_on_changes": ["version"], "delete_before_replace": False}),
    ),
    (
        "node-pool-deletes-first",
        lambda n: raw_pool(n, name="fixed"),
        "delete all its nodes",
        lambda n: raw_pool(n, ignoring("name", delete_before_replace=False)),
    ),
    (
        "cloud-owned-value",
        lambda n: raw_pool(n, initial_node_count=1),
        "ignore_changes=['initialNodeCount']",
        lambda n: raw_pool(n, ignoring("initial_node_count"), initial_node_count=1),
    ),
    (
        "cloud-owned-value",
        lambda n: raw_pool(n, node_count=1, autoscaling=LIMITS),
        "autoscaler",
        lambda n: raw_pool(n, node_count=1),
    ),
    (
        "cloud-owned-value",
        lambda n: raw_pool(n, version="1.33"),
        "auto-upgrade",
        lambda n: raw_pool(n, version="1.33", management={"auto_upgrade": False}),
    ),
    (
        "ignore-path-matches-nothing",
        lambda n: raw_pool(n, ignoring("node_config.resource_labels")),
        "Write 'nodeConfig.resourceLabels'",
        lambda n: raw_pool(n, ignoring("nodeConfig.resourceLabels", "nodeConfig.taints[*].key")),
    ),
    (
        "ignore-path-matches-nothing",
        lambda n: raw_server(n, ignoring("usrData")),
        "Write 'userData'",
        lambda n: raw_server(n, ignoring("userData", 'metadata["any.key"]')),
    ),
    (
        "ignore-path-matches-nothing",
        lambda n: raw("gcp.container.Cluster", n, ignoring("node_config.labels"), node_config={"labels": {"a": "b"}}),
        "Write 'nodeConfig.labels'",
        lambda n: raw("gcp.container.Cluster", n, ignoring("nodeConfig.labels", "description")),
    ),
    (
        "ignore-path-matches-nothing",
        lambda n: raw_gce(n, ignoring("boot_disk[0].initialize_params[0].image")),
        "Write 'bootDisk.initializeParams.image'",
        lambda n: raw_gce(n, ignoring("bootDisk.initializeParams.image", "networkInterfaces[3].*")),
    ),
    (
        "ignore-path-matches-nothing",
        lambda n: raw_gce(n, ignoring("metadata.acme.role"), metadata={"acme.role": "web"}),
        """Write 'metadata["acme.role"]'""",
        lambda n: raw_gce(n, ignoring('metadata["acme.role"]', 'metadata.["acme.role"]'), metadata={"acme.role": "a"}),
    ),
    (
        "ignore-path-not-portable",
        lambda n: raw_gce(n, ignoring("metadata.ssh-keys")),
        """Write 'metadata["ssh-keys"]'""",
        lambda n: raw_gce(n, ignoring('metadata["ssh-keys"]')),
    ),
    (
        "dropped-change-needs-intent",
        lambda n: raw_gce(n, metadata={"user-data": secret("hunter2")}),
        "runs only at the first boot",
        lambda n: raw_gce(n, {"replace_on_changes": ['metadata["user-data"]']}, metadata={"user-data": unknown("u")}),
    ),
    (
        "ignore-covers-part",
        lambda n: raw_server(n, ignoring("imageId"), block_devices=ROOT_VOLUME),
        "ignore_changes=['blockDevices[0].uuid']",
        lambda n: raw_server(n, ignoring("imageId", "blockDevices[0].uuid"), block_devices=ROOT_VOLUME),
    ),
    (
        "replace-cannot-fire",
        lambda n: raw("ibm.IsInstance", n, {"replace_on_changes": ["keys"]}, keys=["k"]),
        "replacementTrigger",
        lambda n: raw("ibm.IsInstance", n, ignoring("keys"), keys=["k"]),
    ),
    (
        "replace-cannot-fire",
        lambda n: raw_bare_metal(n, {"replace_on_changes": ["*"]}),
        "replacementTrigger to the value of osReferenceCode, which needs Pulumi CLI 3.260",
        lambda n: raw_bare_metal(n, ignoring("osReferenceCode", replace_on_changes=["*"])),
    ),
    (
        "replace-cannot-fire",
        lambda n: raw_server(n, {"replace_on_changes": ["personalities"]}, personalities=FILES),
        "hides a diff in personalities",
        lambda n: raw_server(n, ignoring("personalities"), personalities=FILES),
    ),
    (
        "options-on-component",
        lambda n: wrapper(n, ignoring("size")),
        "ignoreChanges",
        lambda n: wrapper(n, {"protect": True}),
    ),
    (
        "startup-script-given-twice",
        lambda n: raw_gce(n, ignoring('["onchange:in_place:metadata"]'), metadata_startup_script="date", **SCRIPT),
        "Remove metadata.startup-script",
        lambda n: raw_gce(n, metadata_startup_script="date"),
    ),
    (
        "startup-script-needs-intent",
        lambda n: raw_gce(n, **SCRIPT),
        "until the next boot",
        lambda n: raw_gce(n, {"replace_on_changes": ['metadata["startup-script"]']}, **SCRIPT),
    ),
    (
        "data-volume-deleted",
        attachment,
        "Set deleteVolumeOnAttachmentDelete to false",
        lambda n: attachment(n, delete_volume_on_attachment_delete=False),
    ),
    (
        "data-volume-deleted",
        lambda n: raw_server(n, block_devices=[*ROOT_VOLUME, ROOT_VOLUME[0] | {"boot_index": -1}]),
        "blockDevices[1].deleteOnTermination",
        lambda n: raw_server(n, block_devices=ROOT_VOLUME),
    ),
    (
        "data-volume-deleted",
        lambda n: raw_gce(n, FIRST, boot_disk={"source": "mine"}),
        "Set bootDisk.autoDelete to false",
        lambda n: raw_gce(n, FIRST, boot_disk={"source": "mine", "auto_delete": False}),
    ),
    (
        "data-volume-deleted",
        lambda n: raw_server(n, FIRST, block_devices=[ROOT_VOLUME[0] | {"source_type": "volume"}]),
        "blockDevices[0].deleteOnTermination",
        lambda n: raw_server(n, FIRST, block_devices=[{"source_type": "volume", "uuid": "mine"}]),
    ),
    (
        "required-intent",
        lambda n: component("VsiSet", n),
        "on_change={'profile': 'ignore'}",
        lambda n: component("VsiSet", n, on_change={"profile": "ignore"}),
    ),
    (
        "component-option-removed",
        lambda n: stripped(n, "replace_on_changes"),
        "the intent for image",
        lambda n: stripped(n, "version"),
    ),
    (
        "component-option-removed",
        lambda n: stripped(n, "ignore_changes"),
        "the intent for machine_type",
        lambda n: stripped(n, "version"),
    ),
]


def under_pack(project, config, status):
    (project.folder / "config.json").write_text(json.dumps(config))
    return project.review("--policy-pack", project.pack, "--policy-pack-config", "config.json", status=status)


def check_each_rule_stops_its_failing_stack(project):
    """tests/release/test_publish.py also runs this, on the published archive and the oldest Python."""
    assert {case[0] for case in CASES} == {rule.name for rule in RULES}
    project.write(ATTEST, *(failing(f"case{index}") for index, (_, failing, _, _) in enumerate(CASES)))
    waiver = {"resource": "none", "reason": "To read a date.", "expires": "2030-01-31"}
    violations = under_pack(project, DEMAND | {"cloud-owned-value": {"waivers": [waiver]}}, status=1)["violations"]
    for index, (rule, _, words, _) in enumerate(CASES):
        own = [v for v in violations if re.search(rf"::case{index}\b", v["urn"])]
        assert {v["rule"] for v in own} == {rule}, (index, own)
        assert words in own[0]["message"]
        assert own[0]["message"].startswith(f"case{index}")
        assert own[0]["level"] == next(own.level for own in RULES if own.name == rule)
        assert f"See pulumi_onchange/policy/rules.md#{rule} in the policy pack." in own[0]["message"]
    assert "hunter2" not in project.output


def test_each_rule_stops_its_failing_stack(project):
    check_each_rule_stops_its_failing_stack(project)


@pytest.mark.parametrize(("level", "status"), [("mandatory", 1), ("advisory", 0)])
def test_a_pack_that_is_set_to_advisory_blocks_nothing_and_a_name_that_is_no_rule_is_reported(project, level, status):
    project.write(raw_server("web", image_id="i"))
    found = {
        v["rule"]: v for v in under_pack(project, {"all": level, "newly-covered": "disabled"}, status)["violations"]
    }
    assert {rule: v["level"] for rule, v in found.items()} == {"disk-wipe-needs-intent": level, "newly-covered": level}
    assert "Remove it" in found["newly-covered"]["message"]


def test_each_rule_passes_its_mended_stack(project):
    project.write(ATTEST, *(passing(f"case{index}") for index, (*_, passing) in enumerate(CASES)))
    assert under_pack(project, DEMAND, status=0)["violations"] == []


@pytest.mark.floor
def test_no_engine_lets_the_pack_take_a_program_for_a_state(project):
    project.write(raw_server("web", networks=[{"port": "p"}]))
    assert [found["level"] for found in under_pack(project, {}, status=1)["violations"]] == ["mandatory"]


def test_no_kind_of_value_stops_the_pack(project):
    project.write(ODD_VALUES)
    assert [found["rule"] for found in under_pack(project, {}, status=0)["violations"]] == ["options-on-component"]


def test_the_pack_stops_an_update_before_the_change_and_fails_closed_without_a_stamp(project):
    line = raw_server("web", {"replace_on_changes": ["imageId"]}, image_id="image-1")
    assert project.fails(line, saying="disk-wipe-needs-intent", flags=["--policy-pack", project.pack]) == []


@pytest.mark.parametrize(
    "register",
    [
        "pulumi.runtime.register_resource_transform(strip(pulumi.ResourceTransformResult))",
        f"{ATTEST}; pulumi.runtime.register_resource_transform(strip(pulumi.ResourceTransformResult))",
        "pulumi.runtime.register_stack_transformation(strip(pulumi.ResourceTransformationResult))",
    ],
)
def test_a_stack_transform_that_takes_an_option_from_our_child_is_caught(project, register):
    strip = "strip = lambda result: lambda a: setattr(a.opts, 'replace_on_changes', None) or result(a.props, a.opts)"
    project.write(strip, register, component("ComputeGroup"))
    rules = {violation["rule"] for violation in under_pack(project, {}, status=1)["violations"]}
    assert rules == {"disk-wipe-needs-intent", "component-option-removed"}


def test_attesting_changes_no_plan_and_keeps_create_first_even_when_the_engine_must_restamp(project):
    def pool(name):
        return raw_pool("pool", {"delete_before_replace": False}, name=name)

    add = "setattr(a.opts, 'replace_on_changes', ['version']) or pulumi.ResourceTransformationResult(a.props, a.opts)"
    project.up(pool("one"))
    late = f"pulumi.runtime.register_stack_transformation(lambda a: {add})"
    assert project.deploy(ATTEST, late, pool("one")) == []
    assert project.resources()["pool"]["ignoreChanges"] == ['["onchange:replace:version"]']
    assert project.deploy(ATTEST, late, pool("two")).of("pool") == ["create", "delete"]


def test_a_waiver_covers_its_rule_and_resources_until_it_expires(project):
    def waiver(resource, days):
        return {"resource": resource, "reason": "Due to be retired.", "expires": str(date.today() + timedelta(days))}

    project.write(*(raw_server(name, image_id="i") for name in ("legacy-1", "lapsed", "other")))
    config = {
        "disk-wipe-needs-intent": {"waivers": [waiver("legacy-*", 2), waiver("lapsed", -2)]},
        "cloud-owned-value": {"waivers": [waiver("other", 2)]},
    }
    lapsed, other, *_ = under_pack(project, config, status=1)["violations"]
    assert "Due to be retired." in project.output
    assert (lapsed["urn"][-6:], other["urn"][-5:]) == ("lapsed", "other")
    assert "Its waiver expired" in lapsed["message"]


@pytest.mark.parametrize(
    ("waiver", "words"),
    [({"resource": "*"}, "reason is required"), ({"resource": "*", "reason": "r", "expires": "soon"}, "date")],
)
def test_config_that_breaks_the_schema_stops_the_preview(project, waiver, words):
    project.write(raw_server("web"))
    assert "error" in under_pack(project, {"cloud-owned-value": {"waivers": [waiver]}}, status=2)
    assert words in project.output


def test_config_that_would_enforce_nothing_is_a_violation(project):
    project.write(raw_server("web"))
    demand = {"stacks": "project/dev", "types": "openstack:compute:Instance", "aspect": "image", "intent": "ignore"}
    config = {"required-intent": {"requires": [], "require": [demand], "enforcementLevel": "mandatory"}}
    messages = [violation["message"] for violation in under_pack(project, config, status=1)["violations"]]
    assert len(messages) == 3
    assert all(words in str(messages) for words in ("key 'requires'", "compute/instance:Instance", "name alone"))


def test_the_options_of_lifecycle_pass_the_pack_and_do_what_they_say(project):
    def program(image):
        opts = "onchange.lifecycle('openstack:compute/instance:Instance', {'image': 'replace'})"
        return f"openstack.compute.Instance('web', name='web', image_id={image!r}, opts={opts})"

    project.up(program("image-1"))
    assert project.deploy(program("image-2"), pack=True).of("web") == ["delete", "create"]


def test_an_attachment_is_blocked_only_where_replacing_its_server_really_fails(project):
    def attached(name, key, /, **inputs):
        return (
            raw_server(name, key_pair=key, **inputs),
            raw("openstack.blockstorage.Volume", f"{name}-data", size=10),
            raw("openstack.compute.VolumeAttach", f"{name}-link", instance_id=ref(name), volume_id=ref(f"{name}-data")),
        )

    project.write(*attached("named", "one", name="named"), *attached("auto", "one"))
    [violation] = under_pack(project, {}, status=1)["violations"]
    assert (violation["rule"], violation["urn"].rpartition("::")[2]) == ("replacement-collides", "auto-link")
    project.up()
    waived = {"replacement-collides": {"waivers": [{"resource": "auto-link", "reason": "To see it fail."}]}}
    (project.folder / "config.json").write_text(json.dumps(waived))
    flags = ["--policy-pack", project.pack, "--policy-pack-config", "config.json"]
    journal = project.up(*attached("named", "two", name="named"), *attached("auto", "one"), flags=flags)
    assert journal.of("named-link") == ["delete", "create"]
    assert "Waived: To see it fail." in project.output
    journal = project.up(*attached("named", "two", name="named"), *attached("auto", "two"), status="failure")
    assert (journal.of("auto"), journal.of("auto-link")) == (["create"], [])


def test_a_value_that_only_the_update_knows_is_judged_then_before_its_resource_changes(project):
    def server(deleted):
        data = {"source_type": "volume", "uuid": "mine", "delete_on_termination": unknown(deleted)}
        return raw_server("web", FIRST, block_devices=[data])

    project.write(server(False))
    assert under_pack(project, {}, status=0)["violations"] == []
    assert project.fails(server(True), saying="data-volume-deleted", flags=["--policy-pack", project.pack]) == []


def test_the_pack_reads_the_onchange_yaml_of_the_project_that_pulumi_runs_in(project):
    wiping = {"aspects": {"label": {"paths": ["label"]}}, "fields": {"label": {"effect": "rebuild", "how": "read"}}}
    types = {"openstack:networking/network:Network": {"kind": "machine", "noun": "network", **wiping}}
    (project.folder / "team.json").write_text(json.dumps({"types": types}).replace("label", "description"))
    (project.folder / "onchange.yaml").write_text("catalogs: [team.json]")
    network, flags = raw("openstack.networking.Network", "net", description="d"), ["--policy-pack", project.pack]
    assert project.fails(network, saying="description would wipe its disk", flags=flags) == []
    (project.folder / "onchange.yaml").write_text("catalogs: [lost.json]")
    assert project.fails(saying="catalogs names lost.json", flags=flags) == []


def analyzed(project, *flags, status):
    """What `pulumi policy analyze` finds, in the form of a review's violations."""
    log = project.pulumi("policy", "analyze", "--json", "--policy-pack", project.pack, *flags, status=status)
    return [violation._asdict() for violation in events.read(map(json.loads, log.splitlines())).violations]


def test_an_audit_and_policy_analyze_find_in_the_state_what_the_pack_finds_in_the_program(project):
    deployable = ("disk-wipe", "dropped-change", "ignore-", "cloud-owned", "startup-script-needs", "options-on")
    cases = [failing for rule, failing, *_ in CASES if rule.startswith(deployable)]
    lines = [failing(f"case{index}") for index, failing in enumerate(cases)]
    project.up(ATTEST, *lines, component("GceInstanceSet"))
    found = under_pack(project, {}, status=1)["violations"]
    state = project.pulumi("stack", "export")
    audited = json.loads(project.run("onchange", "audit", "-", "--format=json", input=state, status=1))["violations"]
    assert len(found) >= len(cases)
    assert sorted(audited, key=str) == sorted(found, key=str) == sorted(analyzed(project, status="failure"), key=str)


def test_policy_analyze_finds_nothing_in_the_states_of_the_examples(project):
    files = (ROOT / f"tests/release/states/0.2.0/{name}.json" for name in EXAMPLES)
    states = [json.loads(file.read_text())["deployment"] for file in files]
    # Each has its own key, so the secrets of the others reach the pack masked.
    merged = states[0] | {"resources": [resource for state in states for resource in state["resources"]]}
    (project.folder / "all.json").write_text(json.dumps({"version": 3, "deployment": merged}))
    assert analyzed(project, "--file", "all.json", status=0) == []


def test_a_state_cannot_decide_an_order_and_a_pulumi_exception_counts_everywhere(project):
    def lines(**more):
        nic = {"network": "default", "access_configs": [{"nat_ip": "203.0.113.7"}]}
        return raw_gce("nginx", network_interfaces=[nic]), raw_server("web", image_id="i", **more)

    def excepting(*names):
        urns = [project.resources()[name]["urn"] for name in names]
        match = {"policies": ["disk-wipe-needs-intent", "replacement-collides"], "targets": urns}
        config = {"version": 2, "exceptions": {"EXC-7": {"reason": "Retired\nsoon.", "match": [match]}}}
        (project.folder / "config.json").write_text(json.dumps(config))

    def audit(status):
        return json.loads(project.run("onchange", "audit", "state.json", "--format=json", *flags[2:], status=status))

    flags = ["--policy-pack", str(project.pack), "--policy-pack-config", "config.json"]
    project.up(*lines())
    project.pulumi("stack", "export", "--file", "state.json")
    excepting("web")
    review, audited = project.review(*flags, status=1), audit(status=3)
    assert [(found["rule"], found["level"]) for found in review["violations"]] == [
        ("replacement-collides", "mandatory")
    ]
    assert [found["reason"] for found in review["waived"]] == ["Pulumi exception EXC-7: Retired soon."]
    assert audited["waived"] == review["waived"]
    assert audited["verdict"].startswith("The pack may block 1 of 1 stack")
    assert audited["stacks"][0]["resources"] == 2
    assert audited["violations"][0] in analyzed(project, *flags[2:], status=0)
    excepting("web", "nginx")
    assert len(audit(status=0)["waived"]) == 2
    project.write(*lines(metadata={"role": "web"}))
    project.run("onchange", "apply", "--yes", *flags)
    assert project.live("web")["metadata"] == {"role": "web"}


@pytest.mark.parametrize("naming", [("mode", "verbatim"), ("pattern", "${stack}-${name}")], ids=lambda pair: pair[0])
def test_autonaming_blocks_no_component_and_is_named_for_a_raw_pool(project, naming):
    ours = [component("GkeNodePool", "a"), component("ComputeGroup", "b", extra_volumes={"data": {"size": 1}})]
    project.up(*ours)
    project.pulumi("config", "set", "--path", f"pulumi:autonaming.{naming[0]}", naming[1])
    project.pulumi("preview", "--expect-no-changes", "--policy-pack", project.pack)
    project.write(*ours, raw_pool("raw", {"delete_before_replace": False}))
    [violation] = under_pack(project, {}, status=1)["violations"]
    assert violation["message"].startswith("raw: under this stack's pulumi:autonaming")
    project.run("sh", "-c", re.search("pulumi config set .*", violation["message"])[0])
    assert under_pack(project, {}, status=0)["violations"] == []
