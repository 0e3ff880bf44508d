"""Prints reports, or the reason why there is none, in the format that was asked for."""

import json
import sys
from collections.abc import Sequence
from enum import StrEnum
from io import TextIOWrapper
from pathlib import Path

from ...pulumi_io import ReadError
from ...settings import project_file
from ..report import Report
from . import as_json, markdown, sarif


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"
    SARIF = "sarif"


def show(reports: Sequence[Report], format: Format) -> None:
    match format:
        case Format.JSON:
            print(json.dumps(as_json.render(reports)))
        case Format.SARIF:
            file = str(project_file(Path.cwd()) or "Pulumi.yaml")
            print(json.dumps(sarif.render(result for report in reports for result in sarif.of_report(report, file))))
        case Format.MARKDOWN:
            print_markdown(markdown.render(reports))
        case Format.TEXT:
            _show_text(reports)


def show_failure(error: ReadError, format: Format, stack: str = "") -> None:
    match format:
        case Format.JSON:
            print(json.dumps({"error": f"{error}\n{error.cause}".strip()}))
        case Format.SARIF:
            print(json.dumps(sarif.render([], f"{error}\n{error.cause}".strip())))
        case Format.MARKDOWN:
            print_markdown(markdown.failure(stack, error))
    print(f"{error.log}\nerror: {error}".strip(), file=sys.stderr)


def print_markdown(text: str) -> None:
    """It goes to a file or a web page, and so is UTF-8 whatever the terminal's encoding."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    print(text, end="")


def _show_text(reports: Sequence[Report]) -> None:
    from rich.console import Console

    from . import text
    from .rows import printable

    console = Console()
    for report in reports:
        if len(reports) > 1:
            console.print(f"\nStack {printable(report.stack)}", style="underline", markup=False, highlight=False)
        text.show(report, console)
