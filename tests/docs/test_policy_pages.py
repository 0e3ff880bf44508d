"""The pages on the pack, the audit and onchange.yaml show what the product does."""

import re
from datetime import date

import pytest

from pulumi_onchange import settings
from pulumi_onchange.catalog import builtin
from pulumi_onchange.common.errors import ToolError
from pulumi_onchange.policy.config import Config
from pulumi_onchange.policy.judge import Declared, Docket, Judge
from pulumi_onchange.policy.rules import RULES
from tests.docs.pages import PAGES, blocks
from tests.docs.test_reference import rows
from tests.docs.transcripts import is_shown, steps
from tests.project import Project
from tests.samples import gate_level

SERVER = "openstack:compute/instance:Instance"
POOL = "gcp:container/nodePool:NodePool"
GCE = "gcp:compute/instance:Instance"


def messages(token, inputs, *ignored, catalog=None):
    judge = Judge(catalog or builtin(), Config(), date.today())
    declared = Declared(f"urn:pulumi:dev::shop::{token}::web", inputs, ignored)
    return [verdict.message for verdict in judge.resource(declared, Docket())]


def test_each_rule_has_the_entry_that_its_messages_point_to():
    entries = re.findall(r"^### (.*)", PAGES["docs/reference/rules.md"], re.MULTILINE)
    assert entries == [rule.name for rule in RULES]


def test_the_sample_message_is_the_packs():
    assert is_shown(blocks("docs/reference/rules.md", "text")[0].strip(), *messages(SERVER, {"imageId": "rocky"}))


def test_each_misspelt_path_gets_its_correction():
    entry = PAGES["docs/reference/rules.md"].partition("### ignore-path-matches-nothing")[2].partition("###")[0]
    pairs = re.findall(r"^\| `(.*?)` \| `(.*?)` \|", entry, re.MULTILINE)
    assert len(pairs) == 5
    for written, meant in pairs:
        assert f"Write {meant!r}." in messages(POOL if written.startswith("node") else GCE, {}, written)[0]


def test_guarding_a_stack(tmp_path, sandbox):
    page, shop = "docs/tasks/guard-your-stacks.md", Project(tmp_path / "shop", sandbox)

    def lasting(text):
        return text.replace("2027-04-30", "2999-04-30")

    before, after = blocks(page, "py")
    (shop.folder / "__main__.py").write_text(before)
    made = shop.up()
    (shop.folder / "__main__.py").write_text(after)
    (shop.folder / "policy.json").write_text(lasting(*blocks(page, "json")))
    for command, shown in steps(page):
        said = shop.run("sh", "-c", command, status=int("[mandatory]" in shown))
        assert is_shown(lasting(shown), said), said
    assert shop.journal() == made


def test_the_options_for_each_intent_are_those_of_the_message():
    page = "docs/tasks/guard-your-stacks.md"
    offered = re.findall(r", add (.*)", messages(SERVER, {"imageId": "rocky"})[0].replace(",\n    ", ", "))
    assert [row[2] for row in rows(page, "2. Give each resource an intent")[0]] == offered
    in_camel_case = re.sub(r"_(\w)", lambda letter: letter[1].upper(), offered[0]).replace("=", ": ")
    assert blocks(page, "text") == [in_camel_case.replace("True", "true") + "\n"]


def test_the_gate_for_pull_requests(tmp_path):
    (tmp_path / "onchange.yaml").write_text(*blocks("docs/tasks/pull-requests.md", "yaml"))
    found = settings.load(cwd=tmp_path)
    assert [gate_level(found, SERVER, stack) for stack in ("dev", "production")] == ["rebuild", "restart"]


def test_the_sample_onchange_yaml_does_what_the_page_says(tmp_path):
    config, catalog = blocks("docs/reference/onchange-yaml.md", "yaml")
    (tmp_path / "catalog").mkdir()
    (tmp_path / "onchange.yaml").write_text(config)
    (tmp_path / "catalog" / "acme.yaml").write_text(catalog)
    found = settings.load(cwd=tmp_path)
    asked = [(SERVER, "dev"), (SERVER, "prod"), ("aws:rds/instance:Instance", "dev")]
    assert [gate_level(found, *resource) for resource in asked] == ["delete", "restart", "replace"]
    assert "wipe its disk" in messages("acme:index/server:Server", {"image": "i"}, catalog=found.catalog)[0]
    assert found.catalog.holds("acme:index/dnsRecord:DnsRecord") == "neither"
    (tmp_path / "catalog" / "acme.yaml").write_text(catalog.replace("restart, how: read", "restart, how: seen"))
    with pytest.raises(ToolError) as refusal:
        settings.load(cwd=tmp_path)
    assert str(refusal.value).endswith(blocks("docs/reference/onchange-yaml.md", "text")[0].strip())
