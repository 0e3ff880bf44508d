"""No value that the engine can send crashes the pack. The requests are real protobuf messages."""

import json
import math

import pytest
from google.protobuf.struct_pb2 import Struct
from hypothesis import given, settings
from hypothesis import strategies as st
from pulumi.runtime import proto

from pulumi_onchange.catalog import builtin
from pulumi_onchange.catalog.intents import stamp
from pulumi_onchange.common import paths
from pulumi_onchange.policy import pack
from pulumi_onchange.policy.outline import selectors

SERVER = "openstack:compute/instance:Instance"
PRIVATE = "hunter2"
SIGNATURE = "4dabf18193072939515e22adb298388d"
ASSET, ARCHIVE = "c44067f5952c0a294b673a41bacd8c17", "0def7320c3a5731c473e5ecbe6d01bc7"
OUTPUT = "d0e6a833031e9bbcd3f4e8bde6ca49a4"
OPAQUE = [
    *({SIGNATURE: ASSET, "hash": "e3b0", **source} for source in ({}, {"text": PRIVATE}, {"path": "a"}, {"uri": "b"})),
    *({SIGNATURE: ARCHIVE, **source} for source in ({}, {"assets": {}}, {"assets": {"empty": {SIGNATURE: ASSET}}})),
    {SIGNATURE: "5cf8f73096256a8f31e491e813e4eb8e", "urn": "urn:pulumi:s::p::a:b:C::other", "id": ""},
    {SIGNATURE: "803fd3297a5875dc03ca845dda5d2a98", "value": "/w=="},
    {SIGNATURE: "a kind that a later engine sends"},
    {SIGNATURE: 1},
]
UNKNOWNS = [paths.UNKNOWN, "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2", {SIGNATURE: OUTPUT, "dependencies": []}]
PLAIN = [None, True, False, 0, -1, 1.5, 1e308, math.nan, math.inf, "", "*", "[secret]", "volume", PRIVATE, "\0\n\u202e"]
ODD_PATHS = [
    "",
    ".",
    "*",
    "[",
    "[*]",
    "[0]",
    '[""]',
    '["a',
    "a..b",
    "a[-1]",
    "*.*",
    "a[٣]",
    "#initerror",
    '["onchange:"]',
]


def secret(value):
    return {SIGNATURE: "1b47061264138c4ac30d75fd1eb44270", "value": value}


def output(value):
    return {SIGNATURE: OUTPUT, "value": value, "dependencies": ["urn:pulumi:s::p::a:b:C::other"]}


KEYS = st.sampled_from(["", "*", "0", "a.b", '"]', "__defaults", "startup-script", "value"])
VALUES = st.recursive(
    st.sampled_from([*PLAIN, *UNKNOWNS, *OPAQUE]),
    lambda inner: st.one_of(
        st.lists(inner, max_size=2), st.dictionaries(KEYS, inner, max_size=2), inner.map(secret), inner.map(output)
    ),
    max_leaves=4,
)


def read_paths(facts):
    """What the rules read of a type: the inputs that the catalog selects, and those that their conditions name."""
    found = {(facts.name_input,)}
    for selector in selectors(facts):
        path = paths.parse(selector.path)
        found |= {path, *((*path[:-1], *paths.parse(name)) for name in (*selector.when, *selector.unless))}
    return sorted(found, key=str)


def put(tree, path, value):
    if not path:
        return value
    if path[0] == "*" or isinstance(path[0], int):
        return [put(tree[0] if isinstance(tree, list) and tree else None, path[1:], value)]
    own = tree if isinstance(tree, dict) and SIGNATURE not in tree else {}
    return own | {path[0]: put(own.get(path[0]), path[1:], value)}


