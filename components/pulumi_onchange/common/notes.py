"""Notes on this computer of what an update or a roll is in the middle of. They outlast a kill."""

import hashlib
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .processes import is_running

DRAINED = "onchange:drained"
"""By the resource name of its machine, the effect for which each member is drained."""
CHANGING = "onchange:changing"
"""By its resource name, the inputs that each machine is being given in place."""
RESTARTING = "onchange:restarting"
"""By its resource name, the id of each machine that was running when its restart began."""
ADOPTING = "onchange:adopting"
"""By its resource name, the member of each machine that is being taken over."""
OLD_POOLS = "onchange:old-pools"
"""By the name of its component, the pools that a new pool is to take the pods of."""
READY_POOL = "onchange:ready-pool"
"""By the name of its component, the id of a new pool whose nodes were found Ready."""
UNREADY_PODS = "onchange:unready-pods"
"""By the name of a pool's component, how many pods of each controller were not Ready before the first eviction."""
OF_UPDATES = (DRAINED, CHANGING, RESTARTING, ADOPTING, OLD_POOLS, READY_POOL, UNREADY_PODS)
"""The stack's outputs have these too, unless the update was killed."""
ROLLING = "onchange:rolling"
"""By the resource name of its machine, each member that `onchange roll` has taken out of service."""
DRAINING_POOL = "onchange:draining-pool"
"""By its resource name, each pool whose old pool a roll has left cordoned, with when its soak began."""
FORCED = "onchange:forced"
"""By its resource name, the id of each machine that an unfinished `roll --force` set out to replace."""
ROLL_UPDATE = "onchange:roll-update"
"""The process id of the Pulumi that a roll has started, and has not seen the end of."""
_ACTIVITY = "onchange:activity"


class Activity(NamedTuple):
    """What a running update or roll is doing with a member that it has taken out of service."""

    is_draining: bool
    text: str


def read(stack: str, topic: str) -> dict[str, str]:
    """`stack` is `project/stack`."""
    notes = {}
    for file in (folder(stack) / _digest(topic)).glob("*.json"):
        # A kill can leave half a file, but only before what it tells of has begun.
        with suppress(ValueError, FileNotFoundError):
            machine, value = json.loads(file.read_bytes())
            notes[machine] = value
    return notes


def write(stack: str, topic: str, machine: str, value: str | None) -> None:
    """None takes the note away. Each has its own file, since a program and the plugin can both write."""
    file = folder(stack) / _digest(topic) / f"{_digest(machine)}.json"
    if value is None:
        file.unlink(missing_ok=True)
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps([machine, value]))


def clear(stack: str, *topics: str) -> None:
    for topic in topics:
        shutil.rmtree(folder(stack) / _digest(topic), ignore_errors=True)


def write_activity(stack: str, machine: str, activity: Activity | None) -> None:
    """It holds only while this process runs."""
    write(stack, _ACTIVITY, machine, activity and json.dumps([os.getpid(), *activity]))


def read_activities(stack: str) -> dict[str, Activity]:
    written = {machine: json.loads(note) for machine, note in read(stack, _ACTIVITY).items()}
    return {machine: Activity(*activity) for machine, (pid, *activity) in written.items() if is_running(pid)}


def folder(stack: str) -> Path:
    return Path(os.environ.get("PULUMI_HOME") or Path.home() / ".pulumi", "onchange", _digest(stack))


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:16]
