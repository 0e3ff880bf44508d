"""A graded preview: its verdict and its gate."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..catalog import paths, urns
from ..catalog.words import Effect, worst
from .grading import Change, grade
from .preview import Preview, PreviewError, check_whole
from .rows import VERBS, counted

_PLAIN_FILE = (
    "This file lacks dropped edits, deferred changes and policy violations: save it with `onchange review --save`."
)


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
                {"urn": urn, "name": urns.parse(urn).name, "member": member, "aspect": aspect}
                | {"current": values.get("current"), "target": values.get("target")}
                for urn, members in (ours["pending"] if ours else {}).items()
                for member, aspects in members.items()
                for aspect, values in aspects.items()
            ]
            violations = sorted(ours["violations"] if ours else [], key=lambda v: (v["level"] != "mandatory", v["urn"]))
            return cls(
                _stack_of(preview),
                grade(steps),
                deferred,
                violations,
                fail_on,
                accepted,
                () if ours else (_PLAIN_FILE,),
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
            if (Effect.REBUILD if change.effect is Effect.UNCLASSIFIED and change.is_machine else change.effect).rank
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
        found = f"{counted(len(self.gated), 'change')} at or above {self.fail_on}"
        if not self.gate_tripped:
            return f"Accepted: {found}."
        ways = f"add the label `onchange:accept:{self.token}` or pass `--accept {self.token}`"
        return f"Blocked: {found}. To accept exactly this, {ways}."

    @property
    def verdict(self) -> str:
        counts = Counter(
            (change.effect, "disk" if change.effect is Effect.REBUILD else change.noun)
            for change in self.changes
            if change.effect in VERBS
        )
        parts = [f"{counted(count, noun)} {VERBS[effect]}" for (effect, noun), count in counts.items()]
        dropped = sum(any(p.dropped for p in change.properties) for change in self.changes)
        mandatory = sum(violation["level"] == "mandatory" for violation in self.violations)
        for count, noun, tail in (
            (dropped, "edit", " dropped"),
            (len(self.deferred), "change", " deferred"),
            (mandatory, "policy violation", ""),
            (len(self.violations) - mandatory, "policy warning", ""),
        ):
            parts += [counted(count, noun) + tail] if count else []
        return ", ".join(parts) or ("No machine changes" if self.changes else "No changes")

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
    urn = paths.get(preview, ("steps", 0, "urn"))
    return "{0.project}/{0.stack}".format(urns.parse(urn)) if urn else ""
