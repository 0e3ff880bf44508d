"""The report as a comment. At any size it fits, by dropping detail and never the verdict."""

import re
from collections.abc import Iterable, Sequence

from ...common import page_line
from ...pulumi_io import ReadError, Violation
from ..findings import Waived
from ..report import Report
from . import sentences
from .rows import LONG_TEXT, Row, Tone, change_rows, deferred_rows, moved, printable

LIMIT = 65_536
"""GitHub's, in characters."""
_RESERVED = 2_000
"""For the comment's marker, and for each section's heading and count of what is left out."""
_MARKS: dict[Tone, str] = {"loss": "🔴", "disruption": "🟡", "update": "🔵", "new": "🟢", "nothing": "⚪"}


def render(reports: Sequence[Report], limit: int = LIMIT, has_labels: bool = False) -> str:
    return "\n".join(_render(report, limit // len(reports), has_labels) for report in reports)


def _render(report: Report, limit: int, has_labels: bool) -> str:
    head = [f"### {_plain(report.verdict)}", f"Stack {code(report.stack)}" if report.stack else None]
    head += [sentences.gate(report, code, has_labels), sentences.how_to_run(report, _long_code), *report.caveats]
    room = limit - _RESERVED - _size(head)
    remarks = [*(sentences.outage(down, code) for down in report.outages), *sentences.warnings(report, _long_code)]
    deferred = [
        (code(row.component), row.members.joined(code), code(row.aspect), code(row.change))
        for row in deferred_rows(report.deferred, report.images)
    ]
    remarks += moved(report.moves, code)
    policy = findings(report.violations, report.waived, room // 3)
    blocking, other = (policy, []) if report.broken_rules else ([], policy)
    last = [*_fitting([], [f"- {remark}" for remark in remarks], len(remarks), room // 8), *other]
    last += table("**Deferred**", ("Component", "Members", "Aspect", "Waiting"), deferred, len(deferred), room // 8)
    rows = change_rows(report.gated_first, report.images)
    first = table("", ("Effect", "Resources", "Cause"), map(_change, rows), len(rows), room - _size([*blocking, *last]))
    return "\n\n".join(filter(None, [*head, *blocking, *first, *last])) + "\n"


def findings(violations: Sequence[Violation], waived: Sequence[Waived], room: int) -> list[str]:
    """The paragraphs for policy findings, in at most this many bytes."""
    standing = ((code(found.level), *_rule_and_message(found)) for found in violations)
    excused = (
        (*_rule_and_message(found), _long_code(found.reason), code(found.expires or "no end date")) for found in waived
    )
    parts = table("**Policy**", ("Level", "Rule", "Message"), standing, len(violations), room * 3 // 4)
    return parts + table("**Waived**", ("Rule", "Finding", "Reason", "Until"), excused, len(waived), room // 4)


def _rule_and_message(found: Violation | Waived) -> tuple[str, str]:
    """A link in a code span cannot be clicked, so it goes on the rule's name."""
    message, link = page_line.split(found.message, found.rule)
    return f"[{code(found.rule)}]({link})" if link else code(found.rule), _lines(message)


def failure(stack: str, error: ReadError) -> str:
    where = f"Stack {code(stack)}. " if stack else ""
    cause = _lines(error.cause, 4000) if error.cause else "The job's log has the details."
    return f"### 🔴 The review could not run\n\n{where}{_plain(str(error))}\n\n{cause}\n"


def code(text: str, limit: int = 200) -> str:
    """A code span that its content can neither close nor carry out of a table cell."""
    text = re.sub(r"\\(?=\|)", "\\\\ ", printable(text, limit)).replace("|", "\\|") or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]], total: int, room: int) -> list[str]:
    """The paragraphs of a table, with as many rows as fit in this many bytes."""
    header = [f"| {' | '.join(columns)} |", "|---" * len(columns) + "|"]
    return [title, *_fitting(header, (f"| {' | '.join(row)} |" for row in rows), total, room)] if total else []


def _change(row: Row) -> tuple[str, str, str]:
    what = f"{_MARKS[row.tone]} {_plain(row.what)}" + (f"<br>{code(row.type)}" if row.type else "")
    return what, row.names.joined(code), "<br>".join([*map(_long_code, row.causes), *map(_plain, row.notes)])


def _long_code(text: str) -> str:
    return code(text, LONG_TEXT)


def _lines(text: str, limit: int = LONG_TEXT) -> str:
    clipped = text if len(text) <= limit else f"{text[: limit - 1]}…"
    return "<br>".join(code(line.strip(), limit) for line in clipped.splitlines() if line.strip())


def _plain(text: str) -> str:
    """Prose from a catalog or an error. It keeps its code spans, and has no other markup."""
    parts = re.split(r"`([^`]+)`", printable(text, LONG_TEXT))
    escaped = (code(part) if n % 2 else re.sub(r"([\\`*_\[\]<>|@#&~])", r"\\\1", part) for n, part in enumerate(parts))
    return "".join(escaped)


def _size(parts: Iterable[str | None]) -> int:
    # Bytes, which are never fewer than characters, however the host counts those.
    return sum(len(part.encode()) + 2 for part in parts if part)


def _fitting(header: list[str], lines: Iterable[str], total: int, room: int) -> list[str]:
    kept = []
    for line in lines:
        room -= _size([line])
        if room < 0:
            break
        kept.append(line)
    left_out = f"{total - len(kept):,} more rows are left out; `--format json` has them all."
    return ["\n".join([*header, *kept]), left_out if len(kept) < total else ""]
