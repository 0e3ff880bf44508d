import json

import pytest
from typer.testing import CliRunner

from pulumi_onchange.cli import app
from tests.docs.pages import blocks
from tests.samples import EXAMPLES, ROOT

SERVER = "openstack:compute/instance:Instance"
LINK = "openstack:compute/volumeAttach:VolumeAttach"
SECRET = {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "plaintext": '"hunter2"'}


def resource(stack, name, token=SERVER, inputs=None, **more):
    urn = f"urn:pulumi:{stack}::shop::{token}::{name}"
    return {"urn": urn, "type": token, "custom": True, "inputs": inputs or {"imageId": SECRET}, **more}


@pytest.fixture
def audit(tmp_path, monkeypatch):
    """Audits states, each a list of resources, in a folder of their own."""
    monkeypatch.chdir(tmp_path)

    def run(*states, flags=("--format=json",), status):
        files = [f"{index}.json" for index in range(len(states))]
        for file, resources in zip(files, states, strict=True):
            (tmp_path / file).write_text(json.dumps({"version": 3, "deployment": {"resources": resources}}))
        done = CliRunner().invoke(app, ["audit", *files, *map(str, flags)], catch_exceptions=False)
        assert done.exit_code == status, done.output
        assert "hunter2" not in done.output
        return json.loads(done.stdout) if done.stdout.startswith("{") else done.output

    return run


@pytest.fixture
def fleet(tmp_path):
    waiver = {"resource": "old", "reason": "Retired | soon", "expires": "2999-01-01"}
    (tmp_path / "policy.json").write_text(json.dumps({"disk-wipe-needs-intent": {"waivers": [waiver]}}))
    return (
        [resource("test", "web", ignoreChanges=["imageId"])],
        [resource("dev", "web", ignoreChanges=["imageId", "metadata.a-b"])],
        [resource("prod", name) for name in ("web", "[red]db", "old")],
    )


def test_the_states_of_the_first_release_have_no_findings(audit):
    files = [ROOT / "tests/release/states/0.1.0" / f"{name}.json" for name in EXAMPLES]
    report = audit(flags=["--format=json", *files], status=0)
    assert (report["verdict"], report["violations"]) == ("No findings in 5 stacks", [])


def test_it_sums_up_by_rule_and_by_stack(audit, fleet):
    report = audit(*fleet, flags=["--format=json", "--policy-pack-config=policy.json"], status=1)
    assert report["verdict"].startswith("The pack would block 1 of 3 stacks: 2 policy violations, 1 policy warning")
    assert [list(row.values()) for row in report["rules"]] == [
        ["disk-wipe-needs-intent", 1, 2, 0, 1],
        ["ignore-path-not-portable", 1, 0, 1, 0],
    ]
    assert [list(row.values()) for row in report["stacks"]] == [
        ["shop/prod", "2.json", 3, 2, 0, 1, False],
        ["shop/dev", "1.json", 1, 0, 1, 0, False],
        ["shop/test", "0.json", 1, 0, 0, 0, False],
    ]
    assert [list(violation) for violation in report["violations"]] == [["rule", "urn", "level", "message"]] * 3
    assert [(found["reason"], found["expires"]) for found in report["waived"]] == [("Retired | soon", "2999-01-01")]


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_a_reader_sees_the_sums_each_findings_stack_and_the_waivers(audit, fleet, format):
    shown = audit(*fleet, flags=["--format", format, "--policy-pack-config=policy.json"], status=1)
    words = ["would block 1 of 3", "shop/prod, [red]db: a change", "Mandatory", "shop/dev", "Retired", "2999-01-01"]
    assert [word for word in words if word not in shown] == []
    assert "shop/test" not in shown


