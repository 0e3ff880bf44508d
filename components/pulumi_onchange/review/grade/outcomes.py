"""The worst that one edit can do, where a preview hides some of the values that decide it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from ...catalog import diff
from ...catalog.conditions import Case, Conditions, Sides
from ...catalog.diff import Difference
from ...catalog.model import Outcome, ResourceType
from ...common import paths
from ...common.paths import Path
from ...common.words import Effect, worst
from ...pulumi_io import values
from . import amounts
from .changes import Property

_IN_DOUBT = "The preview hides a value that decides this, so the worst is assumed:"


def at_its_worst(facts: ResourceType, edit: Difference, sides: Sides, may_replace: bool) -> Property:
    """Grades an edit that the provider has planned. Without `may_replace`, it has ruled out a replacement."""
    return by_cases(facts.cases, edit, _usual_effect(facts, *edit, may_replace), sides, may_replace)


def by_cases(cases: Sequence[Case], edit: Difference, usual: Effect, sides: Sides, may_replace: bool) -> Property:
    possible = _possible_outcomes(cases, edit, usual, sides)
    if not may_replace:
        possible = [o for o in possible if o.effect is not Effect.REPLACE] or [Outcome(Effect.UNCLASSIFIED)]
    gravest = max(possible, key=_gravity)
    is_mildest = all(_gravity(outcome) == _gravity(gravest) for outcome in possible)
    return Property(
        edit.path,
        worst(outcome.effect for outcome in possible),
        fails=None if not gravest.fails else "will" if all(outcome.fails for outcome in possible) else "may",
        outage=any(outcome.outage for outcome in possible),
        note=possible[-1].note if is_mildest else gravest.note and f"{_IN_DOUBT} {gravest.note}",
        loses_data=any(outcome.loses_data for outcome in possible),
        waits=all(outcome.waits for outcome in possible),
    )


def _gravity(outcome: Outcome) -> tuple[bool, bool, int, bool]:
    return outcome.fails, outcome.loses_data, outcome.effect.rank, outcome.outage


def _usual_effect(facts: ResourceType, path: Path, old: object, new: object, may_replace: bool) -> Effect:
    """The field's effect. For a block whose edit cannot be seen, that of its worst field."""
    if not (facts.field_at(path) or values.is_hidden(old) or values.is_hidden(new) or old == new):
        outcome = facts.usual_outcome(path, old, new)
        if outcome.planned and (may_replace or outcome.effect is not Effect.REPLACE):
            return outcome.effect
    effects = {field.effect for field in facts.fields_at(path)} or {Effect.UNCLASSIFIED}
    return worst(effects if may_replace else effects - {Effect.REPLACE} or effects)


def _possible_outcomes(cases: Sequence[Case], edit: Difference, usual: Effect, sides: Sides) -> list[Outcome]:
    """Each case that could be the first to cover the edit, and the usual outcome unless one surely does."""
    about = (case for case in cases if case.effect is not Effect.NONE and case.is_about(edit.path, usual))
    found = list(diff.possible_cases(about, edit, usual, sides, lambda case: _without_hidden(case, edit, sides)))
    possible = [
        Outcome.of(case, usual)._replace(note=f"{case.note} {amounts.sentence(case, edit, sides)}".strip())
        if is_sure
        else Outcome.of(case, usual)
        for case, is_sure in found
    ]
    return possible if any(is_sure for _, is_sure in found) else [*possible, Outcome(usual)]


def _without_hidden(case: Case, edit: Difference, sides: Sides) -> Case:
    def visible(conditions: Conditions) -> Conditions:
        whole = sides._asdict()
        return {at: wanted for at, wanted in conditions.items() if not _hides(whole, paths.parse(at), wanted)}

    change = None if _hides_the_direction(case, edit, sides) else case.change
    unless_in = None if values.holds_secret(edit.new) or paths.holds_unknown(edit.new) else case.unless_in
    when, unless = visible(case.when), visible(case.unless)
    if (change, unless_in, when, unless) == (case.change, case.unless_in, case.when, case.unless):
        return case
    return replace(case, change=change, unless_in=unless_in, when=when, unless=unless)


def _hides_the_direction(case: Case, edit: Difference, sides: Sides) -> bool:
    def is_hidden_in(inputs: object) -> bool:
        patterns = [paths.parse(own) for own in case.paths]
        below = (leaf for one in patterns for _, value in paths.select(inputs, one) for _, leaf in paths.leaves(value))
        return any(_hides(inputs, one, None) for one in patterns) or any(map(values.is_hidden, below))

    match case.change:
        case "taken_away":
            # A hidden entry that joins those which are there takes nothing away.
            return is_hidden_in(sides.old) or (is_hidden_in(sides.new) and bool(case.taken_away(sides)))
        case "widens":
            return is_hidden_in(sides.old) or is_hidden_in(sides.new)
        case "edited":
            return bool(edit.old) and is_hidden_in(sides.new)
        case "shrinks" if any(map(values.is_hidden, case.amounts(*edit, sides))):
            return True
    return any(map(values.is_hidden, (edit.old, edit.new, case.present(edit.path, sides))))


def _hides(whole: object, path: Path, wanted: object) -> bool:
    """Whether the value, or anything around it, is hidden. Of a secret, it is at least known that it is set."""
    around = (value for length in range(1, len(path)) for _, value in paths.select(whole, path[:length]))
    own = (value for _, value in paths.select(whole, path) if not (wanted == "*" and value == values.SECRET))
    return any(map(values.is_hidden, chain(around, own)))
