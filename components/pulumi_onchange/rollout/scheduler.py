"""Keeps the members that are out of service within one limit, and stops them all at the first failure."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NoReturn

from ..common.problems import listed
from ..common.words import Effect
from .drivers import DrainDriver, Health, Host, RolloutError

_SURVEY_SECONDS = 60
"""How long a member that was found up is believed to be, and the most that asking it may take."""
_SURVEYED_AT_ONCE = 16
_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 5.0
_WATCH_SECONDS = 1
_DONE_TO_IT = {
    Effect.RESTART: "restarted",
    Effect.REBUILD: "rebuilt",
    Effect.REPLACE: "replaced",
    Effect.DELETE: "deleted",
}


class Phase(Enum):
    IN_SERVICE = auto()
    DRAINING = auto()
    CHANGING = auto()
    RECOVERING = auto()
    GONE = auto()


@dataclass(eq=False)
class ScheduledMember:
    """One member, as its budget sees it."""

    subject: str
    host: Host
    drivers: Sequence[DrainDriver]
    timeout: float
    is_interrupted: Callable[[], Awaitable[bool]] | None = None
    """Tells whether the operator has stopped the update."""
    phase: Phase = Phase.IN_SERVICE
    effect: Effect | None = None
    """What disturbs it in this update, if anything does."""
    health: Health = Health.UP
    surveyed_at: float = float("-inf")
    admitted: asyncio.Event = field(default_factory=asyncio.Event)
    draining: asyncio.Task[None] | None = None
    needs_turn: bool = True
    """False where its change is known to be harmless. Should it be disturbed after all, it still waits for room."""

    @property
    def is_out(self) -> bool:
        return self.phase in (Phase.DRAINING, Phase.CHANGING, Phase.RECOVERING)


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
        scheduled.host.last_output, pause = "", _FIRST_PAUSE
        async with _within(scheduled, "was not ready"):
            for driver in reversed(scheduled.drivers):
                while not await driver.restore(scheduled.host, effect):
                    await asyncio.sleep(pause)
                    pause = min(pause * 1.5, _LONGEST_PAUSE)
        scheduled.health = Health.SET_ASIDE if scheduled.health is Health.SET_ASIDE else Health.UP
        scheduled.surveyed_at = time.monotonic()
        scheduled.host.say("is ready")

    async def _drain(self, scheduled: ScheduledMember, effect: Effect) -> None:
        async def drained() -> None:
            await self._room_for(scheduled, effect)
            scheduled.host.last_output = ""
            async with _within(scheduled, "was not drained"):
                for driver in scheduled.drivers:
                    await driver.drain(scheduled.host, effect)

        # A removal comes after the program's end, when the engine answers nothing in any case.
        is_interrupted = None if effect is Effect.DELETE else scheduled.is_interrupted
        work = asyncio.ensure_future(_unless(is_interrupted, drained()) if is_interrupted else drained())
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
        scheduled.host.say(f"is drained, and is being {_DONE_TO_IT.get(effect, 'updated')}")

    async def _room_for(self, scheduled: ScheduledMember, effect: Effect) -> None:
        """A member that leaves for good is not held up by one that is down."""
        is_leaving, deadline = effect is Effect.DELETE, time.monotonic() + scheduled.timeout
        while True:
            if not is_leaving:
                await self._survey()
            others = [one for one in self.members if one is not scheduled and one.phase is not Phase.GONE]
            out = [one for one in others if one.is_out]
            idle = [] if is_leaving else [one for one in others if not one.is_out]
            down = [one for one in idle if one.health is Health.DOWN]
            # What an admin has set aside counts, but never so that nothing could move.
            room = max(1, self.limit - sum(one.health is Health.SET_ASIDE for one in idle))
            if scheduled.health is not Health.UP or len(out) + len(down) < room:
                self._enter(scheduled, Phase.DRAINING)
                return
            for one in down:
                # This update may be what mends it.
                self._admit(one)
            names = listed(one.host.member for one in (*down, *out))
            scheduled.host.say(f"waits for {names}, since at most {self.limit} may be down")
            if out:
                deadline = time.monotonic() + scheduled.timeout
            elif time.monotonic() > deadline:
                scheduled.host.last_output = down[0].host.last_output
                raise RolloutError(
                    f"it would go over the limit of {self.limit}, with {names} down already. "
                    "Mend or remove what is down, or raise max_unavailable"
                )
            with suppress(TimeoutError):
                await asyncio.wait_for(self._moved.wait(), min(_LONGEST_PAUSE, scheduled.timeout / 2))

    async def _survey(self) -> None:
        at_once = asyncio.Semaphore(_SURVEYED_AT_ONCE)

        async def ask(scheduled: ScheduledMember) -> None:
            async with at_once:
                found = []
                try:
                    async with asyncio.timeout(min(scheduled.timeout, _SURVEY_SECONDS)):
                        found = [await driver.health(scheduled.host) for driver in scheduled.drivers]
                except TimeoutError:
                    found = [Health.DOWN]
            if scheduled.phase is Phase.IN_SERVICE and scheduled.surveyed_at < started:
                scheduled.health = next((bad for bad in (Health.SET_ASIDE, Health.DOWN) if bad in found), Health.UP)
                scheduled.surveyed_at = time.monotonic()

        async with self._surveying:
            started = time.monotonic()
            idle = (scheduled for scheduled in self.members if scheduled.phase is Phase.IN_SERVICE)
            stale = {Health.UP: _SURVEY_SECONDS, Health.SET_ASIDE: _SURVEY_SECONDS, Health.DOWN: _FIRST_PAUSE}
            await asyncio.gather(
                *(ask(scheduled) for scheduled in idle if started - scheduled.surveyed_at > stale[scheduled.health])
            )

    async def _stop(self, scheduled: ScheduledMember, error: RolloutError) -> NoReturn:
        if not self._failure:
            said = f" The last output was:\n{scheduled.host.last_output}" if scheduled.host.last_output else ""
            what = f"{scheduled.subject} stopped at {scheduled.host.member}: {error}"
            self._failure = RolloutError(f"{what}. To go on from there, run the update again.{said}")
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
        while self._waiting and (self._failure or len(self._in_turn) < self.limit):
            self._admit(self._waiting[0])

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


async def _unless(is_interrupted: Callable[[], Awaitable[bool]], drain: Awaitable[None]) -> None:
    """Asks once more after the drain has ended, since the engine would take the next step even after a Ctrl-C."""
    task = asyncio.ensure_future(drain)
    try:
        while True:
            if is_done := bool((await asyncio.wait([task], timeout=_WATCH_SECONDS))[0]):
                task.result()
            if await is_interrupted():
                raise RolloutError("the update was interrupted, and its machine was not touched")
            if is_done:
                return
    finally:
        task.cancel()


@asynccontextmanager
async def _within(scheduled: ScheduledMember, failed: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(scheduled.timeout):
            yield
    except TimeoutError:
        raise RolloutError(f"it {failed} within {scheduled.timeout:g} seconds") from None
