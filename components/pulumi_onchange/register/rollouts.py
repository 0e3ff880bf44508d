"""The pace of a component that has a rollout. It joins the engine's hooks to a budget."""

from collections.abc import Mapping
from functools import partial
from typing import cast

import pulumi

from ..catalog import paths, urns
from ..catalog.words import Effect
from ..plan import foresight, outputs, refusals
from ..plan.deployed import State
from ..plan.foresight import Outlook
from ..plan.later import peek, present, secret_if
from ..plan.limit import Limit
from ..plan.planner import Planned, PlannedMember
from ..plan.problems import Problem, Refusal, listed
from ..rollout.args import TIMEOUT_SECONDS, Rollout
from ..rollout.budget import Unit
from ..rollout.care import Care, Commands, Host
from ..rollout.slurm import Slurm
from . import engine, hooks, pacing, values
from .family import Family
from .members import Gate, Registered
from .pacing import Pacing, SharedBudget


def pace(family: Family, spec: Mapping[str, object], budget_name: str | None) -> Pacing:
    """`budget_name` is for a component that has no rollout to name its budget in."""
    rollout, past = cast(Rollout | None, spec.get("rollout")), family.first.past
    shared = pacing.join(family, Limit.of(spec), rollout.get("budget") if rollout else budget_name, bool(rollout))
    if rollout and not engine.current().is_mocked:
        return _Rollout(family, shared, rollout)
    had_hooks = any(home and home.record.has_hooks for home in {past.component, *past.homes.values()})
    # An update that failed may have left hooks, and no record of them.
    may_have_hooks = had_hooks or any(member.machine.is_unseen for member in family.first.members)
    if may_have_hooks and engine.current().has_hooks:
        _let_all_through(family)
    return Pacing(family, shared)


def _let_all_through(family: Family) -> None:
    """The state names our hooks, also for a child that its member has lost and that needs no drain."""
    past, urns_to_pass = family.first.past, hooks.current().let_through
    urns_to_pass.update(stored.urn for stored in past.children.values())
    if past.component:
        urns_to_pass.update(one.urn for one in past.stack.named_after(past.component, past.component.parts.name))
    for machine in filter(None, (member.machine.deployed for member in family.first.members)):
        if (home := past.stack.parent_of(machine)) and home is not past.component:
            urns_to_pass.update(one.urn for one in past.stack.named_after(home, machine.parts.name))


