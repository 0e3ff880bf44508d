"""The fourth law, on the engine: stop an update at a step, then retry, retry with --refresh, or revert.

Each edit tries one seeded case. ONCHANGE_STOPS=8 tries that many, and ONCHANGE_STOPS=all every one.
"""

import json
import os
import random
import re
import subprocess
from collections import Counter, defaultdict
from itertools import groupby

import pytest

from tests.laws.edits import EDITS
from tests.laws.stopping import MACHINES, Snapshot, Step, Stopper, kind_of, member_of

STOPS = os.environ.get("ONCHANGE_STOPS", "1")
RECOVERIES = ("retry", "refresh", "revert")
HOLDERS = ("Volume", "IsVolume", "Disk", "Port", "Address", "IsSubnetReservedIp", "IsFloatingIp", "ComputeBareMetal")


class Trial:
    def __init__(self, project, other_project, edit, folder):
        self.project, self.edit, self.folder = project, edit, folder
        self.programs = {"before": edit.before, "after": edit.after}
        if edit.elsewhere:
            other_project.up(*edit.elsewhere)
            ids = {kind_of(record.type): record.id for record in self.records()}
            self.programs["after"] = [re.sub(r"ID-OF-(\w+)", lambda m: ids[m[1]], line) for line in edit.after]
        self.stopper, self.over_the_limit = Stopper(project, self.before_outage), []
        project.up(*edit.before)
        self.first, self.deployed = self.records(), Snapshot(project, folder / "deployed")
        self.stopper.steps.clear()
        project.up(*self.programs["after"])
        self.steps = self.stopper.all_steps()
        self.parts = {"before": _parts(self.first), "after": _parts(self.records())}

    def records(self):
        with self.project.cloud.store.transaction():
            return self.project.cloud.store.everything()

    def machines(self):
        """Those that are up, by member."""
        found = defaultdict(list)
        for record in self.records():
            if kind_of(record.type) in MACHINES and not record.failed:
                found[member_of(record.name)].append(record)
        return found

    def out_of_service(self):
        lacking = _parts(self.first) - _parts(record for record in self.records() if not record.failed)
        return {member for member, _ in lacking} | self.stopper.drained()

    def before_outage(self, step, deleted):
        member = member_of(step.name)
        if (
            member in {member_of(record.name) for record in self.first}
            and member not in self.out_of_service() - self.stopper.drained()
        ):
            self.over_the_limit += [f"{step} with {other} out" for other in self.out_of_service() - {member}]
        if step.kind == "NodePool" and [pool.id for pool in self.machines()["a"]] == [deleted]:
            self.over_the_limit.append("The only pool that is up was deleted.")

    def stop(self, step, how):
        self.deployed.restore()
        self.over_the_limit.clear()
        self.project.write(*self.programs["after"])
        start = len(self.project.journal())
        self.stopper.up(step, how)
        self.touched = {member_of(entry["name"]) for entry in _outages(self.project.journal()[start:])}
        self.status_tells_the_truth()
        assert self.over_the_limit == []
        return Snapshot(self.project, self.folder / "stopped")

    def status(self):
        members = json.loads(self.project.run("onchange", "status", "--format=json"))["members"]
        by_member = {member_of(one["member"]): one for one in members}
        assert len(by_member) == len(members), "A member is listed twice."
        return by_member

    def status_tells_the_truth(self):
        status, out, up = self.status(), self.out_of_service(), self.machines()
        for member in {member_of(record.name) for record in self.first if kind_of(record.type) in MACHINES}:
            if member != self.edit.adopted:
                condition = status[member]["condition"]
                assert condition != "ok" or member not in out, f"{member} is out of service, and said to be ok"
                is_lost = member in self.touched
                assert condition != "missing" or is_lost or not up[member], f"{member} is up, and said to be missing"

    def recover(self, step, how, recovery):
        wanted = "before" if recovery == "revert" else "after"
        self.project.write(*self.programs[wanted])
        self.over_the_limit.clear()
        start, flags = len(self.project.journal()), ["--refresh"] * (recovery == "refresh")
        # IBM's provider, and Google's for an instance, keep no trace of a machine that never came up.
        is_forgotten = how == "never up" and re.search("VsiSet|GceInstanceSet", self.edit.before[0])
        if is_forgotten and member_of(step.name) not in {member_of(record.name) for record in self.first}:
            # Nothing shows that a member's first machine is ours, so the manual says to delete it by hand.
            [failed] = (record for record in self.records() if record.failed)
            self.project.cloud.delete(failed.id, failed.name)
        command = "onchange apply --yes --no-gate" if how.startswith("kill") or is_forgotten else "pulumi up -f"
        if not self.passes(" ".join([command, *flags])):
            advice = re.search(r"run: (pulumi .*)", self.project.output)
            assert advice, f"It failed, and gave no command:\n{self.project.output[-1200:]}"
            assert self.passes(advice[1]), self.project.output[-1200:]
        self.all_is_well(wanted, self.project.journal()[start:], is_in_doubt=step.kind == "NodePool")

    def passes(self, command):
        project = self.project
        done = subprocess.run(command, shell=True, cwd=project.folder, env=project.env, capture_output=True, text=True)
        self.project.output = done.stdout + done.stderr
        return done.returncode == 0

    def all_is_well(self, wanted, journal, is_in_doubt):
        now, status = self.records(), self.status()
        # Two components each have a limit of their own.
        assert self.over_the_limit == [] or len(self.programs[wanted]) > 1
        assert self.stopper.drained() == set(), "A member is left drained."
        assert [record.name for record in now if record.failed] == []
        assert {one.id for one in self.first if kind_of(one.type) in HOLDERS} <= {one.id for one in now}
        assert _parts(now) >= self.parts[wanted], "A part is missing."
        assert [part for part in _parts(now) - self.parts[wanted] if not _is_kept(part, wanted)] == []
        value = self.edit.old if wanted == "before" else self.edit.new
        for member, [machine] in self.machines().items():
            if member != self.edit.adopted:
                assert status[member]["condition"] == "ok"
                has = {key: one for key, one in machine.state.items() if not key.startswith("_")}
                # A reload that was sent is not undone by a revert, which would wipe the disk a second time.
                is_deferred = wanted == "before" and "os" in status[member]["pending"]
                assert value in json.dumps(has) or is_deferred, f"{member} is not as declared"
        spared = {self.edit.adopted} | (set() if wanted == "after" or is_in_doubt else set(status) - self.touched)
        assert [entry for entry in _outages(journal) if member_of(entry["name"]) in spared] == []


