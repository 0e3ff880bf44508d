"""What the groups of a cluster know of each other, so that they go down and come up in order."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from .context import RegistrationContext
from .values import quietly


@dataclass(eq=False)
class Cluster:
    groups: list[RegistrationContext] = field(default_factory=list)
    """The first is the leader: the others are drained through it, and change after it."""
    drains: list[Callable[[], Awaitable[None]]] = field(default_factory=list)
    """Each drains all the members of a group that runs jobs."""
    leader_was_disturbed: bool = False

    async def leader_is_done(self) -> None:
        leader: Any = self.groups[0].component
        await leader.pending.future()

    async def leader_is_whole(self) -> bool:
        """A destroy that is run again makes nothing, so what the first one deleted has no id."""
        return all([await resource.id.is_known() for resource in self.groups[0].resources.values()])

    @cached_property
    def jobs_have_ended(self) -> asyncio.Future[None]:
        """Asking for it closes the whole cluster to new jobs at once."""

        async def drain() -> None:
            if await self.leader_is_whole():
                await asyncio.gather(*(drain_group() for drain_group in self.drains))

        return quietly(drain())


class Part(NamedTuple):
    """A group's place in its cluster."""

    cluster: Cluster
    budget_name: str
    """The limit that it shares with other groups, where it has no rollout to name that in."""
    runs_jobs: bool
