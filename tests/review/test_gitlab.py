"""The merge request's comment, against a loopback stand-in with GitLab's documented paging and limits."""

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
from tests.review.steps import preview, wipe
from tests.samples import ROOT


class MergeRequest(forges.MergeRequest):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.env, self.output = folder, None, None

    def run(self, saved, script="onchange review --gitlab --stack dev --preview saved.json --fail-on rebuild", **env):
        (self.folder / "saved.json").write_text(json.dumps(saved))
        done = subprocess.run(
            ["sh", "-ec", script], cwd=self.folder, env=self.env | env, capture_output=True, text=True
        )
        self.output = done.stdout + done.stderr
        return done.returncode


@pytest.fixture
def merge(tmp_path):
    request = MergeRequest(tmp_path)

    with serve(request.answer) as url:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
        request.env = {"PATH": path, "PYTHONPATH": str(ROOT / "components"), **forges.job(request, url, tmp_path)}
        yield request


def test_one_comment_lasts_past_a_short_page_and_a_label_accepts(merge):
    assert (merge.run(preview()), merge.comments) == (0, [])
    for n in range(150):
        merge.add("Looks good", internal=n % 10 == 5)
    merge.limited = 1
    assert merge.run(preview(wipe("a"))) == 1
    merge.comments[0]["body"] = merge.comments[150]["body"]
    assert (merge.run(preview(wipe("a"))), merge.writes) == (1, 1)
    merge.label(re.search("onchange:accept:[0-9a-f]+", merge.comments[150]["body"])[0], "ada", 40)
    assert merge.run(preview(wipe("a"))) == 0
    assert "Accepted" in merge.comments[150]["body"]
    merge.run(preview(*(wipe("x" * 150 + str(n), parent=str(n)) for n in range(4000))))
    assert 65_536 < len(merge.comments[150]["body"]) <= 1_000_000
    assert "more rows are left out" in merge.comments[150]["body"]
    merge.run(preview())
    assert (len(merge.comments), "### No changes" in merge.comments[150]["body"]) == (151, True)


def test_a_refused_token_is_exit_2_with_the_fix(merge):
    merge.read = lambda *_: (401, {})
    assert (merge.run(preview(wipe("a"))), "`api` scope" in merge.output) == (2, True)
    assert (merge.run(preview(wipe("a")), GITLAB_TOKEN=""), "in the parent project" in merge.output) == (2, True)


def test_the_example_takes_its_gate_from_the_target_branch(merge):
    script = yaml.safe_load((ROOT / "examples" / "review.gitlab-ci.yml").read_text())["review"]["script"]
    script[-1] = script[-1].replace("--refresh --policy-pack onchange-pack", "--preview saved.json")
    (merge.folder / "onchange.yaml").write_text("gate: [{fail_on: create}]")
    branch = "git init -qb main; git add .; git -c user.name=a -c user.email=a@example.com commit -qm a"
    loosen = "git remote add origin .; : > onchange.yaml"
    renamed = preview({**wipe("a"), "detailedDiff": {"name": {"kind": "update"}}})
    status = merge.run(
        renamed, "\n".join([branch, loosen, *script]), STACK="dev", CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main"
    )
    assert (status, "at or above create" in merge.comments[0]["body"]) == (1, True)
