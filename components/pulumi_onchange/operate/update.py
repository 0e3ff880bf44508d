"""Previews, asks and updates, each with the same flags and environment."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import typer

from .. import pulumi_io, toolchain
from ..common.errors import ToolError
from ..pulumi_io import repair
from ..review.acceptance import acceptance
from ..review.gate import Gate
from ..review.report import Report
from ..settings import Settings

_TARGET_BYTES = 250_000
Item = TypeVar("Item")


class Refused(ToolError):
    """The update was judged, and not run. Unlike another error it exits 1."""


class RefusedHalfway(Refused):
    """What was reviewed has run. The rest could be seen only then, and was not accepted."""


@dataclass(frozen=True)
class Update:
    settings: Settings
    flags: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    remark: str = ""
    """For the update's message, after any that the flags give."""

    def with_flags(self, *flags: str) -> "Update":
        return replace(self, flags=[*self.flags, *flags])

    @property
    def stack_flags(self) -> list[str]:
        return list(pulumi_io.stack_flags(self.flags, ("--stack", "-s", "--cwd", "-C")))

    @property
    def command(self) -> list[str]:
        message = " ".join([*pulumi_io.flag_values(self.flags, "--message", "-m")[-1:], self.remark])
        last = [f"--message={message}"] if self.remark else []
        return [str(toolchain.users_pulumi()), "up", "--yes", "--skip-preview", *self.flags, *last]

    @property
    def whole_env(self) -> dict[str, str]:
        return {**os.environ, **self.settings.environment, **self.env}

    def state(self) -> pulumi_io.State:
        return pulumi_io.export_state(self.stack_flags)

    def preview(self) -> pulumi_io.Preview:
        return pulumi_io.run_preview(self.flags, {**self.settings.environment, **self.env})

    def review(self) -> Report:
        return Report.of(self.preview(), self.settings.catalog, Gate())

    def confirm(self, shown: Report, is_confirmed: bool) -> None:
        check_rules(shown)
        if not is_confirmed:
            ask("Run this update?")
            # The question may have waited for hours.
            if _digest(self.review()) != _digest(shown):
                raise Refused("The stack or the program changed while the question waited. Run the command again.")

    def run(self) -> None:
        status, errors = self._up()
        if status and repair.release_dead_lock(errors, self.stack_flags):
            status, _ = self._up()
        if status:
            raise ToolError("The update failed. `onchange status` shows where each member stands.")

    def _up(self) -> tuple[int, str]:
        """Gives its exit status, and what it wrote to standard error."""
        sys.stdout.flush()
        command, env, errors = self.command, self.whole_env, []
        with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, encoding="utf-8", errors="replace") as pulumi:
            # Pulumi must outlive a Ctrl-C, which the terminal sends it too, to finish its steps and save the state.
            usual = {
                signal.SIGINT: signal.signal(signal.SIGINT, lambda *_: None),
                signal.SIGTERM: signal.signal(signal.SIGTERM, lambda *_: pulumi.send_signal(signal.SIGINT)),
            }
            try:
                for line in pulumi.stderr or ():
                    errors.append(line)
                    print(line, end="", file=sys.stderr, flush=True)
                return pulumi.wait(), "".join(errors)
            finally:
                for number, handler in usual.items():
                    signal.signal(number, handler)


def chunks(items: Sequence[Item], urns_of: Callable[[Item], Sequence[str]]) -> Iterator[list[Item]]:
    """Each has as many targets as fit a command line."""
    chunk: list[Item] = []
    size = 0
    for item in items:
        own = sum(len(f"--target={urn} ".encode()) for urn in urns_of(item))
        if chunk and size + own > _TARGET_BYTES:
            yield chunk
            chunk, size = [], 0
        chunk.append(item)
        size += own
    if chunk:
        yield chunk


def check_rules(shown: Report) -> None:
    if shown.broken_rules:
        raise Refused("The update breaks a mandatory rule.")


def ask(question: str) -> None:
    try:
        is_wanted = typer.confirm(question)
    except typer.Abort:
        raise Refused("There was no answer. To run without the question, pass --yes.") from None
    if not is_wanted:
        raise Refused("You declined.")


def _digest(report: Report) -> str:
    return acceptance(report.changes, report.preview).token
