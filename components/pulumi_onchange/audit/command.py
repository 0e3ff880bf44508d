"""`onchange audit`."""

import gc
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..review.render.formats import Format


def audit(
    files: Annotated[list[str], Argument(metavar="FILE...", help="From `pulumi stack export`. - is standard input.")],
    policy_pack_config: Annotated[Path | None, Option(metavar="FILE", help="Levels, waivers and demands.")] = None,
    config: Annotated[Path | None, Option(metavar="FILE", help="Default: the project's onchange.yaml.")] = None,
    format: Annotated[Format, Option(case_sensitive=False)] = Format.TEXT,
) -> None:
    """Run the policy pack's rules over exported states, and sum up by rule and stack.

    Exit 0: the pack would pass them all. 1: a mandatory rule tripped. 2: the audit could not run.
    3: a state cannot tell whether the pack would block its stack.
    """
    from .. import settings
    from ..common.errors import ToolError
    from ..policy.config import Config
    from ..policy.judge import Judge
    from ..pulumi_io import ReadError, read_state
    from ..pulumi_io.files import reading
    from ..review.render.formats import show_failure
    from . import formats
    from .result import Audit, audit_state

    # Parsed JSON has no cycles, and looking for them at the usual rate takes a sixth of the run.
    gc.set_threshold(100_000)
    stacks = []
    try:
        rules = Config.read(policy_pack_config) if policy_pack_config else Config()
        judge = Judge(settings.load(config).catalog, rules, datetime.now(UTC).date(), is_state=True)
        # One state is in memory at a time.
        for file in dict.fromkeys(files):
            with reading(file):
                stacks.append(audit_state(file, read_state(file), judge, rules.excepted))
    except ToolError as error:
        show_failure(error if isinstance(error, ReadError) else ReadError(str(error)), format)
        raise typer.Exit(2) from None
    result = Audit(stacks)
    formats.show(result, format)
    raise typer.Exit(result.exit_status)
