"""The action's own script, against a loopback GitHub API."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.loopback import serve
from tests.review import forges
from tests.review.steps import preview, update, wipe
from tests.samples import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


class PullRequest(forges.PullRequest):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def run_action(self, saved, stack="dev", **inputs):
        (self.folder / "saved.json").write_text(json.dumps(saved))
        values = {name: spec.get("default") for name, spec in ACTION["inputs"].items()}
        values |= {"stack": stack, "preview": "saved.json", "github-token": "token"} | inputs
        with serve(self.answer) as url:
            env = {
                "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}",
                "PYTHONPATH": str(ROOT / "components"),
                **forges.job(self, url, self.folder),
            }
            for step in ACTION["runs"]["steps"]:
                own = {
                    name: values[re.search(r"inputs\.([\w-]+)", text)[1]] for name, text in step.get("env", {}).items()
                }
                done = subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], cwd=self.folder, env=env | own)
        return done.returncode


@pytest.fixture
def pull(tmp_path):
    return PullRequest(tmp_path)


def test_each_stack_keeps_one_comment_past_the_first_page_and_an_empty_plan_clears_it(pull):
    assert (pull.run_action(preview()), pull.comments) == (0, [])
    for _ in range(150):
        pull.add("Looks good")
    pull.run_action(preview(wipe("a")))
    # A person's copy of our comment, marker and all, is not ours to edit.
    pull.comments[0]["body"] = pull.comments[150]["body"]
    pull.run_action(preview(wipe("a")), stack="org $(false)/dev")
    pull.run_action(preview(wipe("a"), wipe("b")))
    pull.run_action(preview(wipe("a"), wipe("b")))
    assert (len(pull.comments), pull.writes) == (152, 3)
    assert "### 2 disks wiped" in pull.comments[150]["body"]
    assert "### 1 disk wiped" in pull.comments[0]["body"]
    pull.run_action(preview())
    assert "### No changes" in pull.comments[150]["body"]
    assert "### 1 disk wiped" in pull.comments[151]["body"]
    assert "### 2 disks wiped" in (pull.folder / "summary.md").read_text()


def test_a_label_accepts_the_change_and_a_failure_replaces_the_comment(pull):
    gate = {"fail-on": "rebuild"}
    assert pull.run_action(preview(wipe("a")), **gate) == 1
    pull.label(re.search("onchange:accept:[0-9a-f]+", pull.comments[0]["body"])[0], "ada", "admin")
    assert pull.run_action(preview(wipe("a")), **gate) == 0
    assert pull.run_action(preview(wipe("a"), wipe("b")), **gate) == 1
    assert pull.run_action({"diagnostics": []}) == 2
    assert ["could not run" in comment["body"] for comment in pull.comments] == [True]


def test_a_forks_token_cannot_comment_so_the_summary_has_the_report_and_the_gate_decides(pull):
    pull.is_read_only = True
    renamed = preview(update("a", {"name": "old"}, {"name": "new"}))
    assert [pull.run_action(saved) for saved in (renamed, preview(wipe("a")))] == [0, 1]
    assert "### 1 disk wiped" in (pull.folder / "summary.md").read_text()


def test_the_example_workflow_has_the_default_gate_and_an_input_turns_it_off(pull):
    example = yaml.safe_load((ROOT / "examples" / "review.yml").read_text())["jobs"]["comment"]["steps"][-1]["with"]
    inputs = {name: value for name, value in example.items() if name not in ("stack", "preview")}
    resized = preview(update("a", {"flavorName": "small"}, {"flavorName": "large"}))
    assert pull.run_action(resized, **inputs) == 1
    choices = [{"no-gate": "true"}, {"no-gate": "yes"}, {"refresh": "yes"}, {"no-gate": "true", "fail-on": "delete"}]
    assert [pull.run_action(resized, **choice) for choice in choices] == [0, 2, 2, 2]
