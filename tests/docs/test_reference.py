"""What the manual lists is what the code has."""

import re
from collections import Counter
from typing import get_args

import pytest

from pulumi_onchange import Effect
from pulumi_onchange.catalog import builtin
from pulumi_onchange.catalog.conditions import Case
from pulumi_onchange.catalog.fields import Field
from pulumi_onchange.catalog.model import Kind, ResourceType
from pulumi_onchange.plugin import COMPONENTS
from pulumi_onchange.policy.rules import RULES
from pulumi_onchange.sandbox.cloud import FAULTS
from tests.docs.pages import PAGES, blocks
from tests.samples import ROOT
from tools import reference

CATALOG = "docs/reference/catalog.md"


def rows(page, heading):
    section = PAGES[page].partition(f"## {heading}\n")[2].partition("\n## ")[0]
    tables = re.findall(r"^\|---.*\n((?:\|.*\n)+)", section, re.MULTILINE)
    return [[[cell.strip(" `") for cell in row.split("|")[1:-1]] for row in table.splitlines()] for table in tables]


def test_each_component_page_has_its_arguments_and_outputs():
    for page, text in reference.pages():
        assert page.read_text() == text, "Run `python -m tools.reference`."


def test_the_rules():
    assert rows("docs/reference/rules.md", "Rules") == [[[rule.name, rule.level, rule.description] for rule in RULES]]


def test_the_effects_and_each_aspects_intents():
    assert [row[0] for row in rows("docs/concepts/intents.md", "Effects")[0]] == list(Effect)
    listed = {
        (kind, aspect): re.findall(r"replace|in_place|ignore", intents.partition("; under")[0])
        for kind, aspect, intents in rows("docs/concepts/intents.md", "Intents")[1]
    }
    assert listed == {
        (c.__name__, aspect): list(its) for c in COMPONENTS for aspect, its in c._definition.aspects.items()
    }


def test_the_gates_order():
    assert blocks("docs/reference/report.md", "text") == [" < ".join(Effect) + "\n"]


def test_the_faults():
    assert set(re.findall(r"([\w-]+):NAME", PAGES["docs/tasks/sandbox.md"])) == set(FAULTS)


def test_the_catalogs_keys():
    def documented(*headings):
        tables = (table for heading in headings for table in rows(CATALOG, f"Keys of {heading}")[:2])
        return {key for table in tables for row in table for key in row[0].split("`, `")}

    assert documented("a cloud", "a type") == ResourceType.__dataclass_fields__.keys() - {"token"} | {
        "others",
        "labels",
        "other_cases",
        "attachments",
    }
    assert documented("a field") == Field.__dataclass_fields__.keys()
    assert documented("a case") == Case.__dataclass_fields__.keys()


def test_the_catalogs_kinds():
    listed = {kind: holds.lower().removeprefix("a ") for kind, _, holds in rows(CATALOG, "Kinds")[0]}
    assert listed == {kind: ResourceType("", kind, "", {}).holds for kind in get_args(Kind)}


def test_the_catalogs_counts():
    catalog = builtin()
    for cloud, _, *figures, _ in rows(CATALOG, "How a fact is known")[0]:
        package = cloud.lower().replace("google", "gcp")
        types = [catalog[token] for token in catalog if token.startswith(f"{package}:")]
        known = Counter(field.how for facts in types for field in facts.fields.values())
        counts = [len(types), known.total(), *(known[how] for how in ("measured", "read", "assumed", "unknown"))]
        assert figures == [f"{count:,}" for count in counts], cloud


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
