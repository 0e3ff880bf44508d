"""Folds like changes into rows, which the terminal and Markdown share."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from ...common import paths
from ...common.words import Effect
from ..grade.changes import Change, Property
from ..grade.components import Deferred
from ..grade.moves import Move
from ..grade.remarks import NO_INPUTS
from ..wording import what_happens

Tone = Literal["loss", "disruption", "update", "new", "nothing"]
_TONES: dict[Effect, Tone] = {Effect.UPDATE: "update", Effect.CREATE: "new", Effect.NONE: "nothing"}
_NAME_CHARACTERS = 2_000
_CAUSES_SHOWN = 6
_VALUES_SHOWN = 2
_VALUE_CHARACTERS = 100
LONG_TEXT = 1200
"""How many characters of a message or a note are shown."""


class Names(NamedTuple):
    shown: list[str]
    more: int

    def joined(self, quote: Callable[[str], str]) -> str:
        return ", ".join(map(quote, self.shown)) + (f" and {self.more:,} more" if self.more else "")


class Row(NamedTuple):
    """Like changes to like resources."""

    tone: Tone
    what: str
    type: str
    """Only where the catalog has no noun for it."""
    names: Names
    causes: list[str]
    notes: tuple[str, ...]


class DeferredRow(NamedTuple):
    component: str
    aspect: str
    members: Names
    change: str


def change_rows(changes: Iterable[Change], images: Mapping[str, str] = {}) -> list[Row]:
    alike = defaultdict(list)
    for change in changes:
        causes = tuple((found.at, found.effect, found.dropped) for found in change.properties)
        alike[what_happens(change), change.type, change.parent, causes, change.notes].append(change)
    return [_row(same, images) for same in alike.values()]


def deferred_rows(deferred: Iterable[Deferred], images: Mapping[str, str] = {}) -> list[DeferredRow]:
    alike = defaultdict(list)
    for held in deferred:
        alike[held.name, held.aspect, _waiting(*_named((held.current, held.target), images))].append(held.member)
    return [DeferredRow(name, aspect, listed(members), change) for (name, aspect, change), members in alike.items()]


def tone(change: Change) -> Tone:
    if change.fails or change.loses_data or change.effect is Effect.ROLL:
        return "loss"
    if change.effect.rank >= Effect.REBUILD.rank:
        return "update" if change.is_harmless else "loss"
    return _TONES.get(change.at_worst, "disruption")


def _row(changes: Sequence[Change], images: Mapping[str, str]) -> Row:
    first = changes[0]
    by_property = list(zip(*(change.properties for change in changes), strict=True))
    if first.effect is Effect.REPLACE:
        by_property = [same for same in by_property if same[0].at not in NO_INPUTS]
        # What an update would have done no longer matters, least of all where it is not known.
        by_property = [same for same in by_property if same[0].effect is not Effect.UNCLASSIFIED] or by_property
    causes = [cause(same, first.effect, images) for same in by_property[:_CAUSES_SHOWN]]
    if len(by_property) > _CAUSES_SHOWN:
        causes.append(f"and {len(by_property) - _CAUSES_SHOWN} more")
    names = listed([change.name for change in changes])
    what = what_happens(first, len(changes))
    return Row(tone(first), what, "" if first.noun else first.type, names, causes, (*first.notes, *_sources(changes)))


def _sources(changes: Sequence[Change]) -> list[str]:
    """Each member of a fleet has its own, and a few show the pattern."""
    found = list(dict.fromkeys(source for change in changes for source in change.sources))
    return found if len(found) <= _VALUES_SHOWN else [*found[:_VALUES_SHOWN], "The others are alike."]


def moved(moves: Sequence[Move], quote: Callable[[str], str]) -> list[str]:
    return [f"Moved in the stack: {' → '.join(map(quote, move.names))}" for move in moves]


def listed(names: Sequence[str]) -> Names:
    """In the order that people count them, and all of them unless they would fill a page."""
    shown: list[str] = []
    room = _NAME_CHARACTERS
    for name in sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(12), name)):
        room -= len(printable(name)) + 2
        if room < 0:
            break
        shown.append(name)
    return Names(shown, len(names) - len(shown))


def cause(properties: Iterable[Property], effect: Effect, images: Mapping[str, str] = {}) -> str:
    """One property of several like changes, with the first few of its pairs of values."""
    first, *others = properties
    pairs = list(dict.fromkeys(_arrow(*_named(one.values, images)) for one in (first, *others) if one.values))
    shown = "; ".join(pairs[:_VALUES_SHOWN]) + (
        f"; and {len(pairs) - _VALUES_SHOWN:,} more" if pairs[_VALUES_SHOWN:] else ""
    )
    grade = " (dropped)" if first.dropped else f" ({first.effect})" if first.effect is not effect else ""
    return first.path + (f": {shown}" if shown else "") + grade


def _named(values: Sequence[object], images: Mapping[str, str]) -> list[object]:
    return [f"{images[one]} ({one})" if isinstance(one, str) and one in images else one for one in values]


def _waiting(*values: object) -> str:
    """A digest stays out of a comment, where a weak secret could be guessed from it."""
    return _arrow(*("(hidden)" if str(value).startswith("sha1:") else value for value in values))


def _arrow(*values: object) -> str:
    def text(value: object) -> str:
        if value is None:
            return "(none)"
        whole = (value if isinstance(value, str) else json.dumps(value)).replace(paths.UNKNOWN, paths.UNKNOWN_IN_WORDS)
        # A long old value must leave room for the new one, and a link ends in what tells it apart.
        return whole if len(whole) <= _VALUE_CHARACTERS else f"{whole[:30]}…{whole[31 - _VALUE_CHARACTERS :]}"

    return " → ".join(text(paths.UNKNOWN if paths.is_unknown(value) else value) for value in values)


def printable(text: str, limit: int = 200) -> str:
    """One line, with nothing that a terminal or a renderer would act on."""
    clipped = text if len(text) <= limit else f"{text[: limit - 1]}…"
    return clipped if clipped.isprintable() else "".join(c if c.isprintable() else " " for c in clipped)
