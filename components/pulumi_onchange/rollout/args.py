"""The `rollout` argument, and what makes it valid."""

import math
from collections.abc import Iterator, Mapping
from typing import NotRequired, TypedDict

from ..common import paths
from ..common.problems import Problem

TIMEOUT_SECONDS = 3600


class SlurmRollout(TypedDict):
    """How to reach Slurm."""

    via: NotRequired[list[str]]
    """Words to put before `scontrol` and `squeue`, such as `["ssh", "control"]`. Default: they run here."""


class Rollout(TypedDict):
    """What to do before a member is disturbed, and after."""

    drain: NotRequired[list[str]]
    """A command, as a list of words, that runs before a member is restarted, rebuilt, replaced or removed."""
    ready: NotRequired[list[str]]
    """A command that is repeated afterwards until it exits 0. It also tells which members are down already."""
    slurm: NotRequired[SlurmRollout]
    """Drain the node, wait for its jobs and resume it, through `scontrol`."""
    timeout_seconds: NotRequired[float]
    """How long a drain may take, and how long a member may take to be ready. Default: 3600."""
    budget: NotRequired[str]
    """Components that give the same name share one `max_unavailable`."""


def check_rollout(rollout: Mapping[str, object]) -> Iterator[Problem]:
    if not rollout:
        yield Problem("rollout", "is empty. Give drain, ready, slurm or budget, or remove it.")
    for name in ("drain", "ready", "slurm.via"):
        words = paths.get(rollout, paths.parse(name))
        if words is None or (name == "slurm.via" and not words):
            continue
        if not words or not words[0].strip():
            yield Problem(f"rollout.{name}", 'names no program. Give a list of words, such as ["./drain.sh"].')
        elif any("\0" in word for word in words):
            yield Problem(f"rollout.{name}", "has a null character, which no command can be given.")
    timeout = rollout.get("timeout_seconds", TIMEOUT_SECONDS)
    if not (isinstance(timeout, int | float) and 0 < timeout < math.inf):
        yield Problem("rollout.timeout_seconds", "must be a number of seconds that is more than 0.")
    if rollout.get("budget") == "":
        yield Problem("rollout.budget", "is empty. Give it a name, or remove it.")
