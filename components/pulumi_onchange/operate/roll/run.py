"""Gives chosen members their deferred changes, in an update that is targeted at them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ...common import requests
from ...common.errors import ToolError
from ...common.problems import listed
from ...common.words import Effect, Intent
from ...plan.prior.status import MemberStatus
from ...review.grade.changes import Change
from ...review.render import formats
from ...review.render.rows import LONG_TEXT, printable
from ...review.report import Report
from .. import choice, health, pending, refresh
from ..fleet import Fleet, Member
from ..health import Condition
from ..update import Refused, Update
from .release import Program, Release, waiting


def intents_in(words: Sequence[str]) -> dict[str, Intent]:
    """From `--as ASPECT=INTENT`."""
    intents: dict[str, Intent] = {}
    for word in words:
        aspect, _, wanted = word.partition("=")
        if not (intent := Intent.named(wanted)):
            raise ToolError(f"--as {word} is not ASPECT=INTENT, as in image=in_place. Intents: {', '.join(Intent)}.")
        if intents.setdefault(aspect.strip().lower().replace("-", "_"), intent) is not intent:
            raise ToolError(f"--as gives {aspect} two intents. Give one.")
    return intents


def current_members(update: Update, names: Sequence[str], read_fleet: Callable[[], Fleet]) -> list[Member]:
    """The named members as the cloud has them, since something else, such as Slurm, may have rebuilt one."""
    fleet = read_fleet()
    named = choice.members(fleet, names)
    # Even a targeted refresh makes Pulumi forget what it was doing to any other member when it was killed.
    for member in fleet.members:
        if (found := health.of(member)).condition is Condition.INTERRUPTED:
            raise Refused(f"{member} was interrupted. {found.advice}")
    refresh.run(update, named)
    now = {_identity(member): member for member in read_fleet().members}
    return [now.get(_identity(member)) or replace(member, stored=None, parts=()) for member in named]


def _identity(member: Member) -> tuple[str, str]:
    return member.component.resource.urn, member.name


def run(update: Update, members: Sequence[Member], intents: Mapping[str, Intent], is_confirmed: bool) -> None:
    update = _ready_for(update, members)
    unrolled = replace(update, env=requests.environment(requests.ROLL, {})).review()
    # Even a targeted update rewrites each component's record, from which a later one would drain those members.
    if shrinking := [down.name for down in unrolled.outages if down.removed and down.rollout and down.rollout.drains]:
        raise Refused(f"The program removes members of {listed(shrinking)}, which must be drained. Apply that first.")
    program = Program(unrolled, update.settings.catalog)
    releases = [program.release(member) for member in members]
    _check_aspects(intents, releases)
    if idle := [str(release.member) for release in releases if not _has_work(release)]:
        _say(f"Nothing is deferred on {listed(idle)}.")
    if not (releases := list(filter(_has_work, releases))):
        return
    update, report = _plan(update, releases, intents)
    # The review would offer its flags for `pulumi up`, which releases nothing.
    formats.show([replace(report, preview=replace(report.preview, flags=[]))], formats.Format.TEXT)
    _check_safe(report, releases, intents)
    _say_what_stays(report, releases, intents)
    if any(map(_acts, report.changes)):
        update.run_as_shown(report, is_confirmed)


def _ready_for(update: Update, members: Sequence[Member]) -> Update:
    failed = [str(member) for member in members if member.status is MemberStatus.UPDATE_FAILED]
    if not failed or "--refresh" in update.flags:
        return update
    _say(f"The last update of {listed(failed)} failed, so this one refreshes first.")
    return update.with_flags("--refresh")


def _check_aspects(intents: Mapping[str, Intent], releases: Sequence[Release]) -> None:
    known = sorted({aspect for release in releases for aspect in release.facts.aspects})
    if unknown := sorted(intents.keys() - known):
        raise ToolError(f"--as names {listed(unknown)}, which these members lack. They have {listed(known)}.")


def _has_work(release: Release) -> bool:
    """An earlier roll or update may have stopped halfway."""
    member = release.member
    return bool(release.waiting or pending.of(member)) or health.of(member) != health.OK


def _plan(update: Update, releases: Sequence[Release], intents: Mapping[str, Intent]) -> tuple[Update, Report]:
    machines = sorted(release.member.name for release in releases)
    update = replace(update, env=requests.environment(requests.ROLL, {"machines": machines, "intents": intents}))
    update = update.with_flags(*(f"--target={urn}" for release in releases for urn in release.targets))
    report = update.review()
    replaced, still = _replaced(report), waiting(report)
    forced = [
        release.machine.urn
        for release in releases
        if release.machine.urn not in replaced and release.needs_forcing(intents, still.get(_place(release), ()))
    ]
    if forced:
        update = update.with_flags(*(f"--replace={urn}" for urn in forced))
        report = update.review()
    # The engine deletes what cannot outlive a machine, such as a program's own attachment, but remakes only a target.
    if along := [change.urn for change in _strays(report, releases) if not (change.is_machine or change.holds_data)]:
        update = update.with_flags(*(f"--target={urn}" for urn in along))
        report = update.review()
    return update, report


def _check_safe(report: Report, releases: Sequence[Release], intents: Mapping[str, Intent]) -> None:
    if others := [change.name for change in _strays(report, releases) if change.is_machine or change.holds_data]:
        raise Refused(f"The roll would also change {listed(others)}, which you did not name.")
    if any(change.fails == "will" for change in report.changes):
        raise Refused("The roll would fail, as the review says.")
    replaced = _replaced(report)
    for release in releases:
        if release.machine.urn not in replaced or not release.member.machine:
            continue
        if release.facts.guarded and not release.asked(Intent.REPLACE, intents):
            raise Refused(f"An edit that is not applied yet would release the hardware of {release.member}.")
        if in_place := release.asked(Intent.IN_PLACE, intents):
            raise Refused(
                f"{release.member} would be replaced, though --as asks to change its {listed(in_place)} in place. "
                "The review shows the cause. To leave an aspect deferred, add --as ASPECT=ignore."
            )


def _say_what_stays(report: Report, releases: Sequence[Release], intents: Mapping[str, Intent]) -> None:
    still, changed = waiting(report), {change.urn for change in report.changes if _acts(change)}
    for release in releases:
        # A preview cannot know what a machine will report once it has changed, and may still list that aspect.
        given = () if changed.isdisjoint(release.targets) else release.facts.aspects
        accounted_for = {*given, *release.asked(Intent.IGNORE, intents)}
        if stuck := [label for label in still.get(_place(release), ()) if label not in accounted_for]:
            _say(f"{release.member} keeps {listed(stuck)} pending, since a roll gives up no volume or hardware.")


def _strays(report: Report, releases: Sequence[Release]) -> list[Change]:
    targets = {urn for release in releases for urn in release.targets}
    return [change for change in report.changes if _acts(change) and change.urn not in targets]


def _acts(change: Change) -> bool:
    return change.effect is not Effect.NONE


def _replaced(report: Report) -> set[str]:
    return {change.urn for change in report.changes if change.effect in (Effect.REPLACE, Effect.CREATE)}


def _place(release: Release) -> tuple[str, str]:
    return release.machine.parent, release.member.key


def _say(text: str) -> None:
    print(printable(text, LONG_TEXT))
