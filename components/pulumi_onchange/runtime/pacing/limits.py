"""Lets the members of a component change within its limit. rollouts.py adds drains and health checks to that."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, compress
from pathlib import Path
from weakref import WeakKeyDictionary

import pulumi

from ...common import paths
from ...common.notes import CHANGING, RESTARTING
from ...common.problems import Problem, Refusal, listed
from ...plan import expected, failed_updates, stopped
from ...plan.expected import ExpectedChange
from ...plan.limit import Limit
from ...plan.planner import Planned
from ...plan.prior.status import MemberStatus
from ...rollout.args import PoolRollout, Rollout
from ...rollout.drivers import Host
from ...rollout.members import ScheduledMember
from ...rollout.pace import Pace
from ...rollout.processes import RolloutError
from ...rollout.scheduler import Budget
from .. import end_of_program, engine, machine_lookups, progress
from ..cluster import Part
from ..context import RegistrationContext
from ..members import Gate, RegisteredMember, Turn
from ..sdk_patches import sdk_internals
from ..values import quietly

_PATIENCE_SECONDS = 10
_DISTURBED = (ExpectedChange.DISTURBED, ExpectedChange.DISTURBED_AGAIN)


@dataclass
class SharedBudget:
    limit: Limit
    budget: Budget
    name: str | None
    running: int = 0
    was_left_unfinished: bool = False
    have_queued: list[asyncio.Future[None]] = field(default_factory=list)
    """For each component: done once those of its members that may be down are waiting for their turns."""


_shared_budgets: WeakKeyDictionary[engine.Engine, dict[object, SharedBudget]] = WeakKeyDictionary()


def join(context: RegistrationContext, limit: Limit, name: str | None, has_hooks: bool) -> SharedBudget:
    """The budget of this name, or else one for the component alone."""
    shared = SharedBudget(limit, Budget(1), name)
    if name is not None:
        shared = _shared_budgets.setdefault(engine.current(), {}).setdefault((name, has_hooks), shared)
    if shared.limit != limit:
        reason = f"is {limit} here and {shared.limit} in another component of the budget {name!r}. Give all the same."
        raise Refusal(Problem("max_unavailable", reason))
    statuses = [member.status for member in context.first.members if member.status is not MemberStatus.NEW]
    shared.running += len(statuses)
    shared.was_left_unfinished |= any(status is not MemberStatus.IN_SERVICE for status in statuses)
    shared.budget.limit = limit.among(shared.running)
    return shared


class LimitStrategy:
    """The members wait in the program, and record no dependency.

    A recorded chain overflows the SDK's cycle check at a few hundred members, and leaves old engines with a broken
    state when they resume a replacement that failed.
    """

    _rollout: Rollout | PoolRollout | None = None

    def __init__(self, context: RegistrationContext, shared: SharedBudget, part: Part | None) -> None:
        self._part = part
        self._context, self._prior, self._shared, self._budget = context, context.first.prior, shared, shared.budget
        self._opened: dict[RegisteredMember, Turn] = {}
        self._finished: dict[RegisteredMember, asyncio.Future[Mapping[str, object]]] = {}
        self._expected: dict[RegisteredMember, ExpectedChange] = {}
        self._has_queued: asyncio.Future[None] = asyncio.get_event_loop().create_future()
        self._were_changing = self._prior.stack.noted(CHANGING)
        is_unfinished = self._were_changing or self._prior.stack.noted(RESTARTING)
        if not pulumi.runtime.is_dry_run() and (is_unfinished or context.disturbed(context.first)):
            # Notes reach the stack's outputs only if they are watched from before the main module ends.
            progress.current()
        shared.have_queued.append(self._has_queued)
        must_wait = shared.name and sdk_internals.is_in_main_module() and not pulumi.runtime.is_dry_run()
        self._others_declared = end_of_program.current().hold() if must_wait else None

    def turn(self, member: RegisteredMember) -> Turn | None:
        name = member.first.machine.child.name
        # This update may fail too, before it gets to the member.
        if (unfinished := self._were_changing.get(name)) and not pulumi.runtime.is_dry_run():
            progress.current().note(CHANGING, name, unfinished)
        if member.first.stored.is_left_stopped and not pulumi.runtime.is_dry_run():
            progress.current().note(RESTARTING, name, stopped.serial_of(member.first.machine))
        if self._never_waits(member):
            return None
        loop = asyncio.get_event_loop()
        turn = self._opened[member] = Turn(loop.create_future(), loop.create_future())
        turn.of_the_rest.add_done_callback(partial(_follow, turn.of_addresses))
        return turn

    def hooks(self, member: RegisteredMember, planned: Planned) -> pulumi.ResourceHookBinding | None:
        return None

    def start(self, members: Sequence[RegisteredMember]) -> None:
        self._started = quietly(self._start([member for member in members if member in self._opened]))

    async def _start(self, members: list[RegisteredMember]) -> None:
        """Those that an earlier update may have left down go first, so that no more go down beside them."""
        # A refusal reaches each member by itself, and one without an expected change takes a turn.
        with suppress(Exception):
            await self._context.component.urn.future()
            for member in members if not pulumi.runtime.is_dry_run() else ():
                planned, looked_up = await member.settled(), await self._context.looked_up()
                self._expected[member] = expected.expected_change(
                    planned, self._prior.of_member(planned.member.key), looked_up
                )
                # A member that is down may be in a component that needs this one's addresses, as compute nodes do.
                if self._shared.name and self._shared.was_left_unfinished and expected.keeps_its_addresses(planned):
                    await self._let_addresses_go(member)
            await self._look_for_members_that_are_down()
        by_change = defaultdict(list)
        for member in members:
            by_change[self._expected.get(member, ExpectedChange.DISTURBED)].append(member)
        self._queue(by_change[ExpectedChange.DOWN], by_change[ExpectedChange.UNCHANGED])
        self._queue(by_change[ExpectedChange.HARMLESS])
        self._has_queued.set_result(None)
        disturbed, again = by_change[ExpectedChange.DISTURBED], by_change[ExpectedChange.DISTURBED_AGAIN]
        if (disturbed or again) and self._others_declared:
            await self._others_have_queued(self._others_declared)
        # The last that an unfinished update got to is the likeliest to be unwell.
        self._queue(disturbed, again[::-1])

    async def _look_for_members_that_are_down(self) -> None:
        """Only where members must wait for each other, since it asks the cloud once for each."""
        disturbed = [member for member, change in self._expected.items() if change is ExpectedChange.DISTURBED]
        if self._shared.running > self._budget.limit:
            component = self._context.component
            answers = await asyncio.gather(
                *(machine_lookups.is_gone(component, one.first.machine) for one in disturbed)
            )
            self._expected |= dict.fromkeys(compress(disturbed, answers), ExpectedChange.DOWN)
            self._shared.was_left_unfinished |= any(answers)
            members = list(self._expected) if any(one in _DISTURBED for one in self._expected.values()) else []
            answers = await asyncio.gather(*(machine_lookups.is_unlinked(component, one.first) for one in members))
            self._expected |= dict.fromkeys(compress(members, answers), ExpectedChange.DOWN)
            self._shared.was_left_unfinished |= any(answers)

    async def _let_addresses_go(self, member: RegisteredMember) -> None:
        self._opened[member].of_addresses.set_result(None)

    def _queue(self, *groups: Sequence[RegisteredMember]) -> None:
        for member in chain(*groups):
            self._finished[member] = quietly(self._open_or_fail(member))

    async def _others_have_queued(self, declared: asyncio.Future[None]) -> None:
        """Another component of the budget may have a member down. It may also be waiting for this one."""
        with suppress(Exception):
            await declared
        if self._shared.was_left_unfinished:
            await asyncio.wait(self._shared.have_queued, timeout=_PATIENCE_SECONDS)

    async def finish(self, member: RegisteredMember) -> Mapping[str, object]:
        """Waits until the member is done with, and gives what the record should keep of that."""
        await self._started
        return await self._finished[member] if member in self._finished else {}

    def for_the_record(self) -> dict[str, object]:
        return {"max_unavailable": self._budget.limit, "budget": self._shared.name, "drains": False}

    async def pace(self, members: Sequence[RegisteredMember]) -> Pace:
        urn = await self._context.component.urn.future() or ""
        leader = await self._part.cluster.groups[0].component.urn.future() if self._part else None
        nodes = self._context.catalog[self._context.first.machine_type].nodes
        return Pace(
            urn,
            self._budget.limit,
            f"{bool(self._rollout)} {self._shared.name or urn}",
            {one.first.member.key: (await one.settled()).names() for one in members},
            {one.first.member.key: one.first.variables() for one in members},
            self._rollout,
            nodes.label if nodes else "",
            leader,
            str(Path.cwd()),
            dict(os.environ),
            sdk_internals.config_secrets(),
        )

    def _never_waits(self, member: RegisteredMember) -> bool:
        return pulumi.runtime.is_dry_run() or member.first.status is MemberStatus.NEW

    async def _open_or_fail(self, member: RegisteredMember) -> Mapping[str, object]:
        opened = self._opened[member].of_the_rest
        try:
            return await self._see_through(member, opened)
        except Exception as error:
            failure = pulumi.RunError(str(error)) if isinstance(error, RolloutError) else error
            # A failure that comes before the turn must reach the children that wait for it.
            if not opened.done():
                opened.set_exception(failure)
                opened.exception()
            raise failure from None

    async def _see_through(self, member: RegisteredMember, opened: Gate) -> Mapping[str, object]:
        await member.settled()
        if self._expected.get(member) is ExpectedChange.HARMLESS:
            opened.set_result(None)
            return {}
        scheduled = ScheduledMember(self._context.subject, Host(member.first.member.key, "", "", lambda _: None), (), 0)
        async with self._budget.turn(scheduled):
            self._budget.begin(scheduled)
            await self._change(member, opened)
        return {}

    async def _change(self, member: RegisteredMember, opened: Gate) -> None:
        machine = (await member.settled()).machine
        is_disturbed = self._expected.get(member) in _DISTURBED
        # If a change in place fails, a refresh leaves no trace of it.
        in_place = failed_updates.in_doubt(machine) if is_disturbed and not expected.is_replaced(machine) else {}
        is_targeted = self._context.roll.targets(machine.child.name)
        if in_place and is_targeted:
            await self._note(CHANGING, machine, listed(paths.snake(paths.show(path)) for path in in_place))
        if must_run_again := is_targeted and await self._must_run_again(member):
            await self._note(RESTARTING, machine, stopped.serial_of(machine))
        opened.set_result(None)
        if failed := await member.failure:
            raise RolloutError(f"{failed} failed")
        if in_place:
            await self._note(CHANGING, machine, None)
        if must_run_again:
            await self._note(RESTARTING, machine, None)

    async def _must_run_again(self, member: RegisteredMember) -> bool:
        """Whether it is about to be restarted. One that someone has powered off stays so."""
        planned = await member.settled()
        machine = planned.machine
        if not (stopped.can_be_left_stopped(machine) and stopped.restarts(machine)) or expected.is_replaced(machine):
            return False
        return planned.stored.is_left_stopped or not await machine_lookups.is_stopped(self._context.component, machine)

    async def _note(self, topic: str, machine: Planned, value: str | None) -> None:
        progress.current().note(topic, machine.child.name, value)
        await progress.current().save()


def _follow(follower: Gate, leader: Gate) -> None:
    if follower.done() or leader.cancelled():
        return
    if error := leader.exception():
        follower.set_exception(error)
        follower.exception()
    else:
        follower.set_result(None)
