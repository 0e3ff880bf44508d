"""Notes on this computer of what an update is in the middle of. The state has them too, but not after a kill."""

import hashlib
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

DRAINED = "onchange:drained"
"""By the resource name of its machine, the effect for which each member is drained."""
ADOPTING = "onchange:adopting"
"""By its resource name, the member of each machine that is being taken over."""


def read(stack: str, topic: str) -> dict[str, str]:
    """`stack` is `project/stack`."""
    notes = {}
    for file in (_folder(stack) / _digest(topic)).glob("*.json"):
        # A kill can leave half a file, but only before what it tells of has begun.
        with suppress(ValueError, FileNotFoundError):
            machine, value = json.loads(file.read_bytes())
            notes[machine] = value
    return notes


def write(stack: str, topic: str, machine: str, value: str | None) -> None:
    """None takes the note away. Each has its own file, since a program and the plugin can both write."""
    file = _folder(stack) / _digest(topic) / f"{_digest(machine)}.json"
    if value is None:
        file.unlink(missing_ok=True)
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps([machine, value]))


def clear(stack: str) -> None:
    shutil.rmtree(_folder(stack), ignore_errors=True)


def _folder(stack: str) -> Path:
    return Path(os.environ.get("PULUMI_HOME") or Path.home() / ".pulumi", "onchange", _digest(stack))


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:16]
