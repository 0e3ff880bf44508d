"""A roll from start to end: finds who needs a change, shows it, asks, and hands the members to the controller."""

import asyncio
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from filelock import FileLock, Timeout

from ...common import notes
from ...common.errors import ToolError
from ...common.problems import listed
from ...common.words import Effect
from ...plan.prior.status import MemberStatus
from ...pulumi_io.failure import check_whole
from ...review.render import formats
from ...review.render.rows import LONG_TEXT, printable
from ...review.report import Report
from ...review.wording import counted
from ...rollout.controller import LOCK_PAUSE_SECONDS, Controller, RolledMember, StackIsBusy
from ...rollout.drivers import Health
from ...rollout.processes import RolloutError
from ...rollout.slurm import Slurm
from .. import choice, paces, pending
from ..fleet import Fleet, Member
from ..paces import LastState, Paced
from ..update import Refused, Update, ask, chunks
from . import engine, plan, pools
from .display import Display
from .options import Options
from .plan import Guess, Targeted
from .release import Program, Release
from .stack import RolledStack, drains_of

STILL_WAITING = 3
_SLOW_DRAIN_SECONDS = 60
"""For a member that is draining already, so that `--no-wait` gets past a drain command that is merely slow."""


def roll(update: Update, names: Sequence[str], options: Options) -> int:
    """Gives the exit status."""
    state = update.state()
    choice.members(Fleet.of(state, update.settings.catalog), names)
    try:
        with _only_roll_of(state.stack), ThreadPoolExecutor() as pool:
            fleet, named = _when_at_rest(lambda: _current(update, names, options), options)
            update = _ready_for(update, named)
            guess = Guess.start(pool, update, named, options.intents)
            return asyncio.run(_Roll(update, fleet, options).of(named, guess))
    except StackIsBusy as busy:
        _say(str(busy))
        return STILL_WAITING


def cancel(update: Update, names: Sequence[str]) -> None:
    fleet = engine.read_fleet(update)
    named = choice.members(fleet, names) if names else fleet.members
    try:
        with _only_roll_of(fleet.stack):
            engine.check_no_update_is_running(update)
            asyncio.run(_Roll(update, fleet, Options()).cancel(named))
    except StackIsBusy as busy:
        raise Refused(f"{busy} Cancel once that has ended.") from None


@contextmanager
def _only_roll_of(stack: str) -> Iterator[None]:
    """A cron job can come round again before its last run has ended."""
    notes.folder(stack).mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(notes.folder(stack) / "roll.lock").acquire(timeout=0)
    except Timeout:
        raise StackIsBusy("Another roll of the stack is running on this computer.") from None
    with held:
        yield


def _current(update: Update, names: Sequence[str], options: Options) -> tuple[Fleet, list[Member]]:
    fleet = engine.at_rest(update, options.is_confirmed)
    return engine.refreshed(update, fleet, choice.members(fleet, names))


def _when_at_rest(read: Callable[[], tuple[Fleet, list[Member]]], options: Options) -> tuple[Fleet, list[Member]]:
    said = ""
    while True:
        try:
            return read()
        except StackIsBusy as busy:
            if not options.waits or time.time() >= options.until:
                raise
            if said != (said := f"{busy} The roll waits."):
                _say(said)
        time.sleep(LOCK_PAUSE_SECONDS)


def _ready_for(update: Update, members: Sequence[Member]) -> Update:
    failed = [str(member) for member in members if member.status is MemberStatus.UPDATE_FAILED]
    if not failed or "--refresh" in update.flags:
        return update
    _say(f"The last update of {listed(failed)} failed, so this one refreshes first.")
    return update.with_flags("--refresh")


