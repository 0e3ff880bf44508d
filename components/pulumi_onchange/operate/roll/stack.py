"""The stack as the controller sees it: notes of who is out of service, and one short update for each batch."""

import asyncio
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...common import notes
from ...common.errors import ToolError
from ...common.problems import listed
from ...common.words import Effect
from ...pulumi_io import ReadError
from ...rollout.controller import RolledMember, TooLate
from ...rollout.members import Phase
from .. import pending
from ..fleet import Member
from ..update import Refused, Update
from . import engine, plan
from .plan import Targeted
from .release import Release


@dataclass(frozen=True)
class Drain:
    """What a roll notes of a member that it has taken out of service."""

    effect: Effect
    was_set_aside: bool | None = None


def drains_of(stack: str) -> dict[str, Drain]:
    """By the resource name of each machine."""
    written = {machine: json.loads(note) for machine, note in notes.read(stack, notes.ROLLING).items()}
    return {machine: Drain(Effect(effect), aside) for machine, (effect, aside) in written.items()}


class RolledStack:
    def __init__(self, update: Update, name: str, is_just_reviewed: bool = False) -> None:
        self._update, self._name, self.is_just_reviewed = update, name, is_just_reviewed
        self._members: dict[RolledMember, Member] = {}
        self._shown: dict[RolledMember, tuple[Targeted, Release]] = {}

    def add(self, rolled: RolledMember, member: Member, shown: tuple[Targeted, Release] | None = None) -> None:
        self._members[rolled] = member
        if shown:
            self._shown[rolled] = shown

    def note(self, rolled: RolledMember) -> None:
        machine = self._members[rolled].name
        if rolled.is_done:
            notes.write(self._name, notes.ROLLING, machine, None)
            notes.write(self._name, notes.DRAINED, machine, None)
            notes.write_activity(self._name, machine, None)
        elif rolled.effect and _must_be_restored(rolled):
            drain = json.dumps([rolled.effect, rolled.member.host.was_set_aside])
            notes.write(self._name, notes.ROLLING, machine, drain)

    async def change(self, batch: Sequence[RolledMember], may_start: Callable[[], bool]) -> Sequence[RolledMember]:
        # Only if nothing has been waited for does the review still hold.
        is_reviewed = self.is_just_reviewed and not any(one.member.drains for one in batch)
        self.is_just_reviewed = False
        try:
            again = [] if is_reviewed else await asyncio.to_thread(self._read_again, batch)
            going = [one for one in batch if one.needs_change and one not in again]
            if going and not is_reviewed:
                await asyncio.to_thread(self._check, going)
        except Refused as refusal:
            raise ToolError(f"The roll stopped. {refusal}") from None
        except ReadError:
            # A Ctrl-C reaches the preview too.
            if may_start():
                raise
        if not may_start():
            raise TooLate
        if going := [one for one in going if one.needs_change]:
            for one in going:
                one.member.say_what_is_done(one.effect or Effect.UPDATE)
            await asyncio.to_thread(self._run, going)
        return again

    def _read_again(self, batch: Sequence[RolledMember]) -> list[RolledMember]:
        """Gives those that another update has changed since their drains began, and so may have put back in service."""
        before, fleet = [self._members[one] for one in batch], engine.at_rest(self._update)
        _, members = engine.refreshed(self._update, fleet, engine.same_members(fleet, before))
        again = []
        for one, old, new in zip(batch, before, members, strict=True):
            self._remember(one, new)
            is_done_by_another = new.id != old.id if self._shown[one][1].is_forced else pending.of(old)
            if is_done_by_another and new.status.is_serving and not pending.of(new):
                one.needs_change = False
            elif new.machine and one.effect and _fingerprint(new) != _fingerprint(old):
                again.append(one)
        return again

    def _check(self, batch: Sequence[RolledMember]) -> None:
        """Days may have passed since the review."""
        now = self._targeted(batch)
        plan.check_safe(now)
        differing = []
        for one in batch:
            shown, release = self._shown[one]
            one.needs_change = bool(now.changes_of(release))
            if one.needs_change and now.digest_of(release) != shown.digest_of(release):
                differing.append(str(release.member))
        if differing:
            raise Refused(
                f"What it would do to {listed(differing)} is no longer what the review showed, since the program or "
                "the stack has changed. Run it again."
            )

    def _run(self, batch: Sequence[RolledMember]) -> None:
        drained = [self._members[one].name for one in batch if one.effect]
        engine.up(self._targeted(batch).update(drained), self._name)
        if checked := [one for one in batch if any(driver.checks for driver in one.member.drivers)]:
            members = engine.same_members(engine.read_fleet(self._update), [self._members[one] for one in checked])
            for one, member in zip(checked, members, strict=True):
                self._remember(one, member)

    def _remember(self, one: RolledMember, member: Member) -> None:
        host, self._members[one] = one.member.host, member
        host.hostname, host.address = member.hostname or host.hostname, member.address or host.address
        host.variables = {**host.variables, **member.variables}

    def _targeted(self, batch: Sequence[RolledMember]) -> Targeted:
        plans, releases = [self._shown[one][0] for one in batch], [self._shown[one][1] for one in batch]
        replaced = {urn for one in plans for urn in one.replaced}
        return Targeted(plans[0].base, releases, plans[0].intents, replaced)


def _must_be_restored(rolled: RolledMember) -> bool:
    """A member that has a health check and no drain is in service until its change begins."""
    if rolled.member.drains:
        return rolled.phase is not Phase.IN_SERVICE
    return rolled.phase is Phase.CHANGING and any(driver.checks for driver in rolled.member.drivers)


def _fingerprint(member: Member) -> object:
    recorded = member.component.record.members.get(member.key)
    return member.id, recorded and recorded.fingerprint
