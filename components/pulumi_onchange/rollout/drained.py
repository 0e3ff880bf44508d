"""Notes, on this computer, which members are drained. The state has such a note too, but none after a kill."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from ..common.words import Effect


def read(stack: str) -> dict[str, Effect]:
    """By the resource name of its machine, what each member was drained for. `stack` is `project/stack`."""
    notes = {}
    for file in _folder(stack).glob("*.json"):
        # A kill can leave half a file, but only before its drain began.
        with suppress(ValueError, FileNotFoundError):
            machine, effect = json.loads(file.read_bytes())
            notes[machine] = Effect(effect)
    return notes


def write(stack: str, machine: str, effect: Effect | None) -> None:
    """None takes the note away. Each has its own file, since a program and the plugin can both write."""
    file = _folder(stack) / f"{_digest(machine)}.json"
    if effect is None:
        file.unlink(missing_ok=True)
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps([machine, effect]))


def _folder(stack: str) -> Path:
    return Path(os.environ.get("PULUMI_HOME") or Path.home() / ".pulumi", "onchange", "drained", _digest(stack))


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:16]
