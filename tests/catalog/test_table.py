import re

import pytest

from pulumi_onchange.catalog import CatalogError, builtin
from pulumi_onchange.catalog.conditions import Sides

TOKEN = "acme:index/box:Box"
SIZE = {"effect": "update", "how": "read"}


def document(**facts):
    return {"types": {TOKEN: {"kind": "machine", "noun": "box", "fields": {"size": SIZE}} | facts}}


def test_every_built_in_entry_is_valid():
    assert all(entry.token == token for token, entry in builtin().items())


def test_a_file_merges_into_a_new_value():
    merged = builtin().merged("team.json", document() | {"others": {"data": ["acme:index/bin:Bin"]}})
    assert [merged.holds(token) for token in (TOKEN, "acme:index/bin:Bin", "acme:x:Y")] == ["machine", "data", None]
    assert TOKEN not in builtin()


def test_a_file_can_add_one_field_to_a_built_in_type():
    server = "openstack:compute/instance:Instance"
    merged = builtin().merged("team.json", {"types": {server: {"fields": {"shiny": SIZE}}}})
    assert merged[server].fields.keys() == builtin()[server].fields.keys() | {("shiny",)}


@pytest.mark.parametrize(
    ("facts", "saying"),
    [
        ({"kind": "machin"}, "kind: Input should be 'machine'"),
        ({"gaurded": []}, "gaurded: is not a known key"),
        ({"fields": {"disks[*].size": SIZE | {"effect": "reboot"}}}, "fields.disks[*].size.effect: Input should be"),
        ({"fields": {"size": SIZE | {"stickey": True}}}, "fields.size.stickey: is not a known key"),
        ({"fields": {"size": SIZE | {"effect": "none"}}}, "`dropped` says why"),
        ({"guarded": ["zone"]}, "`guarded` names zone, which is not among"),
        ({"aspects": {"image": {"paths": ["image"]}}}, "`aspects` names image"),
        ({"cases": [{"paths": ["size"], "when": {"size": 1}, "note": "."}]}, "must start with old., new. or state."),
    ],
)
def test_a_bad_entry_is_refused_on_load_and_named(facts, saying):
    with pytest.raises(CatalogError, match=rf"(?s)team\.json has a bad entry for {TOKEN}.*{re.escape(saying)}"):
        builtin().merged("team.json", document(**facts))


@pytest.mark.parametrize(
    "bad", [[], {}, {"types": []}, {"types": {TOKEN: 1}}, {"others": {"dta": []}}, {"others": {}, "typs": {}}]
)
def test_a_file_of_the_wrong_shape_is_refused(bad):
    with pytest.raises(CatalogError, match=r"team\.json"):
        builtin().merged("team.json", bad)


def test_an_effect_can_depend_on_the_change_the_rest_of_the_resource_and_its_state():
    cases = [
        {"paths": ["size"], "change": "shrinks", "fails": True, "note": "Cannot shrink."},
        {"of_effect": "update", "when": {"state.gone": True}, "unless": {"new.keep": "*"}, "effect": "replace"},
    ]
    box = builtin().merged("team.json", document(cases=[{"note": "."} | case for case in cases]))[TOKEN]
    assert box.outcome(("size",), 2, 1).fails
    assert box.outcome(("size",), 1, 2) == ("update", True, False, False, "", False, False)
    assert box.outcome(("size",), 1, 2, Sides(state={"gone": True})).effect == "replace"
    assert box.outcome(("size",), 1, 2, Sides(new={"keep": 1}, state={"gone": True})).effect == "update"


@pytest.mark.parametrize(
    ("stored", "declared", "same"),
    [
        ("https://host/compute/v1/projects/p/regions/r/subnetworks/a", "a", True),
        ("https://host/compute/v1/projects/p/regions/r/subnetworks/a", "projects/p/regions/r/subnetworks/a", True),
        ("https://host/compute/v1/projects/p/regions/r/subnetworks/a", "projects/q/regions/r/subnetworks/a", False),
        ("https://host/compute/v1/projects/p/regions/r/subnetworks/ba", "a", False),
    ],
)
def test_a_link_equals_its_shorter_forms(stored, declared, same):
    assert builtin()["gcp:compute/address:Address"].same(("subnetwork",), stored, declared) is same
