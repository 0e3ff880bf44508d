"""`onchange accepted` and `onchange comment`, which a workflow runs around `onchange apply` after a merge."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ... import settings
from ...common.words import Effect
from ...pulumi_io import ReadError
from .. import previews
from ..gate import Gate
from ..render import markdown
from ..render.rows import printable
from ..report import Report
from . import forge_for

if TYPE_CHECKING:
    from .forge import Forge

_Stack = Annotated[str, Option("--stack", "-s", help="The stack.")]
_Preview = Annotated[str, Option(metavar="FILE", help="From `onchange review --save`, made before the update.")]
_GitHub = Annotated[bool, Option("--github", help="The job runs in GitHub Actions.")]
_GitLab = Annotated[bool, Option("--gitlab", help="The job runs in GitLab CI.")]
_FailOn = Annotated[list[Effect] | None, Option(case_sensitive=False, help="As for the review.")]
_NoGate = Annotated[bool, Option("--no-gate", help="As for the review.")]
_Config = Annotated[Path | None, Option(metavar="FILE", help="Default: the project's onchange.yaml.")]
_ROOM_FOR_THE_RESULT = 2_000


def accepted(
    stack: _Stack,
    preview: _Preview,
    github: _GitHub = False,
    gitlab: _GitLab = False,
    fail_on: _FailOn = None,
    no_gate: _NoGate = False,
    config: _Config = None,
) -> None:
    """Print the preview's token and who accepted it on the merged request, or nothing.

    Exit 0: it could tell, whatever the answer. 2: it could not.
    """
    forge = forge_for(github, gitlab, is_merged=True)
    # Only this stack's token is passed on: one that does not fit would make `apply` use a stricter gate.
    if (report := _report(forge, stack, preview, fail_on or (), no_gate, config)) and report.gate.accepted_by:
        print(report.token, printable(report.gate.accepted_by))


def comment(
    stack: _Stack,
    preview: _Preview,
    status: Annotated[int, Option(metavar="NUMBER", help="The exit status of `onchange apply`.")],
    github: _GitHub = False,
    gitlab: _GitLab = False,
    comment_key: Annotated[str | None, Option(help="Names the comment. Default: the stack.")] = None,
    fail_on: _FailOn = None,
    no_gate: _NoGate = False,
    config: _Config = None,
) -> None:
    """Say on the merged request how `onchange apply` ended.

    Exit 0: it is said. 2: it could not be.
    """
    forge = forge_for(github, gitlab, is_merged=True)
    report = _report(forge, stack, preview, fail_on or (), no_gate, config)
    heading, advice = _result(status, report)
    # The log itself stays out of the comment, since a provider's error can quote a value.
    log = f"[The job's log]({forge.job_url}) has the details." if forge.job_url else ""
    shown = markdown.render([report], forge.limit - _ROOM_FOR_THE_RESULT, has_labels=True) if report else ""
    parts = [f"## {heading} {markdown.code(stack)}", f"{advice} {log}".strip(), shown]
    is_empty = not status and bool(report and not report.changes)
    forge.post(f"apply {comment_key or stack}", "\n\n".join(filter(None, parts)), is_empty)


def _report(
    forge: "Forge", stack: str, file: str, fail_on: Sequence[Effect], no_gate: bool, config: Path | None
) -> Report | None:
    """None for a preview that failed. `apply` may yet repair the state, and has a gate of its own."""
    team = settings.load(config)
    try:
        [preview] = previews.read([file], stack, team, None)
        return forge.judged(Report.of(preview, team.catalog, Gate.of(team, fail_on, no_gate, ())))
    except ReadError as error:
        print(f"warning: {error}", file=sys.stderr)
        return None


def _result(status: int, report: Report | None) -> tuple[str, str]:
    if status == 0:
        return "🟢 Applied to", "The update is done."
    if status == 1 and report and report.exit_status:
        return (
            "🔴 Not applied to",
            "Nothing was changed. Below is what blocks it. After adding a label, run the job again.",
        )
    again = "Run the job again to see what is left, and its token if it needs one."
    if status == 1:
        return "🔴 Not fully applied to", f"`onchange apply` refused some or all of the plan below. {again}"
    return "🔴 The update failed on", f"It may have stopped halfway. `onchange status` shows each member. {again}"
