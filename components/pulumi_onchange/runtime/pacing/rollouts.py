"""The pace of a component that has a rollout. It joins the engine's hooks to a budget."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

import pulumi

from ...common import paths, urns
from ...common.notes import DRAINED
from ...common.problems import Problem, Refusal, listed
from ...common.words import Effect
from ...plan import expected, outputs, pending
from ...plan.expected import ExpectedChange
from ...plan.lazy import peek, present, secret_if
from ...plan.limit import Limit
from ...plan.pending import States
from ...plan.planner import Planned, PlannedMember
from ...plan.prior.state import State
from ...plan.prior.status import MemberStatus
from ...plan.safety import refusals
from ...rollout.args import TIMEOUT_SECONDS, Rollout
from ...rollout.drivers import Commands, DrainDriver, Host, RolloutError
from ...rollout.scheduler import ScheduledMember
from ...rollout.slurm import Slurm
from .. import engine, progress, values
from ..context import RegistrationContext
from ..members import Gate, RegisteredMember, Turn
from ..values import quietly
from . import hooks, limits
from .drain_note import DrainNote
from .limits import LimitStrategy, SharedBudget

Leader = Callable[[], Awaitable[object]]
"""Waits until another component is in service, through which this one's members are drained."""


def strategy(
    context: RegistrationContext, spec: Mapping[str, object], budget_name: str | None, leader: Leader | None
) -> LimitStrategy:
    """`budget_name` is for a component that has no rollout to name its budget in."""
    rollout, prior = cast(Rollout | None, spec.get("rollout")), context.first.prior
    shared = limits.join(context, Limit.of(spec), rollout.get("budget") if rollout else budget_name, bool(rollout))
    if rollout and not engine.current().is_mocked:
        return _RolloutStrategy(context, shared, rollout, leader)
    had_hooks = any(home and home.record.has_hooks for home in {prior.component, *prior.homes.values()})
    # An update that failed may have left hooks, and no record of them.
    may_have_hooks = had_hooks or any(not member.stored.is_recorded for member in context.first.members)
    if may_have_hooks and engine.current().is_recent:
        _let_all_through(context)
    for name in (member.machine.child.name for member in context.first.members if member.stored.is_drained):
        pulumi.log.warn(f"{name} is drained, and has no rollout now. Put it back in service by hand.")
    return LimitStrategy(context, shared)


def _let_all_through(context: RegistrationContext) -> None:
    """The state names our hooks, also for a child that its member has lost and that needs no drain."""
    prior, urns_to_pass = context.first.prior, hooks.current().let_through
    urns_to_pass.update(stored.urn for stored in prior.children.values())
    if prior.component:
        urns_to_pass.update(one.urn for one in prior.stack.named_after(prior.component, prior.component.parts.name))
    for machine in filter(None, (member.machine.deployed for member in context.first.members)):
        if (home := prior.stack.parent_of(machine)) and home is not prior.component:
            urns_to_pass.update(one.urn for one in prior.stack.named_after(home, machine.parts.name))