class _Roll:
    def __init__(self, update: Update, fleet: Fleet, options: Options) -> None:
        self._update, self._fleet, self._options = update, fleet, options
        self._stack = RolledStack(update, fleet.stack, is_just_reviewed=options.is_confirmed)
        self._pools = pools.PoolRoll(update, fleet.stack, options)
        self._display, self._drains = Display(), drains_of(fleet.stack)
        self._rolled: dict[tuple[str, str], RolledMember] = {}
        self._preview, self._paces = paces.preview(update)
        self._paced = {one.member.identity: one for one in paces.of(self._paces, fleet.members, self._say)}

    async def of(self, named: Sequence[Member], guess: Guess | None) -> int:
        plans = self._reviewed(named, guess)
        shown = {one.member.identity: (own, one) for own in plans for one in own.releases if own.changes_of(one)}
        drained = await self._drained(named, must_know=False)
        replaced = []
        for identity, paced in self._paced.items():
            if identity in shown and pools.is_for_here(paced, *shown[identity]):
                replaced.append((paced, *shown[identity]))
                drained.pop(identity, None)
            elif identity in shown or drained.get(identity) is Health.ROLLING:
                self._add(paced, shown.get(identity), identity in drained)
        if shown and not self._options.is_confirmed:
            ask("Run this roll?")
        if self._options.force:
            self._note_force(named, [release.member for _, release in shown.values() if release.is_forced])
        waiting_pools = await self._replace_pools(replaced)
        waiting = await self._control()
        self._sum_up(waiting, len(replaced), waiting_pools)
        # That update may still be running, and about to change them.
        left_alone = [self._paced[one].member for one in drained if one not in self._rolled]
        if by_an_update := [str(self._paced[one].member) for one in await self._drained(left_alone, must_know=False)]:
            _say(f"An update has drained {listed(by_an_update)}. If it is no longer running, run it again.")
        if waiting or waiting_pools or by_an_update:
            return STILL_WAITING
        self._forget_force(named)
        return 0

    async def cancel(self, named: Sequence[Member]) -> None:
        self._forget_force(named)
        if any((one.component.record.has_hooks or one.old_pools) and one.identity not in self._paced for one in named):
            check_whole(self._preview)
        half_replaced = [self._paced[one.identity] for one in named if one.old_pools and one.identity in self._paced]
        for paced in (uncordoned := [one for one in half_replaced if one.pace.rollout]):
            await self._pools.cancel(paced)
            _say(f"The old pool of {paced.member} is uncordoned. The next update or roll goes on to replace it.")
        found = await self._drained([one for one in named if not one.old_pools], must_know=True)
        drained = [self._paced[identity] for identity in found if found[identity] is Health.ROLLING]
        for paced in (one for one in drained if one.member.machine):
            self._add(paced, None, True)
        await self._control()
        if drained:
            _say(f"{counted(len(self._rolled), 'member')} put back in service.")
        elif not uncordoned:
            _say("No roll has drained these.")
        if missing := [str(one.member) for one in drained if not one.member.machine]:
            raise ToolError(
                f"{listed(missing)} cannot be put back without a machine. Roll it, or run `onchange apply`."
            )

    def _reviewed(self, named: Sequence[Member], guess: Guess | None) -> list[Targeted]:
        unrolled = Report.of(self._preview, self._update.settings.catalog)
        # Even a targeted update rewrites each component's record, from which a later one would drain those members.
        if shrinking := [one.name for one in unrolled.outages if one.removed and one.rollout and one.rollout.drains]:
            raise Refused(
                f"The program removes members of {listed(shrinking)}, which must be drained. Apply that first."
            )
        program, intents = Program(unrolled, self._update.settings.catalog), self._options.intents
        releases = self._forced([program.release(member) for member in named])
        plan.check_aspects(intents, releases)
        if idle := [str(release.member) for release in releases if not _has_work(release)]:
            _say(f"Nothing is deferred on {listed(idle)}.")
        working = list(filter(_has_work, releases))
        plans = [plan.of(self._update, some, intents, guess) for some in chunks(working, _urns_on_the_command_line)]
        for own in plans:
            # The review would offer its flags for `pulumi up`, which releases nothing.
            formats.show([replace(own.report, preview=replace(own.report.preview, flags=[]))], formats.Format.TEXT)
            plan.check_safe(own)
            for line in plan.what_stays(own):
                _say(line)
        return plans

    def _forced(self, releases: Sequence[Release]) -> Sequence[Release]:
        """A forced roll that is run again does not replace the machines that it has made."""
        if not self._options.force:
            return releases
        if hardware := [str(one.member) for one in releases if one.facts.guarded]:
            raise Refused(f"--force would release the hardware of {listed(hardware)}. Leave that out.")
        old = notes.read(self._fleet.stack, notes.FORCED)
        forced = (old.get(one.member.name, one.member.id) == one.member.id and not one.waiting for one in releases)
        return [replace(one, is_forced=is_forced) for one, is_forced in zip(releases, forced, strict=True)]

    def _note_force(self, named: Sequence[Member], forced: Sequence[Member]) -> None:
        """A member whose deferred change is made in place keeps its id, and must not be forced by the next run."""
        noted, ids = notes.read(self._fleet.stack, notes.FORCED), {member.name: member.id for member in forced}
        for member in (one for one in named if one.name not in noted):
            notes.write(self._fleet.stack, notes.FORCED, member.name, ids.get(member.name) or "none")

    def _forget_force(self, named: Sequence[Member]) -> None:
        for member in named:
            notes.write(self._fleet.stack, notes.FORCED, member.name, None)

    async def _drained(self, named: Sequence[Member], must_know: bool) -> dict[tuple[str, str], Health]:
        """ROLLING or DRAINED, by the notes on this computer and by Slurm, which knows of a roll that ran anywhere."""

        async def found_for(paced: Paced) -> Health | None:
            member, scheduled = paced.member, paced.scheduled
            found = {LastState.of(member).found}
            try:
                found |= {await one.health(scheduled.host) for one in scheduled.drivers if isinstance(one, Slurm)}
            except RolloutError as error:
                # In a roll, the control node may be the very member that is to be mended.
                if must_know:
                    failure = scheduled.failure(error, "Then cancel again.")
                    raise ToolError(paces.masked(str(failure), self._paces)) from None
            return next((one for one in (Health.ROLLING, Health.DRAINED) if one in found), None)

        own = [self._paced[member.identity] for member in named if member.identity in self._paced]
        answers = await asyncio.gather(*map(found_for, own))
        return {paced.member.identity: answer for paced, answer in zip(own, answers, strict=True) if answer}

    def _add(self, paced: Paced, shown: tuple[Targeted, Release] | None, is_drained: bool) -> None:
        member, drain = paced.member, self._drains.get(paced.member.name)
        effect = shown[0].effect_on(shown[1]) if shown else None
        if is_drained:
            effect = effect or (drain.effect if drain else Effect.REPLACE)
            paced.scheduled.health = Health.ROLLING
            paced.scheduled.host.busy_after_seconds = _SLOW_DRAIN_SECONDS
            paced.scheduled.host.was_set_aside = drain.was_set_aside if drain else None
        leader = paced.pace.leader if paced.pace.leader != paced.pace.component else None
        rolled = RolledMember(paced.scheduled, paced.shared, effect, bool(member.machine), bool(shown), leader)
        self._rolled[member.identity] = rolled
        self._stack.add(rolled, member, shown)

    def _say(self, member: Member, what: str) -> None:
        what = paces.masked(what, self._paces)
        if not self._display.say(str(member), what):
            return
        if rolled := self._rolled.get(member.identity):
            notes.write_activity(self._fleet.stack, member.name, rolled.member.activity("A roll", what))
            self._stack.note(rolled)
        elif member.stored and member.facts.nodes:
            notes.write_activity(
                self._fleet.stack, member.name, notes.Activity(True, f"A roll is under way. It {what}.")
            )

    async def _replace_pools(self, replaced: Sequence[tuple[Paced, Targeted, Release]]) -> list[str]:
        """Gives those that still wait. They go one at a time, since each needs room for two pools."""
        if replaced:
            self._stack.is_just_reviewed = False
        with _stopped_by_signals(self._pools.stop):
            try:
                return [str(one[0].member) for one in replaced if not await self._pools.replace(*one)]
            except RolloutError as error:
                raise ToolError(paces.masked(str(error), self._paces)) from None

    async def _control(self) -> list[RolledMember]:
        members = list(self._rolled.values())
        controller = Controller(members, self._stack, self._options.waits, self._options.until)
        if self._pools.is_stopped:
            controller.stop()
        with self._display.live(members), _stopped_by_signals(controller.stop):
            try:
                return await controller.run()
            except RolloutError as error:
                raise ToolError(paces.masked(str(error), self._paces)) from None

    def _sum_up(self, waiting: Sequence[RolledMember], pool_count: int, waiting_pools: Sequence[str]) -> None:
        names = [*waiting_pools, *(one.member.host.label for one in waiting)]
        if total := len(self._rolled) + pool_count:
            _say(f"Done: {total - len(names):,} of {counted(total, 'member')}.")
        if names and time.time() >= self._options.until:
            _say("The time that --until gives has passed.")
        out = (one.member for one in waiting if one.member.is_out or one.member.health is Health.ROLLING)
        if drained := [member.host.label for member in out]:
            _say(f"Left draining: {listed(drained)}. To put that back in service unchanged, add --cancel.")
        if names:
            _say(f"Still to change: {listed(names)}. To go on, run the roll again.")


@contextmanager
def _stopped_by_signals(stop_the_roll: Callable[[], None]) -> Iterator[None]:
    loop = asyncio.get_running_loop()

    def stop(number: int, _: object) -> None:
        # A second signal ends the process at once, which is safe too.
        signal.signal(number, signal.SIG_DFL)
        loop.call_soon_threadsafe(_say, "Stopping. Members that are being changed are finished first.")
        loop.call_soon_threadsafe(stop_the_roll)

    usual = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


def _has_work(release: Release) -> bool:
    """An earlier roll or update may have stopped halfway."""
    member = release.member
    is_whole = member.status in (MemberStatus.IN_SERVICE, MemberStatus.CHANGED) and not member.unfinished
    return bool(release.waiting or release.is_forced or pending.of(member)) or not is_whole


def _urns_on_the_command_line(release: Release) -> list[str]:
    return [*release.targets, release.machine.urn]


def _say(text: str) -> None:
    print(printable(text, LONG_TEXT), flush=True)
