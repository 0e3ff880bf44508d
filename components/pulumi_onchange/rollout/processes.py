"""Runs the commands of a rollout."""

import asyncio
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple


class RolloutError(Exception):
    """Stops the update. The message names the member."""


class Context(NamedTuple):
    """The program's folder and environment, for a command that another process runs in its place."""

    folder: str | None = None
    env: Mapping[str, str] | None = None


async def run(words: Sequence[str], context: Context, told: Mapping[str, str], keep: Callable[[str], None]) -> int:
    """Runs a command with no shell. When the wait for it is cancelled, it is killed with all that it started.

    `keep` gets its output in either case.
    """
    env = {**(os.environ if context.env is None else context.env), **told}
    # A file and not a pipe, so that a daemon which the command leaves behind cannot hold the update up.
    with tempfile.TemporaryFile() as log:
        try:
            process = await asyncio.create_subprocess_exec(
                *words,
                cwd=context.folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        except OSError as error:
            advice = " Give each word of the command as an entry of its own." if " " in words[0] else ""
            raise RolloutError(f"'{words[0]}' could not be run: {error.strerror}.{advice}".rstrip(".")) from None
        try:
            with _killed_with_us(process.pid):
                return await process.wait()
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            log.seek(0)
            keep(log.read().decode(errors="replace"))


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