class _RolloutStrategy(LimitStrategy):
    def __init__(
        self, context: RegistrationContext, shared: SharedBudget, settings: Rollout, leader: Leader | None
    ) -> None:
        super().__init__(context, shared)
        self._leader = leader
        self._timeout = settings.get("timeout_seconds", TIMEOUT_SECONDS)
        self._drivers: list[DrainDriver] = [Slurm(settings["slurm"].get("via", ()))] if "slurm" in settings else []
        self._drivers.append(Commands(settings.get("drain", ()), settings.get("ready", ())))
        self._drains = "drain" in settings or "slurm" in settings
        self._scheduled_members: dict[RegisteredMember, ScheduledMember] = {}
        self._progress = progress.current()
        _let_all_through(context)
        self._watch_removals()
        # Until a member's arguments are known, only the replacement of one of them can bring the engine here.
        for stored in self._prior.children.values():
            hooks.current().of_members[stored.urn] = hooks.refuse_out_of_turn

    def turn(self, member: RegisteredMember) -> Turn | None:
        """A member counts against the budget from now on, however long its arguments take to be known."""
        planned, key = member.first, member.first.member.key
        recorded = self._prior.of_member(key)
        hostname, address = _names(planned, _deployed(planned))
        note, noted = _note_of(planned), self._prior.stack.noted(DRAINED)
        # This update may fail too, before it gets to the member.
        if _takes_turns(planned) and not pulumi.runtime.is_dry_run():
            for effect in {noted[name] for name in note.machines if name in noted}:
                note.set(effect)
        self._scheduled_members[member] = self._scheduled(
            key, note, hostname or recorded.hostname, address or recorded.address
        )
        if not self._leader:
            self._join(member)
        return super().turn(member)

    def _join(self, member: RegisteredMember) -> None:
        if _takes_turns(member.first):
            self._budget.join(self._scheduled_members[member])

    def start(self, members: Sequence[RegisteredMember]) -> None:
        self._leader_is_ready = quietly(self._wait_for_the_leader())
        super().start(members)

    async def _wait_for_the_leader(self) -> None:
        """Until it is ready, the members cannot be asked how they are, and must not hold it up."""
        if self._leader:
            await self._leader()
        for member in self._scheduled_members:
            self._join(member)

    async def _let_addresses_go(self, member: RegisteredMember) -> None:
        await self._answer_hooks(member)
        await super()._let_addresses_go(member)

    async def _answer_hooks(self, member: RegisteredMember) -> None:
        parent = await self._context.component.urn.future() or ""
        for one in (await member.settled()).children:
            handler = partial(self._before_or_give_up, member, self._scheduled_members[member], one)
            for urn in filter(None, (urns.of_child(parent, *one.child.key), one.alias)):
                hooks.current().of_members[urn] = handler

    def hooks(self, member: RegisteredMember, planned: Planned) -> pulumi.ResourceHookBinding | None:
        if planned.facts.holds == "data":
            return None
        before = hooks.current().before
        return pulumi.ResourceHookBinding(
            before_create=[before["create"]] if planned.is_machine and not planned.delete_first else None,
            before_update=[before["update"]],
            before_delete=[before["delete"]],
        )

    def for_the_record(self) -> dict[str, object]:
        return super().for_the_record() | {"drains": self._drains, "has_hooks": True}

    def _never_waits(self, member: RegisteredMember) -> bool:
        return False

    async def _see_through(self, member: RegisteredMember, opened: Gate) -> Mapping[str, object]:
        planned, key = await member.settled(), member.first.member.key
        scheduled = self._scheduled_members[member]
        scheduled.host.hostname, scheduled.host.address = _names(planned, _deployed(planned))
        await self._answer_hooks(member)
        may_be_down = self._expected.get(member) in (ExpectedChange.DOWN, ExpectedChange.UNCHANGED)
        if may_be_down and self._shared.was_left_unfinished:
            self._join(member)
        else:
            await self._leader_is_ready
        if pulumi.runtime.is_dry_run() or not _takes_turns(planned):
            # Nothing runs on a member that is new, so it needs no turn.
            opened.set_result(None)
            return _kept(planned, await member.states(lambda _: True))
        scheduled.needs_turn = not (
            self._prior.of_member(key).has_hooks and self._expected.get(member) is ExpectedChange.HARMLESS
        )
        async with self._budget.turn(scheduled):
            return await self._take_turn(member, scheduled, opened)

    async def _take_turn(
        self, member: RegisteredMember, scheduled: ScheduledMember, opened: Gate
    ) -> Mapping[str, object]:
        planned = await member.settled()
        key = scheduled.host.member
        # The engine runs only the delete hooks that the old state names, and this member has none there yet.
        had_hooks = self._prior.of_member(key).has_hooks
        if not had_hooks and _may_have_work(planned) and expected.is_about_to_be_replaced(planned):
            await self._budget.disturb(scheduled, Effect.REPLACE)
        await self._change(member, opened)
        states = await member.states(lambda _: True)
        if effect := scheduled.effect or await self._left_unchecked(planned, states, scheduled):
            scheduled.host.hostname, scheduled.host.address = _names(planned, states)
            await self._budget.recover(scheduled, effect)
        # A member that was not targeted keeps its old state, with no hooks in it.
        return {} if not had_hooks and pending.was_passed_over(planned, states) else _kept(planned, states)

    async def _left_unchecked(self, member: PlannedMember, states: States, scheduled: ScheduledMember) -> Effect | None:
        """What an earlier update drained it for or did to it, if that update stopped before it was found ready."""
        recorded, stored = self._prior.of_member(member.member.key), member.stored
        if noted := _note_of(member).effect:
            return noted
        if recorded.fingerprint:
            has_changed = recorded.fingerprint != outputs.fingerprint(member, states)
        else:
            has_changed = stored.was_in_service and not (stored.is_recorded and member.machine.deployed)
        if has_changed or any([await driver.was_left_drained(scheduled.host) for driver in scheduled.drivers]):
            return expected.since_the_record(member, recorded)
        return None

    async def _before_or_give_up(
        self,
        member: RegisteredMember,
        scheduled: ScheduledMember,
        planned: Planned,
        operation: str,
        args: pulumi.ResourceHookArgs,
    ) -> None:
        try:
            await self._before(member, scheduled, planned, operation, args)
        except RolloutError as error:
            for one in member.first.children if operation == "delete" else ():
                self._progress.monitor.abandon(*one.child.key, pulumi.RunError(str(error)))
            raise

    async def _before(
        self,
        member: RegisteredMember,
        scheduled: ScheduledMember,
        planned: Planned,
        operation: str,
        args: pulumi.ResourceHookArgs,
    ) -> None:
        if not _may_have_work(member.first):
            return
        if operation == "update":
            trees = [await values.revealed(tree) for tree in (args.old_inputs, args.new_inputs, args.old_outputs)]
            watches = [watch for watch in planned.watches if paths.show(watch.path) not in member.there_already]
            planned = replace(planned, watches=watches)
            if effect := expected.disturbance(planned, *map(State, trees)):
                await self._budget.disturb(scheduled, effect)
        elif operation == "delete" and planned.deployed and planned.deployed.state.at(("id",)) not in (None, args.id):
            # An earlier update made its successor, and failed before it got to this.
            return
        elif (
            operation == "delete"
            and member in self._finished
            and self._finished[member].done()
            and not scheduled.effect
        ):
            # Its turn is over and it was not replaced, so the stack is being destroyed.
            await self._budget.remove(scheduled)
        else:
            await self._budget.disturb(scheduled, Effect.REPLACE)

    def _watch_removals(self) -> None:
        members: dict[str, ScheduledMember] = {}
        left = refusals.left_behind(self._context.first)
        recorded = self._prior.record.members
        if unprepared := {key for key in left.values() if key in recorded and not recorded[key].has_hooks}:
            reason = f"cannot drain {listed(sorted(unprepared))} in the update that adds it. Add it first, then remove."
            raise Refusal(Problem("rollout", reason))
        for stored, key in left.items():
            if key not in members:
                names = (recorded[key].hostname, recorded[key].address) if key in recorded else ("", "")
                machine = recorded[key].name if key in recorded else stored.parts.name
                members[key] = self._scheduled(key, DrainNote([machine]), *names)
            if stored.parts.type == self._context.first.machine_type and not members[key].host.hostname:
                name_input = self._context.catalog[stored.parts.type].name_input
                members[key].host.hostname = _text(stored.state.at((name_input,)))
            hooks.current().of_leavers[stored.urn] = partial(self._before_removal, members[key])

    async def _before_removal(self, scheduled: ScheduledMember, operation: str, args: pulumi.ResourceHookArgs) -> None:
        self._budget.join(scheduled)
        await self._budget.remove(scheduled)

    def _scheduled(self, key: str, note: DrainNote, hostname: str, address: str) -> ScheduledMember:
        said = None

        def say(what: str) -> None:
            nonlocal said
            if what != said:
                pulumi.log.info(f"{key} {what}", self._context.component, ephemeral=True)
            said = what

        drivers: list[DrainDriver] = [note, *self._drivers] if self._drains else self._drivers
        host = Host(key, hostname, address, say)
        return ScheduledMember(self._context.subject, host, drivers, self._timeout, self._progress.is_interrupted)


