"""What the groups of a cluster know of each other, so that they go down and come up in order."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from .context import RegistrationContext
from .values import quietly

_OTHER_HOOKS_SECONDS = 10


@dataclass(eq=False)
class Cluster:
    groups: list[RegistrationContext] = field(default_factory=list)
    """The first is the leader: the others are drained through it, and change after it."""
    drains: list[Callable[[], Awaitable[None]]] = field(default_factory=list)
    """Each drains all the members of a group that runs jobs."""
    checks: list[Callable[[], Awaitable[None]]] = field(default_factory=list)
    """Each makes sure that they still are."""
    leader_was_disturbed: bool = False
    is_losing_capacity: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once a destroy has come to the leader, or to a member that runs jobs."""

    async def leader_is_done(self) -> None:
        leader: Any = self.groups[0].component
        await leader.pending.future()

    @cached_property
    def leader_lacks_a_part(self) -> bool:
        """In the last state, as after a destroy that stopped."""
        children = (planned for member in self.groups[0].first.members for planned in member.children)
        return any(not one.deployed for one in children if one.is_machine or one.facts.attaches_volume)

    @property
    def leader_is_gone(self) -> bool:
        return not any(member.machine.deployed for member in self.groups[0].first.members)

    async def leader_is_whole(self) -> bool:
        """A destroy that is run again makes nothing, so what the first one deleted has no id."""
        resources = self.groups[0].resources.values() if self.leader_lacks_a_part else ()
        return all([await resource.id.is_known() for resource in resources])

    @cached_property
    def jobs_have_ended(self) -> asyncio.Future[None]:
        """Asking for it closes the whole cluster to new jobs at once."""

        async def drain() -> None:
            await asyncio.gather(*(drain_group() for drain_group in self.drains))
            await asyncio.gather(*(check() for check in self.checks))

        return quietly(drain())


class Part(NamedTuple):
    """A group's place in its cluster."""

    cluster: Cluster
    budget_name: str
    """The limit that it shares with other groups, where it has no rollout to name that in."""
    runs_jobs: bool

    async def before_a_member_goes(self, group: RegistrationContext) -> None:
        """In a destroy.

        A program is not told of `--target`, so a login node goes by whether any other kind of member is going too.
        """
        cluster = self.cluster
        if self.runs_jobs or group is cluster.groups[0]:
            cluster.is_losing_capacity.set()
        if self.runs_jobs:
            return
        with suppress(TimeoutError):
            await asyncio.wait_for(cluster.is_losing_capacity.wait(), _OTHER_HOOKS_SECONDS)
        if cluster.is_losing_capacity.is_set():
            await asyncio.shield(cluster.jobs_have_ended)
