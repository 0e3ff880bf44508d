"""Text that is beyond the limits gets a message from everything that reads a file."""

import json

import pytest

from pulumi_onchange import ArgumentError, landing_zone_sets, settings
from pulumi_onchange.common import yaml_text
from pulumi_onchange.common.errors import ToolError
from pulumi_onchange.component import user_data
from pulumi_onchange.policy.config import Config

_CHAIN = "".join(f"k{n + 1}: &k{n + 1} {'[' * 40}*k{n}{']' * 40}\n" for n in range(30))
YAML = {
    "an alias of itself": ("vsi: &a [*a]", "an alias inside the value that it names"),
    "a merge of itself": ("vsi: &a {b: {<<: *a}}", "an alias inside the value that it names"),
    "aliases that nest": (f"k0: &k0 x\n{_CHAIN}", "more than 50 levels"),
    "aliases of a long text": (f"a: &a {'x' * 20_000}\nb: [{'*a,' * 2_000}]", "aliases written out"),
    "deep lists": (f"vsi: {'[' * 900}{']' * 900}", "more than 50 levels"),
    "base 60": (f"a: {'59:' * 5_000}59", "more than 100 digits"),
    "base 60 with a fraction": (f"a: {'59:' * 5_000}59.5", "more than 100 digits"),
    "base 16": (f"a: 0x{'f' * 5_000}", "more than 100 digits"),
    "a tagged number": (f"a: !!int '{'9' * 5_000}'", "more than 100 digits"),
    "no such character": ('a: "\\UFFFFFFFF"', "cannot be read"),
}
JSON = {
    "900 levels": (f'{{"vsi": {"[" * 900}{"]" * 900}}}', "more than 50 levels"),
    "100,000 levels": ("[" * 100_000, "more than 50 levels"),
    "a long number": (f'{{"vsi": {"9" * 5_000}}}', "more than 100 digits"),
}
ZONE = {"prefix": "slz", "vpcs": [], "vsi": []}


@pytest.mark.parametrize(("text", "words"), YAML.values(), ids=YAML)
def test_yaml(tmp_path, text, words):
    (tmp_path / "onchange.yaml").write_text(text)
    with pytest.raises(ToolError, match=words):
        settings.load(cwd=tmp_path)
    with pytest.raises(user_data.UserDataError, match=words):
        user_data.settings(f"#cloud-config\n{text}")
    with pytest.raises(ArgumentError, match=words):
        landing_zone_sets(ZONE | {"override": text})


@pytest.mark.parametrize(("text", "words"), JSON.values(), ids=JSON)
def test_json(tmp_path, text, words):
    (tmp_path / "policy.json").write_text(text)
    with pytest.raises(ToolError, match=words):
        Config.read(tmp_path / "policy.json")
    with pytest.raises(ArgumentError, match=words):
        landing_zone_sets(ZONE | {"override": text})


@pytest.mark.parametrize("argument", ["override", "vsi", "ids"])
def test_a_value_that_the_program_has_parsed_itself(argument):
    endless = {"vsi": []}
    endless["vsi"] += [endless, endless]
    for value in (endless, json.loads(JSON["900 levels"][0])):
        with pytest.raises(ArgumentError, match=f"{argument}: .* more than 50 levels"):
            landing_zone_sets(ZONE | {argument: value})


def test_what_is_within_the_limits_is_read():
    assert yaml_text.load("a: &a {x: 1:30}\nb: {<<: *a, y: *a}")["b"] == {"x": 90, "y": {"x": 90}}
    assert yaml_text.load(f"a: '{'9' * 5_000}'") == {"a": "9" * 5_000}
    assert yaml_text.load("[" * 50 + "]" * 50) == json.loads("[" * 50 + "]" * 50)