def _note_of(member: PlannedMember) -> DrainNote:
    machine = member.machine
    return DrainNote({machine.child.name, machine.deployed.parts.name if machine.deployed else machine.child.name})


def _takes_turns(member: PlannedMember) -> bool:
    return _may_have_work(member) or member.stored.was_in_service


def _deployed(member: PlannedMember) -> States:
    return {one.child.key: one.deployed.state for one in member.children if one.deployed}


def _may_have_work(member: PlannedMember) -> bool:
    """Nothing runs on a machine that does not exist, or that never finished building."""
    is_built = member.machine.deployed and not member.machine.replace_if_unfinished
    return bool(is_built) and member.status is not MemberStatus.BUILD_FAILED


def _names(member: PlannedMember, states: States) -> tuple[str, str]:
    known = {key: state.values for key, state in states.items()}
    hostname, address = (peek(value, known) for value in (member.member.hostname, member.member.address))
    return _text(hostname), _text(address)


def _text(value: object) -> str:
    return "" if value is None or paths.is_unknown(value) else str(value)


def _kept(member: PlannedMember, states: States) -> Mapping[str, object]:
    """What a later update needs in order to drain the member once it has left the program."""
    hostname, address = _names(member, states)
    wrap = partial(secret_if, member.has_secrets)
    return present(has_hooks=True, hostname=wrap(hostname), address=wrap(address))
