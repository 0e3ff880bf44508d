"""Folds like changes into rows, in words that the terminal and Markdown share."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..catalog import paths
from ..catalog.words import Effect
from .edit import Property
from .grading import RETAINED, Change

VERBS = {
    Effect.DELETE: "deleted",
    Effect.REPLACE: "replaced",
    Effect.REBUILD: "wiped",
    Effect.UNCLASSIFIED: "changed with an unclassified effect",
    Effect.ROLL: "rolled",
    Effect.RESTART: "restarted",
    Effect.UPDATE: "updated",
    Effect.CREATE: "created",
}
_NAMES_SHOWN = 3
_CAUSES_SHOWN = 6


class Row(NamedTuple):
    """Like changes to like resources."""

    effect: Effect
    what: str
    names: list[str]
    more_names: int
    causes: list[str]
    notes: tuple[str, ...]


class DeferredRow(NamedTuple):
    component: str
    aspect: str
    members: list[str]
    more_members: int
    change: str


def change_rows(changes: Iterable[Change]) -> list[Row]:
    alike: dict[Any, list[Change]] = {}
    for change in changes:
        causes = tuple((p.path, p.effect, p.dropped) for p in change.properties)
        key = (change.effect, change.type, change.parent, change.order, causes, change.notes)
        alike.setdefault(key, []).append(change)
    return [_row(same) for same in alike.values()]


def deferred_rows(deferred: Iterable[dict[str, Any]]) -> list[DeferredRow]:
    alike: dict[tuple[str, str, str], list[str]] = {}
    for held in deferred:
        key = (held["name"], held["aspect"], _waiting(held["current"], held["target"]))
        alike.setdefault(key, []).append(held["member"])
    return [DeferredRow(name, aspect, *_first(members), change) for (name, aspect, change), members in alike.items()]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def _first(names: list[str]) -> tuple[list[str], int]:
    return names[:_NAMES_SHOWN], max(len(names) - _NAMES_SHOWN, 0)


def _row(changes: list[Change]) -> Row:
    first = changes[0]
    what = counted(len(changes), first.noun) + f" {VERBS.get(first.effect, 'unchanged')}"
    if first.effect is Effect.REBUILD:
        what = what.replace("wiped", "rebuilt, disk wiped")
    elif first.effect is Effect.REPLACE and first.is_machine and RETAINED not in first.notes:
        what += ", disk wiped"
    elif first.effect is Effect.ROLL:
        what += ", nodes recreated"
    what += f" ({first.order})" if first.order else ""
    causes = [
        _cause(same, first.effect) for same in list(zip(*(c.properties for c in changes), strict=True))[:_CAUSES_SHOWN]
    ]
    if len(first.properties) > _CAUSES_SHOWN:
        causes.append(f"and {len(first.properties) - _CAUSES_SHOWN} more")
    return Row(first.effect, what, *_first([change.name for change in changes]), causes, first.notes)


def _cause(properties: Iterable[Property], effect: Effect) -> str:
    """One property of several like changes. Its values are shown if they agree."""
    first, *others = properties
    agreed = first.values and all(other.values == first.values for other in others)
    grade = " (dropped)" if first.dropped else f" ({first.effect})" if first.effect is not effect else ""
    return first.path + (f": {_arrow(*first.values)}" if first.values and agreed else "") + grade


def _waiting(*values: Any) -> str:
    """A digest stays out of a comment, where a weak secret could be guessed from it."""
    return _arrow(*("(hidden)" if str(value).startswith("sha1:") else value for value in values))


def _arrow(*values: Any) -> str:
    def text(value: Any) -> str:
        if value is None or paths.is_unknown(value):
            return "(none)" if value is None else paths.UNKNOWN_IN_WORDS
        return value if isinstance(value, str) else json.dumps(value)

    return " → ".join(map(text, values))


def printable(text: str, limit: int = 200) -> str:
    """One line, with nothing that a terminal or a renderer would act on."""
    clipped = text if len(text) <= limit else f"{text[: limit - 1]}…"
    return clipped if clipped.isprintable() else "".join(c if c.isprintable() else " " for c in clipped)
