"""Runs an update, and stops it at one of its steps: by a failure, by one Ctrl-C or by a kill."""

import re
import shutil
import signal
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from pulumi_onchange.common.words import Effect
from pulumi_onchange.sandbox.store import CloudError

MACHINES = ("Instance", "IsInstance", "NodePool", "ComputeBareMetal")
# Its health check does not notice a drain, and undoes one only after a change. That is the least that the docs ask.
SERVICE = """\
step="$1-$ONCHANGE_MEMBER"
[ "$ONCHANGE_EFFECT" = none ] && exit 0
echo "$step" >> service/steps
[ "$1" = drain ] && touch "service/drained-$ONCHANGE_MEMBER"
[ -e "service/fail-$step" ] && exit 1
if [ -e "service/hold-$step" ]; then
  echo $$ > service/pid && mv service/pid service/held
  while [ -e "service/hold-$step" ]; do sleep 0.1; done
fi
[ "$1" = ready ] && rm -f "service/drained-$ONCHANGE_MEMBER"
exit 0
"""


class Step(NamedTuple):
    action: str
    """create, update or delete, or drain, ready or reload."""
    kind: str
    name: str

    def __str__(self):
        return " ".join(filter(None, self))

    @property
    def stops(self):
        if self.action in ("drain", "ready"):
            return ["failure", "ctrl-c", "kill"]
        never_up = ["never up"] * (self.action == "create" and self.kind in MACHINES)
        return ["failure", *never_up, "ctrl-c", "kill", "kill when done"]


def member_of(name):
    return next(iter(re.findall(r"n\d|control", name)), "a")


def kind_of(token):
    return token.rpartition(":")[2]


def until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)


class Stopper:
    """Stands between the engine and the cloud. `before_outage` is told of each step that takes a member down."""

    def __init__(self, project, before_outage):
        self.project, self.cloud, self.service = project, project.cloud, project.folder / "service"
        self.steps, self._stop, self._before_outage = [], None, before_outage
        self.service.mkdir()
        (project.folder / "service.sh").write_text(SERVICE)
        create, update, delete, note = self.cloud.create, self.cloud.update, self.cloud.delete, self.cloud.store.note
        self.cloud.create = lambda token, name, *rest: self._step("create", token, name, create, token, name, *rest)
        self.cloud.update = lambda token, id, name, *rest: self._step(
            "update", token, name, update, token, id, name, *rest
        )
        self.cloud.delete = lambda id, name: self._step("delete", self._type_of(id), name, delete, id, name)
        self.cloud.store.note = lambda action, record: self._note(note, action, record)

    def drained(self):
        return {member_of(file.name) for file in self.service.glob("drained-*")}

    def all_steps(self):
        lines = (self.service / "steps").read_text().split() if (self.service / "steps").exists() else []
        return sorted({*self.steps, *(Step(line.partition("-")[0], "", line.partition("-")[2]) for line in lines)})

    def up(self, step, how):
        """Gives whether the update failed. One that is stopped in its last step may still succeed."""
        self._stop, self._log = (step, how), self.project.folder / "log"
        is_command = step.action in ("drain", "ready")
        flag = self.service / f"{'fail' if how == 'failure' else 'hold'}-{step.action}-{step.name}"
        env = self.project.env | ({"PATIENCE": "5"} if (step.action, how) == ("ready", "failure") else {})
        if is_command:
            flag.touch()
        if (step.action, how) == ("reload", "failure"):
            self.cloud.faults.add(("reload-wrong-os", step.name))
        with self._log.open("w") as log:
            command = ["pulumi", "up", "--skip-preview", "--non-interactive"]
            self._engine = subprocess.Popen(command, cwd=self.project.folder, env=env, stdout=log, stderr=log)
        if is_command and how != "failure":
            self._stop_in_a_command(how, flag)
        status = self._engine.wait(300)
        self.project.output = self._log.read_text()
        # A kill in the middle of a write leaves one, which the error tells the operator to delete.
        for sidecar in Path(env["PULUMI_BACKEND_URL"].removeprefix("file://")).rglob("*.attrs"):
            if not sidecar.stat().st_size:
                sidecar.unlink()
        flag.unlink(missing_ok=True)
        self._stop, self.cloud.faults = None, set()
        return status != 0

    def _stop_in_a_command(self, how, flag):
        held = self.service / "held"
        until(lambda: held.exists() or self._engine.poll() is not None)
        command = psutil.Process(int(held.read_text()))
        held.unlink()
        if how == "ctrl-c":
            self._ctrl_c()
        else:
            self._kill()
        if how == "ctrl-c" and "drain" in flag.name:
            flag.unlink()
        until(lambda: _has_ended(command))

    def _step(self, action, token, name, call, *arguments):
        step = Step(action, kind_of(token), name)
        is_outage = action == "update" and any(change.effect.rank > Effect.UPDATE.rank for change in arguments[-1])
        if token and (is_outage or action == "delete"):
            self._before_outage(step, arguments[0] if action == "delete" else None)
        if token:
            self.steps.append(step)
        how = self._stop[1] if self._stop and self._stop[0] == step else None
        if how == "kill":
            self._kill()
            raise CloudError("The request never left the provider.")
        if how == "ctrl-c":
            self._ctrl_c()
        fault = {"failure": (action, name), "never up": ("unready", name)}.get(how)
        self.cloud.faults |= {fault} - {None}
        try:
            return call(*arguments)
        finally:
            self.cloud.faults -= {fault}
            if how == "kill when done":
                self._kill()

    def _note(self, note, action, record):
        """A reload goes to SoftLayer's own API, and not through a provider."""
        note(action, record)
        if action == "rebuild" and kind_of(record.type) == "ComputeBareMetal":
            self.steps.append(step := Step("reload", "", record.name))
            if self._stop and self._stop[0] == step and self._stop[1] != "failure":
                threading.Thread(target=self._ctrl_c if self._stop[1] == "ctrl-c" else self._kill).start()

    def _type_of(self, id):
        with self.cloud.store.transaction():
            record = self.cloud.store.get(id)
        return record.type if record else ""

    def _ctrl_c(self):
        self._engine.send_signal(signal.SIGINT)
        until(lambda: "^C received" in self._log.read_text() or self._engine.poll() is not None)

    def _kill(self):
        """A drain is left alone, since it must end by itself."""
        with suppress(psutil.NoSuchProcess):
            engine = psutil.Process(self._engine.pid)
            for process in (engine, *engine.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    if process.name() not in ("sh", "sleep"):
                        process.kill()


def _has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Snapshot:
    """Of the state, the cloud and what is drained, so that one deployment serves many stops."""

    def __init__(self, project, folder):
        sandbox = project.cloud.store.journal.parent
        self._database, self._copy = sandbox / "cloud.db", folder / "cloud.db"
        self._folders = {sandbox / "state": folder / "state", project.folder / "service": folder / "service"}
        self._folders[sandbox / "home" / ".pulumi" / "onchange"] = folder / "notes"
        shutil.rmtree(folder, ignore_errors=True)
        for live, copy in self._folders.items():
            live.mkdir(parents=True, exist_ok=True)
            shutil.copytree(live, copy)
        _copy_database(self._database, self._copy)

    def restore(self):
        for live, copy in self._folders.items():
            shutil.rmtree(live)
            shutil.copytree(copy, live)
        _copy_database(self._copy, self._database)


def _copy_database(source, target):
    with closing(sqlite3.connect(source)) as one, closing(sqlite3.connect(target)) as other:
        one.backup(other)
