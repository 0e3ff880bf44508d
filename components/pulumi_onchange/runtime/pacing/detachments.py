"""Drains a member whose volumes are taken away. The engine does that after the program's end, and its turn."""

import asyncio

from ...common.words import Effect
from ...rollout.members import ScheduledMember
from ...rollout.processes import RolloutError
from ...rollout.scheduler import Budget
from .. import progress
from ..values import quietly

_DETACH_SECONDS = 900
"""No hook runs after a step that fails, so only its taking longer than a provider would wait tells of that."""


class Detachments:
    """The volumes that the engine asks for at about the same time share one drain."""

    def __init__(self, budget: Budget, scheduled: ScheduledMember) -> None:
        self._budget, self._scheduled = budget, scheduled
        self._under_way = 0
        self._drained, self._detached = asyncio.Event(), asyncio.Event()
        self._outage: asyncio.Future[None] | None = None

    async def before(self) -> None:
        while self._outage and self._detached.is_set() and not self._outage.done():
            await asyncio.shield(self._outage)
        if not self._outage or self._outage.done():
            self._drained, self._detached = asyncio.Event(), asyncio.Event()
            self._outage = quietly(self._see_through())
        self._under_way += 1
        outage = self._outage
        await self._drained.wait()
        if outage.done():
            outage.result()

    async def after(self) -> None:
        self._under_way -= 1
        if self._outage and not self._under_way:
            self._detached.set()
            await asyncio.shield(self._outage)

    async def _see_through(self) -> None:
        scheduled = self._scheduled
        progress.current().has_ended = True
        scheduled.draining, scheduled.needs_turn = None, False
        try:
            async with self._budget.turn(scheduled):
                await self._budget.disturb(scheduled, Effect.UPDATE)
                self._drained.set()
                try:
                    await asyncio.wait_for(self._detached.wait(), min(scheduled.timeout, _DETACH_SECONDS))
                except TimeoutError:
                    raise RolloutError("its volume was not detached") from None
                await self._budget.recover(scheduled, Effect.UPDATE)
        finally:
            self._drained.set()
