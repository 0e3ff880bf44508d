"""Stops an update, before the member is touched, where a change would cost data or hardware.

A guarded input is ignored, so the engine keeps its old value. Comparing that with the program's shows the change,
even one that a refresh or an import has only just brought to light.
"""

from collections.abc import Mapping
from typing import NamedTuple

from ...common.problems import Problem
from ...common.words import Effect
from ..prior.state import State
from ..watches import Watch


class Guard(NamedTuple):
    watch: Watch
    reason: str
    """The cause and the fix, with `{name}`, `{current}` and `{target}` to fill in."""

    def problem(self, name: str, state: State, inputs: Mapping[str, object]) -> Problem | None:
        change = self.watch.difference(state, inputs)
        if not change or not change.is_known or change.is_slight:
            return None
        current, target = ("not set" if value is None else value for value in change.public)
        return Problem(self.watch.label, self.reason.format(name=name, current=current, target=target))


def against_loss(watch: Watch, way_out: str, is_importing: bool) -> Guard:
    noun, verb = watch.facts.noun, "would"
    fix = f"Put the old value back, or, to lose the {noun}, {way_out}."
    if watch.field.effect is not Effect.REPLACE:
        verb, fix = "could", f"{watch.field.note} Make the change in the cloud and refresh, or put the old value back."
    if is_importing:
        fix = "If the imported id is right, declare the value that it has."
    return Guard(watch, f"changing it from {{current}} to {{target}} {verb} destroy the {noun} {{name}}. {fix}")


DISTURBANCES = {Effect.RESTART: "restarted", Effect.ROLL: "rolled", Effect.REBUILD: "wiped", Effect.REPLACE: "replaced"}


def arrival_reason(name: str, effect: Effect, current: object, target: object) -> str:
    current, target = ("not set" if value is None else value for value in (current, target))
    return (
        f"is {current} on {name} but {target} in the program, so {name} would be "
        f"{DISTURBANCES.get(effect, 'changed')}. To adopt it, declare the value that it has, and change that in a "
        "later update. For user data or a script, also set user_data_exact."
    )


def against_mismatch(watch: Watch, effect: Effect) -> Guard:
    """For an input that is held while its resource is imported."""
    return Guard(watch, arrival_reason("{name}", effect, "{current}", "{target}"))
