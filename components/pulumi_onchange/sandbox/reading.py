"""What a bridged provider hands Pulumi after it has read a resource: its state, and the inputs that follow from it."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..common import paths
from ..common.paths import Path
from .outlines import Shape
from .placeholders import placeholder
from .planning import FILLED, MADE_UP, apply, without_placeholders
from .stand_in import StandIn
from .store import Record, State, Store

_OUTPUT_DEPTH = 5


def view(stand_in: StandIn, record: Record, held: State, store: Store) -> State:
    seen = stand_in.behaviour.view(copy.deepcopy(record), held, store)
    seen = {key: value for key, value in seen.items() if not key.startswith("_")}
    seen["id"] = record.id.removeprefix(stand_in.behaviour.id_prefix)
    for key, outputs in stand_in.mirrors.items():
        for output in outputs:
            seen[output] = (stand_in.behaviour.make_up(output, record) or {}) | seen.get(key, {})
    made_up = {path: value for path, value in _made_up(stand_in, replace(record, state=seen)) if value is not None}
    return apply(seen, made_up.items()) | ({MADE_UP: list(map(paths.show, made_up))} if made_up else {})


def _made_up(stand_in: StandIn, record: Record) -> Iterator[tuple[Path, Any]]:
    """The SDK marks as optional the inputs that the cloud does not fill in."""
    for key, shape in stand_in.outline.outputs.items():
        is_input = key in stand_in.outline.inputs
        if key not in record.state and not (is_input and (shape.optional or stand_in.behaviour.modelled)):
            own = stand_in.behaviour.make_up(key, record)
            yield (key,), placeholder(key, shape, record.id, 1 if is_input else _OUTPUT_DEPTH) if own is None else own
    nested = stand_in.facts.outputs if stand_in.facts and not stand_in.behaviour.modelled else ()
    for pattern in map(paths.parse, nested):
        for at, block in paths.select(record.state, pattern[:-1]):
            if at and pattern[-1] not in paths.children(block) and (inner := _shape_at(stand_in, pattern)):
                yield (*at, pattern[-1]), placeholder(str(pattern[-1]), inner, record.id, 1)


def _shape_at(stand_in: StandIn, pattern: Path) -> Shape | None:
    shape = stand_in.outline.outputs.get(str(pattern[0]))
    for step in pattern[1:]:
        shape = shape and (shape.entry if step == "*" else shape.members.get(str(step)))
    return shape


def imported_inputs(stand_in: StandIn, state: State) -> State:
    """Every input that was read, but for those that are empty or at their default."""

    def kept(value: Any, at: Path) -> Any:
        if isinstance(value, list):
            return [kept(entry, (*at, index)) for index, entry in enumerate(value)]
        if not isinstance(value, dict) or (at and stand_in.facts and stand_in.facts.field_at(at)):
            return value
        members = {key: kept(member, (*at, key)) for key, member in value.items() if stand_in.is_input((*at, key))}
        return {key: member for key, member in members.items() if is_worth_saying(member, (*at, key))}

    def is_worth_saying(value: Any, at: Path) -> bool:
        default = stand_in.defaults.get(paths.general(at))
        return bool(value != default if default else value)

    return dict(kept(without_placeholders(state, {}), ())) | {FILLED: []}


def refreshed_inputs(stand_in: StandIn, inputs: State, state: State) -> State:
    """The inputs that were set take the values that were read, and no others appear."""
    unread = {key: inputs[key] for key in (*stand_in.behaviour.never_read, FILLED) if key in inputs}
    return dict(_refreshed(inputs, state)) | unread


def _refreshed(given: Any, read: Any) -> Any:
    if isinstance(given, dict) and isinstance(read, dict):
        # An empty value is left out of the state, where a real provider would write it down.
        return {key: _refreshed(old, read.get(key, old)) for key, old in given.items() if key in read or not old}
    if isinstance(given, list) and isinstance(read, list):
        return list(map(_refreshed, given, read))
    return read