def _parts(records):
    return Counter((member_of(record.name), kind_of(record.type)) for record in records)


def _outages(journal):
    outages = (entry for entry in journal if entry["action"] not in ("create", "update"))
    return [entry for entry in outages if kind_of(entry["type"]) in MACHINES]


def _is_kept(part, wanted):
    """The volume of a member that a revert has removed again."""
    return wanted == "before" and part[1] in HOLDERS[:3]


def run(trial, cases):
    failures = []
    for (step, how), own in groupby(sorted(cases), lambda case: case[:2]):
        recovery = "status"
        try:
            stopped = trial.stop(step, how)
            for *_, recovery in own:
                stopped.restore()
                trial.recover(step, how, recovery)
        except Exception as error:
            failures.append(f"{how} at {step}, then {recovery}: {error!r:.1500}")
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize("name", EDITS)
def test_stopping_is_safe(project, other_project, tmp_path, name):
    trial = Trial(project, other_project, EDITS[name], tmp_path)
    cases = [(step, how, recovery) for step in trial.steps for how in step.stops for recovery in RECOVERIES]
    print(f"{name} has {len(trial.steps)} steps and {len(cases)} cases.")
    run(trial, cases if STOPS == "all" else random.Random(f"{name} {STOPS}").sample(cases, min(int(STOPS), len(cases))))


@pytest.mark.parametrize(
    ("name", "step", "how", "recoveries"),
    [
        ("ComputeGroup-replace-rollout", "drain  n0", "ctrl-c", "revert"),
        ("GceInstanceSet-resize-rollout", "drain  n1", "kill", "revert"),
        ("ComputeGroup-resize", "update Instance a-n1", "failure", "retry"),
        ("ComputeGroup-rebuild", "update Instance a-n1", "failure", "revert"),
        ("GkeNodePool-replace", "create NodePool a", "never up", "refresh revert"),
        ("GkeNodePool-replace", "create NodePool a", "kill when done", "retry revert"),
        ("VsiSet-replace-rollout", "ready  n0-001", "ctrl-c", "retry"),
        ("SlurmCluster-replace", "create Instance a-general-n1", "failure", "revert"),
        ("SlurmCluster-replace-rollout", "drain  n1", "failure", "revert"),
        ("ComputeGroup-adopt-rollout", "update Instance a-n0", "ctrl-c", "revert"),
        ("ComputeGroup-adopt", "update Instance a-n0", "kill", "revert"),
        ("ComputeGroup-move", "create Instance a-n1", "kill when done", "retry"),
        ("ComputeGroup-move", "create VolumeAttach a-n1-data", "kill when done", "revert"),
        ("ComputeGroup-move-rollout", "delete VolumeAttach b-n1-data", "failure", "revert"),
        ("ComputeGroup-replace", "create Instance a-n0", "kill when done", "retry"),
        ("VsiSet-replace", "create IsInstance a-n1-001", "never up", "revert"),
    ],
)
def test_the_stops_that_are_hardest_to_get_right(project, other_project, tmp_path, name, step, how, recoveries):
    trial, step = Trial(project, other_project, EDITS[name], tmp_path), Step(*step.split(" "))
    assert step in trial.steps
    run(trial, [(step, how, recovery) for recovery in recoveries.split()])
