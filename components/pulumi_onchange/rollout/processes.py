"""Runs the commands of a rollout."""

import asyncio
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

_KILLED_WITH_US = 'exec 3<&0 </dev/null; ( (read _ <&3 || kill -s KILL 0) >/dev/null 2>&1 & ); exec "$@" 3<&-'
"""A process that is killed runs no code, but its pipes close, and one that starts with the command waits for that."""
_UNDO = "read _ && exit; for pause in 2 5 15 30 0; do {} && exit; sleep $pause; done; exit 1"


class RolloutError(Exception):
    """Stops the update. The message names the member."""


class Context(NamedTuple):
    """The program's folder and environment, for a command that another process runs in its place."""

    folder: str | None = None
    env: Mapping[str, str] | None = None


async def run(words: Sequence[str], context: Context, told: Mapping[str, str], keep: Callable[[str], None]) -> int:
    """No shell reads the words. When the wait for it is cancelled, it is killed with all that it started.

    `keep` gets its output in either case.
    """
    env = {**(os.environ if context.env is None else context.env), **told}
    program = str(Path(context.folder or "", words[0]).absolute()) if "/" in words[0] else words[0]
    if not shutil.which(program, path=env.get("PATH")):
        advice = " Give each word of the command as an entry of its own" if " " in words[0] else ""
        raise RolloutError(f"'{words[0]}' could not be run: there is no such program.{advice}".rstrip("."))
    # A file and not a pipe, so that a daemon which the command leaves behind cannot hold the update up.
    with tempfile.TemporaryFile() as log, _lifeline() as lifeline:
        process = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", _KILLED_WITH_US, "sh", *words),
            cwd=context.folder,
            env=env,
            stdin=lifeline,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            return await process.wait()
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            log.seek(0)
            keep(log.read().decode(errors="replace"))


class Undo:
    """Commands that run when they are asked for, or else when this process ends in any way, unless dismissed."""

    def __init__(self, commands: Sequence[Sequence[str]], context: Context) -> None:
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _UNDO.format(" && ".join(map(shlex.join, commands)))],
            cwd=context.folder,
            env=context.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    async def run(self) -> bool:
        """Whether they passed, in one of a few tries."""
        await asyncio.to_thread(self._process.communicate)
        return not self._process.returncode

    def dismiss(self) -> None:
        self._process.communicate(b"\n")


@contextmanager
def _lifeline() -> Iterator[int]:
    """A pipe that gets its line only if the block ends well."""
    theirs, ours = os.pipe()
    try:
        yield theirs
        os.write(ours, b"\n")
    finally:
        os.close(theirs)
        os.close(ours)
