"""A roll of nodes that have jobs, on the real engine and a stand-in for Slurm."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from pulumi_onchange.common import notes
from pulumi_onchange.rollout.slurm_output import ROLL_REASON
from real.waiting import until
from tests.samples import component
from tools.slurm_stand_in import Slurm

NODES = ["c0", "c1", "c2"]
WEEK = 7 * 24 * 3600


@pytest.fixture
def slurm(tmp_path):
    return Slurm(tmp_path / "slurm", [f"a-{node}" for node in NODES])


def group(slurm, image="image-2", nodes=NODES, **more):
    args = {"on_change": {"image": "ignore"}, "rollout": {"slurm": {"via": slurm.via}}} | more
    return component("ComputeGroup", nodes=nodes, image_id=image, **args)


def start(project, *words, **options):
    log = project.folder / "roll.log"
    options = {"stdout": log.open("w"), "stderr": subprocess.STDOUT} | options
    return subprocess.Popen(["onchange", "roll", *words, "--yes"], cwd=project.folder, env=project.env, **options), log


def conditions(project, *flags):
    members = json.loads(project.run("onchange", "status", "--format=json", *flags))["members"]
    return {one["member"]: (one["condition"], one["advice"]) for one in members if one["condition"] != "ok"}


def test_a_cron_job_rolls_the_idle_and_comes_back_for_the_busy(operator, project, slurm):
    project.up(group(slurm, "image-1"))
    project.up(group(slurm))
    slurm.set("a-c0", job=WEEK)
    assert list(operator.changing("roll", "c[0-2]", "--no-wait", "--yes", status=3).actions()) == ["a-c1", "a-c2"]
    assert re.search(r"a/c0 waits for Slurm job 7, until 20.*\n(.*\n)*Left draining: a/c0", project.output)
    assert slurm.log() == ["drain a-c1", "resume a-c1", "drain a-c2", "resume a-c2", "drain a-c0"]

    # A colleague's computer has none of the roll's notes.
    project.run(sys.executable, "-c", f"from {notes.__name__} import *; clear('project/dev', ROLLING)")
    assert project.up(group(slurm, metadata={"owner": "ops"})).of("a-c0") == ["update"]
    assert conditions(project) == {}
    [(condition, advice)] = conditions(project, "--refresh").values()
    assert (condition, advice.startswith("It waits for Slurm job 7")) == ("draining", True)
    assert slurm.drained() == {"a-c0": ROLL_REASON}

    slurm.set("a-c0", job=None)
    assert list(operator.changing("roll", "a/*", "--no-wait", "--yes").actions()) == ["a-c0"]
    assert (slurm.drained(), operator.waiting()) == ({}, {})


def test_a_roll_that_waits_holds_no_lock_and_can_be_watched_stopped_and_cancelled(operator, project, slurm):
    project.up(group(slurm, "image-1"))
    project.up(group(slurm))
    slurm.set("a-c0", job=WEEK)
    terminal, its_end = pty.openpty()
    roll, _ = start(project, "c0", stdout=its_end, stderr=its_end)
    shown = b""
    os.close(its_end)
    while b"0 of 1 done, 1 under way" not in shown:
        shown += os.read(terminal, 10_000)
    until("the status shows it", lambda: "A roll is under way. It waits for Slurm job 7" in str(conditions(project)))
    assert conditions(project)["c0"][0] == "draining"
    assert not operator.changing("roll", "c1", "--no-wait", "--yes", status=3)
    project.up(group(slurm, metadata={"owner": "ops"}))

    roll.send_signal(signal.SIGINT)
    with pytest.raises(OSError):
        while os.read(terminal, 10_000):
            pass
    assert (roll.wait(), slurm.drained()) == (3, {"a-c0": ROLL_REASON})
    assert "--cancel" in conditions(project)["c0"][1]
    assert not operator.changing("roll", "c1", "--no-wait", "--yes", status=3)
    assert "a/c1 waits for a/c0, since at most 1 may be down" in project.output

    (slurm.folder / "off").touch()
    operator.changing("roll", "--cancel", status=2)
    (slurm.folder / "off").unlink()
    assert not operator.changing("roll", "--cancel")
    assert (slurm.drained(), conditions(project), len(operator.waiting())) == ({}, {}, 3)


def test_a_roll_changes_nothing_that_its_review_did_not_show(project, slurm):
    project.up(group(slurm, "image-1", ["c0"]))
    project.up(group(slurm, nodes=["c0"]))
    slurm.set("a-c0", job=WEEK)
    before = project.journal()
    roll, log = start(project, "c0")
    until("c0 is draining", slurm.drained)
    project.write(group(slurm, "image-3", ["c0"]))
    slurm.set("a-c0", job=None)
    assert (roll.wait(), project.journal()) == (2, before)
    assert "is no longer what the review showed" in log.read_text()


def test_a_roll_that_is_killed_with_its_update_is_run_again(operator, project, slurm):
    project.up(group(slurm, "image-1", ["c0"]))
    project.up(group(slurm, nodes=["c0"]))
    project.cloud.faults = {("hang-after", "a-c0")}
    roll, _ = start(project, "c0")
    assert project.cloud.hanging.wait(120)
    engine = psutil.Process(roll.pid).children(recursive=True)
    roll.kill()
    roll.wait()
    assert not operator.changing("roll", "c0", "--no-wait", "--yes", status=3)
    for process in engine:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    project.cloud.faults = set()
    project.cloud.released.set()

    operator.changing("roll", "c0", "--yes")
    assert "Pulumi lost track of the server a-c0" in project.output
    assert (slurm.drained(), conditions(project), project.live("a-c0")["imageId"]) == ({}, {}, "image-2")


def test_a_forced_roll_with_commands_goes_on_from_where_it_stopped_and_prints_no_secret(operator, project):
    script = 'echo "$0 $ONCHANGE_MEMBER $ONCHANGE_EFFECT" >> calls; echo hunter2; [ ! -e "fail-$ONCHANGE_MEMBER" ]'
    rollout = {"drain": ["sh", "-c", script, "drain"], "ready": ["sh", "-c", f"{script}; true", "ready"]}
    project.pulumi("config", "set", "--secret", "token", "hunter2")
    project.up(component("GceInstanceSet", nodes=NODES[:2], rollout=rollout))
    (project.folder / "fail-c1").touch()
    assert list(operator.changing("roll", "a/*", "--force", "--yes", status=2).actions()) == ["a-c0"]
    assert "stopped at a/c1: its drain command failed" in project.output
    assert "[secret]" in project.output and "hunter2" not in project.output

    (project.folder / "fail-c1").unlink()
    assert list(operator.changing("roll", "a/*", "--force", "--yes").actions()) == ["a-c1"]
    calls = [line for line in (project.folder / "calls").read_text().splitlines() if not line.endswith("none")]
    assert calls == [f"{what} replace" for what in ("drain c0", "ready c0", "drain c1", "drain c1", "ready c1")]


def test_a_forced_roll_replaces_each_member_once_and_its_notes_go_with_the_member(operator, project, slurm):
    project.up(group(slurm, "image-1", NODES[:2], max_unavailable=2))
    project.up(group(slurm, nodes=NODES[:2], max_unavailable=2))
    slurm.set("a-c0", job=WEEK)
    forced = ("roll", "a/*", "--force", "--no-wait", "--yes")
    assert list(operator.changing(*forced, status=3).actions()) == ["a-c1"]
    assert not operator.changing(*forced, status=3)

    slurm.set("a-c0", job=None)
    project.up(group(slurm, nodes=["c1"]))
    project.up(group(slurm, nodes=NODES[:2]))
    assert conditions(project) == {}


def test_a_forced_roll_that_is_run_again_spares_what_it_has_changed(operator, project, slurm):
    for flavor in ("small", "large"):
        project.up(
            group(slurm, max_unavailable=3, flavor="small", flavors={"c1": flavor}, on_change={"flavor": "ignore"})
        )
    slurm.set("a-c0", job=WEEK)
    forced = ("roll", "a/*", "--force", "--no-wait", "--yes")
    assert operator.changing(*forced, status=3).actions() == {"a-c1": ["restart"], "a-c2": ["delete", "create"]}

    slurm.set("a-c0", job=None)
    notes_of_an_update = f"from {notes.__name__} import *; write('project/dev', DRAINED, 'a-c2', 'replace')"
    project.run(sys.executable, "-c", notes_of_an_update)
    assert list(operator.changing(*forced, status=3).actions()) == ["a-c0"]
    assert "An update has drained a/c2" in project.output
    project.up()
    assert not operator.changing(*forced)


def test_a_roll_whose_health_check_failed_checks_again(operator, project, slurm):
    rollout = {"ready": ["sh", "-c", "[ $ONCHANGE_EFFECT = none ] || [ -e mended ]"], "timeout_seconds": 2}
    for image in ("image-1", "image-2"):
        project.up(group(slurm, image, ["c0"], rollout=rollout))
    assert list(operator.changing("roll", "c0", "--yes", status=2).actions()) == ["a-c0"]
    assert conditions(project)["c0"][0] == "failed"
    assert not operator.changing("roll", "c0", "--yes", status=2)

    (project.folder / "mended").touch()
    assert not operator.changing("roll", "c0", "--yes")
    assert conditions(project) == {}


def test_a_rolls_drain_is_not_cancelled_under_a_destroy(operator, project, slurm):
    for image in ("image-1", "image-2"):
        project.up(group(slurm, image, ["c0"]))
    slurm.set("a-c0", job=WEEK)
    assert not operator.changing("roll", "c0", "--no-wait", "--yes", status=3)
    command = ["pulumi", "destroy", "--skip-preview", "--run-program"]
    destroy = subprocess.Popen(command, cwd=project.folder, env=project.env, stdout=subprocess.DEVNULL)
    try:
        until("the destroy waits", lambda: "An update is under way" in project.run("onchange", "status", "c0"))
        assert not operator.changing("roll", "--cancel", status=1)
    finally:
        slurm.set("a-c0", job=None)
    assert (destroy.wait(), slurm.log()) == (0, ["drain a-c0"])


def test_the_status_tells_what_a_refresh_and_the_health_checks_find(project, slurm):
    def program(**more):
        return group(slurm, nodes=[*NODES, "c3", "c4"], on_change={"image": "in_place"}, **more)

    slurm = Slurm(slurm.folder, ["a-c3", "a-c4"])
    project.up(program())
    project.cloud.faults = {("update", "a-c0")}
    project.fails(program(images={"c0": "image-3"}, rollout=None), saying="was asked to fail")
    project.pulumi("refresh", "--skip-preview")
    assert "set out to change its image_id" in conditions(project)["c0"][1]

    project.write(program())
    project.cloud.drift("a-c1", "powerState", "shutoff")
    project.cloud.drift("a-c2", "imageId", "image-0")
    slurm.set("a-c3", state="DOWN+NOT_RESPONDING", reason="Not responding")
    project.cloud.delete(project.resources()["a-c4"]["id"], "a-c4")
    before = project.resources()
    found = {member: condition for member, (condition, _) in conditions(project, "--refresh").items()}
    assert found == {"c0": "failed", "c1": "stopped", "c2": "outdated", "c3": "unhealthy", "c4": "missing"}
    assert project.resources() == before

    project.pulumi("stack", "export", "--file=saved.json")
    both = json.loads(project.run("onchange", "status", "c0", "--stack=dev", "--state=saved.json", "--format=json"))
    assert (both["summary"], len(both["stacks"])) == ("2 members: 2 failed", 2)


def test_the_status_tells_a_drain_in_an_update_from_a_crash(project, slurm):
    project.up(group(slurm, nodes=["c0"]))
    slurm.set("a-c0", job=WEEK)
    project.write(group(slurm, nodes=["c0"], flavor="large"))
    update = subprocess.Popen(["pulumi", "up", "-f"], cwd=project.folder, env=project.env, stdout=subprocess.DEVNULL)
    until("the drain shows", lambda: "An update is under way. It waits for Slurm job 7" in str(conditions(project)))
    slurm.set("a-c0", job=None)
    assert (update.wait(), conditions(project)) == (0, {})
