"""Writes into a stack's state what a killed update never got to write, and releases the lock that it left."""

import json
import re
import socket
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..common.processes import is_running
from . import export, parts, run
from .failure import cause_in
from .files import reading
from .model import ReadError, State
from .parts import Json

_LOCKED = ("the stack is currently locked", "Another update is currently in progress")
_HOLDER = re.compile(r"created by \S*@(\S+) \(pid (\d+)\)")


class LockedError(ReadError):
    def __init__(self, said: str) -> None:
        super().__init__(
            "Another update holds the stack's lock. Wait for it to end. If it was killed, run `pulumi cancel`, "
            "and then this command again.",
            cause_in(said),
        )


@dataclass
class Repairs:
    found: Mapping[str, str] = field(default_factory=dict)
    """By URN, the id of each resource that the cloud made and that the state lacks."""
    to_replace: Collection[str] = ()
    """The URNs of the machines that the next update must replace."""
    to_resend: Mapping[str, Collection[str]] = field(default_factory=dict)
    """By URN, the inputs that the state has among the outputs, and that the cloud never took."""


class StoredState:
    """A stack's state as Pulumi exports it, with its secrets still encrypted."""

    def __init__(self, stack_flags: Sequence[str]) -> None:
        self._flags = stack_flags
        self._text = run.exported_text(stack_flags)
        with reading("The stack's state"):
            self.state: State = export.read(next(parts.documents(self._text)))

    def repair(self, repairs: Repairs) -> None:
        """Also forgets every operation whose end Pulumi never saw."""
        document, _ = json.JSONDecoder().raw_decode(self._text)
        deployment = document["deployment"]
        resources, operations = deployment["resources"], deployment.pop("pending_operations", None) or ()
        being_made = {one["resource"]["urn"]: one["resource"] for one in operations if one["type"] == "creating"}
        for urn, id in repairs.found.items():
            _add(resources, urn, id, being_made.get(urn))
        for resource in resources:
            if resource["urn"] in repairs.to_replace and not resource.get("delete"):
                resource["taint"] = True
            for key in repairs.to_resend.get(resource["urn"], ()):
                # After a failed update the inputs are still the old ones.
                old = resource.get("inputs", {}).get(key)
                resource["outputs"][key] = None if resource["outputs"].get(key) == old else old
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "state.json")
            file.write_text(json.dumps(document), encoding="utf-8")
            while not self._import(file):
                pass

    def _import(self, file: Path) -> bool:
        if run.exported_text(self._flags) != self._text:
            raise ReadError("The stack's state has just changed, so an update is running. Wait for it to end.")
        done = run.pulumi(["stack", "import", f"--file={file}", *self._flags], {})
        if done.returncode and not release_dead_lock(done.stderr, self._flags):
            raise ReadError("Pulumi could not store the repaired state.", cause_in(done.stderr), done.stderr)
        return not done.returncode


def release_dead_lock(said: str, stack_flags: Sequence[str]) -> bool:
    """Whether Pulumi failed for a lock, which is now released. Raises LockedError if its holder may be alive."""
    if not any(sign in said for sign in _LOCKED):
        return False
    holders = _HOLDER.findall(said)
    if not holders or any(host != socket.gethostname() or is_running(int(pid)) for host, pid in holders):
        raise LockedError(said)
    if run.pulumi(["cancel", "--yes", *stack_flags], {}).returncode:
        raise LockedError(said)
    print("Released the stack's lock, since the update that held it is no longer running.")
    return True


def _add(resources: list[Json], urn: str, id: str, being_made: Json) -> None:
    """Its outputs are its inputs until the next refresh, which leaves alone those that the cloud does not return."""
    # In a move, the entry that it succeeds still has the old URN.
    urns = {urn, *((being_made or {}).get("aliases") or ())}
    position = next((at for at, one in enumerate(resources) if one["urn"] in urns and not one.get("delete")), None)
    declared = being_made or resources[position or 0]
    inputs = {key: value for key, value in declared.get("inputs", {}).items() if not key.startswith("__")}
    entry = declared | {"id": id, "outputs": inputs | {"id": id}, "pendingReplacement": False, "aliases": []}
    if position is None:
        resources.append(entry)
    elif resources[position].get("pendingReplacement"):
        old, resources[position] = resources[position]["urn"], entry
        for other in resources:
            for needs in filter(None, (other.get("dependencies"), *other.get("propertyDependencies", {}).values())):
                needs[:] = [urn if one == old else one for one in needs]
    else:
        # It was to take the place of one that still serves. That one stays, and the next update deletes this.
        resources.append(entry | {"delete": True})
