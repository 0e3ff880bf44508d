"""Works out the targeted update that gives members their deferred changes, and refuses one that would do more."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ...common import requests
from ...common.errors import ToolError
from ...common.problems import listed
from ...common.words import Effect, Intent, worst
from ...plan.resolved_intents import Roll
from ...pulumi_io import Step
from ...review.acceptance import acceptance
from ...review.grade.changes import Change
from ...review.report import Report
from ...rollout.controller import MAX_BATCH
from .. import pending
from ..fleet import Member
from ..update import Refused, Update, check_rules
from .release import Release, waiting


@dataclass(frozen=True)
class Targeted:
    """An update of some members."""

    base: Update
    releases: Sequence[Release]
    intents: Mapping[str, Intent]
    replaced: Collection[str] = ()
    """The URNs of the machines that Pulumi must be told to replace."""
    guess: "Guess | None" = None
    keeps_old_pools: bool = False

    def update(self, drained: Collection[str] = ()) -> Update:
        forced = {one.member.name: one.machine.urn for one in self.releases if one.machine.urn in self.replaced}
        targets = {release.member.name: release.targets for release in self.releases}
        return _targeting(self.base, targets, self.intents, forced, drained, self.keeps_old_pools)

    @cached_property
    def report(self) -> Report:
        update = self.update()
        return self.guess.report.result() if self.guess and self.guess.update == update else update.review()

    def changes_of(self, release: Release) -> list[Change]:
        return [change for urn in release.targets for change in self._changes.get(urn, ())]

    @cached_property
    def _changes(self) -> dict[str, list[Change]]:
        by_urn = defaultdict(list)
        for change in self.report.changes:
            if change.effect is not Effect.NONE:
                by_urn[change.urn].append(change)
        return dict(by_urn)

    def effect_on(self, release: Release) -> Effect | None:
        """None where it stays in service."""
        if not release.member.machine:
            return Effect.CREATE
        own = self.changes_of(release)
        effect = worst(change.at_worst for change in own if change.is_machine)
        if effect.rank >= Effect.RESTART.rank:
            return effect
        is_cut_off = any(change.outage or change.destroys for change in own)
        return Effect.UPDATE if is_cut_off else None

    def digest_of(self, release: Release) -> str:
        """Of what is done to the member, and of the values that it gets."""
        own = {*release.targets}
        steps = [step for urn in own for step in self._steps.get(urn, ())]
        return acceptance(self.changes_of(release), replace(self.report.preview, steps=steps, outputs={})).token

    @cached_property
    def _steps(self) -> dict[str, list[Step]]:
        by_urn = defaultdict(list)
        for step in self.report.preview.steps:
            by_urn[step.urn].append(step)
        return dict(by_urn)

    @property
    def others(self) -> list[Change]:
        """What the engine would change beside the targets."""
        targets = {urn for release in self.releases for urn in release.targets}
        return [change for urn, own in self._changes.items() if urn not in targets for change in own]

    def replaces(self, release: Release) -> bool:
        return any(one.effect in (Effect.REPLACE, Effect.CREATE) for one in self._changes.get(release.machine.urn, ()))


class Guess(NamedTuple):
    """The update that the state alone suggests. Its preview runs beside that of the whole program, and mostly fits."""

    update: Update
    report: Future[Report]

    @classmethod
    def start(
        cls, pool: Executor, base: Update, members: Sequence[Member], intents: Mapping[str, Intent]
    ) -> "Guess | None":
        targets = {}
        for member in (one for one in members if pending.of(one)):
            assert member.stored
            links = (one for one in member.parts if member.component.facts[one.type].kind in ("link", "action"))
            targets[member.name] = [
                member.stored.urn,
                *(one.urn for one in links if member.stored.urn in one.dependencies),
            ]
        if not 0 < len(targets) <= MAX_BATCH:
            return None
        update = _targeting(base, targets, intents, {}, ())
        return cls(update, pool.submit(update.review))


def _targeting(
    base: Update,
    targets: Mapping[str, Sequence[str]],
    intents: Mapping[str, Intent],
    replaced: Mapping[str, str],
    drained: Collection[str],
    keeps_old_pools: bool = False,
) -> Update:
    """`targets` and `replaced` have URNs by the resource name of each machine."""
    request = Roll(sorted(targets), intents, list(replaced), list(drained), keeps_old_pools)._asdict()
    return replace(base, env=requests.environment(requests.ROLL, request)).with_flags(
        *sorted(f"--target={urn}" for urns in targets.values() for urn in urns),
        *(f"--replace={urn}" for urn in replaced.values()),
    )


def check_aspects(intents: Mapping[str, Intent], releases: Sequence[Release]) -> None:
    known = sorted({aspect for release in releases for aspect in release.facts.aspects})
    if unknown := sorted(intents.keys() - known):
        raise ToolError(f"--as names {listed(unknown)}, which these members lack. They have {listed(known)}.")


def of(base: Update, releases: Sequence[Release], intents: Mapping[str, Intent], guess: Guess | None) -> Targeted:
    plan = Targeted(base, releases, intents, {one.machine.urn for one in releases if one.is_forced}, guess)
    still = waiting(plan.report)
    stuck = (
        one for one in releases if not plan.replaces(one) and one.needs_forcing(intents, still.get(_place(one), ()))
    )
    if forced := {release.machine.urn for release in stuck}:
        plan = replace(plan, replaced={*plan.replaced, *forced})
    # The engine deletes what cannot outlive a machine, such as a program's own attachment, but remakes only a target.
    if along := [change.urn for change in plan.others if not (change.is_machine or change.holds_data)]:
        needs = {step.urn: step.old.dependencies for step in plan.report.preview.steps if step.old}
        plan = replace(plan, releases=[_with_dependents(release, along, needs) for release in releases])
    return plan


def _with_dependents(release: Release, urns: Sequence[str], needs: Mapping[str, Sequence[str]]) -> Release:
    targets = list(release.targets)
    while more := [urn for urn in urns if urn not in targets and not {*targets}.isdisjoint(needs.get(urn, ()))]:
        targets += more
    return replace(release, targets=targets)


def check_safe(plan: Targeted) -> None:
    if others := [change.name for change in plan.others if change.is_machine or change.holds_data]:
        raise Refused(f"The roll would also change {listed(others)}, which you did not name.")
    if any(change.fails == "will" for change in plan.report.changes):
        raise Refused("The roll would fail, as the review says.")
    for release in (one for one in plan.releases if one.member.machine and plan.replaces(one)):
        if release.facts.guarded and not release.asked(Intent.REPLACE, plan.intents):
            raise Refused(f"An edit that is not applied yet would release the hardware of {release.member}.")
        if in_place := release.asked(Intent.IN_PLACE, plan.intents):
            raise Refused(
                f"{release.member} would be replaced, though --as asks to change its {listed(in_place)} in place. "
                "The review shows the cause. To leave an aspect deferred, add --as ASPECT=ignore."
            )
    check_rules(plan.report)


def what_stays(plan: Targeted) -> Iterator[str]:
    still = waiting(plan.report)
    for release in plan.releases:
        # A preview cannot know what a machine will report once it has changed, and may still list that aspect.
        given = release.facts.aspects if plan.changes_of(release) else ()
        accounted_for = {*given, *release.asked(Intent.IGNORE, plan.intents)}
        if stuck := [label for label in still.get(_place(release), ()) if label not in accounted_for]:
            yield f"{release.member} keeps {listed(stuck)} pending, since a roll gives up no volume or hardware."


def _place(release: Release) -> tuple[str, str]:
    return release.machine.parent, release.member.key
