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
    return f"1 {noun}" if count == 1 else f"{count:,} {plural(noun)}"


def plural(noun: str) -> str:
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{noun[:-1]}ies"
    return noun + ("es" if noun.endswith(("s", "ch", "x")) else "s")


def verdict(changes: Sequence[Change], deferred: int, violations: Sequence[Violation], moved: int = 0) -> str:
    """The headline, such as `1 disk wiped, 12 servers restarted`."""
    mandatory = sum(violation.level == "mandatory" for violation in violations)
    counts = Counter({("policy violation", ""): mandatory})
    counts.update(("change", f"{change.fails} fail") for change in changes if change.fails)
    counts.update(filter(None, map(_in_short, changes)))
    counts["outage", ""] = sum(change.outage for change in changes)
    counts["edit", "dropped"] = sum(any(found.dropped for found in change.properties) for change in changes)
    counts["change", "deferred"] = deferred
    counts["resource", "moved"] = moved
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
    return noun, _verb(change) + (" (data lost)" if change.loses_data and not _is_wiped(change) else "")


def _verb(change: Change) -> str:
    return change.verb or _VERBS[change.effect] + (" in the maintenance window" if change.waits else "")


def _is_wiped(change: Change) -> bool:
    return change.is_machine and change.loses_data and change.effect.rank >= Effect.REBUILD.rank


def what_happens(change: Change, count: int = 1) -> str:
    """To this many like resources, such as `2 servers replaced, disk wiped (delete first)`."""
    words = [f"{counted(count, change.noun or 'resource')} {_verb(change)}"]
    if change.loses_data:
        words.append("disk wiped" if _is_wiped(change) else "data lost")
    if change.effect is Effect.ROLL:
        words.append("nodes recreated")
    if change.outage:
        words.append("with an outage")
    sentence = ", ".join(words) + (f" ({change.order})" if change.order else "")
    return f"{change.fails.capitalize()} fail: {sentence}" if change.fails else sentence
