"""Registers one member's children, each with its options, and behind the checks that must pass first."""

import asyncio
import shlex
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol

import pulumi

from ..common import paths
from ..common.problems import Problem
from ..plan import failed_updates, restarts
from ..plan.inputs import plain_at
from ..plan.lazy import ChildKey, Lazy, peek, present
from ..plan.pending import States
from ..plan.planner import Plan, Planned, PlannedMember
from ..plan.prior import status
from ..plan.prior.state import State
from ..plan.prior.status import MemberStatus
from ..plan.safety import retention
from ..runtime.errors import ArgumentError
from . import engine, links, lookups, machine_lookups, sdks, spelling
from .context import RegistrationContext
from .sdk_patches import sdk_internals
from .values import quietly

Gate = asyncio.Future[Any]
"""Holds a child back until it is done. It records no dependency."""
_NOT_UP = {
    MemberStatus.BUILD_FAILED: "failed to build, and is in an error state",
    MemberStatus.UNCONFIRMED: "was made by an update that did not finish, and may never have become ready. "
    "The old one is kept until another is",
}
"""The engine replaces such a machine by itself while it has the error of its creation, which a refresh erases."""


class Turn(NamedTuple):
    of_addresses: Gate
    """Opens with the other, or sooner."""
    of_the_rest: Gate

    def gates(self, planned: Planned) -> list[Gate]:
        """A volume can change while its machine runs."""
        if planned.facts.holds == "data":
            return []
        return [self.of_addresses if planned.facts.kind == "address" else self.of_the_rest]


class UpdateStrategy(Protocol):
    """Decides when each member may change."""

    def turn(self, member: "RegisteredMember") -> "Turn | None": ...

    def hooks(self, member: "RegisteredMember", planned: Planned) -> pulumi.ResourceHookBinding | None: ...


