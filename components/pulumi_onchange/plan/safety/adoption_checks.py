"""What may not happen in the update that brings a member in from outside."""

import json
from collections.abc import Iterator
from typing import Any

from ...catalog.intents import Options
from ...common import paths
from ...common.paths import Path
from ...common.problems import Problem, check_keys
from ...common.words import Effect
from .. import expected
from ..inputs import input_at, plain_at, with_wire_names
from ..lazy import OutputOf, peek, sources
from ..planner import Plan, Planned, PlannedMember
from ..prior.record import MemberRecord
from ..prior.state import State, is_same_id
from ..watches import Watch
from . import guards


def problems(plan: Plan) -> Iterator[Problem]:
    layout = plan.layout
    # Later, an entry may outlive its member, even if that was the last.
    record = plan.prior.record
    if not record.members and (layout.members or record.version is None):
        yield from check_keys("existing", layout.existing, (member.key for member in layout.members), "member")
    for member in plan.members:
        yield from _adopted_without_its_id(member, plan.prior.of_member(member.member.key))
        if not (member.origin and member.origin.is_arriving):
            continue
        yield from _made_for_a_machine_that_cannot_take_it(member)
        for given, planned in zip(member.member.children, member.children, strict=True):
            yield from _another_id(given.import_id, planned)
            yield from _disturbed(planned)


def _adopted_without_its_id(member: PlannedMember, recorded: MemberRecord) -> Iterator[Problem]:
    """Up to release 0.2.0, only the program said which machines `import_ids` had adopted."""
    machine = member.machine
    if member.origin or not (machine.deployed and machine.child.id_at):
        return
    if recorded.assumed or (recorded.version < 3 and _would_send_unread(machine, machine.deployed.state, recorded)):
        yield Problem(
            f"existing.{member.member.key}",
            f"is missing. An earlier release seems to have adopted {machine.child.name}, which could be replaced "
            f"without it. Set it to {json.dumps(_entry_of_existing(member))}. If the {machine.facts.noun} was not "
            "adopted, run `pulumi up` once with the arguments of the last update, and then make your edit.",
        )


def _entry_of_existing(member: PlannedMember) -> dict[str, Any]:
    entry: dict[str, Any] = {}
    for planned in member.children:
        if planned.child.id_at and planned.deployed:
            *groups, key = planned.child.id_at
            (entry.setdefault(groups[0], {}) if groups else entry)[key] = planned.deployed.state.at(("id",))
    return entry


def _would_send_unread(machine: Planned, state: State, recorded: MemberRecord) -> bool:
    """Whether this update would send an input that an import cannot read, and that no earlier update has sent."""
    options, unread = machine.options, Options(tuple(machine.facts.unread))
    declared = paths.leaves(with_wire_names(machine.facts, peek(dict(machine.child.inputs))))
    absent = [path for path, value in declared if value and not state.at(path)]
    deferred = [watch.path for watch in machine.watches if watch.label in recorded.pending]
    left_alone = Options((*options.ignore, *options.released))
    return any(unread.ignores(path) and not left_alone.ignores(path) for path in (*absent, *deferred))


def _made_for_a_machine_that_cannot_take_it(member: PlannedMember) -> Iterator[Problem]:
    machine, by_key = member.machine, {planned.child.key: planned for planned in member.children}
    for path in map(paths.parse, machine.facts.unread):
        for source in sources(input_at(machine.child.inputs, path)):
            part = by_key.get(source.child) if isinstance(source, OutputOf) else None
            if part and not (part.deployed or part.child.import_id):
                yield Problem(
                    paths.snake(paths.show(path)),
                    f"would create the {part.facts.noun} {part.child.name}, but {machine.child.name} is being adopted "
                    "and cannot be given a new one. Put the id of the one that it has in `existing`, or set "
                    "`own_port` to false if the cloud made that.",
                )


def _another_id(given: str | None, planned: Planned) -> Iterator[Problem]:
    had = planned.deployed.state.at(("id",)) if planned.deployed else None
    if given and planned.deployed and had and not is_same_id(given, had):
        yield Problem(
            "existing",
            f"has {given} for {planned.child.name}, but the stack manages {had} under that name. Give that id. To "
            f"adopt {given} instead, first run `pulumi state delete --target-dependents '{planned.deployed.urn}'`.",
        )


def _disturbed(planned: Planned) -> Iterator[Problem]:
    if not planned.deployed:
        return
    name, state, inputs = planned.child.name, planned.deployed.state, planned.child.inputs
    yield from filter(None, (guard.problem(name, state, inputs) for guard in planned.guards))
    labels = {watch.path: watch.label for watch in planned.watches}
    for path, effect in _disturbances(planned):
        label = labels.get(path, paths.snake(paths.show(path)))
        is_one_value = bool(planned.facts.field_at(path))
        change = Watch(label, planned.facts, path).difference(state, inputs) if is_one_value else None
        values = change.public if change else ("one value", "another")
        yield Problem(label, guards.arrival_reason(name, effect, *values))


def _disturbances(planned: Planned) -> Iterator[tuple[Path, Effect]]:
    for path, outcome in expected.changes(planned):
        if outcome.effect in guards.DISTURBANCES:
            yield path, outcome.effect
    # An aspect that only the raw resource has, under an input that the component does not use.
    for aspect in planned.facts.aspects.values():
        carriers = [paths.parse(carrier.path) for carrier in aspect.carriers if aspect.one_value and not carrier.when]
        for path in carriers:
            had = planned.deployed.state.at(path) if planned.deployed else None
            is_ours = paths.snake(str(path[0])) in planned.child.inputs or planned.options.ignores(path)
            if had and not is_ours and all(plain_at(planned.child.inputs, other) != had for other in carriers):
                effect = planned.facts.outcome(path, had, None).effect
                yield from [(path, effect)] if effect in guards.DISTURBANCES else ()
