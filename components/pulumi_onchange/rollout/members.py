"""A member of a rollout, and the rule for when it may go out of service. An update and a roll both go by these."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from enum import Enum, auto

from ..common.notes import Activity
from ..common.words import Effect
from .drivers import SURVEY_SECONDS, DrainDriver, Health, Host
from .processes import RolloutError

CONTROLLER_START_SECONDS = 300
"""How long a control node that has just been changed is given to answer."""
FIRST_PAUSE, LONGEST_PAUSE = 0.2, 5.0
_DONE_TO_IT = {
    Effect.CREATE: "made",
    Effect.RESTART: "restarted",
    Effect.REBUILD: "rebuilt",
    Effect.REPLACE: "replaced",
    Effect.DELETE: "deleted",
}


class Phase(Enum):
    IN_SERVICE = auto()
    DRAINING = auto()
    DRAINED = auto()
    CHANGING = auto()
    RECOVERING = auto()
    GONE = auto()


@dataclass(eq=False)
class ScheduledMember:
    """One member, as its limit sees it."""

    subject: str
    host: Host
    drivers: Sequence[DrainDriver]
    timeout: float
    is_interrupted: Callable[[], Awaitable[bool]] | None = None
    """Tells whether the operator has stopped the update."""
    group: str = ""
    """Its group in a cluster."""
    phase: Phase = Phase.IN_SERVICE
    effect: Effect | None = None
    """What disturbs it, if anything does."""
    health: Health = Health.UP
    surveyed_at: float = float("-inf")
    unanswered: RolloutError | None = None
    """Why its health is unknown."""
    patience: float = 0
    """How long to go on asking then."""
    admitted: asyncio.Event = field(default_factory=asyncio.Event)
    draining: asyncio.Task[None] | None = None
    needs_turn: bool = True
    """False where its change is known to be harmless. Should it be disturbed after all, it still waits for room."""
    has_room: bool = False
    """True where the limit is not this process's to keep."""

    @property
    def is_out(self) -> bool:
        return self.phase not in (Phase.IN_SERVICE, Phase.GONE)

    @property
    def drains(self) -> bool:
        return any(driver.drains for driver in self.drivers)

    def activity(self, actor: str, what: str) -> Activity | None:
        """For `onchange status`, from what it has just said."""
        text = f"{actor} is under way. It {what}."
        return Activity(self.phase in (Phase.DRAINING, Phase.DRAINED), text) if self.is_out else None

    def say_what_is_done(self, effect: Effect) -> None:
        is_drained = self.drains and self.is_out and effect is not Effect.CREATE
        self.host.say(f"{'is drained, and ' * is_drained}is being {_DONE_TO_IT.get(effect, 'updated')}")

    async def busy_until(self) -> str:
        return max([await driver.busy_until(self.host) for driver in self.drivers], default="")

    async def drain(self, effect: Effect) -> None:
        self.host.last_output, self.host.is_busy = "", False
        for driver in self.drivers:
            await driver.drain(self.host, effect)

    async def restore(self, effect: Effect) -> None:
        self.host.last_output, pause = "", FIRST_PAUSE
        async with self.within_its_timeout("was not ready") if self.timeout else nullcontext():
            for driver in reversed(self.drivers):
                while not await driver.restore(self.host, effect):
                    await asyncio.sleep(pause)
                    pause = min(pause * 1.5, LONGEST_PAUSE)
        if self.host.was_set_aside or self.health in (Health.SET_ASIDE, Health.ROLLING):
            self.surveyed_at = float("-inf")
            return
        self.health, self.surveyed_at = Health.UP, time.monotonic()
        is_checked = any(driver.checks for driver in self.drivers)
        self.host.say("is ready" if is_checked else "is done, and has no health check")

    @asynccontextmanager
    async def within_its_timeout(self, failed: str) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self.timeout):
                yield
        except TimeoutError:
            raise RolloutError(f"it {failed} within {self.timeout:g} seconds") from None

    def failure(self, error: RolloutError, advice: str) -> RolloutError:
        return RolloutError(f"{self.subject} stopped at {self.host.label}: {error}. {advice}{self.host.quoted_output}")


async def survey(members: Iterable[ScheduledMember]) -> None:
    """Asks those that are in service how they are, unless that is known from a short while ago."""
    started = time.monotonic()

    async def ask(scheduled: ScheduledMember) -> None:
        found = {Health.UP}
        for driver in scheduled.drivers:
            try:
                found.add(await driver.health(scheduled.host))
            except RolloutError as error:
                found.add(Health.UNKNOWN)
                scheduled.unanswered = error
            # Even asked only how it is, a `ready` command might undo the drain.
            if Health.ROLLING in found:
                break
        if scheduled.phase is Phase.IN_SERVICE and scheduled.surveyed_at < started:
            scheduled.health = next(health for health in Health if health in found)
            scheduled.surveyed_at = time.monotonic()

    def is_stale(scheduled: ScheduledMember) -> bool:
        is_settled = scheduled.health in (Health.UP, Health.SET_ASIDE)
        return started - scheduled.surveyed_at > (SURVEY_SECONDS if is_settled else FIRST_PAUSE)

    await asyncio.gather(*(ask(one) for one in members if one.phase is Phase.IN_SERVICE and is_stale(one)))


def in_the_way(scheduled: ScheduledMember, members: Iterable[ScheduledMember], limit: int) -> list[ScheduledMember]:
    """Those that leave no room for it, with those that are down first. One that is down itself needs no room."""
    if scheduled.health not in (Health.UP, Health.UNKNOWN):
        return []
    down, out, aside = [], [], 0
    for other in members:
        if other is scheduled or other.phase is Phase.GONE:
            continue
        is_anothers_trouble = other.group != scheduled.group and other.health in (Health.DOWN, Health.UNKNOWN)
        if other.is_out:
            out.append(other)
        elif other.health is Health.SET_ASIDE or (is_anothers_trouble and other.group and scheduled.group):
            aside += 1
        elif other.health is not Health.UP:
            down.append(other)
    # What is set aside counts, but never so that nothing could move.
    return [*down, *out] if len(down) + len(out) >= max(1, limit - aside) else []
