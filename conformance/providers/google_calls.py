"""Applies each update that Google's provider plans for a pool or an instance, and notes the writes that it makes.

The cloud accepts everything, so a request that Google would refuse counts as sent.
"""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import urlsplit

import grpc

from pulumi_onchange.common.paths import Path
from pulumi_onchange.common.words import Effect, worst

from . import google
from .loopback import accepting_server
from .plugin import Refused, running
from .probe import Edit, Plan, Prober, Trial
from .schema import Values
from .survey import Survey

_BOOT_DISK = "projects/project/zones/us-central1-a/disks/boot"
# The provider takes away only what the cloud says is there, so this has some of each thing that can go.
_INSTANCE = {
    "name": "first",
    "status": "RUNNING",
    "metadata": {},
    "scheduling": {},
    "resourcePolicies": ["policy"],
    "disks": [{"source": _BOOT_DISK, "deviceName": name} for name in ("", "first", "second")],
    "networkInterfaces": [
        {"name": "nic0", "accessConfigs": [{"name": "nat"}], "aliasIpRanges": [{"ipCidrRange": "/24"}]}
    ],
}


class Done(StrEnum):
    UNSENT = "never sent"
    SENT = "sent"
    RESTART = "restart"
    FAILURE = "failure"


class Applied(NamedTuple):
    trial: Trial
    done: Done
    writes: list[str]


@dataclass(frozen=True)
class Calls:
    """One resource type."""

    survey: Survey
    applied: dict[tuple[Path, Edit], Applied]

    def foreseen(self, path: Path, edit: Edit) -> Done:
        outcomes = self.survey.outcomes(self.applied[path, edit].trial, path, edit)
        # The other failures are the cloud's, and this one refuses nothing.
        by_the_provider = {case.note for case in self.survey.facts.cases if case.how == "measured"}
        if any(outcome.fails and outcome.note in by_the_provider for outcome in outcomes):
            return Done.FAILURE
        effect = worst(outcome.effect for outcome in outcomes)
        # No call shows whether GKE then recreates the nodes.
        return {Effect.NONE: Done.UNSENT, Effect.RESTART: Done.RESTART}.get(effect, Done.SENT)

    def disagreements(self) -> dict[str, dict[Edit, Done]]:
        """The edits for which the provider did something other than the catalog says, and what it did."""
        found: dict[str, dict[Edit, Done]] = {}
        for (path, edit), applied in self.applied.items():
            if applied.done is not self.foreseen(path, edit):
                found.setdefault(self.survey.names.label(path), {})[edit] = applied.done
        return found

    def summary(self) -> str:
        changes = [each.done for (_, edit), each in self.applied.items() if edit is Edit.CHANGE]
        counts = ", ".join(f"{changes.count(done)} {done}" for done in Done)
        return f"{len(self.applied)} updates applied; of {len(changes)} changed inputs: {counts}"


def measure(kind: str, survey: Survey) -> Calls:
    with ExitStack() as stack:
        applier = _Applier(kind, stack)
        return Calls(survey, {(path, edit): applier.apply(trial, edit) for path, edit, trial in _updates(survey)})


def _updates(survey: Survey) -> Iterator[tuple[Path, Edit, Trial]]:
    for path, trials in (survey.witnessed | survey.blocks).items():
        for edit, trial in trials.items():
            if trial.plan is Plan.UPDATE:
                yield path, edit, _allowed_to_stop(trial, survey)


def _allowed_to_stop(trial: Trial, survey: Survey) -> Trial:
    name = "allow_stopping_for_update"
    if name not in survey.evidence.schema.attributes or name in trial.before | trial.after:
        return trial
    return trial._replace(before=trial.before | {name: True}, after=trial.after | {name: True})


def _as_the_cloud_fills_it(state: Values) -> Values:
    """The provider plans without these parts of an instance's state, but cannot update without them."""
    if "network_interface" not in state:
        return state
    [boot], [interface] = state["boot_disk"], state["network_interface"]
    return state | {
        "boot_disk": [boot | {"source": boot["source"] or _BOOT_DISK}],
        "network_interface": [interface | {"name": "nic0", "network": interface["network"] or "default"}],
        "scheduling": state["scheduling"] or [{"automatic_restart": True}],
    }


class _Applier:
    def __init__(self, kind: str, stack: ExitStack) -> None:
        self._kind, self._stack = kind, stack
        self._writes: list[str] = []
        self._known: dict[str, list[str]] = {}
        self._start()

    def apply(self, trial: Trial, edit: Edit) -> Applied:
        try:
            writes = self._writes_of(trial.before, trial.after)
            # A request that is the same for either value does not carry the input.
            is_blind = edit in (Edit.CHANGE, Edit.CHANGE_BACK) and writes == self._writes_of(trial.after, trial.before)
        except Refused as error:
            return Applied(trial, Done.FAILURE, [str(error)])
        except grpc.RpcError:
            self._stack.close()
            self._start()
            return Applied(trial, Done.FAILURE, ["The provider crashed."])
        stops = any(urlsplit(write.split()[1]).path.endswith("/stop") for write in writes)
        return Applied(trial, Done.RESTART if stops else Done.SENT if writes and not is_blind else Done.UNSENT, writes)

    def _start(self) -> None:
        plugin = self._stack.enter_context(running(google.PROVIDER, accepting_server(self._answer)))
        self._prober = Prober(plugin.resource(self._kind), google.SAMPLES[self._kind])

    def _writes_of(self, before: Values, after: Values) -> list[str]:
        key = json.dumps([before, after])
        if key not in self._known:
            self._writes.clear()
            self._prober.resource.update(_as_the_cloud_fills_it(self._prober.state(before)), after)
            self._known[key] = list(self._writes)
        return self._known[key]

    def _answer(self, method: str, path: str, body: str) -> object:
        if method != "GET":
            self._writes.append(f"{method} {path} {body}")
            return {"name": "operation", "status": "DONE"}
        return _INSTANCE if "/instances/" in path else {"name": "first", "status": "RUNNING", "network": "first"}
