"""How a component's members are drained and paced, as its program has it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .args import Rollout
from .drivers import Commands, DrainDriver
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
    rollout: Rollout | None = field(repr=False)
    leader: str | None
    """For a group of a cluster, the URN of the group that changes first."""
    folder: str
    env: Mapping[str, str] = field(repr=False)
    secrets: Sequence[str] = field(repr=False)
    """Those of the stack's config, which Pulumi would mask in a command's output."""


def drivers_of(rollout: Rollout, reason: str = UPDATE_REASON, context: Context | None = None) -> list[DrainDriver]:
    context = context or Context()
    slurm = [Slurm(rollout["slurm"].get("via", ()), reason, context)] if "slurm" in rollout else []
    return [*slurm, Commands(rollout.get("drain", ()), rollout.get("ready", ()), context)]
