"""No command drops a value that it was given."""

import pytest
from typer.testing import CliRunner

from pulumi_onchange.cli import app
from tests.docs.test_commands import COMMANDS

SINGLE = [
    (name.removeprefix("onchange "), param.opts[0])
    for name, command in COMMANDS.items()
    for param in command.params
    if param.param_type_name == "option" and not (param.multiple or param.is_flag)
]


def refusal(*words):
    return str(CliRunner().invoke(app, words).exception)


@pytest.mark.parametrize(("command", "flag"), SINGLE)
def test_a_second_or_an_empty_value_is_refused(command, flag):
    assert refusal(*command.split(), flag, "a", f"{flag}=b").startswith(f"{flag} is given more than once")
    assert refusal(*command.split(), flag, "").startswith(f"{flag} is empty")


def test_the_same_value_twice_is_one(tmp_path):
    (tmp_path / "state.json").write_text('{"deployment": {}}')
    assert CliRunner().invoke(app, ["status", *[f"--state={tmp_path / 'state.json'}"] * 2]).exit_code == 0


@pytest.mark.parametrize("command", ["review", "apply"])
def test_a_flag_for_pulumi_cannot_override_ours(command):
    assert "both before and after" in refusal(command, "--stack=a", "--", "-s", "b")
    assert "both before and after" in refusal(command, "--refresh", "--", "--refresh=false")
    assert "Run the command in that folder" in refusal(command, "--", "--cwd=other")
