"""Rolls members with no engine running: drains the idle first, and has those that are ready changed together."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from ..common.problems import listed
from ..common.words import Effect
from .drivers import Health
from .members import CONTROLLER_START_SECONDS, LONGEST_PAUSE, Phase, ScheduledMember, in_the_way, survey
from .processes import RolloutError

MAX_BATCH = 200
"""Keeps each update short, and its command line too."""
LOCK_PAUSE_SECONDS = 15
_TICK_SECONDS = 0.5
_NEVER = float("-inf")
_ADVICE = "Run the same command again to go on. `onchange status` shows what is still drained."


class StackIsBusy(Exception):
    """Another update is running, so this one has not begun."""


class TooLate(Exception):
    """The roll was stopped while the update was being checked, so it has not begun."""


@dataclass(eq=False)
class SharedLimit:
    limit: int
    members: list[ScheduledMember] = field(default_factory=list)
    """All that count against it, whether or not they are rolled."""


@dataclass(eq=False)
class RolledMember:
    member: ScheduledMember
    shared: SharedLimit
    effect: Effect | None
    """What disturbs it. None where its change is harmless."""
    has_machine: bool = True
    needs_change: bool = True
    """False where it only has to be put back in service."""
    leader: str | None = None
    """The group that goes before its own."""
    phase: Phase = Phase.IN_SERVICE
    is_done: bool = False


class Stack(Protocol):
    def note(self, rolled: RolledMember) -> None:
        """Keeps, for a later roll, that the member is out of service or that it is done."""

    async def change(self, batch: Sequence[RolledMember], may_start: Callable[[], bool]) -> Sequence[RolledMember]:
        """Runs one update, or raises StackIsBusy or TooLate. Gives those left out, whose drains may be undone."""


class Controller:
    def __init__(
        self, members: Sequence[RolledMember], stack: Stack, waits: bool = True, until: float = float("inf")
    ) -> None:
        """Unless it `waits`, it ends when only busy members are left. `until` is in seconds since the epoch."""
        self._all, self._stack, self._waits, self._until = members, stack, waits, until
        self._queued = [one for one in members if one.needs_change]
        self._started = [one for one in members if not one.needs_change]
        self._tasks: set[asyncio.Task[None]] = set()
        self._failure: Exception | None = None
        self._moved = asyncio.Event()
        self._began = time.monotonic()
        self._moved_at = self._looked_at = self._locked_at = _NEVER
        self._unanswered_since: dict[SharedLimit, float] = {}

    def stop(self) -> None:
        """Starts nothing more. Members that are being changed are still seen through."""
        self._until = _NEVER
        self._wake()

    async def run(self) -> list[RolledMember]:
        """Gives the members that still wait."""
        try:
            for one in self._started:
                self._restore(one)
            while not await self._step():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._moved.wait(), _TICK_SECONDS)
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._failure:
            raise self._failure
        return [one for one in self._all if not one.is_done]

    async def _step(self) -> bool:
        """Whether the roll is over."""
        self._moved.clear()
        self._started = [one for one in self._started if not one.is_done]
        is_due = self._looked_at <= self._moved_at or time.monotonic() - self._looked_at >= LONGEST_PAUSE
        if self._may_start and is_due:
            await self._start_drains()
        if self._may_start:
            self._start_an_update()
        return not self._moved.is_set() and self._is_over

    @property
    def _may_start(self) -> bool:
        return not self._failure and time.time() < self._until

    @property
    def _is_over(self) -> bool:
        if self._in(Phase.CHANGING, Phase.RECOVERING):
            return False
        if not self._may_start or not (self._queued or self._started):
            return True
        if not self._waits:
            has_work = self._in(Phase.DRAINED) and self._locked_at == _NEVER
            return not (has_work or self._unanswered_since or self._may_be_nearly_drained)
        # With nothing started, the rest wait for members that are down and that this roll cannot mend.
        waited = time.monotonic() - max(self._began, self._moved_at)
        return not (self._started or self._unanswered_since) and waited >= max(q.member.timeout for q in self._queued)

    @property
    def _may_be_nearly_drained(self) -> bool:
        return not all(one.member.host.is_busy for one in self._in(Phase.DRAINING))

    def _in(self, *phases: Phase) -> list[RolledMember]:
        return [one for one in self._started if one.phase in phases]

    async def _start_drains(self) -> None:
        self._looked_at = time.monotonic()
        unfinished = {one.member.group for one in (*self._queued, *self._started)}
        by_limit = defaultdict(list)
        for one in self._queued:
            if not one.effect or one.member.health is Health.ROLLING:
                self._start(one)
            elif one.leader not in unfinished:
                by_limit[one.shared].append(one)
        self._unanswered_since = {key: since for key, since in self._unanswered_since.items() if key in by_limit}
        for shared, waiting in by_limit.items():
            # While the roll's own drains fill the limit, which can be for days, no other member is asked anything.
            has_room = sum(one.is_out for one in shared.members) < shared.limit
            if has_room or shared in self._unanswered_since or waiting[0].member.surveyed_at == _NEVER:
                await survey(shared.members)
            if self._have_answered(shared, waiting):
                await self._fill(shared, waiting)
        self._queued = [one for one in self._queued if one.phase is Phase.IN_SERVICE and not one.is_done]

    def _have_answered(self, shared: SharedLimit, waiting: Sequence[RolledMember]) -> bool:
        """A control node that has answered before, or that this roll has changed, is given time."""
        member = next((one.member for one in waiting if one.member.health is Health.UNKNOWN), None)
        if not (member and member.unanswered):
            self._unanswered_since.pop(shared, None)
            return True
        patience = 0 if self._moved_at == _NEVER else min(member.timeout, CONTROLLER_START_SECONDS)
        if time.monotonic() - self._unanswered_since.setdefault(shared, time.monotonic()) >= patience:
            self._failure = self._failure or member.failure(member.unanswered, _ADVICE)
        else:
            member.host.say("waits for the control node to answer")
        return False

    async def _fill(self, shared: SharedLimit, waiting: Sequence[RolledMember]) -> None:
        up = [one for one in waiting if one.member.health is Health.UP]
        for down in (one for one in waiting if one.member.health is not Health.UP):
            self._start(down)
        one_of_each_group = {one.member.group: one.member for one in up}.values()
        if any(not in_the_way(member, shared.members, shared.limit) for member in one_of_each_group):
            ends = await asyncio.gather(*(one.member.busy_until() for one in up))
            up = [up[at] for at in sorted(range(len(up)), key=ends.__getitem__)]
        full: set[str] = set()
        for one in (one for one in up if one.member.group not in full):
            if not (others := in_the_way(one.member, shared.members, shared.limit)):
                self._start(one)
                continue
            full.add(one.member.group)
            if down_already := [other.host.label for other in others if not other.is_out]:
                one.member.host.say(f"waits for {listed(down_already)}, since at most {shared.limit} may be down")

    def _start(self, one: RolledMember) -> None:
        if not self._may_start:
            return
        self._started.append(one)
        if one.effect and one.has_machine:
            self._drain(one)
        else:
            self._enter(one, Phase.DRAINED)

    def _drain(self, one: RolledMember) -> None:
        async def drain() -> None:
            await one.member.drain(one.effect or Effect.UPDATE)
            self._enter(one, Phase.DRAINED)

        one.member.host.is_busy = False
        self._enter(one, Phase.DRAINING)
        self._spawn(drain, one.member)

    def _start_an_update(self) -> None:
        now = time.monotonic()
        # A moment more lets those whose work ends together share the update.
        is_early = self._may_be_nearly_drained or (self._in(Phase.DRAINING) and now - self._moved_at < _TICK_SECONDS)
        if is_early or self._in(Phase.CHANGING) or now - self._locked_at < LOCK_PAUSE_SECONDS:
            return
        first = {one.member.group for one in self._in(Phase.DRAINED, Phase.RECOVERING)}
        if batch := [one for one in self._in(Phase.DRAINED) if one.leader not in first][:MAX_BATCH]:
            for one in batch:
                self._enter(one, Phase.CHANGING)
            self._spawn(lambda: self._change(batch))

    async def _change(self, batch: Sequence[RolledMember]) -> None:
        try:
            left_out = await self._stack.change(batch, lambda: self._may_start)
        except Exception as error:
            for one in batch:
                self._enter(one, Phase.DRAINED)
            if isinstance(error, TooLate):
                return
            if not isinstance(error, StackIsBusy):
                raise
            self._locked_at = time.monotonic()
            for one in batch:
                one.member.host.say("waits for another update of the stack to end")
            return
        for one in batch:
            self._drain(one) if one in left_out else self._restore(one)

    def _restore(self, one: RolledMember) -> None:
        async def restore() -> None:
            one.member.health = Health.UP
            try:
                if one.effect:
                    await one.member.restore(one.effect)
                one.is_done = True
            finally:
                self._enter(one, Phase.IN_SERVICE if one.is_done else Phase.DRAINED)

        self._enter(one, Phase.RECOVERING)
        self._spawn(restore, one.member)

    def _spawn(self, work: Callable[[], Coroutine[None, None, None]], member: ScheduledMember | None = None) -> None:
        async def watched() -> None:
            try:
                await work()
            except RolloutError as error:
                self._failure = self._failure or (member.failure(error, _ADVICE) if member else error)
            except Exception as error:
                self._failure = self._failure or error
            self._wake()

        self._tasks.add(task := asyncio.ensure_future(watched()))
        task.add_done_callback(self._tasks.discard)

    def _enter(self, one: RolledMember, phase: Phase) -> None:
        one.phase = phase
        one.member.phase = phase if one.effect else Phase.IN_SERVICE
        self._stack.note(one)
        self._wake()

    def _wake(self) -> None:
        self._moved_at = time.monotonic()
        self._moved.set()
