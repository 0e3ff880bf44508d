"""Today's review reads the previews that each release saved, and finds in them what that release found."""

import json

import pytest
from typer.testing import CliRunner

from pulumi_onchange.cli import app
from tests.release.recordings import each_release, unpack
from tests.samples import EXAMPLES


def review(file, *flags):
    done = CliRunner().invoke(app, ["review", f"--preview={file}", "--format=json", *flags], catch_exceptions=False)
    return done.exit_code, json.loads(done.stdout)


def findings(report):
    changes = sorted((change["urn"], change["effect"], change["properties"]) for change in report["changes"])
    return changes, report["deferred"], report["violations"]


@pytest.fixture
def saved(release, tmp_path, monkeypatch):
    unpack(release / "previews.tar.xz", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@each_release
@pytest.mark.parametrize("stack", EXAMPLES)
def test_a_preview_of_no_change_passes(saved, stack):
    status, report = review(f"{stack}.same.json")
    assert (status, report["verdict"], findings(report)) == (0, "No changes", ([], [], []))


@each_release
@pytest.mark.parametrize("stack", EXAMPLES)
def test_a_preview_of_an_edit_has_the_same_findings_and_can_be_accepted(saved, stack):
    status, report = review(f"{stack}.edited.json")
    then = json.loads((saved / f"{stack}.edited.report.json").read_text())
    assert then["changes"] and findings(report) == findings(then)
    assert then.keys() <= report.keys() and then["changes"][0].keys() <= report["changes"][0].keys()
    assert status == 1
    assert review(f"{stack}.edited.json", f"--accept={report['accept']}")[0] == 0
