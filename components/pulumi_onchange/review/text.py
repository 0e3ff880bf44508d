"""The report for a terminal."""

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ..catalog.words import Effect
from .report import Report
from .rows import change_rows, deferred_rows, printable

_MAX_ROWS = 100
_STYLES = {
    **dict.fromkeys((Effect.DELETE, Effect.REPLACE, Effect.REBUILD), "red"),
    **dict.fromkeys((Effect.UNCLASSIFIED, Effect.ROLL, Effect.RESTART), "yellow"),
}


def show(report: Report, console: Console) -> None:
    console.print(Text(report.verdict, f"bold {_STYLES.get(report.worst, 'green')}"))
    changes = [
        (
            Text(row.what, _STYLES.get(row.effect, "yellow" if row.effect is Effect.NONE else "green")),
            _names(row.names, row.more_names),
            Text("\n").join([*(Text(printable(c)) for c in row.causes), *(Text(n, "dim") for n in row.notes)]),
        )
        for row in change_rows(report.changes)
    ]
    _table(console, ("Effect", "Resources", "Cause"), changes)
    deferred = [
        (
            Text(printable(f"{row.aspect} of {row.component}"), "cyan"),
            _names(row.members, row.more_members),
            Text(printable(row.change)),
        )
        for row in deferred_rows(report.deferred)
    ]
    _table(console, ("Deferred", "Members", "Waiting"), deferred)
    for violation in report.violations[:_MAX_ROWS]:
        style = "red" if violation["level"] == "mandatory" else "yellow"
        console.print(Text(printable(f"[{violation['level']}] {violation['rule']}"), style))
        console.print(Text(f"  {printable(violation['message'], 1200)}"), soft_wrap=True)
    _left_out(console, len(report.violations))
    for line in filter(None, [report.gate, *report.caveats]):
        console.print(Text(line, "bold"), soft_wrap=True)


def _names(names: list[str], more: int) -> Text:
    return Text("\n".join([*map(printable, names), *([f"and {more:,} more"] if more else [])]))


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
