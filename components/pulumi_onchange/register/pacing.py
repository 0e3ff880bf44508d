"""Lets the members of a component change within its limit. rollouts.py adds drains and health checks to that."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import pulumi

from ..plan import foresight
from ..plan.foresight import Outlook
from ..plan.limit import Limit
from ..plan.planner import Planned, PlannedMember
from ..plan.problems import Problem, Refusal
from ..rollout.budget import Budget, Unit
from ..rollout.care import Host, RolloutError
from . import engine
from .family import Family
from .members import Gate, Registered
from .values import quietly


@dataclass
class SharedBudget:
    limit: Limit
    budget: Budget
    name: str | None
    running: int = 0


_shared_budgets: WeakKeyDictionary[engine.Engine, dict[object, SharedBudget]] = WeakKeyDictionary()


def join(family: Family, limit: Limit, name: str | None, has_hooks: bool) -> SharedBudget:
    """The budget of this name, or else one for the component alone."""
    shared = SharedBudget(limit, Budget(1), name)
    if name is not None:
        shared = _shared_budgets.setdefault(engine.current(), {}).setdefault((name, has_hooks), shared)
    if shared.limit != limit:
        reason = f"is {limit} here and {shared.limit} in another component of the budget {name!r}. Give all the same."
        raise Refusal(Problem("max_unavailable", reason))
    shared.running += sum(not is_new(family, member) for member in family.first.members)
    shared.budget.limit = limit.among(shared.running)
    return shared


def is_new(family: Family, member: PlannedMember) -> bool:
    """One whose machine a failed update deleted is down, and not new."""
    return not member.machine.deployed and not family.first.past.was_in_service(member.member.key)


class Pacing:
    """The members wait in the program, and record no dependency.

    A recorded chain overflows the SDK's cycle check at a few hundred members, and leaves old engines with a broken
    state when they resume a replacement that failed.
    """

    def __init__(self, family: Family, shared: SharedBudget) -> None:
        self._family, self._past, self._shared, self._budget = family, family.first.past, shared, shared.budget
        self._opened: dict[Registered, Gate] = {}
        self._finished: dict[Registered, asyncio.Future[Mapping[str, object]]] = {}
        self._outlooks: dict[Registered, Outlook] = {}

    def turn(self, member: Registered) -> Gate | None:
        if self._never_waits(member):
            return None
        return self._opened.setdefault(member, asyncio.get_event_loop().create_future())

    def hooks(self, member: Registered, planned: Planned) -> pulumi.ResourceHookBinding | None:
        return None

    def start(self, members: Sequence[Registered]) -> None:
        self._started = quietly(self._start([member for member in members if member in self._opened]))

    async def _start(self, members: list[Registered]) -> None:
        """Those that an earlier update may have left down go first, so that no more go down beside them."""
        # A refusal reaches each member by itself, and one without an outlook takes a turn.
        with suppress(Exception):
            for member in members if not pulumi.runtime.is_dry_run() else ():
                planned, looked_up = await member.settled(), await self._family.looked_up()
                self._outlooks[member] = foresight.outlook(planned, self._past.of_member(planned.member.key), looked_up)
        for member in sorted(members, key=lambda member: self._outlooks.get(member, Outlook.DISTURBED)):
            self._finished[member] = quietly(self._open_or_fail(member))

    async def finish(self, member: Registered) -> Mapping[str, object]:
        """Waits until the member is done with, and gives what the record should keep of that."""
        await self._started
        return await self._finished[member] if member in self._finished else {}

    def for_the_record(self) -> dict[str, object]:
        return {"max_unavailable": self._budget.limit, "budget": self._shared.name, "drains": False}

    def _never_waits(self, member: Registered) -> bool:
        return pulumi.runtime.is_dry_run() or is_new(self._family, member.first)

    async def _open_or_fail(self, member: Registered) -> Mapping[str, object]:
        opened = self._opened[member]
        try:
            return await self._see_through(member, opened)
        except Exception as error:
            failure = pulumi.RunError(str(error)) if isinstance(error, RolloutError) else error
            # A failure that comes before the turn must reach the children that wait for it.
            if not opened.done():
                opened.set_exception(failure)
                opened.exception()
            raise failure from None

    async def _see_through(self, member: Registered, opened: Gate) -> Mapping[str, object]:
        await member.settled()
        if self._outlooks.get(member) is Outlook.HARMLESS:
            opened.set_result(None)
            return {}
        unit = Unit(self._family.subject, Host(member.first.member.key, "", "", lambda _: None), (), 0)
        async with self._budget.turn(unit):
            self._budget.begin(unit)
            await self._change(member, opened)
        return {}

    async def _change(self, member: Registered, opened: Gate) -> None:
        opened.set_result(None)
        if failed := await member.failure:
            raise RolloutError(f"{failed} failed")