@st.composite
def resources(draw, tokens):
    token = draw(st.sampled_from(tokens))
    places = st.sampled_from(read_paths(builtin()[token]) if token in builtin() else [("a", "*", "b")])
    inputs = {}
    for path, value in draw(st.lists(st.tuples(places, VALUES), max_size=6)):
        inputs = put(inputs, path[: draw(st.integers(1, len(path)))], value)
    texts = places.map(paths.show) | st.sampled_from(ODD_PATHS) | st.text("a_.[]\"*0\\'", max_size=8)
    stamps = st.builds(stamp, st.sampled_from(["replace", "in_place", "trigger", "released", "other"]), texts)
    parent = draw(st.sampled_from(["", "onchange:index:ComputeGroup$"]))
    return token, inputs, draw(st.lists(texts | stamps, max_size=3)), draw(st.none() | st.booleans()), parent


def messages(analyzer, token, inputs, ignored=(), first=None, parent=""):
    properties = Struct()
    properties.update(inputs)
    request = proto.AnalyzeRequest(type=token, urn=f"urn:pulumi:s::p::{parent}{token}::a::b", properties=properties)
    request.provider.type = "pulumi:providers:any"
    request.options.ignoreChanges.extend(ignored)
    request.options.deleteBeforeReplace, request.options.deleteBeforeReplaceDefined = bool(first), first is not None
    response = analyzer.analyze(proto.AnalyzeRequest.FromString(request.SerializeToString()), None)
    return [diagnostic.message for diagnostic in response.diagnostics]


@pytest.fixture(scope="module")
def analyzer():
    made = pack._Analyzer(builtin())
    made.configure_stack(proto.AnalyzerStackConfigureRequest(), None)
    config = proto.ConfigureAnalyzerRequest()
    config.policyConfig["required-intent"].enforcementLevel = proto.MANDATORY
    demands = [{"aspect": aspect, "intent": "replace"} for aspect in ("image", "user_data", "startup_script")]
    config.policyConfig["required-intent"].properties.update({"require": demands})
    made.configure(config, None)
    return made


WITH_RULES = [token for token, facts in builtin().items() if any(selectors(facts))]


@settings(max_examples=400)
@given(resources([*WITH_RULES, "acme:index:Unlisted"]))
def test_any_inputs_get_a_verdict_that_shows_no_value_and_is_the_same_for_secrets(analyzer, resource):
    token, inputs, *options = resource
    found = messages(analyzer, token, inputs, *options)
    assert PRIVATE not in str(found)
    for form in (secret, output):
        assert messages(analyzer, token, {key: form(value) for key, value in inputs.items()}, *options) == found


def test_every_kind_of_value_can_stand_wherever_a_rule_reads(analyzer):
    kinds = [None, True, math.nan, "", [], {}, [None], [[]], {"": None}, *UNKNOWNS, OPAQUE[0]]
    for token in WITH_RULES:
        places = {path[:end] for path in read_paths(builtin()[token]) for end in range(1, len(path) + 1)}
        for place in places:
            for value in kinds:
                assert PRIVATE not in str(messages(analyzer, token, put({}, place, value)))


@pytest.mark.parametrize("value", OPAQUE, ids=json.dumps)
def test_a_file_or_a_reference_counts_as_an_input_that_is_set(analyzer, value):
    assert messages(analyzer, SERVER, {"imageId": value}) == messages(analyzer, SERVER, {"imageId": "rocky"}) != []


def test_inputs_deeper_than_python_can_recurse_are_judged(analyzer):
    request = proto.AnalyzeRequest(type=SERVER, urn=f"urn:pulumi:s::p::{SERVER}::deep")
    request.provider.type = "pulumi:providers:openstack"
    level = request.properties.fields["imageId"]
    for _ in range(1500):
        level = level.struct_value.fields["a"]
    level.string_value = "leaf"
    response = analyzer.analyze(proto.AnalyzeRequest.FromString(request.SerializeToString()), None)
    assert "disk-wipe-needs-intent" in [diagnostic.policyName for diagnostic in response.diagnostics]