def test_sarif_places_each_finding_in_its_states_file(audit, fleet):
    [run] = audit(*fleet, flags=["--format=sarif", "--policy-pack-config=policy.json"], status=1)["runs"]
    places = [(r["level"], r["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]) for r in run["results"]]
    assert places == [("warning", "1.json"), ("error", "2.json"), ("error", "2.json")]


def test_what_a_state_does_not_record_is_no_pass(audit):
    named = resource("s", "named", inputs={"name": "named"})
    state = [
        named,
        resource("s", "link", LINK, {"volumeId": "v"}, dependencies=[named["urn"]]),
        resource("s", "ported", inputs={"networks": [{"port": "p"}]}),
        resource("s", "hidden", "gcp:compute/instance:Instance", {"metadata": SECRET}),
        resource("s", "read", external=True),
        resource("s", "replaced", delete=True),
    ]
    report = audit(state, [], status=3)
    [violation] = report["violations"]
    assert violation["message"].startswith("ported:")
    assert "does not record delete_before_replace" in violation["message"]
    assert "A secret hides what some rules read in 1 resource" in report["caveats"][1]
    assert report["verdict"] == "The pack may block 1 of 2 stacks: 1 policy warning"
    assert [row["may_be_blocked"] for row in report["stacks"]] == [True, False]
    assert audit(state[3:], status=3)["verdict"] == "The pack may block 1 of 1 stack: secrets hide some inputs"
    both = audit(state, [resource("t", "web")], flags=[], status=1)
    assert "would block 1 of 2 stacks, and may block 1 more" in both
    assert "preview these stacks under the pack: shop/s." in both


def test_nothing_is_in_doubt_where_the_rule_could_not_block(audit, tmp_path):
    ported = resource("s", "ported", inputs={"networks": [{"port": "p"}]})
    waived = {"replacement-collides": {"waivers": [{"resource": "ported", "reason": "It deletes first."}]}}
    for config in (
        waived,
        {"all": "advisory"},
        with_exception(policies=["replacement-collides"], targets=[ported["urn"]]),
    ):
        (tmp_path / "policy.json").write_text(json.dumps(config))
        audit([ported], flags=["--policy-pack-config=policy.json"], status=0)


def test_the_stack_and_its_providers_are_not_counted_as_resources(audit):
    own = [resource("s", "s", "pulumi:pulumi:Stack", custom=False), resource("s", "default", "pulumi:providers:gcp")]
    assert audit([*own, resource("s", "web")], status=1)["stacks"][0]["resources"] == 1


def test_the_manuals_exception_covers_its_target_alone(audit, tmp_path):
    (tmp_path / "policy.json").write_text(blocks("docs/reference/rules.md", "json")[1])
    state = [resource("dev", "legacy-db"), resource("dev", "legacy-db-2")]
    report = audit(state, flags=["--format=json", "--policy-pack-config=policy.json"], status=1)
    assert [found["reason"] for found in report["waived"]] == ["Pulumi exception EXC-7: Retired in the spring."]
    assert [found["urn"] for found in report["violations"]] == [state[1]["urn"]]


def with_exception(name="EXC-1", reason="Known.", **match):
    match = {"policies": ["disk-wipe-needs-intent"], "targets": [resource("s", "web")["urn"]]} | match
    return {"version": 2, "exceptions": {name: {"reason": reason, "match": [match]}}}


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (with_exception(name="an id"), "needs an id"),
        (with_exception(reason=" "), "EXC-1 needs a reason"),
        (with_exception(policies=["all"]), "Name each rule"),
        (with_exception(policies=[]), "policies must be a list"),
        (with_exception(targets=["web"]), "whole URNs"),
        (with_exception() | {"exceptions": {"EXC-1": {"reason": "r"}}}, "match must list"),
        (with_exception() | {"exceptions": []}, "must be an object"),
        (with_exception() | {"version": 3}, "reads version 2"),
        ({"exceptions": with_exception()["exceptions"]}, 'only beside "version": 2'),
    ],
)
def test_an_exception_that_pulumi_would_not_apply_is_refused(audit, tmp_path, config, words):
    (tmp_path / "policy.json").write_text(json.dumps(config))
    flags = ["--format=json", "--policy-pack-config=policy.json"]
    assert words in audit([resource("s", "web")], flags=flags, status=2)["error"]


def test_an_option_with_no_stamp_fails_as_it_would_under_the_pack(audit):
    assert "attest()" in audit([resource("s", "web", replaceOnChanges=["imageId"])], status=1)["caveats"][0]


def test_it_uses_the_teams_catalog(audit, tmp_path):
    (tmp_path / "team.yaml").write_text(f"types: {{'{SERVER}': {{aspects: {{image: {{paths: []}}}}}}}}")
    (tmp_path / "onchange.yaml").write_text("catalogs: team.yaml")
    assert audit([resource("s", "web")], status=0)["violations"] == []


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["lost.json"], "lost.json cannot be read"),
        (["preview.json"], "pulumi stack export"),
        (["--policy-pack-config=preview.json"], "which is not a rule"),
        (["--config=preview.json"], "unknown key 'steps'"),
    ],
)
def test_a_file_that_cannot_be_used_gives_no_verdict(audit, tmp_path, flags, words):
    (tmp_path / "preview.json").write_text('{"steps": []}')
    assert words in audit([resource("s", "web")], flags=["--format=json", *flags], status=2)["error"]


def test_a_damaged_state_is_named(audit):
    assert "1.json is not in Pulumi's format" in audit([], [resource("s", "a", ignoreChanges=[1])], status=2)["error"]
