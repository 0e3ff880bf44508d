"""Each kind of file, as people really save it. tests/engine/test_review.py reads the engine's own."""

import json

import pytest

from pulumi_onchange.pulumi_io import SECRET, ReadError, digest, files, read_preview, read_state
from pulumi_onchange.pulumi_io.failure import check_whole
from tests.review.steps import SERVER, preview, same, step, update, urn, wipe
from tests.samples import EXAMPLES, ROOT

SEALED = {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "plaintext": '{"hunter2": "a"}'}
RESOURCE = {"urn": urn("a"), "type": SERVER, "custom": True, "id": "a-id", "inputs": {"metadata": SEALED}}
STEP = {
    "op": "update",
    "urn": urn("a"),
    "old": RESOURCE,
    "new": RESOURCE | {"inputs": {"imageId": "image-2"}},
    "diffs": ["imageId", "metadata"],
    "detailedDiff": {"metadata.role": {"diffKind": "delete"}},
}
EVENTS = [
    {"preludeEvent": {}},
    {"resourcePreEvent": {"metadata": STEP}},
    {"resOutputsEvent": {"metadata": STEP}},
    {"policyEvent": {"policyName": "r", "enforcementLevel": "advisory", "message": "<{%reset%}>About.\nNo.\n"}},
    {"summaryEvent": {}},
]
LOG = "".join(f"{json.dumps(event)}\n" for event in EVENTS)
STATE = json.dumps({"version": 3, "deployment": {"resources": [RESOURCE]}}, indent=1)


@pytest.fixture
def file(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "file").write_text(text, encoding=encoding)
        return tmp_path / "file"

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        LOG,
        LOG.replace("\n", "\r\n\r\n"),
        json.dumps(EVENTS),
        json.dumps({"events": EVENTS, "continuationToken": None}, indent=2),
        json.dumps({"events": EVENTS[:2]}) + json.dumps({"events": EVENTS[2:]}),
    ],
    ids=["log", "crlf", "list", "cloud", "pages"],
)
def test_events_give_the_same_steps_in_any_wrapping(file, text, encoding):
    read = read_preview(file(text, encoding))
    [only] = read.steps
    assert (only.op, only.diff) == ("update", {("metadata", "role"): False, ("imageId",): False})
    assert (only.old.inputs, read.stack, read.finished) == ({"metadata": SECRET}, "project/dev", True)
    assert [violation.message for violation in read.violations] == ["No."]


def test_a_log_that_is_cut_short_is_not_a_smaller_preview(file):
    for cut in (LOG.rpartition('{"summary')[0], LOG + LOG.rpartition('{"summary')[0]):
        with pytest.raises(ReadError, match="cut short"):
            check_whole(read_preview(file(cut)))


def test_a_state_is_read_from_an_export_or_a_checkpoint_with_secrets_masked(file):
    latest = {"resources": [RESOURCE], "pending_operations": [{"type": "creating", "resource": RESOURCE}]}
    for text in (STATE, json.dumps({"checkpoint": {"latest": latest}})):
        state = read_state(file(text))
        assert [(found.name, found.id, found.inputs) for found in state.resources] == [
            ("a", "a-id", {"metadata": SECRET})
        ]
    assert [operation for operation, _ in state.interrupted] == ["creating"]
    assert read_state(file('{"version": 3, "deployment": {"manifest": {}}}')).resources == []


@pytest.mark.parametrize("stack", EXAMPLES)
def test_the_states_of_the_first_release_are_read(stack):
    state = read_state(ROOT / "tests" / "release" / "states" / "0.1.0" / f"{stack}.json")
    assert state.stack == f"onchange-examples/{stack}"
    assert any(resource.id and resource.ignore_changes for resource in state.resources)


@pytest.mark.parametrize(
    ("read", "text", "saying"),
    [
        (read_preview, STATE, "`onchange audit`.*`pulumi preview --json`"),
        (read_state, LOG, "`onchange review --preview`.*`pulumi stack export"),
        (read_state, json.dumps(preview()), "`onchange review --preview`"),
        (read_state, '{"terraform_version": "1.9.0", "lineage": "x"}', "`onchange migrate`"),
        (read_preview, '{"resourcePlans": {}}', "`pulumi up --plan`"),
        (read_preview, "Previewing update (dev):\n", "line 1, column 1.*`pulumi preview --json`"),
        (read_preview, LOG[:-9], "line 5"),
        (read_preview, json.dumps(preview()) * 2, "2 documents"),
        (read_preview, "\n", "empty"),
        (read_preview, "[" * 100_000, "nested too deeply"),
        (read_preview, '{"steps": [{"op": "same"}]}', "lacks 'urn'"),
        (read_state, '{"deployment": {"resources": [{"urn": "a", "type": "b"}]}}', "URN is malformed"),
    ],
    ids=range(12),
)
def test_a_file_of_the_wrong_kind_names_the_cause_and_the_right_command(file, read, text, saying):
    with pytest.raises(ReadError, match=saying):
        read(file(text))


def test_a_file_past_the_limit_is_refused(file, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 10)
    with pytest.raises(ReadError, match="over the limit of 10 bytes"):
        read_state(file(STATE))


def test_drift_that_a_refresh_found_is_not_a_step_of_the_update():
    steps = [wipe("a"), step("delete", "b", {}, None), same("a", {}), step("create", "b", None, {}), wipe("c")]
    assert [found.op for found in digest.read(preview(*steps)).steps] == [
        "refresh",
        "refresh",
        "same",
        "create",
        "update",
    ]


def test_a_saved_preview_reads_back_as_it_was():
    changed = update(
        "a", {"metadata": {"a.b": "1"}}, {}, diff=['metadata["a.b"]'], ignoreChanges=["tags"], protect=True
    )
    read = digest.read(preview(changed, pending={urn("g"): {"n": {}}}, warnings={urn("a"): "Hm."}, flags=["--refresh"]))
    assert digest.read(json.loads(json.dumps(digest.write(read)))) == read


@pytest.mark.parametrize(
    "damaged",
    [
        {"changeSummary": {"delete": 1}},
        preview(wipe("a"), warnings={"no urn": "A warning."}),
        preview(wipe("a"), flags=[None]),
        preview(wipe("a"), violations=[{"rule": None, "urn": "", "level": "advisory", "message": "No."}]),
    ],
)
def test_a_preview_with_a_damaged_part_is_refused_as_it_is_read(tmp_path, damaged):
    (tmp_path / "preview.json").write_text(json.dumps(damaged))
    with pytest.raises(ReadError, match="not in Pulumi's format"):
        read_preview(tmp_path / "preview.json")
