"""Keeps the members that are out of service within one limit, and stops them all at the first failure."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NoReturn

from ..catalog.words import Effect
from ..plan.problems import listed
from .care import Care, Health, Host, RolloutError

_SURVEY_SECONDS = 60
"""How long a member that was found up is believed to be, and the most that asking it may take."""
_SURVEYED_AT_ONCE = 16
_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 5.0


class Phase(Enum):
    IN_SERVICE = auto()
    DRAINING = auto()
    CHANGING = auto()
    RECOVERING = auto()
    GONE = auto()


@dataclass(eq=False)
class Unit:
    """One member, as its budget sees it."""

    subject: str
    host: Host
    cares: Sequence[Care]
    timeout: float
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
        self.units: list[Unit] = []
        self._waiting: deque[Unit] = deque()
        self._in_turn: set[Unit] = set()
        self._out_of_turn: set[Unit] = set()
        self._failure: RolloutError | None = None
        self._moved = asyncio.Event()
        self._surveying = asyncio.Lock()

    @asynccontextmanager
    async def turn(self, unit: Unit) -> AsyncIterator[None]:
        if unit.needs_turn:
            self._waiting.append(unit)
            self._admit_next()
            await unit.admitted.wait()
        else:
            self._out_of_turn.add(unit)
        try:
            if self._failure:
                await self._stopped()
            yield
        except RolloutError as error:
            await self._stop(unit, error)
        except Exception:
            # The engine reports this one itself.
            self._failure = self._failure or RolloutError(f"{unit.subject} stopped at {unit.host.member}.")
            raise
        finally:
            self._in_turn.discard(unit)
            self._out_of_turn.discard(unit)
            self._enter(unit, Phase.IN_SERVICE)
            self._admit_next()

    def begin(self, unit: Unit) -> None:
        """For a member that has no hooks, and so may be out of service for all of its turn."""
        self._enter(unit, Phase.CHANGING)

    async def disturb(self, unit: Unit, effect: Effect) -> None:
        """Returns once the member has room and is drained. Several steps of one member may ask."""
        if not unit.draining:
            unit.effect = effect
            unit.draining = asyncio.ensure_future(self._drain(unit, effect))
        await asyncio.shield(unit.draining)

    async def remove(self, unit: Unit) -> None:
        if unit.effect is not Effect.DELETE:
            unit.draining = None
        await self.disturb(unit, Effect.DELETE)
        self._enter(unit, Phase.GONE)

    async def recover(self, unit: Unit) -> None:
        self._enter(unit, Phase.RECOVERING)
        unit.host.last_output, pause = "", _FIRST_PAUSE
        async with _within(unit, "was not ready"):
            for care in reversed(unit.cares):
                while not await care.restore(unit.host, unit.effect or Effect.NONE):
                    await asyncio.sleep(pause)
                    pause = min(pause * 1.5, _LONGEST_PAUSE)
        unit.health = Health.SET_ASIDE if unit.health is Health.SET_ASIDE else Health.UP
        unit.surveyed_at = time.monotonic()
        unit.host.say("is ready")

    async def _drain(self, unit: Unit, effect: Effect) -> None:
        async def drained() -> None:
            await self._room_for(unit, effect)
            unit.host.last_output = ""
            async with _within(unit, "was not drained"):
                for care in unit.cares:
                    await care.drain(unit.host, effect)

        work = asyncio.ensure_future(drained())
        work.add_done_callback(lambda _: self._wake())
        while not (work.done() or self._failure):
            await self._moved.wait()
        if not work.done():
            work.cancel()
        elif isinstance(error := work.exception(), RolloutError):
            await self._stop(unit, error)
        else:
            work.result()
        if self._failure:
            self._enter(unit, Phase.IN_SERVICE)
            await self._stopped()
        self._enter(unit, Phase.CHANGING)
        unit.host.say(f"is drained, and has its {effect} now")

    async def _room_for(self, unit: Unit, effect: Effect) -> None:
        """A member that leaves for good is not held up by one that is down."""
        is_leaving, deadline = effect is Effect.DELETE, time.monotonic() + unit.timeout
        while True:
            if not is_leaving:
                await self._survey()
            others = [one for one in self.units if one is not unit and one.phase is not Phase.GONE]
            out = [one for one in others if one.is_out]
            idle = [] if is_leaving else [one for one in others if not one.is_out]
            down = [one for one in idle if one.health is Health.DOWN]
            # What an admin has set aside counts, but never so that nothing could move.
            room = max(1, self.limit - sum(one.health is Health.SET_ASIDE for one in idle))
            if unit.health is not Health.UP or len(out) + len(down) < room:
                self._enter(unit, Phase.DRAINING)
                return
            for one in down:
                # This update may be what mends it.
                self._admit(one)
            names = listed(one.host.member for one in (*down, *out))
            unit.host.say(f"waits for {names}, since at most {self.limit} may be down")
            if out:
                deadline = time.monotonic() + unit.timeout
            elif time.monotonic() > deadline:
                unit.host.last_output = down[0].host.last_output
                raise RolloutError(
                    f"it would go over the limit of {self.limit}, with {names} down already. "
                    "Mend or remove what is down, or raise max_unavailable"
                )
            with suppress(TimeoutError):
                await asyncio.wait_for(self._moved.wait(), min(_LONGEST_PAUSE, unit.timeout / 2))

    async def _survey(self) -> None:
        at_once = asyncio.Semaphore(_SURVEYED_AT_ONCE)

        async def ask(unit: Unit) -> None:
            async with at_once:
                found = []
                try:
                    async with asyncio.timeout(min(unit.timeout, _SURVEY_SECONDS)):
                        found = [await care.health(unit.host) for care in unit.cares]
                except TimeoutError:
                    found = [Health.DOWN]
            if unit.phase is Phase.IN_SERVICE and unit.surveyed_at < started:
                unit.health = next((bad for bad in (Health.SET_ASIDE, Health.DOWN) if bad in found), Health.UP)
                unit.surveyed_at = time.monotonic()

        async with self._surveying:
            started = time.monotonic()
            idle = (unit for unit in self.units if unit.phase is Phase.IN_SERVICE)
            stale = {Health.UP: _SURVEY_SECONDS, Health.SET_ASIDE: _SURVEY_SECONDS, Health.DOWN: _FIRST_PAUSE}
            await asyncio.gather(*(ask(unit) for unit in idle if started - unit.surveyed_at > stale[unit.health]))

    async def _stop(self, unit: Unit, error: RolloutError) -> NoReturn:
        if not self._failure:
            said = f" The last output was:\n{unit.host.last_output}" if unit.host.last_output else ""
            self._failure = RolloutError(f"{unit.subject} stopped at {unit.host.member}: {error}.{said}")
        self._enter(unit, Phase.IN_SERVICE)
        self._admit_next()
        await self._stopped()

    async def _stopped(self) -> NoReturn:
        """A failure makes the engine drop its work, so it waits until no machine is half replaced."""
        while any(unit.phase in (Phase.CHANGING, Phase.RECOVERING) for unit in self._in_turn | self._out_of_turn):
            await self._moved.wait()
        raise self._failure or RolloutError()

    def _admit_next(self) -> None:
        while self._waiting and (self._failure or len(self._in_turn) < self.limit):
            self._admit(self._waiting[0])

    def _admit(self, unit: Unit) -> None:
        if unit in self._waiting:
            self._waiting.remove(unit)
            self._in_turn.add(unit)
            unit.admitted.set()

    def _enter(self, unit: Unit, phase: Phase) -> None:
        if unit.phase is not phase:
            unit.phase = phase
            self._wake()

    def _wake(self) -> None:
        self._moved.set()
        self._moved = asyncio.Event()


@asynccontextmanager
async def _within(unit: Unit, failed: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(unit.timeout):
            yield
    except TimeoutError:
        raise RolloutError(f"it {failed} within {unit.timeout:g} seconds") from None
