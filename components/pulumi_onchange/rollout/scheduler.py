"""Keeps the members that are out of service within one limit, and stops them all at the first failure."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import NoReturn

from ..common.problems import listed
from ..common.words import Effect
from .drivers import Health
from .members import LONGEST_PAUSE, Phase, ScheduledMember, in_the_way, survey
from .processes import RolloutError

_WATCH_SECONDS = 1
_INTERRUPTED = "the update was interrupted, and its machine was not touched"


class Budget:
    """Members take turns in order, `limit` at once, and the next starts as soon as any is done.

    A turn lets the engine look at a member. Only if it then has to be disturbed are the others surveyed, and it waits
    until those that are down leave room for it.
    """

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.members: list[ScheduledMember] = []
        self._waiting: deque[ScheduledMember] = deque()
        self._in_turn: set[ScheduledMember] = set()
        self._out_of_turn: set[ScheduledMember] = set()
        self._stuck: set[ScheduledMember] = set()
        """In turn, but held up by members of their own group that are down. Other groups go past them."""
        self._failure: RolloutError | None = None
        self._moved = asyncio.Event()
        self._surveying = asyncio.Lock()

    def join(self, scheduled: ScheduledMember) -> None:
        if scheduled not in self.members:
            self.members.append(scheduled)

    @asynccontextmanager
    async def turn(self, scheduled: ScheduledMember) -> AsyncIterator[None]:
        if scheduled.needs_turn:
            self._waiting.append(scheduled)
            self._admit_next()
            await scheduled.admitted.wait()
        else:
            self._out_of_turn.add(scheduled)
        try:
            if self._failure:
                await self._stopped()
            yield
        except RolloutError as error:
            await self._stop(scheduled, error)
        except Exception:
            # The engine reports this one itself.
            self._failure = self._failure or RolloutError(f"{scheduled.subject} stopped at {scheduled.host.member}.")
            raise
        finally:
            self._in_turn.discard(scheduled)
            self._out_of_turn.discard(scheduled)
            self._stuck.discard(scheduled)
            self._enter(scheduled, Phase.IN_SERVICE)
            self._admit_next()

    def begin(self, scheduled: ScheduledMember) -> None:
        """For a member that has no hooks, and so may be out of service for all of its turn."""
        self._enter(scheduled, Phase.CHANGING)

    async def disturb(self, scheduled: ScheduledMember, effect: Effect) -> None:
        """Returns once the member has room and is drained. Several steps of one member may ask."""
        if not scheduled.draining:
            scheduled.effect = effect
            scheduled.draining = asyncio.ensure_future(self._drain(scheduled, effect))
        await asyncio.shield(scheduled.draining)

    async def remove(self, scheduled: ScheduledMember) -> None:
        if scheduled.effect is not Effect.DELETE:
            scheduled.draining = None
        await self.disturb(scheduled, Effect.DELETE)
        self._enter(scheduled, Phase.GONE)

    async def recover(self, scheduled: ScheduledMember, effect: Effect) -> None:
        self._enter(scheduled, Phase.RECOVERING)
        await scheduled.restore(effect)

    async def _drain(self, scheduled: ScheduledMember, effect: Effect) -> None:
        async def drained() -> None:
            await self._room_for(scheduled, effect)
            self._stuck.discard(scheduled)
            self._enter(scheduled, Phase.DRAINING)
            async with scheduled.within_its_timeout("was not drained"):
                await scheduled.drain(effect)

        # A removal comes after the program's end, when the engine answers nothing in any case.
        is_interrupted = None if effect is Effect.DELETE else scheduled.is_interrupted
        work = asyncio.ensure_future(unless_interrupted(is_interrupted, drained()) if is_interrupted else drained())
        work.add_done_callback(lambda _: self._wake())
        while not (work.done() or self._failure):
            await self._moved.wait()
        if not work.done():
            work.cancel()
        elif isinstance(error := work.exception(), RolloutError):
            await self._stop(scheduled, error)
        else:
            work.result()
        if self._failure:
            self._enter(scheduled, Phase.IN_SERVICE)
            await self._stopped()
        self._enter(scheduled, Phase.CHANGING)
        scheduled.say_what_is_done(effect)

    async def _room_for(self, scheduled: ScheduledMember, effect: Effect) -> None:
        started = waiting_since = time.monotonic()
        while not scheduled.has_room:
            others = await self._in_the_way(scheduled, effect)
            if effect is not Effect.DELETE and scheduled.health is Health.UNKNOWN and scheduled.unanswered:
                if time.monotonic() - started >= scheduled.patience:
                    raise scheduled.unanswered
                scheduled.host.say("waits for the control node to answer")
            elif not others:
                return
            elif any(one.is_out for one in others):
                waiting_since = time.monotonic()
            elif time.monotonic() - waiting_since > scheduled.timeout:
                scheduled.host.last_output = others[0].host.last_output
                is_a_rolls = any(one.health is Health.ROLLING for one in others)
                raise RolloutError(
                    f"it would go over the limit of {self.limit}, with {_names(others)} down already. "
                    + ("Let the roll finish or run `onchange roll --cancel`" if is_a_rolls else "Mend or remove that")
                    + ", or raise max_unavailable"
                )
            if others and scheduled.health is not Health.UNKNOWN:
                self._wait_for(scheduled, others)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._moved.wait(), min(LONGEST_PAUSE, scheduled.timeout / 2))

    async def _in_the_way(self, scheduled: ScheduledMember, effect: Effect) -> list[ScheduledMember]:
        """A member that leaves for good is not held up by one that is down."""
        if effect is Effect.DELETE:
            return in_the_way(scheduled, (one for one in self.members if one.is_out), self.limit)
        async with self._surveying:
            await survey(self.members)
        return in_the_way(scheduled, self.members, self.limit)

    def _wait_for(self, scheduled: ScheduledMember, others: list[ScheduledMember]) -> None:
        scheduled.host.say(f"waits for {_names(others)}, since at most {self.limit} may be down")
        for down in (one for one in others if not one.is_out):
            # This update may be what mends it.
            self._admit(down)
            if scheduled.group and scheduled in self._in_turn:
                self._stuck.add(scheduled)
        self._admit_next()

    async def _stop(self, scheduled: ScheduledMember, error: RolloutError) -> NoReturn:
        self._failure = self._failure or scheduled.failure(error, "To go on from there, run the update again.")
        self._enter(scheduled, Phase.IN_SERVICE)
        self._admit_next()
        await self._stopped()

    async def _stopped(self) -> NoReturn:
        """A failure makes the engine drop its work, so it waits until no machine is half replaced."""
        while any(
            scheduled.phase in (Phase.CHANGING, Phase.RECOVERING) for scheduled in self._in_turn | self._out_of_turn
        ):
            await self._moved.wait()
        raise self._failure or RolloutError()

    def _admit_next(self) -> None:
        stuck = set() if self._failure else {one.group for one in self._stuck}
        while self._failure or len(self._in_turn) - len(self._stuck) < self.limit:
            if not (scheduled := next((one for one in self._waiting if one.group not in stuck), None)):
                return
            self._admit(scheduled)

    def _admit(self, scheduled: ScheduledMember) -> None:
        if scheduled in self._waiting:
            self._waiting.remove(scheduled)
            self._in_turn.add(scheduled)
            scheduled.admitted.set()

    def _enter(self, scheduled: ScheduledMember, phase: Phase) -> None:
        if scheduled.phase is not phase:
            scheduled.phase = phase
            self._wake()

    def _wake(self) -> None:
        self._moved.set()
        self._moved = asyncio.Event()


async def unless_interrupted(
    is_interrupted: Callable[[], Awaitable[bool]], drain: Awaitable[None], error: str = _INTERRUPTED
) -> None:
    """Asks once more after the drain has ended, since the engine would take the next step even after a Ctrl-C."""
    task = asyncio.ensure_future(drain)
    try:
        while True:
            if is_done := bool((await asyncio.wait([task], timeout=_WATCH_SECONDS))[0]):
                task.result()
            if await is_interrupted():
                raise RolloutError(error)
            if is_done:
                return
    finally:
        task.cancel()
        await asyncio.wait([task])


def _names(members: list[ScheduledMember]) -> str:
    return listed(one.host.member for one in members)
