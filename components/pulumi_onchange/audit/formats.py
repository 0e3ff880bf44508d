"""Prints an audit in one of the review's formats."""

import json
from collections.abc import Callable, Sequence

from ..common.problems import listed
from ..review.render import markdown, sarif
from ..review.render.formats import Format, print_markdown
from ..review.render.rows import printable
from .result import Audit

_COUNTS = ("Mandatory", "Advisory", "Waived")
_RULE_COLUMNS = ("Rule", "Stacks", *_COUNTS)
_STACK_COLUMNS = ("Stack", "Resources", *_COUNTS)
_Row = tuple[str, Sequence[str]]


def show(audit: Audit, format: Format) -> None:
    match format:
        case Format.JSON:
            print(json.dumps(_as_json(audit)))
        case Format.SARIF:
            results = (result for it in audit.stacks for result in sarif.of_findings(it.violations, it.waived, it.file))
            print(json.dumps(sarif.render(results)))
        case Format.MARKDOWN:
            print_markdown(_as_markdown(audit))
        case Format.TEXT:
            _show_text(audit)


def _as_json(audit: Audit) -> dict[str, object]:
    return {
        "verdict": audit.verdict,
        "rules": [{"rule": row.rule, "stacks": row.stacks, **row.counts._asdict()} for row in audit.by_rule],
        "stacks": [
            {"stack": row.stack, "file": row.file, "resources": row.resources, **row.counts._asdict()}
            | {"may_be_blocked": row.may_be_blocked}
            for row in audit.by_stack
        ],
        "violations": [violation._asdict() for violation in audit.violations],
        "waived": [finding._asdict() for finding in audit.waived],
        "caveats": list(audit.caveats),
    }


def _tables(audit: Audit) -> list[tuple[Sequence[str], list[_Row]]]:
    """Each row is a name and its figures. Stacks with no findings are left out."""
    rules: list[_Row] = [(row.rule, _figures(row.stacks, *row.counts)) for row in audit.by_rule]
    found = (row for row in audit.by_stack if any(row.counts))
    stacks: list[_Row] = [(row.stack, _figures(row.resources, *row.counts)) for row in found]
    return [(_RULE_COLUMNS, rules), (_STACK_COLUMNS, stacks)] if rules else []


def _figures(*numbers: int) -> list[str]:
    return [f"{number:,}" for number in numbers]


def _how_to_know(audit: Audit, quote: Callable[[str], str]) -> str:
    return f"To know for sure, preview these stacks under the pack: {listed(map(quote, audit.in_doubt))}."


def _as_markdown(audit: Audit) -> str:
    parts = [f"### {audit.verdict}", *audit.caveats, _how_to_know(audit, markdown.code) if audit.in_doubt else ""]
    for columns, rows in _tables(audit):
        cells = ((markdown.code(name), *figures) for name, figures in rows)
        parts += markdown.table(f"**By {columns[0].lower()}**", columns, cells, len(rows), markdown.LIMIT // 4)
    parts += markdown.findings(*audit.naming_stacks(), markdown.LIMIT // 2)
    return "\n\n".join(filter(None, parts)) + "\n"


def _show_text(audit: Audit) -> None:
    """The sums come last, where a terminal leaves them in sight."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from ..review.render import text

    console = Console()
    text.show_findings(*audit.naming_stacks(), console)
    for (first, *others), rows in _tables(audit):
        columns = (Column(name, justify="right") for name in others)
        table = Table(Column(first, overflow="fold"), *columns, box=box.ROUNDED)
        for name, figures in rows:
            table.add_row(Text(printable(name)), *map(Text, figures))
        console.print(table)
    for caveat in audit.caveats:
        console.print(Text(caveat), soft_wrap=True)
    if audit.in_doubt:
        console.print(Text(_how_to_know(audit, printable)), soft_wrap=True)
    colour = "red" if audit.blocked else "yellow" if audit.in_doubt else "green"
    console.print(Text(audit.verdict, f"bold {colour}"), soft_wrap=True)
