"""What it takes to look after a member, and how that is done with the operator's own commands."""

import asyncio
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from ..common.words import Effect

_MAX_SHOWN = 1_000_000


class RolloutError(Exception):
    """Stops the update. The message names the member."""


class Health(Enum):
    UP = auto()
    DOWN = auto()
    SET_ASIDE = auto()
    """Out of service because someone wants it so."""


@dataclass
class Host:
    member: str
    hostname: str
    address: str
    say: Callable[[str], None]
    """Shows what the member is waiting for."""
    last_output: str = ""


class DrainDriver(Protocol):
    async def drain(self, host: Host, effect: Effect) -> None:
        """Returns once the member can be disturbed."""

    async def restore(self, host: Host, effect: Effect) -> bool:
        """One try at putting it back into service."""

    async def health(self, host: Host) -> Health:
        """Changes nothing."""

    async def was_left_drained(self, host: Host) -> bool:
        """Whether an earlier update drained it and never came back to it."""


@dataclass(frozen=True)
class Commands:
    drain_command: Sequence[str] = ()
    ready_command: Sequence[str] = ()

    async def drain(self, host: Host, effect: Effect) -> None:
        if self.drain_command:
            host.say("waits for its drain command")
            if status := await run(self.drain_command, host, effect):
                raise RolloutError(
                    f"its drain command failed with exit status {status}, and its machine was not touched"
                )

    async def restore(self, host: Host, effect: Effect) -> bool:
        if self.ready_command:
            host.say("waits for its ready command to pass")
        return not self.ready_command or await run(self.ready_command, host, effect) == 0

    async def health(self, host: Host) -> Health:
        is_up = not self.ready_command or await run(self.ready_command, host, Effect.NONE) == 0
        return Health.UP if is_up else Health.DOWN

    async def was_left_drained(self, host: Host) -> bool:
        return False


async def run(words: Sequence[str], host: Host, effect: Effect) -> int:
    status, _ = await run_for_output(words, host, effect)
    return status


async def run_for_output(words: Sequence[str], host: Host, effect: Effect) -> tuple[int, str]:
    """Runs a command with no shell. When the wait for it is cancelled, it is killed with all that it started."""
    told = {
        "ONCHANGE_MEMBER": host.member,
        "ONCHANGE_HOSTNAME": host.hostname,
        "ONCHANGE_ADDRESS": host.address,
        "ONCHANGE_EFFECT": str(effect),
    }
    # A file and not a pipe, so that a daemon which the command leaves behind cannot hold the update up.
    with tempfile.TemporaryFile() as log:
        try:
            process = await asyncio.create_subprocess_exec(
                *words, env=os.environ | told, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        except OSError as error:
            advice = " Give each word of the command as an entry of its own." if " " in words[0] else ""
            raise RolloutError(f"'{words[0]}' could not be run: {error.strerror}.{advice}".rstrip(".")) from None
        try:
            with _killed_with_us(process.pid):
                status = await process.wait()
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            log.seek(0)
            output = log.read().decode(errors="replace")
            # A try that a timeout cuts off has often said nothing yet, and the one before it tells more.
            host.last_output = _shown(output) if output.strip() else host.last_output
    return status, output


@contextmanager
def _killed_with_us(group: int) -> Iterator[None]:
    """A process that is killed runs no code, but its pipes close, and another process can wait for that."""
    script = f"read _; kill -s KILL -- -{group}"
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        ["/bin/sh", "-c", script], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as watchdog:
        try:
            yield
        finally:
            watchdog.kill()


def _shown(output: str) -> str:
    """All or nothing: Pulumi masks a secret only where it stands whole, with its spaces and line ends."""
    return output if len(output) <= _MAX_SHOWN else f"({len(output):,} characters, which are too many to show)"
