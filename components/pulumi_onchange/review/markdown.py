"""The report as a GitHub comment. At any size it fits, by dropping detail and never the verdict."""

import re
from collections.abc import Iterable

from ..catalog.words import Effect
from .report import Report
from .rows import change_rows, deferred_rows, printable

LIMIT = 65_536
_RESERVED = 2_000
"""For the comment's marker, and for each section's heading and count of what is left out."""
_MARKS = {
    **dict.fromkeys((Effect.DELETE, Effect.REPLACE, Effect.REBUILD), "🔴"),
    **dict.fromkeys((Effect.UNCLASSIFIED, Effect.ROLL, Effect.RESTART, Effect.NONE), "🟡"),
}


def render(report: Report) -> str:
    head = [f"### {report.verdict}", *([f"Stack {code(report.stack)}"] if report.stack else [])]
    head += filter(None, [report.gate, *report.caveats])
    room = LIMIT - _RESERVED - _size("\n\n".join(head))
    violations = [f"| {code(v['level'])} | {code(v['rule'])} | {code(v['message'], 1200)} |" for v in report.violations]
    deferred = [
        f"| {code(row.component)} | {_names(row.members, row.more_members)} | {code(row.aspect)} | {code(row.change)} |"
        for row in deferred_rows(report.deferred)
    ]
    rows = change_rows(report.changes)
    changes = (
        f"| {_MARKS.get(row.effect, '🟢')} {row.what} | {_names(row.names, row.more_names)} "
        f"| {'<br>'.join([*map(code, row.causes), *row.notes])} |"
        for row in rows
    )
    last = _table("**Policy**", ("Level", "Rule", "Message"), violations, len(violations), room // 4)
    last += _table("**Deferred**", ("Component", "Members", "Aspect", "Waiting"), deferred, len(deferred), room // 8)
    first = _table("", ("Effect", "Resources", "Cause"), changes, len(rows), room - _size("".join(last)))
    return "\n\n".join(filter(None, [*head, *first, *last])) + "\n"


def failure(stack: str, message: str) -> str:
    where = f"Stack {code(stack)}. " if stack else ""
    return f"### 🔴 The review could not run\n\n{where}{message} The job's log has the details.\n"


def code(text: str, limit: int = 200) -> str:
    """A code span that its content can neither close nor carry out of a table cell."""
    text = re.sub(r"\\(?=\|)", "\\\\ ", printable(text, limit)).replace("|", "\\|") or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _names(names: list[str], more: int) -> str:
    return ", ".join(map(code, names)) + (f" and {more:,} more" if more else "")


def _size(text: str) -> int:
    # Bytes, which are never fewer than characters, however GitHub counts those.
    return len(text.encode())


def _table(title: str, columns: tuple[str, ...], rows: Iterable[str], total: int, room: int) -> list[str]:
    kept = []
    for row in rows:
        room -= _size(row) + 1
        if room < 0:
            break
        kept.append(row)
    table = "\n".join([f"| {' | '.join(columns)} |", "|---" * len(columns) + "|", *kept])
    left_out = f"{total - len(kept):,} more rows are left out; `--format json` has them all."
    return [title, table, left_out if len(kept) < total else ""] if total else []
