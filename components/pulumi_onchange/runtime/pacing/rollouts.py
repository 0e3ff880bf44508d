"""The pace of a component that has a rollout. It joins the engine's hooks to a budget."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import cast

import pulumi

from ...common import notes, paths, urns
from ...common.problems import Problem, Refusal, listed
from ...common.words import Effect
from ...plan import detached, expected, outputs, pending
from ...plan.expected import ExpectedChange
from ...plan.lazy import present, secret_if
from ...plan.limit import Limit
from ...plan.pending import States
from ...plan.planner import Planned, PlannedMember
from ...plan.prior import record
from ...plan.prior.state import State
from ...plan.prior.status import MemberStatus
from ...plan.safety import refusals
from ...rollout.args import TIMEOUT_SECONDS, PoolRollout, Rollout
from ...rollout.drivers import DrainDriver, Host
from ...rollout.members import CONTROLLER_START_SECONDS, ScheduledMember
from ...rollout.pace import drivers_of
from ...rollout.processes import RolloutError
from ...rollout.slurm import Slurm
from .. import engine, progress, values
from ..cluster import Part
from ..context import RegistrationContext
from ..members import Gate, RegisteredMember, Turn
from ..values import quietly
from . import hooks, limits
from .detachments import Detachments
from .drain_note import DrainNote
from .limits import LimitStrategy, SharedBudget
from .pools import PoolStrategy


def strategy(context: RegistrationContext, spec: Mapping[str, object], part: Part | None) -> LimitStrategy:
    rollout, prior = cast(Rollout | None, spec.get("rollout")), context.first.prior
    budget_name = rollout.get("budget") if rollout else part.budget_name if part else None
    shared = limits.join(context, Limit.of(spec), budget_name, bool(rollout))
    if context.catalog[context.first.machine_type].nodes:
        has_rollout = rollout and not engine.current().is_mocked
        return (
            PoolStrategy(context, shared, cast(PoolRollout, rollout))
            if has_rollout
            else LimitStrategy(context, shared, part)
        )
    if rollout and not engine.current().is_mocked:
        return _RolloutStrategy(context, shared, part, rollout)
    had_hooks = any(home and home.record.has_hooks for home in {prior.component, *prior.homes.values()})
    # An update that failed may have left hooks, and no record of them.
    may_have_hooks = had_hooks or any(not member.stored.is_recorded for member in context.first.members)
    if may_have_hooks and engine.current().is_recent:
        _let_all_through(context)
        # The component that a member has left would otherwise take this for the member's removal.
        for stored in (one for member in context.first.members for one in detached.of(context.catalog, prior, member)):
            hooks.current().of_members[stored.urn] = hooks.allow
    for name in (member.machine.child.name for member in context.first.members if member.stored.is_drained):
        pulumi.log.warn(f"{name} is drained, and has no rollout now. Put it back in service by hand.")
    return LimitStrategy(context, shared, part)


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
    _rollout: Rollout

    def __init__(self, context: RegistrationContext, shared: SharedBudget, part: Part | None, rollout: Rollout) -> None:
        super().__init__(context, shared, part)
        self._rollout = rollout
        self._follows = part.cluster if part and part.cluster.groups[0] is not context else None
        self._timeout = rollout.get("timeout_seconds", TIMEOUT_SECONDS)
        self._drivers = drivers_of(rollout)
        self._drains = any(driver.drains for driver in self._drivers)
        if part and part.runs_jobs:
            part.cluster.drains.append(self._drain_all)
            part.cluster.checks.append(self._check_all_are_drained)
        self._scheduled_members: dict[RegisteredMember, ScheduledMember] = {}
        self._progress = progress.current()
        _let_all_through(context)
        self._watch_removals()
        self._refuse_unprepared_detachments()
        # Until a member's arguments are known, only the replacement of one of them can bring the engine here.
        for stored in self._prior.children.values():
            hooks.current().of_members[stored.urn] = hooks.refuse_out_of_turn

    def turn(self, member: RegisteredMember) -> Turn | None:
        """A member counts against the budget from now on, however long its arguments take to be known."""
        planned, key = member.first, member.first.member.key
        recorded = self._prior.of_member(key)
        hostname, address = planned.names()
        note, noted = _note_of(planned), self._prior.stack.noted(notes.DRAINED)
        # This update may fail too, before it gets to the member.
        if _takes_turns(planned) and not pulumi.runtime.is_dry_run():
            for effect in {noted[name] for name in note.machines if name in noted}:
                note.set(effect)
        elif not pulumi.runtime.is_dry_run():
            note.forget_the_roll()
        self._scheduled_members[member] = self._scheduled(
            key, note, hostname or recorded.hostname, address or recorded.address
        )
        self._scheduled_members[member].host.variables = planned.variables()
        if planned.machine.child.name in self._context.roll.drained:
            # Only Slurm can be asked at no cost whether the roll's drain still holds.
            scheduled = self._scheduled_members[member]
            scheduled.has_room, scheduled.drivers = True, [one for one in self._drivers if isinstance(one, Slurm)]
        if not self._follows:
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
        if self._follows and not pulumi.runtime.is_dry_run():
            await self._follows.leader_is_done()
        for member, scheduled in self._scheduled_members.items():
            if self._follows and self._follows.leader_was_disturbed:
                scheduled.patience = min(self._timeout, CONTROLLER_START_SECONDS)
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
        detachments = Detachments(self._budget, self._scheduled_members[member])
        for stored in detached.of(self._context.catalog, self._prior, member.first):
            hooks.current().of_members[stored.urn] = partial(self._before_detaching, member, detachments)

    async def _before_detaching(
        self, member: RegisteredMember, detachments: Detachments, operation: str, args: pulumi.ResourceHookArgs
    ) -> None:
        if not self._has_had_its_turn(member):
            # It goes with the machine.
            await self._before_or_give_up(
                member, self._scheduled_members[member], member.first.machine, operation, args
            )
        elif self._drains and _may_have_work(member.first):
            await detachments.before()
            hooks.current().after_detaching[args.urn] = detachments.after

    def _has_had_its_turn(self, member: RegisteredMember) -> bool:
        return member in self._finished and self._finished[member].done()

    def _refuse_unprepared_detachments(self) -> None:
        """The engine runs only the delete hooks that the old state names."""
        for member in self._context.first.members if self._drains else ():
            lost = list(detached.of(self._context.catalog, self._prior, member))
            recorded = self._prior.of_member(member.member.key)
            is_prepared = recorded.has_hooks and recorded.version >= record.VERSION
            if lost and member.stored.was_in_service and not is_prepared:
                reason = (
                    f"cannot yet drain {member.member.key} before its volume is taken away. Put the volume back, run "
                    "`pulumi up`, and then remove it."
                )
                raise Refusal(Problem("rollout", reason))

    def hooks(self, member: RegisteredMember, planned: Planned) -> pulumi.ResourceHookBinding | None:
        if planned.facts.holds == "data":
            return None
        before = hooks.current().before
        return pulumi.ResourceHookBinding(
            before_create=[before["create"]] if planned.is_machine and not planned.delete_first else None,
            before_update=[before["update"]],
            before_delete=[before["delete"]],
            after_delete=[hooks.current().after_delete] if planned.facts.attaches_volume else None,
        )

    def for_the_record(self) -> dict[str, object]:
        return super().for_the_record() | {"drains": self._drains, "has_hooks": True}

    def _never_waits(self, member: RegisteredMember) -> bool:
        return False

    async def _see_through(self, member: RegisteredMember, opened: Gate) -> Mapping[str, object]:
        planned, key = await member.settled(), member.first.member.key
        scheduled = self._scheduled_members[member]
        scheduled.host.hostname, scheduled.host.address = planned.names()
        await self._answer_hooks(member)
        may_be_down = self._expected.get(member) in (ExpectedChange.DOWN, ExpectedChange.UNCHANGED)
        needs_the_leader = self._follows and self._follows.leader_lacks_a_part
        if may_be_down and self._shared.was_left_unfinished and not needs_the_leader:
            self._join(member)
        else:
            await self._leader_is_ready
        if pulumi.runtime.is_dry_run() or not _takes_turns(planned):
            # Nothing runs on a member that is new, so it needs no turn.
            opened.set_result(None)
            return _kept(planned, await member.states(lambda _: True))
        is_harmless = self._prior.of_member(key).has_hooks and self._expected.get(member) is ExpectedChange.HARMLESS
        scheduled.needs_turn = not (is_harmless or scheduled.has_room)
        # Before its turn, so that all the members share one question.
        was_left_drained = any([await driver.was_left_drained(scheduled.host) for driver in scheduled.drivers])
        async with self._budget.turn(scheduled):
            return await self._take_turn(member, scheduled, opened, was_left_drained)

    async def _take_turn(
        self, member: RegisteredMember, scheduled: ScheduledMember, opened: Gate, was_left_drained: bool
    ) -> Mapping[str, object]:
        planned = await member.settled()
        key = scheduled.host.member
        # The engine runs only the delete hooks that the old state names, and this member has none there yet.
        had_hooks = self._prior.of_member(key).has_hooks
        if not had_hooks and _may_have_work(planned) and expected.is_about_to_be_replaced(planned):
            await self._budget.disturb(scheduled, Effect.REPLACE)
        await self._change(member, opened)
        states = await member.states(lambda _: True)
        effect = scheduled.effect or self._left_unchecked(planned, states, was_left_drained)
        if effect and self._part and not self._follows:
            self._part.cluster.leader_was_disturbed = True
        if effect and await self._is_ours_to_restore(planned, scheduled, states):
            scheduled.host.hostname, scheduled.host.address = planned.names(states)
            scheduled.host.variables = planned.variables(states)
            await self._budget.recover(scheduled, effect)
            _note_of(planned).show(None)
        # A member that was not targeted keeps its old state, with no hooks in it.
        return {} if not had_hooks and pending.was_passed_over(planned, states) else _kept(planned, states)

    async def _is_ours_to_restore(self, member: PlannedMember, scheduled: ScheduledMember, states: States) -> bool:
        """A targeted update or a destroy can pass over a machine that is missing, or over the control node."""
        if scheduled.has_room or member.machine.child.key not in states:
            return False
        if scheduled.effect:
            return True
        return not _note_of(member).is_rolling and (not self._follows or await self._follows.leader_is_whole())

    def _left_unchecked(self, member: PlannedMember, states: States, was_left_drained: bool) -> Effect | None:
        """What an earlier update drained it for or did to it, if that update stopped before it was found ready."""
        recorded, stored = self._prior.of_member(member.member.key), member.stored
        if noted := _note_of(member).effect:
            return noted
        if recorded.fingerprint:
            has_changed = recorded.fingerprint != outputs.fingerprint(member, states)
        else:
            has_changed = stored.was_in_service and not (stored.is_recorded and member.machine.deployed)
        return expected.since_the_record(member, recorded) if has_changed or was_left_drained else None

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
        elif operation == "delete" and self._has_had_its_turn(member) and scheduled.effect in (None, Effect.DELETE):
            # It was not replaced, so the stack is being destroyed.
            await self._destroy(scheduled)
        else:
            is_restarted = (await member.settled()).leaves_to_restart and not planned.is_machine
            await self._budget.disturb(scheduled, Effect.RESTART if is_restarted else Effect.REPLACE)

    async def _destroy(self, scheduled: ScheduledMember) -> None:
        if self._part:
            await self._part.before_a_member_goes(self._context)
        if not await asyncio.shield(self._is_past_draining):
            await self._budget.remove(scheduled)

    @cached_property
    def _is_past_draining(self) -> asyncio.Future[bool]:
        """Whether an earlier destroy has taken away what the group is drained through.

        That the control node lacks a volume does not show it: the program may have gained one since its last update.
        """

        async def find_out() -> bool:
            if not (self._part and self._part.runs_jobs) or await self._part.cluster.leader_is_whole():
                return False
            working = {member: one for member, one in self._scheduled_members.items() if _may_have_work(member.first)}
            slurm = next((driver for driver in self._drivers if isinstance(driver, Slurm)), None)
            if not (slurm and working):
                return self._part.cluster.leader_is_gone
            noted = self._prior.stack.noted(notes.DRAINED)
            were_drained = all(noted.get(member.first.machine.child.name) == Effect.DELETE for member in working)
            answers = await slurm.answers(next(iter(working.values())).host)
            return not answers and (were_drained or self._part.cluster.leader_is_gone)

        return quietly(find_out())

    async def _drain_all(self) -> None:
        if await asyncio.shield(self._is_past_draining):
            return
        working = [one for member, one in self._scheduled_members.items() if _may_have_work(member.first)]
        for scheduled in working:
            scheduled.has_room = True
        await asyncio.gather(*map(self._budget.remove, working))

    async def _check_all_are_drained(self) -> None:
        """Someone may have resumed a node while the last job ran."""
        gone = (one for one in self._scheduled_members.values() if one.effect is Effect.DELETE)
        slurms = [driver for driver in self._drivers if isinstance(driver, Slurm)]
        await asyncio.gather(*(slurm.drain(one.host, Effect.DELETE) for one in gone for slurm in slurms))

    def _watch_removals(self) -> None:
        members: dict[str, ScheduledMember] = {}
        left = refusals.left_behind(self._context.first)
        recorded = self._prior.record.members
        unprepared = {key for key in left.values() if key in recorded and not recorded[key].has_hooks}
        if unprepared and self._drains:
            reason = f"cannot drain {listed(sorted(unprepared))} in the update that adds it. Add it first, then remove."
            raise Refusal(Problem("rollout", reason))
        for stored, key in left.items():
            if key not in members:
                names = (recorded[key].hostname, recorded[key].address) if key in recorded else ("", "")
                machine = recorded[key].name if key in recorded else stored.parts.name
                members[key] = self._scheduled(key, DrainNote([machine]), *names)
            if stored.parts.type == self._context.first.machine_type:
                facts, host = self._context.catalog[stored.parts.type], members[key].host
                host.hostname = host.hostname or str(stored.state.at((facts.name_input,)) or "")
                host.variables = facts.variables_of(stored.state.values)
            hooks.current().of_leavers[stored.urn] = partial(self._before_removal, members[key])

    async def _before_removal(self, scheduled: ScheduledMember, operation: str, args: pulumi.ResourceHookArgs) -> None:
        self._budget.join(scheduled)
        await self._budget.remove(scheduled)

    def _scheduled(self, key: str, note: DrainNote, hostname: str, address: str) -> ScheduledMember:
        said = None

        def say(what: str) -> None:
            nonlocal said
            # A roll speaks for the members that it has drained.
            if what != said and not any(name in self._context.roll.drained for name in note.machines):
                pulumi.log.info(f"{key} {what}", self._context.component, ephemeral=True)
                note.show(scheduled.activity("An update", what))
            said = what

        drivers: list[DrainDriver] = [note, *self._drivers] if self._drains else self._drivers
        host = Host(key, hostname, address, say)
        group = self._context.component.pulumi_resource_name if self._part else ""
        subject, is_interrupted = self._context.subject, self._progress.is_interrupted
        scheduled = ScheduledMember(subject, host, drivers, self._timeout, is_interrupted, group)
        return scheduled


def _note_of(member: PlannedMember) -> DrainNote:
    machine = member.machine
    return DrainNote({machine.child.name, machine.deployed.parts.name if machine.deployed else machine.child.name})


def _takes_turns(member: PlannedMember) -> bool:
    return _may_have_work(member) or member.stored.was_in_service


def _may_have_work(member: PlannedMember) -> bool:
    """Nothing runs on a machine that does not exist, or that never finished building."""
    is_built = member.machine.deployed and not member.machine.replace_if_unfinished
    return bool(is_built) and member.status is not MemberStatus.BUILD_FAILED


def _kept(member: PlannedMember, states: States) -> Mapping[str, object]:
    """What a later update needs in order to drain the member once it has left the program."""
    hostname, address = member.names(states)
    wrap = partial(secret_if, member.has_secrets)
    return present(has_hooks=True, hostname=wrap(hostname), address=wrap(address))
