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


class KubernetesRollout(TypedDict):
    """How kubectl reaches the pool's cluster."""

    context: NotRequired[str]
    """The context to use. Default: the kubeconfig's current one."""
    kubeconfig: NotRequired[str]
    """The path of a kubeconfig file. Default: kubectl's own."""


class PoolRollout(TypedDict):
    """How the pods move from a pool to the one that replaces it."""

    kubernetes: NotRequired[KubernetesRollout]
    """How kubectl reaches the pool's cluster."""
    ready: NotRequired[list[str]]
    """A command, as a list of words, that is repeated after the evictions until it exits 0."""
    soak_seconds: NotRequired[float]
    """How long the old pool then stays, empty. The checks are made again at the end. Default: 0."""
    timeout_seconds: NotRequired[float]
    """How long the new nodes, the evictions and each check may take. Default: 3600."""


def check_rollout(rollout: Mapping[str, object], is_for_a_pool: bool = False) -> Iterator[Problem]:
    if not rollout:
        keys = "kubernetes, even as {}" if is_for_a_pool else "drain, ready, slurm or budget"
        yield Problem("rollout", f"is empty. Give {keys}, or remove it.")
    for name, text in paths.children(rollout.get("kubernetes")).items():
        if not text.strip():
            yield Problem(f"rollout.kubernetes.{name}", "is empty. Give it a value, or remove it.")
        elif not text.isprintable() or text.lstrip().startswith("{"):
            wanted = "the path of a file, and not its content" if name == "kubeconfig" else "a name, on one line"
            yield Problem(f"rollout.kubernetes.{name}", f"must be {wanted}.")
    soak = rollout.get("soak_seconds", 0)
    if not (isinstance(soak, int | float) and 0 <= soak < math.inf):
        yield Problem("rollout.soak_seconds", "must be a number of seconds that is 0 or more.")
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
