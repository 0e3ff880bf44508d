"""Who can accept, and the workflows that carry a token from a merged request to `onchange apply`."""

import json
import re
import subprocess

import pytest
import yaml
from typer.testing import CliRunner

from pulumi_onchange.cli import app
from tests.loopback import serve
from tests.review import forges
from tests.review.steps import preview, update, wipe
from tests.samples import ROOT, raw_server

KINDS = {"--github": forges.PullRequest, "--gitlab": forges.MergeRequest}
HOSTILE = "a $(touch ran) `touch ran` --no-gate *"


def label_in(comment):
    return re.search("onchange:accept:[0-9a-f]+", comment["body"])[0]


@pytest.fixture(params=KINDS)
def forge(request, tmp_path, monkeypatch):
    """A request, with a function that runs a command on a saved preview, in a job before or after the merge."""
    monkeypatch.chdir(tmp_path)
    made = KINDS[request.param]()

    def run(command, saved, *flags, **variables):
        (tmp_path / "saved.json").write_text(json.dumps(saved))
        env = {"CI_MERGE_REQUEST_PROJECT_ID": None} | forges.job(made, url, tmp_path, command != "review") | variables
        words = [command, request.param, "--stack=dev", "--preview=saved.json", *flags]
        return CliRunner().invoke(app, words, env=env, catch_exceptions=False)

    with serve(made.answer) as url:
        made.run = run
        yield made


def test_a_label_counts_only_from_someone_with_write_access(forge):
    saved = preview(wipe("a"))
    assert forge.run("review", saved).exit_code == 1
    label = label_in(forge.comments[0])
    forge.label(label, "ada", forge.writer)
    assert forge.run("review", saved).exit_code == 0
    assert "Accepted by `ada`" in forge.comments[0]["body"]
    assert forge.run("accepted", saved).stdout == f"{label.rpartition(':')[2]} ada\n"
    forge.labels.clear()
    assert (forge.run("review", saved).exit_code, forge.run("accepted", saved).stdout) == (1, "")
    for name, role in (("triager", forge.triager), ("stranger", None), (None, None)):
        forge.label(label, name, role)
        assert (forge.run("review", saved).exit_code, forge.run("accepted", saved).stdout) == (1, "")
        assert "The label does not count" in forge.comments[0]["body"]


def test_only_the_token_of_this_preview_and_of_the_merged_request_is_passed_on(forge):
    saved = preview(wipe("a"))
    forge.run("review", saved)
    forge.label(label_in(forge.comments[0]).upper(), "ada", forge.writer)
    assert forge.run("accepted", saved).stdout.endswith(" ada\n")
    for other in (preview(wipe("b")), preview(), {"diagnostics": []}):
        done = forge.run("accepted", other)
        assert (done.exit_code, done.stdout) == (0, "")
    assert forge.run("accepted", saved, GITHUB_SHA="pushed", CI_COMMIT_SHA="pushed").stdout == ""


def test_one_comment_says_how_the_update_ended(forge):
    renamed = preview(update("a", {"name": "old"}, {"name": "new"}))
    assert (forge.run("comment", preview(), "--status=0").exit_code, forge.comments) == (0, [])
    for saved, status, words in (
        (preview(wipe("a")), 1, "Not applied to `dev`.*add the label"),
        (renamed, 1, "Not fully applied"),
        ({"diagnostics": []}, 2, "The update failed on `dev`.*The job's log"),
        (preview(*(wipe("x" * 150 + str(n), parent=str(n)) for n in range(600))), 137, "The update failed"),
        (renamed, 0, "Applied to `dev`.*1 server updated"),
    ):
        assert forge.run("comment", saved, f"--status={status}").exit_code == 0
        [comment] = forge.comments
        assert re.search(words, comment["body"], re.DOTALL)


def github_scripts():
    steps = yaml.safe_load((ROOT / "examples/apply.yml").read_text())["jobs"]["apply"]["steps"]
    *main, last = (step["run"] for step in steps if "onchange " in step.get("run", ""))
    return "bash", "\n".join(main), last


def gitlab_scripts():
    job = yaml.safe_load((ROOT / "examples/apply.gitlab-ci.yml").read_text())[".apply"]
    return "sh", "\n".join(job["script"]), "\n".join(job["after_script"])


@pytest.mark.parametrize(("flag", "scripts"), [("--github", github_scripts), ("--gitlab", gitlab_scripts)])
def test_the_example_workflow_applies_what_was_accepted_and_nothing_before(project, tmp_path, flag, scripts):
    def server(image):
        return raw_server("web", {"ignore_changes": ['["onchange:in_place:imageId"]']}, image_id=image)

    def after_the_merge(status):
        """In a fresh folder, as each job is."""
        project.run("rm", "-rf", ".onchange-job", tmp_path / "runner")
        (tmp_path / "runner").mkdir()
        project.env = plain | forges.job(request, url, tmp_path, is_merged=True)
        project.env |= {"STACK": "dev", "RUNNER_TEMP": str(tmp_path / "runner")}
        project.run(shell, "-ec", main, status=status)
        project.run(shell, "-ec", last)

    request, (shell, main, last), plain = KINDS[flag](), scripts(), project.env
    project.up(server("image-1"))
    project.write(server("image-2"))
    with serve(request.answer) as url:
        project.env = plain | forges.job(request, url, tmp_path)
        project.run("onchange", "review", flag, "--stack=dev", "--refresh", status=1)
        label = label_in(request.comments[0])
        request.label(label, "triager", request.triager)
        after_the_merge(status=1)
        assert (project.live("web")["imageId"], label_in(request.comments[1])) == ("image-1", label)
        request.label(label, HOSTILE, request.writer)
        after_the_merge(status=0)
    assert project.live("web")["imageId"] == "image-2"
    assert "Applied to `dev`" in request.comments[1]["body"]
    message = json.loads(project.pulumi("stack", "history", "--json"))[0]["message"]
    assert message == f"Accepted by {HOSTILE} with the token {label.rpartition(':')[2]}."
    assert not (project.folder / "ran").exists()


def test_running_an_older_commit_again_is_refused_on_github(tmp_path):
    steps = yaml.safe_load((ROOT / "examples/apply.yml").read_text())["jobs"]["apply"]["steps"]
    [guard] = (step["run"] for step in steps if "run_attempt" in step.get("if", ""))
    commit = "git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m a"
    setup = f"git init -qb main; git remote add origin .; {commit}; {commit}; GITHUB_REF=refs/heads/main"
    for revision, status in (("HEAD", 0), ("HEAD~1", 1)):
        (folder := tmp_path / str(status)).mkdir()
        script = f"{setup}; GITHUB_SHA=$(git rev-parse {revision})\n{guard}"
        assert subprocess.run(["bash", "-ec", script], cwd=folder).returncode == status