class _Rollout(Pacing):
    def __init__(self, family: Family, shared: SharedBudget, settings: Rollout) -> None:
        super().__init__(family, shared)
        self._timeout = settings.get("timeout_seconds", TIMEOUT_SECONDS)
        self._cares: list[Care] = [Slurm(settings["slurm"].get("via", ()))] if "slurm" in settings else []
        self._cares.append(Commands(settings.get("drain", ()), settings.get("ready", ())))
        self._drains = "drain" in settings or "slurm" in settings
        _let_all_through(family)
        self._watch_removals()
        # Until a member's arguments are known, only the replacement of one of them can bring the engine here.
        for stored in self._past.children.values():
            hooks.current().of_members[stored.urn] = hooks.refuse_out_of_turn

    def hooks(self, member: Registered, planned: Planned) -> pulumi.ResourceHookBinding | None:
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

    def _never_waits(self, member: Registered) -> bool:
        return False

    async def _see_through(self, member: Registered, opened: Gate) -> Mapping[str, object]:
        planned, key = await member.settled(), member.first.member.key
        parent = await self._family.component.urn.future() or ""
        before = {one.child.key: one.deployed.state for one in planned.children if one.deployed}
        unit = self._unit(key, *_names(planned, before))
        for one in planned.children:
            handler = partial(self._before, member, unit, one)
            for urn in filter(None, (urns.of_child(parent, *one.child.key), one.alias)):
                hooks.current().of_members[urn] = handler
        if pulumi.runtime.is_dry_run() or not (_may_have_work(planned) or self._past.was_in_service(key)):
            # Nothing runs on a member that is new, so it needs no turn.
            opened.set_result(None)
            return _kept(planned, await member.states(lambda _: True))
        unit.needs_turn = not (self._past.of_member(key).has_hooks and self._outlooks.get(member) is Outlook.HARMLESS)
        self._budget.units.append(unit)
        async with self._budget.turn(unit):
            return await self._take_turn(member, unit, opened)

    async def _take_turn(self, member: Registered, unit: Unit, opened: Gate) -> Mapping[str, object]:
        planned = await member.settled()
        key = unit.host.member
        # The engine runs only the delete hooks that the old state names, and this member has none there yet.
        had_hooks = self._past.of_member(key).has_hooks
        if not had_hooks and _may_have_work(planned) and foresight.is_about_to_be_replaced(planned):
            await self._budget.disturb(unit, Effect.REPLACE)
        await self._change(member, opened)
        states = await member.states(lambda _: True)
        # An earlier update may have changed it, and failed before it had been found ready.
        if checked := self._past.of_member(key).fingerprint:
            is_unchecked = checked != outputs.fingerprint(planned, states)
        else:
            is_unchecked = self._past.was_in_service(key) and (
                planned.machine.is_unseen or not planned.machine.deployed
            )
        if unit.effect or is_unchecked or any([await care.was_left_drained(unit.host) for care in self._cares]):
            unit.host.hostname, unit.host.address = _names(planned, states)
            await self._budget.recover(unit)
        # A member that was not targeted keeps its old state, with no hooks in it.
        return {} if not had_hooks and outputs.was_passed_over(planned, states) else _kept(planned, states)

    async def _before(
        self, member: Registered, unit: Unit, planned: Planned, operation: str, args: pulumi.ResourceHookArgs
    ) -> None:
        if not _may_have_work(member.first):
            return
        if operation == "update":
            trees = [await values.revealed(tree) for tree in (args.old_inputs, args.new_inputs, args.old_outputs)]
            if effect := foresight.disturbance(planned, *map(State, trees)):
                await self._budget.disturb(unit, effect)
        elif operation == "delete" and planned.deployed and planned.deployed.state.at(("id",)) not in (None, args.id):
            # An earlier update made its successor, and failed before it got to this.
            return
        elif operation == "delete" and self._finished[member].done() and not unit.effect:
            # Its turn is over and it was not replaced, so the stack is being destroyed.
            await self._budget.remove(unit)
        else:
            await self._budget.disturb(unit, Effect.REPLACE)

    def _watch_removals(self) -> None:
        units: dict[str, Unit] = {}
        left = refusals.left_behind(self._family.first)
        recorded = self._past.record.members
        if unprepared := {key for key in left.values() if key in recorded and not recorded[key].has_hooks}:
            reason = f"cannot drain {listed(sorted(unprepared))} in the update that adds it. Add it first, then remove."
            raise Refusal(Problem("rollout", reason))
        for stored, key in left.items():
            if key not in units:
                names = (recorded[key].hostname, recorded[key].address) if key in recorded else ("", "")
                units[key] = self._unit(key, *names)
            if stored.parts.type == self._family.first.machine_type and not units[key].host.hostname:
                name_input = self._family.catalog[stored.parts.type].name_input
                units[key].host.hostname = _text(stored.state.at((name_input,)))
            hooks.current().of_leavers[stored.urn] = partial(self._before_removal, units[key])

    async def _before_removal(self, unit: Unit, operation: str, args: pulumi.ResourceHookArgs) -> None:
        if unit not in self._budget.units:
            self._budget.units.append(unit)
        await self._budget.remove(unit)

    def _unit(self, key: str, hostname: str, address: str) -> Unit:
        said = None

        def say(what: str) -> None:
            nonlocal said
            if what != said:
                pulumi.log.info(f"{key} {what}", self._family.component, ephemeral=True)
            said = what

        return Unit(self._family.subject, Host(key, hostname, address, say), self._cares, self._timeout)


def _may_have_work(member: PlannedMember) -> bool:
    """Nothing runs on a machine that does not exist, or that never finished building."""
    machine = member.machine
    if not machine.deployed or machine.replace_if_unfinished:
        return False
    return not (machine.is_unseen and machine.facts.has_failed(machine.deployed.state.values))


def _names(member: PlannedMember, states: outputs.States) -> tuple[str, str]:
    known = {key: state.values for key, state in states.items()}
    hostname, address = (peek(value, known) for value in (member.member.hostname, member.member.address))
    return _text(hostname), _text(address)


def _text(value: object) -> str:
    return "" if value is None or paths.is_unknown(value) else str(value)


def _kept(member: PlannedMember, states: outputs.States) -> Mapping[str, object]:
    """What a later update needs in order to drain the member once it has left the program."""
    hostname, address = _names(member, states)
    wrap = partial(secret_if, member.has_secrets)
    return present(has_hooks=True, hostname=wrap(hostname), address=wrap(address))
