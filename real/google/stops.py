"""The ways in which an update stops halfway, and those in which a user goes on from there."""

import re
import shlex
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Literal

from ..stack import Stack
from ..waiting import until
from .trial import AT_ONCE, GoogleTrial

RETRY = ("pulumi", "--non-interactive", "up", "--skip-preview", AT_ONCE)
REFRESH = (*RETRY, "--refresh")
APPLY = ("onchange", "apply", "--yes", "--no-gate", "--", AT_ONCE)
_MOST_ADVICE = 2


def stop(trial: GoogleTrial, how: Literal["failure", "ctrl-c", "kill"], steps: Sequence[tuple[str, str]]) -> None:
    """Updates, and stops that while each of these operations runs. A step is a verb and a name's pattern."""
    cloud = trial.cloud
    with ExitStack() as failures:
        for step in steps if how == "failure" else ():
            failures.enter_context(cloud.failing(*step))
        with trial.stack.failing_update(AT_ONCE) as update, ExitStack() as holds:
            reached = [holds.enter_context(cloud.holding(*step)) for step in steps]
            update.wait_until("each operation has begun", lambda: all(each.is_set() for each in reached))
            if how == "ctrl-c":
                update.press_ctrl_c()
            elif how == "kill":
                update.kill()
    until("the operations have ended", cloud.is_idle)


def advice(stack: Stack) -> Sequence[str] | None:
    """The command that the last one said to run."""
    found = re.search("To (finish|replace it), run: pulumi up (.*)", stack.output)
    return found and (*RETRY, *shlex.split(found[2]))


def finish(stack: Stack, command: Sequence[str]) -> None:
    """Runs it, and then what each failure says to run. Fails if that does not lead to an update that succeeds.

    `onchange apply` must succeed at once.
    """
    for _ in range(0 if command == APPLY else _MOST_ADVICE):
        if not stack.attempt(*command).returncode:
            return
        advised = advice(stack)
        assert advised, stack.output
        command = advised
    stack.run(*command)