class RegisteredMember:
    """A member, with its resources."""

    def __init__(
        self, context: RegistrationContext, pick: Callable[[Plan], PlannedMember], checks: Gate | None = None
    ) -> None:
        self.context, self._pick = context, pick
        self.first = pick(context.first)
        self.resources, self.inputs = context.resources, context.inputs
        self._states: dict[ChildKey, asyncio.Future[State | None]] = {}
        self._gates: list[Gate] = [gate for gate in (context.settling, context.held, checks) if gate]
        self._returning: dict[int, asyncio.Future[str | None]] = {}
        self.there_already: Sequence[str] = ()
        """Inputs of the machine that the cloud has as declared, though the state says otherwise."""
        self.is_checked_by_a_rollout = False
        """Whether that finds out if a machine which no update has finished with is ready."""

    async def settled(self) -> PlannedMember:
        return self._pick(await self.context.settled())

    def register(self, strategy: UpdateStrategy | None = None) -> None:
        turn = strategy.turn(self) if strategy else None
        self._gates += map(self.context.id_of, self.first.member.looked_up.values())
        for index, planned in enumerate(self.first.children):
            is_new_name = not planned.deployed or retention.is_renamed(planned)
            if planned.facts.lookup and is_new_name and not (planned.child.import_id or engine.current().is_mocked):
                self._returning[index] = quietly(self._id_in_the_cloud(index))
        self._gates += self._returning.values()
        for index, planned in enumerate(self.first.children):
            if planned.child.before_first_create and not (planned.deployed or planned.child.import_id):
                self._gates.append(quietly(self._may_create(index)))
            gates = [*self._gates, *(turn.gates(planned) if turn else ())]
            self.resources[planned.child.key] = self._resource(
                index, planned, gates, strategy.hooks(self, planned) if strategy else None
            )
            if planned.guards or self._is_unrecorded(planned):
                self._gates.append(quietly(self._check(index)))

    def _resource(
        self, index: int, planned: Planned, gates: Sequence[Gate], hooks: pulumi.ResourceHookBinding | None
    ) -> pulumi.CustomResource:
        async def settled() -> Planned:
            return (await self.settled()).children[index]

        async def settled_inputs() -> object:
            return (await settled()).child.inputs

        async def trigger() -> Any:
            value = (await settled()).trigger
            return pulumi.Output.unsecret(self.inputs.whole(value)) if isinstance(value, Lazy) else value

        theirs, child = self.context.opts, planned.child
        replace_on = spelling.replace_on_changes(planned.options)
        earlier: list[pulumi.Resource] = [self.resources[key] for key in child.after]
        opts = pulumi.ResourceOptions(
            parent=self.context.component,
            depends_on=quietly(_opened(list(gates), earlier)) if gates else earlier or None,
            ignore_changes=spelling.ignore_changes(planned.options),
            replace_on_changes=[*replace_on, spelling.AFTER_FAILED_CREATE]
            if planned.replace_if_unfinished
            else replace_on,
            replacement_trigger=quietly(trigger()) if isinstance(planned.trigger, Lazy) else planned.trigger,
            delete_before_replace=planned.delete_first,
            import_=child.import_id,
            # A parent further up may have changed, which a program cannot see without waiting for it.
            aliases=[planned.alias] if planned.alias and (planned.has_moved or theirs.parent) else None,
            retain_on_delete=child.retain or None,
            deleted_with=theirs.deleted_with,
            hooks=hooks,
        )
        if planned.is_machine:
            opts.custom_timeouts, opts.replace_with = theirs.custom_timeouts, theirs.replace_with
            opts.hooks = _both(hooks, theirs.hooks)
        if not planned.delete_first:
            engine.current().made_first.add(child.key)
        inputs = self.inputs.awaiting(present(**child.inputs), settled_inputs)
        resource = sdks.class_of(planned.facts)(child.name, opts=opts, **inputs)
        may_exist = index in self._returning or self._may_exist(planned)
        if may_exist or self._is_in_doubt(planned) or (self.context.settling and planned.facts.copies):
            sdk_internals.amend_options(resource, partial(self._amend, index))
        return resource

    async def _amend(self, index: int, opts: pulumi.ResourceOptions) -> None:
        """Adds the options that rest on a look-up, or on whether an Output is secret."""
        member = await self.settled()
        planned = member.children[index]
        if secret := member.secret_outputs(planned):
            opts.additional_secret_outputs = [*(opts.additional_secret_outputs or ()), *secret]
        if self._is_in_doubt(planned):
            self.there_already = await machine_lookups.there_already(self.context.component, planned)
            opts.ignore_changes = [*(opts.ignore_changes or ()), *self.there_already]
        if index in self._returning and (id := await self._returning[index]):
            opts.import_ = id
            # An older engine refuses an import that differs, and leaves these to the next update.
            held = () if engine.current().is_recent else planned.facts.held_on_import
            opts.ignore_changes = [*(opts.ignore_changes or ()), *held]
        if self._may_exist(planned):
            states = await self.states(lambda one: one in member.children[:index])
            opts.import_ = await links.id_in_the_cloud(self.context, planned, states)

    def _may_exist(self, link: Planned) -> bool:
        if not link.facts.takes_existing or link.deployed or engine.current().is_mocked:
            return False
        return bool(self.first.machine.deployed or self.first.machine.child.import_id)

    def _is_unrecorded(self, planned: Planned) -> bool:
        is_known_to_be_up = self.first.stored.is_recorded or self.is_checked_by_a_rollout
        return planned.is_machine and planned.facts.may_be_half_made and not is_known_to_be_up

    def _is_in_doubt(self, planned: Planned) -> bool:
        recorded = self.context.first.prior.of_member(self.first.member.key)
        return bool(planned.facts.reread) and failed_updates.may_have_failed(self.first, recorded)

    async def dropped_changes(self) -> list[str]:
        deployed = [planned for planned in (await self.settled()).children if planned.deployed]
        states = await self.states(lambda planned: bool(planned.deployed))
        return [
            f"the {name} of {planned.child.name}"
            for planned in deployed
            if planned.child.key in states
            for name in failed_updates.dropped(planned, states[planned.child.key])
        ]

    async def _id_in_the_cloud(self, index: int) -> str | None:
        """Of a volume that the member had before it left the program."""
        planned = (await self.settled()).children[index]
        if planned.deployed and not retention.is_renamed(planned):
            return None
        facts, keys = planned.facts, planned.facts.known_by or [planned.facts.name_input]
        wanted = present(**{key: plain_at(planned.child.inputs, (key,)) for key in keys})
        try:
            found = await lookups.find(self.context.component, facts, wanted)
        except lookups.LookupFailed as error:
            reason = (
                f"is to be named {wanted[keys[0]]}, and the cloud cannot tell which {facts.noun} of that name is its "
                f"own. If there are several, rename or delete all but that one. {error}"
            )
            raise ArgumentError(self.context.subject, [Problem(planned.child.name, reason)]) from None
        if not found or found is lookups.UNKNOWN:
            return None
        if planned.deployed:
            return self.context.refusing(lambda: retention.check_new_name(planned, found))
        stack = self.context.first.prior.stack
        return self.context.refusing(lambda: retention.id_to_take(planned, found, stack, engine.stack_name()))

    async def _may_create(self, index: int) -> None:
        child = (await self.settled()).children[index].child
        if (ask := child.before_first_create) and not (pulumi.runtime.is_dry_run() or engine.current().is_mocked):
            await asyncio.to_thread(self.context.refusing, lambda: ask(paths.children(peek(dict(child.inputs)))))

    def state(self, key: ChildKey) -> Awaitable[State | None]:
        """None for a child that does not exist yet."""

        async def read() -> State | None:
            exists = await self.resources[key].id.is_known()
            return await engine.current().state_of(self.resources[key]) if exists else None

        if key not in self._states:
            self._states[key] = quietly(read())
        return self._states[key]

    async def states(self, wanted: Callable[[Planned], bool]) -> States:
        keys = [planned.child.key for planned in (await self.settled()).children if wanted(planned)]
        return {key: state for key in keys if (state := await self.state(key))}

    async def _check(self, index: int) -> None:
        planned = (await self.settled()).children[index]
        state = await self.state(planned.child.key)
        found = [guard.problem(planned.child.name, state, planned.child.inputs) for guard in planned.guards if state]
        if problems := [problem for problem in found if problem]:
            raise ArgumentError(self.context.subject, problems)
        if state and planned.deployed and self._is_unrecorded(planned):
            is_the_same = state.at(("id",)) == planned.deployed.state.at(("id",))
            now = status.of(replace(self.first.stored, outputs=state.values))
            if is_the_same and (trouble := _NOT_UP.get(now)):
                urn = await self.resources[planned.child.key].urn.future()
                raise pulumi.RunError(
                    f"{planned.child.name} {trouble}. To replace it, run: "
                    f"pulumi up --target-dependents --replace {shlex.quote(urn or '')}"
                )

    async def checked(self) -> None:
        """Waits for the checks that no later child was there to wait for."""
        for gate in self._gates:
            await gate

    async def links_follow_the_machine(self) -> None:
        """The engine deletes an attachment with its machine. One not targeted is remade for the old machine."""
        machine = self.first.machine
        await self._refuse_a_restart_without_its_marker()
        if not machine.deployed or await self.resources[machine.child.key].id.is_known():
            return
        for planned in self.first.children:
            for name in planned.follows(machine) if planned.deployed else ():
                if await getattr(self.resources[planned.child.key], name).is_known():
                    raise pulumi.RunError(
                        f"{machine.child.name} would be replaced without its {planned.facts.noun} "
                        f"{planned.child.name}, which is not targeted. Add --target-dependents, or use `onchange roll`."
                    )

    async def _refuse_a_restart_without_its_marker(self) -> None:
        member = await self.settled()
        machine, marker = member.machine, restarts.marker_of(member)
        if not (member.leaves_to_restart and marker and marker.deployed and machine.deployed):
            return
        before, now = machine.deployed.state, await self.state(machine.child.key)
        is_restarted = now and any(now.at(path) != before.at(path) for path in restarts.restarting_paths(machine))
        if is_restarted and await self.resources[marker.child.key].id.is_known():
            raise pulumi.RunError(
                f"{machine.child.name} would restart without leaving its load balancer. Add these flags: "
                f"--target {shlex.quote(marker.deployed.urn)} --target-dependents"
            )

    @cached_property
    def failure(self) -> asyncio.Future[str | None]:
        """Waits for the children, and names one that failed. Only `--continue-on-error` lets a program see that."""

        async def find() -> str | None:
            for planned in self.first.children:
                # A failed step leaves every output unknown. One that was not targeted still echoes its plain inputs.
                resource = self.resources[planned.child.key]
                plain = (name for name, value in planned.child.inputs.items() if isinstance(value, str))
                echo = getattr(resource, next(plain, "id"), resource.id)
                if not await echo.is_known() and (echo is not resource.id or await self._was_attached(planned)):
                    return planned.child.name
            return None

        return quietly(find())

    async def _was_attached(self, link: Planned) -> bool:
        """A link echoes nothing, so one that is new may only have been passed over."""
        machine = self.resources.get(self.first.machine.child.key)
        return bool(link.deployed and self.first.machine.deployed and machine and await machine.id.is_known())


async def _opened(gates: Sequence[Gate], earlier: list[pulumi.Resource]) -> list[pulumi.Resource]:
    for gate in gates:
        await gate
    return earlier


def _both(
    ours: pulumi.ResourceHookBinding | None, theirs: pulumi.ResourceHookBinding | None
) -> pulumi.ResourceHookBinding | None:
    if not (ours and theirs):
        return ours or theirs
    return pulumi.ResourceHookBinding(
        **{kind: [*(own or ()), *(vars(theirs)[kind] or ())] for kind, own in vars(ours).items()}
    )
