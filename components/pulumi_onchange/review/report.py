"""A graded preview: its verdict, its gate, and its changes folded into rows."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from .. import catalog
from ..catalog import paths
from ..catalog.words import Effect, worst
from .grading import Change, Property, grade
from .preview import Preview, PreviewError, check_whole

_VERBS = {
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


@dataclass(frozen=True)
class Report:
    stack: str
    changes: list[Change]
    deferred: list[dict[str, Any]]
    violations: list[dict[str, str]]
    fail_on: Effect | None = None
    accepted: Collection[str] = ()
    caveats: tuple[str, ...] = ()

    @classmethod
    def of(cls, preview: Preview, fail_on: Effect | None = None, accepted: Collection[str] = ()) -> "Report":
        try:
            check_whole(preview)
            steps, ours = preview.get("steps") or [], preview.get("onchange")
            deferred = [
                {"urn": urn, "name": urn.split("::", 3)[3], "member": member, "aspect": aspect}
                | {"current": values.get("current"), "target": values.get("target")}
                for urn, members in (ours["pending"] if ours else {}).items()
                for member, aspects in members.items()
                for aspect, values in aspects.items()
            ]
            caveat = "This file lacks policy violations and deferred changes: save it with `onchange review --save`."
            violations = sorted(ours["violations"] if ours else [], key=lambda v: (v["level"] != "mandatory", v["urn"]))
            return cls(
                _stack_of(preview), grade(steps), deferred, violations, fail_on, accepted, () if ours else (caveat,)
            )
        except (AttributeError, IndexError, KeyError, TypeError, ValueError, RecursionError) as error:
            raise PreviewError("The preview is not in Pulumi's format.", repr(error)) from None

    @property
    def worst(self) -> Effect:
        return worst(change.effect for change in self.changes)

    @property
    def is_empty(self) -> bool:
        return not (self.changes or self.deferred or self.violations)

    @cached_property
    def gated(self) -> list[Change]:
        """An unclassified update to a machine could be a wipe, so the gate takes it for one."""
        if not self.fail_on:
            return []
        return [
            change
            for change in self.changes
            if (Effect.REBUILD if change.effect is Effect.UNCLASSIFIED and _is_machine(change) else change.effect).rank
            >= self.fail_on.rank
        ]

    @cached_property
    def token(self) -> str:
        """Names exactly the gated changes, so that accepting them accepts no later ones."""
        facts = [
            (
                change.urn,
                change.effect,
                [(p.path, paths.get(change.target, paths.parse(p.path))) for p in change.properties],
            )
            for change in self.gated
        ]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:12]

    @property
    def gate_tripped(self) -> bool:
        return bool(self.gated) and self.token not in self.accepted

    @property
    def exit_status(self) -> int:
        return int(self.gate_tripped or any(violation["level"] == "mandatory" for violation in self.violations))

    @property
    def gate(self) -> str | None:
        if not self.gated:
            return None
        found = f"{_count(len(self.gated), 'change')} at or above {self.fail_on}"
        if not self.gate_tripped:
            return f"Accepted: {found}."
        ways = f"add the label `onchange:accept:{self.token}` or pass `--accept {self.token}`"
        return f"Blocked: {found}. To accept exactly this, {ways}."

    @property
    def verdict(self) -> str:
        counts = Counter((change.effect, _noun(change)) for change in self.changes if change.effect in _VERBS)
        parts = [f"{_count(count, noun)} {_VERBS[effect]}" for (effect, noun), count in counts.items()]
        dropped = sum(any(p.dropped for p in change.properties) for change in self.changes)
        mandatory = sum(violation["level"] == "mandatory" for violation in self.violations)
        for count, noun, tail in (
            (dropped, "edit", " dropped"),
            (len(self.deferred), "change", " deferred"),
            (mandatory, "policy violation", ""),
            (len(self.violations) - mandatory, "policy warning", ""),
        ):
            parts += [_count(count, noun) + tail] if count else []
        return ", ".join(parts) or ("No machine changes" if self.changes else "No changes")

    @property
    def rows(self) -> list[Row]:
        alike: dict[Any, list[Change]] = {}
        for change in self.changes:
            causes = tuple((p.path, p.effect, p.dropped) for p in change.properties)
            key = (change.effect, change.type, change.parent, change.order, causes, change.notes)
            alike.setdefault(key, []).append(change)
        return [_row(changes) for changes in alike.values()]

    @property
    def deferred_rows(self) -> list[DeferredRow]:
        alike: dict[tuple[str, str, str], list[str]] = {}
        for held in self.deferred:
            key = (held["name"], held["aspect"], _arrow(held["current"], held["target"]))
            alike.setdefault(key, []).append(held["member"])
        return [
            DeferredRow(name, aspect, *_first(members), change) for (name, aspect, change), members in alike.items()
        ]

    def as_json(self) -> dict[str, Any]:
        changes = [
            {
                "urn": change.urn,
                "type": change.type,
                "name": change.name,
                "effect": change.effect,
                "properties": [{"path": p.path, "effect": p.effect} for p in change.properties],
                "order": change.order,
                "notes": change.notes,
            }
            for change in self.changes
        ]
        return {
            "verdict": self.verdict,
            "worst": self.worst,
            "changes": changes,
            "deferred": self.deferred,
            "violations": self.violations,
            "accept": self.token if self.gated else None,
            "caveats": self.caveats,
        }


def _stack_of(preview: Preview) -> str:
    """As `project/stack`, or empty where the preview has no step."""
    urn = str(paths.get(preview, ("steps", 0, "urn")) or "").removeprefix("urn:pulumi:")
    return "/".join(reversed(urn.split("::")[:2]))


def _is_machine(change: Change) -> bool:
    known = catalog.types().get(change.type)
    return bool(known and known.kind == "machine")


def _noun(change: Change) -> str:
    known = catalog.types().get(change.type)
    return "disk" if change.effect is Effect.REBUILD else known.noun if known else "resource"


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def _first(names: list[str]) -> tuple[list[str], int]:
    return names[:_NAMES_SHOWN], max(len(names) - _NAMES_SHOWN, 0)


def _row(changes: list[Change]) -> Row:
    first = changes[0]
    known = catalog.types().get(first.type)
    what = _count(len(changes), known.noun if known else "resource") + f" {_VERBS.get(first.effect, 'unchanged')}"
    if first.effect is Effect.REBUILD:
        what = what.replace("wiped", "rebuilt, disk wiped")
    elif first.effect is Effect.REPLACE and _is_machine(first):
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


def _arrow(*values: Any) -> str:
    def text(value: Any) -> str:
        if value is None or paths.is_unknown(value):
            return "(none)" if value is None else "(known after the update)"
        return value if isinstance(value, str) else json.dumps(value)

    return " → ".join(map(text, values))


def printable(text: str, limit: int = 200) -> str:
    """One line, with nothing that a terminal or a renderer would act on."""
    clipped = text if len(text) <= limit else f"{text[: limit - 1]}…"
    return clipped if clipped.isprintable() else "".join(c if c.isprintable() else " " for c in clipped)
