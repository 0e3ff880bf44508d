"""`onchange review`."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..catalog.words import Effect
from ..errors import ToolError
from . import markdown, preview
from .preview import PreviewError
from .report import Report


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"


def review(
    pulumi_args: Annotated[list[str] | None, Argument(help="After --, more flags for `pulumi preview`.")] = None,
    stack: Annotated[str | None, Option("--stack", "-s", help="Default: the selected stack.")] = None,
    policy_pack: Annotated[list[str] | None, Option(metavar="DIR", help="A pack to run. Repeatable.")] = None,
    policy_pack_config: Annotated[list[str] | None, Option(metavar="FILE", help="Each pack's config.")] = None,
    refresh: Annotated[bool, Option("--refresh", help="Read the cloud's state first.")] = False,
    format: Annotated[Format, Option(case_sensitive=False)] = Format.TEXT,
    fail_on: Annotated[Effect | None, Option(case_sensitive=False, help="Exit 1 at this effect or worse.")] = None,
    accept: Annotated[list[str] | None, Option(metavar="TOKEN", help="Accept what the gate stopped.")] = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Save the preview, even a failed one.")] = None,
    saved: Annotated[Path | None, Option("--preview", metavar="FILE", help="Review a saved preview.")] = None,
    github: Annotated[bool, Option("--github", help="Comment on the job's pull request.")] = False,
    comment_key: Annotated[str | None, Option(help="Names the comment. Default: the stack.")] = None,
) -> None:
    """Show what a preview really does to each machine.

    Exit 0: fine. 1: the gate or a mandatory rule tripped. 2: the review could not run.
    """
    flags = [f"--policy-pack={pack}" for pack in policy_pack or ()]
    flags += [f"--policy-pack-config={config}" for config in policy_pack_config or ()]
    flags += ["--refresh"] * refresh + (pulumi_args or [])
    if saved and flags:
        raise ToolError(f"{flags[0]} does nothing to a saved preview. Give it where the preview is made.")
    key, pull_request = comment_key or stack, None
    if github:
        from .github import GitHub

        if not key:
            raise ToolError("--github needs --stack, so that even a failed preview finds its comment.")
        pull_request = GitHub()
    try:
        if save and not saved:
            # A preview that cannot start must not leave an older one to be reviewed in its place.
            save.write_text('{"diagnostics": []}')
        document = preview.load(saved) if saved else preview.run([f"--stack={stack}"] * bool(stack) + flags)
        if save:
            save.write_text(json.dumps(document))
        report = Report.of(document, fail_on, [*(accept or ()), *(pull_request.accepted() if pull_request else ())])
        if saved and stack and report.stack and report.stack.rpartition("/")[2] != stack.rpartition("/")[2]:
            raise PreviewError("The saved preview is of another stack.", f"It is of {report.stack}.")
    except PreviewError as error:
        failure = markdown.failure(stack or "", str(error))
        if format is not Format.TEXT:
            print(failure if format is Format.MARKDOWN else json.dumps({"error": str(error)}))
        print(f"{error.details}\nerror: {error}".strip(), file=sys.stderr)
        if pull_request:
            pull_request.post(key or "", failure, is_empty=False)
        raise typer.Exit(2) from None
    _print(report, format)
    if pull_request:
        pull_request.post(key or "", markdown.render(report), report.is_empty)
    raise typer.Exit(report.exit_status)


def _print(report: Report, format: Format) -> None:
    if format is Format.JSON:
        print(json.dumps(report.as_json()))
    elif format is Format.MARKDOWN:
        print(markdown.render(report), end="")
    else:
        from rich.console import Console

        from . import text

        text.show(report, Console())
