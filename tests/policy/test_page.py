"""Where a finding links to, and what each kind of report makes of that."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from pulumi_onchange.cli import app
from pulumi_onchange.common import page_line
from pulumi_onchange.common.errors import ToolError
from pulumi_onchange.policy import bundle, page
from pulumi_onchange.policy.rules import RULES
from tests.audit.test_audit import resource

RULE = "disk-wipe-needs-intent"
ON_GITHUB = "https://github.com/acme/fleet/blob/c0ffee/docs/reference/rules.md"


def installed_from(url, **more):
    return json.dumps({"url": url, "vcs_info": {"vcs": "git", "commit_id": "c0ffee"}, **more})


def address_in(folder):
    asking = "from pulumi_onchange.policy import page; print(page.address())"
    return subprocess.check_output([sys.executable, "-c", asking], cwd=folder, text=True).strip()


def test_the_carried_page_stands_alone_and_has_an_entry_for_each_rule():
    text = page.FILE.read_text()
    anchors = {"#" + heading.lower().replace(" ", "-") for heading in re.findall(r"^#+ (.*)", text, re.MULTILINE)}
    assert set(re.findall(r"\]\((.*?)\)", text)) <= anchors
    assert list(page.entries()) == [rule.name for rule in RULES]
    assert all(entry.endswith(".") and "](" not in entry and "##" not in entry for entry in page.entries().values())


@pytest.mark.parametrize(
    ("direct_url", "address"),
    [
        (installed_from("https://github.com/acme/fleet"), ON_GITHUB),
        (installed_from("https://me:hunter2@GitHub.com/acme/fleet.git/?token=hunter2"), ON_GITHUB),
        (installed_from("ssh://git@github.com:22/acme/fleet.git"), ON_GITHUB),
        (
            installed_from("https://oauth2:${TOKEN}@gitlab.com/acme/ops/fleet.git", subdirectory="on change"),
            "https://gitlab.com/acme/ops/fleet/-/blob/c0ffee/on%20change/docs/reference/rules.md",
        ),
        (installed_from("https://git.example.com/acme/fleet"), None),
        (installed_from("file://localhost/srv/fleet"), None),
        ('{"url": "https://github.com/acme/fleet/archive/main.zip", "archive_info": {}}', None),
        ("", None),
    ],
)
def test_the_address_in_the_repository_that_was_installed(direct_url, address):
    assert page.in_repository(direct_url) == address


def test_a_pack_links_to_the_given_url_or_the_repository_or_its_own_copy(tmp_path):
    pack = tmp_path / "a pack"
    bundle.export(pack, {}, docs_url=" HTTPS://wiki.example.com/Rules (ops)\r\n")
    assert address_in(pack) == "https://wiki.example.com/Rules%20%28ops%29"
    bundle.export(pack, {})
    assert address_in(pack) == (pack / "pulumi_onchange/policy/rules.md").as_uri()

    site = tmp_path / "site"
    shutil.copytree(page.FILE.parents[1], site / "pulumi_onchange")
    (site / "pulumi_onchange-1.dist-info").mkdir()
    (site / "pulumi_onchange-1.dist-info/direct_url.json").write_text(installed_from("https://github.com/acme/fleet"))
    exporting = "from pulumi_onchange.cli import main; main()"
    subprocess.run([sys.executable, "-c", exporting, "policy", "export", pack], cwd=site, check=True)
    assert address_in(pack) == ON_GITHUB


@pytest.mark.parametrize(
    "url",
    [
        *("", "a.example/b", "file:///b", "https://a.example/b#c", "https://me:hunter2@a.example"),
        *("https://:80", "https://a.example:b/c", "https://a.example\\b", "http://[::1]/b"),
    ],
)
def test_a_url_that_cannot_be_linked_to_is_refused_before_anything_is_written(tmp_path, url):
    with pytest.raises(ToolError, match="--docs-url") as refusal:
        bundle.export(tmp_path, {}, docs_url=url)
    assert "hunter2" not in str(refusal.value)
    assert not any(tmp_path.iterdir())


def test_the_command_that_an_export_gives_can_be_pasted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    said = CliRunner().invoke(app, ["policy", "export", "a pack", "--docs-url", "http://wiki:8080/rules"]).stdout
    assert said == "Use it with: pulumi up --policy-pack 'a pack'\n"


@pytest.fixture
def audit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "state.json").write_text(json.dumps({"version": 3, "deployment": {"resources": [resource("s", "a")]}}))

    def run(format, web):
        monkeypatch.setattr(page, "web_address", lambda: web)
        return CliRunner().invoke(app, ["audit", "state.json", "--format", format], catch_exceptions=False).stdout

    return run


def test_only_text_has_a_link_to_a_file(audit):
    assert f"See {page.FILE.as_uri()}#{RULE}\n" in audit("text", None)
    for format in ("markdown", "json", "sarif"):
        assert f"See pulumi_onchange/policy/rules.md#{RULE} in the policy pack." in audit(format, None)
        assert str(page.FILE.parent) not in audit(format, None)


def test_a_link_to_the_web_can_be_clicked_and_a_new_one_opens_no_new_alert(audit):
    link = f"{ON_GITHUB}#{RULE}"
    assert all(f"See {link}" in audit(format, ON_GITHUB) for format in ("text", "json"))
    assert f"| [`{RULE}`]({link}) |" in audit("markdown", ON_GITHUB)
    [old], [new] = (json.loads(audit("sarif", web))["runs"] for web in (ON_GITHUB, "https://wiki.example.com/rules"))
    assert old["tool"]["driver"]["rules"][0]["helpUri"] == link
    assert old["results"][0]["partialFingerprints"] == new["results"][0]["partialFingerprints"]


@pytest.mark.parametrize(
    "line", [f"See docs/reference/rules.md#{RULE} in pulumi-onchange.", f"See https://a.example/)|<b>#{RULE}"]
)
def test_an_earlier_releases_line_and_a_link_with_markup_stay_text(line):
    message = f"a: wiped.\n  {line}"
    assert page_line.split(message, RULE) == (message, None)
    assert page_line.linked(page_line.portable(message), ON_GITHUB) == message
