"""Previews, asks and updates, each with the same flags and environment."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import typer

from .. import pulumi_io, toolchain
from ..common.errors import ToolError
from ..review.acceptance import acceptance
from ..review.gate import Gate
from ..review.report import Report
from ..settings import Settings


class Refused(ToolError):
    """The update was judged, and not run. Unlike another error it exits 1."""


@dataclass(frozen=True)
class Update:
    settings: Settings
    flags: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)

    def with_flags(self, *flags: str) -> "Update":
        return replace(self, flags=[*self.flags, *flags])

    def review(self) -> Report:
        preview = pulumi_io.run_preview(self.flags, {**self.settings.environment, **self.env})
        return Report.of(preview, self.settings.catalog, Gate())

    def run_as_shown(self, shown: Report, is_confirmed: bool) -> None:
        if any(violation.level == "mandatory" for violation in shown.violations):
            raise Refused("The update breaks a mandatory rule.")
        if not is_confirmed:
            _ask()
            # The question may have waited for hours.
            if _digest(self.review()) != _digest(shown):
                raise Refused("The stack or the program changed while the question waited. Run the command again.")
        if self._up():
            raise ToolError("The update failed. `onchange status` shows where each member stands.")

    def _up(self) -> int:
        command = [str(toolchain.users_pulumi()), "up", "--yes", "--skip-preview", *self.flags]
        sys.stdout.flush()
        with subprocess.Popen(command, env={**os.environ, **self.settings.environment, **self.env}) as pulumi:
            # Pulumi must outlive a Ctrl-C, which the terminal sends it too, to finish its steps and save the state.
            usual = {
                signal.SIGINT: signal.signal(signal.SIGINT, lambda *_: None),
                signal.SIGTERM: signal.signal(signal.SIGTERM, lambda *_: pulumi.send_signal(signal.SIGINT)),
            }
            try:
                return pulumi.wait()
            finally:
                for number, handler in usual.items():
                    signal.signal(number, handler)


def _ask() -> None:
    try:
        is_wanted = typer.confirm("Run this update?")
    except typer.Abort:
        raise Refused("There was no answer. To run without the question, pass --yes.") from None
    if not is_wanted:
        raise Refused("You declined.")


def _digest(report: Report) -> str:
    return acceptance(report.changes, report.preview).token
