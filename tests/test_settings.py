import json

import pytest

from pulumi_onchange import settings
from pulumi_onchange.common import documents
from pulumi_onchange.common.errors import ToolError
from tests.samples import gate_level

TOKEN = "acme:index/box:Box"
BOX = {"kind": "machine", "noun": "box", "fields": {"image": {"effect": "rebuild", "how": "read"}}}
CONFIG = """\
catalogs: [team/acme.json]
gate:
  - fail_on: delete
  - types: ["acme:*", "aws:rds:Instance"]
    stacks: prod*
    fail_on: restart
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "Pulumi.yaml").write_text("name: p\n")
    (tmp_path / "team").mkdir()
    (tmp_path / "team" / "acme.json").write_text(json.dumps({"types": {TOKEN: BOX}}))
    (tmp_path / "onchange.yaml").write_text(CONFIG)
    return tmp_path


def test_the_file_beside_the_project_is_found_from_a_folder_below(folder):
    found = settings.load(cwd=folder / "team")
    assert found.catalog[TOKEN].effect_at(("image",)) == "rebuild"
    assert "openstack:compute/instance:Instance" in found.catalog
    assert found.environment == {"ONCHANGE_CONFIG": str(folder / "onchange.yaml")}


def test_a_named_file_takes_the_place_of_the_projects(folder, monkeypatch):
    (folder / "base.yaml").write_text("# Nothing yet.\n")
    assert TOKEN not in settings.load(folder / "base.yaml", folder).catalog
    monkeypatch.setenv("ONCHANGE_CONFIG", str(folder / "base.yaml"))
    assert settings.load(cwd=folder).gate == []
    with pytest.raises(ToolError, match=r"lost\.yaml cannot be read"):
        settings.load(folder / "lost.yaml")


@pytest.mark.parametrize(
    ("token", "stack", "level"),
    [
        (TOKEN, "prod-eu", "restart"),
        (TOKEN, "org/project/Prod", "restart"),
        (TOKEN, "dev", "delete"),
        ("aws:rds/instance:Instance", "prod", "restart"),
        ("aws:ec2/instance:Instance", "prod", "delete"),
    ],
)
def test_the_strictest_gate_that_covers_a_resource_counts(folder, token, stack, level):
    assert gate_level(settings.load(cwd=folder), token, stack) == level


def test_files_as_windows_saves_them_give_the_same_settings(folder):
    clean = settings.load(cwd=folder)
    (folder / "onchange.yaml").unlink()
    text = CONFIG.replace("\n", "\r\n").replace("restart", "Restart").replace("team/", "team\\")
    (folder / "OnChange.yml").write_bytes(text.encode("utf-8-sig"))
    (folder / "team" / "acme.json").write_text(json.dumps({"types": {TOKEN: BOX}}, indent="\t"), encoding="utf-16")
    saved = settings.load(cwd=folder)
    assert (saved.gate, [*saved.catalogs.values()]) == (clean.gate, [*clean.catalogs.values()])
    (folder / "onchange.yaml").write_text(CONFIG)
    with pytest.raises(ToolError, match="Keep one"):
        settings.load(cwd=folder)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("gates: []", "unknown key 'gates'. Use catalogs, gate"),
        ("[gate]", "must be a mapping"),
        ("gate: {fail_on: delete}", "gate must be a list"),
        ("gate: [{fail_on: delete}, {fail_on: wipe}]", "gate[1].fail_on must be one of none, create"),
        ("gate: [{types: '*'}]", "gate[0].fail_on must be"),
        ("gate: [{fail_on: }]", "gate[0].fail_on must be"),
        ("gate: [{fail-on: delete}]", "gate[0] has the unknown key 'fail-on'"),
        ("gate: [{fail_on: delete, stacks: acme/prod}]", "gate[0].stacks has a /"),
        ("gate: [{fail_on: delete, stacks: 'prod, dev'}]", "as a list"),
        ("gate: [{fail_on: delete, stacks: [2024]}]", "Put quotes"),
        ("gate: [{fail_on: delete, types: []}]", "gate[0].types is empty"),
        ("gate: [{fail_on: delete, types: aws}]", "aws, which is not a full type"),
        ("gate: []\ngate: []", "line 2, column 1: this key is already"),
        ("catalogs: [lost.json]", "catalogs names lost.json, which is not a file"),
        pytest.param("gate: " + "[" * 60, "more than 50 levels", id="deep"),
        pytest.param("#" * (documents.MAX_YAML_BYTES + 1), "over the limit", id="large"),
        ("gate: []".encode("utf-16"), "not in UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_the_entry_named(folder, content, words):
    (folder / "onchange.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(ToolError) as refusal:
        settings.load(cwd=folder)
    assert "onchange.yaml" in str(refusal.value)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (json.dumps({"types": {TOKEN: BOX | {"kind": "machin"}}}), f"bad entry for {TOKEN}:\n  - kind: "),
        ('{"types": {}, "types": {}}', '"types" stands twice'),
        ('{"types": {},}', "line 1, column 1"),
        pytest.param("[" * 60 + "]" * 60, "more than 50 levels", id="deep"),
        pytest.param("[" * 100_000, "more than 50 levels", id="bottomless"),
    ],
)
def test_a_bad_catalog_file_is_refused_with_the_entry_named(folder, content, words):
    (folder / "team" / "acme.json").write_text(content)
    with pytest.raises(ToolError) as refusal:
        settings.load(cwd=folder)
    assert "acme.json" in str(refusal.value)
    assert words in str(refusal.value)
