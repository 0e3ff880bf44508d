"""The pace of a pool that has a rollout.

It needs no hook. The engine deletes a pool that it has replaced only once the program has ended well, so the program
drains that pool before it ends, and keeps it by failing.
"""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

import pulumi

from ...common import notes, requests
from ...common.words import Effect
from ...plan import expected, outputs
from ...plan.planner import PlannedMember
from ...plan.prior.state import State
from ...rollout.args import TIMEOUT_SECONDS, PoolRollout
from ...rollout.drivers import Host
from ...rollout.members import ScheduledMember
from ...rollout.pace import drivers_of
from ...rollout.pools import PoolReplacement
from ...rollout.processes import Context, RolloutError
from ...rollout.scheduler import unless_interrupted
from ...rollout.unready_pods import UnreadyPods
from .. import end_of_program, engine, lookups, node_counts, progress
from ..context import RegistrationContext
from ..members import Gate, RegisteredMember, Turn
from ..node_counts import Before
from .limits import LimitStrategy, SharedBudget

_INTERRUPTED = "the update was interrupted"


class PoolStrategy(LimitStrategy):
    _rollout: PoolRollout

    def __init__(self, context: RegistrationContext, shared: SharedBudget, rollout: PoolRollout) -> None:
        super().__init__(context, shared, None)
        self._rollout, self._progress = rollout, progress.current()
        [first] = context.first.members
        self._key, self._pool, self._facts = first.member.key, first.machine, first.machine.facts
        assert self._facts.nodes
        self._label, self._recorded = self._facts.nodes.label, self._prior.of_member(self._key)
        self._host = Host(self._key, "", "", self._say)
        self._said = ""

    def turn(self, member: RegisteredMember) -> Turn | None:
        member.is_checked_by_a_rollout = True
        # This update may fail too, before it gets to the pool.
        for topic in () if pulumi.runtime.is_dry_run() else (notes.OLD_POOLS, notes.READY_POOL, notes.UNREADY_PODS):
            self._progress.note(topic, self._key, self._prior.stack.noted(topic).get(self._key))
        return super().turn(member)

    def for_the_record(self) -> dict[str, object]:
        return super().for_the_record() | {"drains": True}

    async def _see_through(self, member: RegisteredMember, opened: Gate) -> Mapping[str, object]:
        planned, before = await member.settled(), await self._context.pools_before
        if len(before.names) > 1:
            # Yet another pool would hide them all.
            await self._keep(notes.OLD_POOLS, " ".join(before.names))
        try:
            await self._check_first(planned, before)
            await self._change(member, opened)
            await member.checked()
            if not (state := await member.state(self._pool.child.key)):
                return {"old_pools": list(before.names)} if len(before.names) > 1 else {}
            self._host.hostname = str(state.at((self._facts.name_input,)))
            self._host.variables = self._facts.variables_of(state.values)
            if old := [name for name in before.names if name != self._host.hostname]:
                return await self._replace(member, state, old)
            await self._check_recreated_nodes(member, planned)
            return {}
        except RolloutError as error:
            raise RolloutError(f"{self._context.subject} stopped: {error}") from None
        finally:
            notes.write_activity(engine.stack_name(), self._pool.child.name, None)

    async def _check_first(self, planned: PlannedMember, before: Before) -> None:
        """A pool takes minutes to make, and costs money."""
        roll, name = self._context.roll, self._pool.child.name
        is_replaced = name in roll.replaced or expected.is_about_to_be_replaced(planned)
        if before.names and is_replaced and roll.targets(name):
            replacement = self._replacement(before.names)
            # The nodes of a pool that never became ready may not have joined the cluster.
            size = sum(before.counts.values()) if planned.stored.was_in_service else 0
            try:
                await replacement.check(size)
            except RolloutError as error:
                raise await replacement.failure(error) from None

    async def _replace(self, member: RegisteredMember, state: State, old: Sequence[str]) -> Mapping[str, object]:
        """The old pools are uncordoned when the program's process ends, which is after the engine's deletions."""
        roll, name = self._context.roll, self._pool.child.name
        if not roll.targets(name):
            if not (member.first.stored.is_recorded or member.first.stored.was_found_ready):
                raise RolloutError("its new pool was never found ready. Roll it, or update the stack, first.")
            return {"old_pools": old}
        await self._keep(notes.OLD_POOLS, " ".join(old))
        if roll.keeps_old_pools:
            raise RolloutError(requests.POOL_IS_MADE)
        replacement = self._replacement(old, has_soaked=name in roll.drained)

        async def drain() -> None:
            await self._wait_for_nodes(member, replacement, state)
            await self._keep(notes.READY_POOL, str(state.at(("id",))))
            await replacement.drain()

        notes.write(engine.stack_name(), notes.DRAINING_POOL, name, None)
        try:
            await unless_interrupted(self._progress.is_interrupted, drain(), _INTERRUPTED)
        except RolloutError as error:
            raise await replacement.failure(error) from None
        self._say("is ready, and its old pool is empty")
        if self._is_abandoned:
            replacement.leave_cordoned()
            return {}
        end_of_program.current().last_checks.append(partial(self._check_it_is_still_empty, replacement))
        return {"old_pools": old}

    async def _check_it_is_still_empty(self, replacement: PoolReplacement) -> None:
        """The rest of the update may have taken hours."""
        self._progress.has_ended = True
        try:
            await replacement.drain_again()
        except RolloutError as error:
            raise pulumi.RunError(f"{self._context.subject} stopped: {await replacement.failure(error)}") from None
        finally:
            notes.write_activity(engine.stack_name(), self._pool.child.name, None)

    @property
    def _is_abandoned(self) -> bool:
        """Whether the old pool leaves the stack and stays in the cloud, where no later update must drain it."""
        assert self._facts.nodes
        signs, deployed = self._facts.nodes.abandoned_if.items(), self._pool.deployed
        return self._recorded.is_retained or any(deployed and deployed.state.at((key,)) == one for key, one in signs)

    async def _keep(self, topic: str, value: str) -> None:
        self._progress.note(topic, self._key, value)
        await self._progress.save()

    async def _wait_for_nodes(self, member: RegisteredMember, replacement: PoolReplacement, state: State) -> None:
        async def size() -> int:
            assert self._facts.nodes
            with suppress(lookups.LookupFailed):
                return sum((await node_counts.of(self._context.component, self._facts, state.values)).values())
            return sum(self._facts.nodes.stored_counts(state.values).values())

        try:
            await replacement.wait_for_the_new_pool(size)
        except RolloutError as error:
            urn = shlex.quote(await member.resources[self._pool.child.key].urn.future() or "")
            raise RolloutError(
                f"{error}. Update again to go on waiting, or make another pool with `pulumi up --replace {urn}`"
            ) from None
        await replacement.check()

    async def _check_recreated_nodes(self, member: RegisteredMember, planned: PlannedMember) -> None:
        now = outputs.fingerprint(planned, await member.states(lambda _: True))
        if self._recorded.fingerprint in (None, now) or self._context.roll.machines:
            return
        drivers = drivers_of(self._rollout, pool_label=self._label)
        timeout = self._rollout.get("timeout_seconds", TIMEOUT_SECONDS)
        try:
            await ScheduledMember(self._context.subject, self._host, drivers, timeout).restore(Effect.ROLL)
        except RolloutError as error:
            raise RolloutError(f"its nodes were recreated, and {error}.{self._host.quoted_output}") from None

    def _replacement(self, old: Sequence[str], has_soaked: bool = False) -> PoolReplacement:
        rollout: PoolRollout = {**self._rollout, "soak_seconds": 0} if has_soaked else self._rollout
        noted = self._prior.stack.noted(notes.UNREADY_PODS).get(self._key, "")
        unready = UnreadyPods(noted, partial(self._keep, notes.UNREADY_PODS))
        return PoolReplacement(rollout, self._label, Context(), self._host, old, unready)

    def _say(self, what: str) -> None:
        if what != self._said and self._pool.child.name not in self._context.roll.drained:
            pulumi.log.info(f"{self._key} {what}", self._context.component, ephemeral=True)
            activity = notes.Activity(True, f"An update is under way. It {what}.")
            notes.write_activity(engine.stack_name(), self._pool.child.name, activity)
        self._said = what
