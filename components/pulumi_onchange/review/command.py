"""`onchange review`."""

import gc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from .. import settings
from ..common.errors import ToolError
from ..common.words import Effect
from ..flags import check_pulumi_flags
from ..pulumi_io import STDIN, ReadError
from . import previews
from .comment import forge_for
from .gate import Gate
from .render import formats, markdown
from .render.formats import Format
from .render.sentences import tokens_in
from .report import Report

if TYPE_CHECKING:
    from .comment.forge import Forge


def review(
    pulumi_args: Annotated[list[str] | None, Argument(help="After --, more flags for `pulumi preview`.")] = None,
    stack: Annotated[str | None, Option("--stack", "-s", help="Default: the selected stack.")] = None,
    policy_pack: Annotated[list[str] | None, Option(metavar="DIR", help="A pack to run. Repeatable.")] = None,
    policy_pack_config: Annotated[list[str] | None, Option(metavar="FILE", help="Each pack's config.")] = None,
    refresh: Annotated[bool, Option("--refresh", help="Read the cloud's state first.")] = False,
    format: Annotated[Format, Option(case_sensitive=False)] = Format.TEXT,
    fail_on: Annotated[
        list[Effect] | None,
        Option(case_sensitive=False, help="Exit 1 at this effect or worse, in place of the default gate."),
    ] = None,
    no_gate: Annotated[bool, Option("--no-gate", help="Turn the default gate off.")] = False,
    accept: Annotated[list[str] | None, Option(metavar="TOKEN", help="Accept what the gate stopped.")] = None,
    accepted_by: Annotated[str | None, Option(metavar="NAME", help="Who accepted, for the report.")] = None,
    config: Annotated[Path | None, Option(metavar="FILE", help="Default: the project's onchange.yaml.")] = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Save the preview, even a failed one.")] = None,
    saved: Annotated[
        list[str] | None, Option("--preview", metavar="FILE", help="Review a file, or - for stdin. Repeatable.")
    ] = None,
    github: Annotated[bool, Option("--github", help="Comment on the job's pull request.")] = False,
    gitlab: Annotated[bool, Option("--gitlab", help="Comment on the job's merge request.")] = False,
    comment_key: Annotated[str | None, Option(help="Names the comment. Default: the stack.")] = None,
) -> None:
    """Show what a preview really does to each machine.

    The default gate stops what can take a machine down, lose data or fail.

    Exit 0: fine. 1: the gate or a mandatory rule tripped. 2: the review could not run.
    """
    # A large preview is millions of objects and no garbage, which the collector would walk again and again.
    gc.set_threshold(100_000)
    check_pulumi_flags(pulumi_args or (), stack, refresh)
    flags = [f"--policy-pack={pack}" for pack in policy_pack or ()]
    flags += [f"--policy-pack-config={file}" for file in policy_pack_config or ()]
    flags += ["--refresh"] * refresh + (pulumi_args or [])
    if saved and flags:
        raise ToolError(f"{flags[0]} has no effect on a saved preview. Pass it to the command that makes the preview.")
    if pulumi_args and (pulumi_args[0] == STDIN or not pulumi_args[0].startswith("-")):
        raise ToolError(f"To review a file, write --preview {pulumi_args[0]}. Flags for Pulumi go after --.")
    key = comment_key or stack or ""
    forge = _forge(github, gitlab, key)
    try:
        team = _settings(config)
        gate = Gate.of(team, fail_on or (), no_gate, tokens_in(accept or ()), accepted_by)
        if saved:
            found = previews.read(saved, stack, team, save)
        else:
            found = [previews.make([f"--stack={stack}"] * bool(stack) + flags, team, save)]
        reports = [Report.of(preview, team.catalog, gate) for preview in found]
    except ReadError as error:
        formats.show_failure(error, format, stack or "")
        if forge:
            forge.post(key, markdown.failure(stack or "", error), is_empty=False)
        raise typer.Exit(2) from None
    reports = [forge.judged(report) for report in reports] if forge else reports
    formats.show(reports, format)
    if forge:
        is_empty = all(report.is_empty for report in reports)
        forge.post(key, markdown.render(reports, forge.limit, has_labels=True), is_empty)
    raise typer.Exit(max(report.exit_status for report in reports))


def _settings(file: Path | None) -> settings.Settings:
    """A bad file is reported as a bad preview is, so that it replaces the last comment too."""
    try:
        return settings.load(file)
    except ToolError as error:
        raise ReadError("The review could not load its settings file.", str(error)) from None


def _forge(github: bool, gitlab: bool, key: str) -> "Forge | None":
    if not (github or gitlab):
        return None
    if not key:
        flag = "--github" if github else "--gitlab"
        raise ToolError(f"{flag} needs --stack or --comment-key, so that even a failed preview finds its comment.")
    return forge_for(github, gitlab)
