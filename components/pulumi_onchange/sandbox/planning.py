"""What a bridged provider decides before it calls the cloud: names, defaults, conflicts and diffs."""

import copy
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..catalog.conditions import Sides
from ..catalog.model import HIDDEN, Outcome
from ..common import paths
from ..common.paths import Path
from ..common.words import Effect
from .stand_in import StandIn
from .store import State

FILLED = "__defaults"
"""The bridge's list of the inputs that it filled in itself."""
MADE_UP = "__madeUp"
"""The sandbox's list of the outputs that are placeholders."""


class Change(NamedTuple):
    path: Path
    old: Any
    new: Any
    effect: Effect
    refusal: str = ""
    """Why the catalog says that it will fail."""


def check(stand_in: StandIn, name: str, olds: State, news: State, seed: bytes) -> State:
    filled = {str(path[0]): value for path, value in stand_in.defaults.items() if len(path) == 1}
    key = stand_in.name_input
    if key in olds and key in olds.get(FILLED, [key]):
        filled[key] = olds[key]
    elif stand_in.is_input((key,)):
        filled[key] = f"{name}-{seed.hex()[:7]}"
    filled = {key: value for key, value in filled.items() if key not in news}
    return news | filled | {FILLED: sorted(filled)}


def problems(stand_in: StandIn, news: State) -> Iterator[str]:
    for key, choices in stand_in.behaviour.choices.items():
        if news.get(key) not in (None, *choices) and not paths.is_unknown(news[key]):
            yield f"expected {paths.snake(key)} to be one of {', '.join(choices)}, got {news[key]}"
    for one, other in stand_in.behaviour.conflicts:
        if all(paths.get(news, paths.parse(path)) is not None for path in (one, other)):
            yield f'"{one}": conflicts with {other}'


def deletes_first(stand_in: StandIn, news: State) -> bool:
    is_named = stand_in.name_input in news and stand_in.name_input not in news.get(FILLED, [])
    return is_named and (not stand_in.facts or stand_in.facts.named_deletes_first)


def as_state(stand_in: StandIn, inputs: State) -> State:
    state = {key: value for key, value in inputs.items() if key != FILLED}
    unset = [
        ((*at, pattern[-1]), default)
        for pattern, default in stand_in.defaults.items()
        for at, block in paths.select(state, pattern[:-1])
        if at and isinstance(block, dict) and pattern[-1] not in block
    ]
    return stand_in.behaviour.stored(apply(state, unset))


def diff(stand_in: StandIn, olds: State, old_inputs: State, news: State, ignored: Iterable[str]) -> list[Change]:
    """Compares the inputs with the last state read, not with the last inputs, as Terraform does."""
    news = as_state(stand_in, news)
    # The bridge's own filter understands no wildcard.
    literal = [paths.parse(path) for path in ignored if "*" not in path]
    sides = Sides(old=old_inputs, new=news, state=_comparable(stand_in, olds, news))
    changes = []
    for path, old, new in paths.differences(sides.state, news):
        if not any(paths.contains(pattern, path) for pattern in literal):
            outcome = _outcome(stand_in, path, old, new, sides)
            if outcome.planned:
                changes.append(Change(path, old, new, outcome.effect, outcome.note if outcome.fails else ""))
    return changes and [*changes, *_first_defaults(stand_in, olds, news)]


def _first_defaults(stand_in: StandIn, olds: State, news: State) -> Iterator[Change]:
    """A flag that an import left null is no change by itself, but the first real update lists it as added."""
    for key, default in stand_in.behaviour.defaults.items():
        if default is False and key not in olds and news.get(key) is False:
            yield Change((key,), None, False, Effect.NONE)


def mirrored(stand_in: StandIn, changes: Iterable[Change]) -> list[Change]:
    """The changes to outputs that the provider lists beside these."""
    return [
        change._replace(path=(output, *change.path[1:]))
        for change in changes
        for output in stand_in.mirrors.get(str(change.path[0]), ())
    ]


def _comparable(stand_in: StandIn, olds: State, news: State) -> State:
    """The state without what no program gave: placeholders, the id, and the outputs that mirror an input."""
    extra = {"id", *(output for outputs in stand_in.mirrors.values() for output in outputs)}
    return {key: value for key, value in without_placeholders(olds, news).items() if key not in extra}


def without_placeholders(state: State, inputs: State) -> State:
    """A placeholder stays where the inputs have come to say the same."""
    made_up = map(paths.parse, state.get(MADE_UP, []))
    unasked = (path for path in made_up if paths.get(state, path) not in (None, paths.get(inputs, path)))
    return apply(state, ((path, None) for path in (*unasked, (MADE_UP,))))


def _outcome(stand_in: StandIn, path: Path, old: Any, new: Any, sides: Sides) -> Outcome:
    behaviour, facts = stand_in.behaviour, stand_in.facts
    olds, news = dict(paths.children(sides.state)), dict(paths.children(sides.new))
    if outcome := behaviour.plan(path, old, new, olds, news):
        return outcome
    if _is_no_change(stand_in, path, old, new, sides):
        return HIDDEN
    outcome = facts.outcome(path, old, new, sides) if facts else Outcome(Effect.UNCLASSIFIED)
    if outcome.effect is not Effect.UNCLASSIFIED:
        return outcome
    if new is None and paths.get(sides.old, path) is None:
        return HIDDEN
    replaces = any(paths.contains(paths.parse(own), path) for own in behaviour.replaced_by)
    return Outcome(Effect.REPLACE if replaces else Effect.UPDATE)


def _is_no_change(stand_in: StandIn, path: Path, old: Any, new: Any, sides: Sides) -> bool:
    if new is None and any(paths.contains(paths.parse(own), path) for own in stand_in.behaviour.computed):
        return True
    if old is None and new == stand_in.defaults.get(paths.general(path)):
        return True
    if not (facts := stand_in.facts) or not (leaf := facts.field_at(path)):
        return False
    whole = path[:-1] if isinstance(path[-1], int) else path
    stored, declared = paths.get(sides.state, whole), paths.get(sides.new, whole)
    is_respelt = leaf.compare in ("link", "caseless") or (isinstance(stored, list) and isinstance(declared, list))
    return is_respelt and facts.same(whole, stored, declared)


def apply(state: State, changes: Iterable[tuple[Path, Any]]) -> State:
    """A copy of the state with new values at these paths. None removes one."""
    state = copy.deepcopy(state)
    removed = []
    for path, value in changes:
        parent: Any = state
        for step in path[:-1]:
            parent = parent[int(step)] if isinstance(parent, list) else parent.setdefault(step, {})
        if value is None:
            removed.append((parent, path[-1]))
        elif isinstance(parent, list) and path[-1] == len(parent):
            parent.append(value)
        else:
            parent[path[-1]] = value
    for parent, key in reversed(removed):
        if key in paths.children(parent):
            del parent[key]
    return state
