"""The reference has every command, flag and condition of the CLI, and every key of the review's JSON."""

import re
import shlex

import pytest
import typer
from typer.testing import CliRunner

from pulumi_onchange.cli import app
from pulumi_onchange.operate.health import Condition
from pulumi_onchange.pulumi_io import Violation
from pulumi_onchange.review.findings import Waived
from pulumi_onchange.review.grade.components import Deferred
from pulumi_onchange.review.render import as_json
from tests.docs.pages import PAGES
from tests.docs.test_reference import rows
from tests.docs.transcripts import is_shown, steps

PAGE = "docs/reference/commands.md"


def below(group, prefix="onchange"):
    for name, command in getattr(group, "commands", {}).items():
        yield f"{prefix} {name}", command
        yield from below(command, f"{prefix} {name}")


COMMANDS = dict(below(typer.main.get_command(app)))


def test_every_command_has_an_entry():
    assert sorted(re.findall(r"^## (.*)", PAGES[PAGE], re.MULTILINE)) == sorted(COMMANDS)
    assert set(re.findall(r"^\| \[`(\w+)`\]", PAGES[PAGE], re.MULTILINE)) == {name.split()[1] for name in COMMANDS}


@pytest.mark.parametrize("name", [name for name, command in COMMANDS.items() if not hasattr(command, "commands")])
def test_an_entry_has_its_usage_flags_and_exit_statuses(name):
    entry = PAGES[PAGE].partition(f"\n## {name}\n")[2].partition("\n## ")[0]
    assert entry.startswith(f"\n```text\n{name} ")
    listed = {flag.split()[0] for row in rows(PAGE, name)[0] for flag in row[0].split("`, `")}
    assert listed == {flag for param in COMMANDS[name].params for flag in param.opts if flag.startswith("-")}
    assert "| Exit status |" in entry


def test_the_conditions():
    assert [row[0] for row in rows(PAGE, "Conditions")[0]] == list(Condition)


def test_the_transcripts():
    for command, shown in steps(PAGE):
        said = CliRunner().invoke(app, shlex.split(command)[1:]).stdout
        assert is_shown(shown, said), said


def test_the_keys_of_the_reviews_json():
    listed = {key: re.findall(r"`(\w+)", holds) for key, holds in rows("docs/reference/report.md", "JSON")[0]}
    assert list(listed) == list(as_json.render([]))
    for key, entry in (("deferred", Deferred), ("violations", Violation), ("waived", Waived)):
        assert listed[key] == list(entry._fields)
