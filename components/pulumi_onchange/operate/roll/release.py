"""What it takes to give one member its deferred changes, read from a preview of the whole program."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...catalog import Catalog
from ...catalog.intents import options_for
from ...catalog.model import ResourceType
from ...common import paths
from ...common.words import Effect, Intent
from ...plan.prior import record
from ...pulumi_io import Resource
from ...review.report import Report
from ..fleet import Member
from ..update import Refused


class Held(NamedTuple):
    """A deferred change to an input of the machine itself."""

    label: str
    effect: Effect
    aspect: str | None


@dataclass(frozen=True)
class Release:
    member: Member
    machine: Resource
    """As the program declares it."""
    facts: ResourceType
    targets: Sequence[str]
    """The machine and what is attached to it. Never a volume or an address, so that no edit to those comes along."""
    waiting: Sequence[str]
    """The labels of all its deferred changes."""
    held: Sequence[Held]
    is_forced: bool = False
    """Whether `--force` asks for a new machine."""

    def asked(self, intent: Intent, intents: Mapping[str, Intent]) -> list[str]:
        """The labels that `--as` gives this intent."""
        return [held.label for held in self.held if held.aspect and intents.get(held.aspect) is intent]

    def needs_forcing(self, intents: Mapping[str, Intent], still_waiting: Sequence[str]) -> bool:
        """Whether only a replacement gives a change, though the engine plans none. Hardware is never given up."""
        if self.facts.guarded or self.is_forced:
            return self.is_forced
        kept = [*self.asked(Intent.IGNORE, intents), *self.asked(Intent.IN_PLACE, intents)]
        stuck = (
            held.label not in kept
            and (held.effect is Effect.NONE or (held.effect is Effect.REPLACE and held.label in still_waiting))
            for held in self.held
        )
        return bool(self.asked(Intent.REPLACE, intents)) or (self.facts.kind == "machine" and any(stuck))


class Program:
    """What the program declares now."""

    def __init__(self, report: Report, catalog: Catalog) -> None:
        self._report, self._catalog = report, catalog
        self._declared = {step.urn: step.new for step in report.preview.steps if step.new and step.op != "refresh"}
        self._existing = {step.urn for step in report.preview.steps if step.old}
        self._waiting = waiting(report)
        leaving = (step.old for step in report.preview.steps if step.old and step.op == "delete")
        self._leaving = {urn: old for old in leaving if old.custom for urn in old.dependencies}
        self._machines: dict[tuple[str, str], Resource] = {}
        self._attached: dict[str, list[Resource]] = defaultdict(list)
        for resource in self._declared.values():
            facts = catalog.get(resource.type)
            if facts and facts.is_member:
                self._machines[resource.parent, resource.name] = resource
            for urn in resource.dependencies if facts and facts.kind in ("link", "action") else ():
                self._attached[urn].append(resource)

    def release(self, member: Member) -> Release:
        home = member.component.resource.urn
        if not (machine := self._machines.get((home, member.name))):
            raise Refused(f"The program has renamed, moved or removed {member}. Apply that edit first.")
        if leaving := self._leaving.get(machine.urn):
            raise Refused(f"The program removes {leaving.name}, which depends on {member}. Apply that edit first.")
        previewed = record.read(member.component.name, self._report.preview.outputs.get(home, {}))
        if previewed.has_hooks and not member.component.record.has_hooks:
            raise Refused(f"The rollout of {member.component.name} is new, and could not drain yet. Apply it first.")
        facts, labels = self._catalog[machine.type], self._waiting.get((home, member.key), [])
        targets = previewed.members[member.key].targets if member.key in previewed.members else {}
        own = {label: target for label, target in targets.items() if target.type == machine.type}
        held = [_held(label, own[label], facts) for label in labels if label in own]
        return Release(member, machine, facts, [machine.urn, *self._attachments(machine)], labels, held)

    def _attachments(self, machine: Resource) -> Iterator[str]:
        """One for a volume that the program has only just added waits, with that volume, for the next update."""
        for link in self._attached[machine.urn]:
            needs = {urn for urn in link.dependencies if urn != machine.urn and self._is_custom(urn)}
            if link.parent == machine.parent and needs <= self._existing:
                yield link.urn
                yield from sorted(urn for urn in needs if self._is_a_link_of(machine, self._declared[urn]))

    def _is_a_link_of(self, machine: Resource, other: Resource) -> bool:
        return (
            other.parent == machine.parent and other.type in self._catalog and self._catalog[other.type].kind == "link"
        )

    def _is_custom(self, urn: str) -> bool:
        return urn in self._declared and self._declared[urn].custom


def waiting(report: Report) -> dict[tuple[str, str], list[str]]:
    """The labels of what is deferred, by component's URN and member."""
    found = defaultdict(list)
    for held in report.deferred:
        found[held.urn, held.member].append(held.aspect)
    return dict(found)


def _held(label: str, target: record.Target, facts: ResourceType) -> Held:
    path = paths.parse(target.path)
    covering = (name for name in facts.aspects if options_for(facts, {name: Intent.IGNORE}).ignores(path))
    return Held(label, facts.effect_at(path), label if label in facts.aspects else next(covering, None))
