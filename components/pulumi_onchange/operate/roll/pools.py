"""Replaces the pools that have a rollout, and holds no lock while they drain.

One update makes the new pool, and fails on purpose so that the engine keeps the old one. The next deletes that.
"""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import replace
from typing import cast

from ...common import notes, requests
from ...common.errors import ToolError
from ...common.words import Effect
from ...pulumi_io import ReadError
from ...rollout.args import PoolRollout
from ...rollout.controller import LOCK_PAUSE_SECONDS, StackIsBusy
from ...rollout.pools import PoolReplacement, StillBusy
from ...rollout.processes import Context, RolloutError
from ...rollout.scheduler import unless_interrupted
from ...rollout.unready_pods import UnreadyPods
from ..fleet import Member
from ..paces import Paced
from ..update import Refused, Update
from . import engine, plan
from .options import Options
from .plan import Targeted
from .release import Release

_BUSY_AFTER_SECONDS = 60
"""Even a pod that no budget holds back has half a minute to end."""
_CHANGED = "What the roll would do to {} is no longer what the review showed. Run it again."


def is_for_here(paced: Paced, shown: Targeted, release: Release) -> bool:
    is_replaced = bool(paced.member.machine) and shown.replaces(release)
    return bool(release.facts.nodes and paced.pace.rollout) and (is_replaced or bool(paced.member.old_pools))


class PoolRoll:
    def __init__(self, update: Update, stack: str, options: Options) -> None:
        self._update, self._stack, self._options = update, stack, options
        self.is_stopped = False

    def stop(self) -> None:
        self.is_stopped = True

    async def replace(self, paced: Paced, shown: Targeted, release: Release) -> bool:
        """Whether the old pool is gone. Raises RolloutError once it is back in service."""
        member, host = paced.member, paced.scheduled.host
        if not self._may_start:
            return False
        if shown.replaces(release):
            host.say("gets a new pool")
            await self._when_at_rest(lambda: self._make(shown, release))
            [member] = engine.same_members(engine.read_fleet(self._update), [member])
        replacement = self._replacement(paced, member)
        try:
            await unless_interrupted(self._was_stopped, self._drain(replacement, member), "the roll was stopped")
            if not self._may_start:
                raise StillBusy
            host.say("deletes its old pool")
            await self._when_at_rest(lambda: self._delete_the_old(shown, release))
        except (StillBusy, StackIsBusy):
            if not self.is_stopped:
                self._note(member, json.dumps([member.id, replacement.soak_began]))
                replacement.leave_cordoned()
                host.say("is left draining. To uncordon its old pool, add --cancel")
                return False
            raise await self._given_up(replacement, member, RolloutError("the roll was stopped")) from None
        except RolloutError as error:
            raise await self._given_up(replacement, member, error) from None
        except ToolError:
            await self._given_up(replacement, member, RolloutError())
            raise
        finally:
            notes.write_activity(self._stack, member.name, None)
        replacement.leave_cordoned()
        self._note(member, None)
        host.say("is ready")
        notes.write_activity(self._stack, member.name, None)
        return True

    async def cancel(self, paced: Paced) -> None:
        """The new pool stays too, since pods may have moved there."""
        if not await self._replacement(paced, paced.member).uncordon():
            raise ToolError(f"kubectl could not uncordon the old pool of {paced.member}. Cancel again.")
        self._note(paced.member, None)

    @property
    def _may_start(self) -> bool:
        return not self.is_stopped and time.time() < self._options.until

    async def _was_stopped(self) -> bool:
        return self.is_stopped

    def _replacement(self, paced: Paced, member: Member) -> PoolReplacement:
        pace, host = paced.pace, paced.scheduled.host
        assert member.facts.nodes
        host.hostname, host.variables = member.hostname or "", {**host.variables, **member.variables}
        rollout, context = cast(PoolRollout, pace.rollout), Context(pace.folder, pace.env)

        async def keep(counts: str) -> None:
            notes.write(self._stack, notes.UNREADY_PODS, member.key, counts)

        unready = UnreadyPods(member.unready_pods, keep)
        replacement = PoolReplacement(rollout, member.facts.nodes.label, context, host, member.old_pools, unready)
        # Only the state has them for sure, and the next update must drain whichever this roll leaves.
        notes.write(self._stack, notes.OLD_POOLS, member.key, " ".join(member.old_pools))
        id, soak_began = json.loads(notes.read(self._stack, notes.DRAINING_POOL).get(member.name, "[null, null]"))
        replacement.soak_began = soak_began if id == member.id else None
        return replacement

    async def _drain(self, replacement: PoolReplacement, member: Member) -> None:
        async def size() -> int:
            assert member.facts.nodes and member.machine
            return sum(member.facts.nodes.stored_counts(member.machine.outputs).values())

        await replacement.wait_for_the_new_pool(size)
        await replacement.check()
        notes.write(self._stack, notes.READY_POOL, member.key, member.id)
        await replacement.drain(float("inf") if self._options.waits else _BUSY_AFTER_SECONDS, self._options.until)

    async def _given_up(self, replacement: PoolReplacement, member: Member, error: RolloutError) -> RolloutError:
        self._note(member, None)
        return RolloutError(f"The roll stopped at {member}: {await replacement.failure(error)}")

    def _note(self, member: Member, note: str | None) -> None:
        notes.write(self._stack, notes.DRAINING_POOL, member.name, note)

    async def _when_at_rest(self, change: Callable[[], None]) -> None:
        while True:
            try:
                await asyncio.to_thread(engine.at_rest, self._update)
                return await asyncio.to_thread(change)
            except StackIsBusy:
                if not (self._options.waits and self._may_start):
                    raise
            await asyncio.sleep(LOCK_PAUSE_SECONDS)

    def _make(self, shown: Targeted, release: Release) -> None:
        """Hours may have passed since the review."""
        now = Targeted(shown.base, [release], shown.intents, {release.machine.urn}.intersection(shown.replaced))
        plan.check_safe(now)
        if now.digest_of(release) != shown.digest_of(release):
            raise Refused(_CHANGED.format(release.member))
        try:
            engine.up(replace(now, keeps_old_pools=True).update(), self._stack)
        except ReadError as error:
            if requests.POOL_IS_MADE not in error.log:
                raise

    def _delete_the_old(self, shown: Targeted, release: Release) -> None:
        now = Targeted(shown.base, [release], shown.intents)
        plan.check_safe(now)
        if any(change.effect not in (Effect.DELETE, Effect.UPDATE) for change in now.changes_of(release)):
            raise Refused(_CHANGED.format(release.member))
        engine.up(now.update([release.member.name]), self._stack)
