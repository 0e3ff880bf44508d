"""The report for a terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ...common import page_line
from ...policy import page
from ...pulumi_io import Violation
from ..findings import Waived
from ..report import Report
from . import sentences
from .rows import LONG_TEXT, Names, Row, Tone, change_rows, deferred_rows, moved, printable, tone

_MAX_ROWS = 100
_STYLES: dict[Tone, str] = {"loss": "red", "disruption": "yellow", "update": "blue", "new": "green", "nothing": "none"}


def show(report: Report, console: Console) -> None:
    tones = set(map(tone, report.changes))
    gravest = next((style for kind, style in _STYLES.items() if kind in tones), "green")
    console.print(Text(printable(report.verdict, LONG_TEXT), gravest), style="bold")
    if report.broken_rules:
        show_findings(report.violations, report.waived, console)
    rows = change_rows(report.gated_first, report.images)
    _table(console, ("Effect", "Resources", "Cause"), [_change(row) for row in rows])
    _lines(console, moved(report.moves, printable), "none")
    _lines(console, [sentences.outage(down, printable) for down in report.outages], "yellow")
    deferred = [
        (Text(printable(f"{row.aspect} of {row.component}"), "cyan"), _names(row.members), Text(printable(row.change)))
        for row in deferred_rows(report.deferred, report.images)
    ]
    _table(console, ("Deferred", "Members", "Waiting"), deferred)
    _lines(console, sentences.warnings(report, lambda text: printable(text, LONG_TEXT)), "yellow")
    if not report.broken_rules:
        show_findings(report.violations, report.waived, console)
    last = [sentences.gate(report, _quoted), sentences.how_to_run(report, _quoted), *report.caveats]
    _lines(console, list(filter(None, last)), "bold")


def show_findings(violations: Sequence[Violation], waived: Sequence[Waived], console: Console) -> None:
    for violation in violations[:_MAX_ROWS]:
        style = "red" if violation.level == "mandatory" else "yellow"
        _finding(console, Text(printable(f"[{violation.level}] {violation.rule}"), style), violation.message)
    _left_out(console, len(violations))
    for finding in waived[:_MAX_ROWS]:
        heading = printable(f"[waived {finding.terms}] {finding.rule}: {finding.reason}", LONG_TEXT)
        _finding(console, Text(heading, "cyan"), finding.message)
    _left_out(console, len(waived))


def _finding(console: Console, heading: Text, message: str) -> None:
    console.print(heading, soft_wrap=True)
    for line in page_line.linked(message, page.address())[: 2 * LONG_TEXT].splitlines():
        console.print(Text(f"  {printable(line, LONG_TEXT)}"), soft_wrap=True)


def _change(row: Row) -> tuple[Text, Text, Text]:
    what = [Text(printable(row.what), _STYLES[row.tone]), *([Text(printable(row.type), "dim")] if row.type else [])]
    causes = [
        *(Text(printable(cause, LONG_TEXT)) for cause in row.causes),
        *(Text(printable(n, LONG_TEXT), "dim") for n in row.notes),
    ]
    return Text("\n").join(what), _names(row.names), Text("\n").join(causes)


def _names(names: Names) -> Text:
    return Text(names.joined(printable))


def _quoted(text: str) -> str:
    return f"`{printable(text, LONG_TEXT)}`"


def _lines(console: Console, lines: Sequence[str], style: str) -> None:
    for line in lines[:_MAX_ROWS]:
        console.print(Text(line, style), soft_wrap=True)
    _left_out(console, len(lines))


def _table(console: Console, columns: tuple[str, ...], rows: list[tuple[Text, Text, Text]]) -> None:
    if rows:
        table = Table(*(Column(name, overflow="fold") for name in columns), box=box.ROUNDED, show_lines=True)
        for row in rows[:_MAX_ROWS]:
            table.add_row(*row)
        console.print(table)
        _left_out(console, len(rows))


def _left_out(console: Console, total: int) -> None:
    if total > _MAX_ROWS:
        console.print(f"{total - _MAX_ROWS:,} more are left out; --format json has them all.")
