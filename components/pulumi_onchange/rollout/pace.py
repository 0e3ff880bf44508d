"""How a component's members are drained and paced, as its program has it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

from .args import PoolRollout, Rollout
from .drivers import Commands, DrainDriver
from .pools import PoolHealth
from .processes import Context
from .slurm import Slurm
from .slurm_output import UPDATE_REASON


@dataclass(frozen=True)
class Pace:
    """What a program tells `onchange roll` and `onchange status`, which then do without the engine."""

    component: str
    """Its URN."""
    limit: int
    budget: str
    """Components that have the same one share the limit."""
    hosts: Mapping[str, Sequence[str]] = field(repr=False)
    """By member, in the order in which they change: its hostname and its address."""
    variables: Mapping[str, Mapping[str, str]] = field(repr=False)
    """By member, what else its commands are told."""
    rollout: Rollout | PoolRollout | None = field(repr=False)
    pool_label: str
    """For a pool, the Kubernetes label that has its name."""
    leader: str | None
    """For a group of a cluster, the URN of the group that changes first."""
    folder: str
    env: Mapping[str, str] = field(repr=False)
    secrets: Sequence[str] = field(repr=False)
    """Those of the stack's config, which Pulumi would mask in a command's output."""


def drivers_of(
    given: Rollout | PoolRollout, reason: str = UPDATE_REASON, context: Context | None = None, pool_label: str = ""
) -> list[DrainDriver]:
    context = context or Context()
    if pool_label:
        return [
            Commands((), given.get("ready", ()), context),
            PoolHealth(cast(PoolRollout, given), pool_label, context),
        ]
    rollout = cast(Rollout, given)
    slurm = [Slurm(rollout["slurm"].get("via", ()), reason, context)] if "slurm" in rollout else []
    return [*slurm, Commands(rollout.get("drain", ()), rollout.get("ready", ()), context)]
