"""The words for a change, which every format shares."""

from collections import Counter
from collections.abc import Sequence

from ..common.words import Effect
from ..pulumi_io import Violation
from .grade.changes import Change

_VERBS = {
    Effect.DELETE: "deleted",
    Effect.REPLACE: "replaced",
    Effect.REBUILD: "rebuilt",
    Effect.UNCLASSIFIED: "changed with an unclassified effect",
    Effect.ROLL: "rolled",
    Effect.RESTART: "restarted",
    Effect.UPDATE: "updated",
    Effect.CREATE: "created",
    Effect.NONE: "unchanged",
}


def counted(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{count:,} {noun[:-1]}ies"
    return f"{count:,} {noun}" + ("es" if noun.endswith(("s", "ch", "x")) else "s")


def verdict(changes: Sequence[Change], deferred: int, violations: Sequence[Violation]) -> str:
    """The headline, such as `1 disk wiped, 12 servers restarted`."""
    mandatory = sum(violation.level == "mandatory" for violation in violations)
    counts = Counter(("change", f"{change.fails} fail") for change in changes if change.fails)
    counts.update(filter(None, map(_in_short, changes)))
    counts["outage", ""] = sum(change.outage for change in changes)
    counts["edit", "dropped"] = sum(any(found.dropped for found in change.properties) for change in changes)
    counts["change", "deferred"] = deferred
    counts["policy violation", ""] = mandatory
    counts["policy warning", ""] = len(violations) - mandatory
    parts = [f"{counted(count, noun)} {verb}".strip() for (noun, verb), count in counts.items() if count]
    return ", ".join(parts) or ("No machine changes" if changes else "No changes")


def _in_short(change: Change) -> tuple[str, str] | None:
    noun = change.noun or "resource"
    if change.effect is Effect.NONE:
        return (
            (noun, change.verb) if change.verb and (change.properties or change.retained) and not change.fails else None
        )
    if change.effect is Effect.REBUILD and change.is_machine:
        return "disk", "wiped"
    return noun, _VERBS[change.effect] + (" (data lost)" if change.loses_data and not change.is_machine else "")


def what_happens(change: Change, count: int = 1) -> str:
    """To this many like resources, such as `2 servers replaced, disk wiped (delete first)`."""
    words = [f"{counted(count, change.noun or 'resource')} {change.verb or _VERBS[change.effect]}"]
    if change.loses_data:
        words.append("disk wiped" if change.is_machine else "data lost")
    if change.effect is Effect.ROLL:
        words.append("nodes recreated")
    if change.outage:
        words.append("with an outage")
    sentence = ", ".join(words) + (f" ({change.order})" if change.order else "")
    return f"{change.fails.capitalize()} fail: {sentence}" if change.fails else sentence
