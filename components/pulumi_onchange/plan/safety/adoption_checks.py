"""What may not happen in the update that brings a member in from outside."""

from collections.abc import Iterator

from ...common import paths
from ...common.paths import Path
from ...common.problems import Problem, check_keys
from ...common.words import Effect
from .. import expected
from ..inputs import input_at, plain_at
from ..lazy import OutputOf, sources
from ..planner import Plan, Planned, PlannedMember
from ..prior.state import is_same_id
from ..watches import Watch
from . import guards


def problems(plan: Plan) -> Iterator[Problem]:
    layout = plan.layout
    # Later, an entry may outlive its member.
    if not plan.prior.record.members:
        yield from check_keys("existing", layout.existing, (member.key for member in layout.members), "member")
    for member in plan.members:
        if not (member.origin and member.origin.is_arriving):
            continue
        if layout.adopted is not None and member.member.key not in layout.adopted:
            yield Problem("adopted", f"must list {member.member.key} too, or be left out.")
        yield from _made_for_a_machine_that_cannot_take_it(member)
        for given, planned in zip(member.member.children, member.children, strict=True):
            yield from _another_id(given.import_id, planned)
            yield from _disturbed(planned)


def _made_for_a_machine_that_cannot_take_it(member: PlannedMember) -> Iterator[Problem]:
    machine, by_key = member.machine, {planned.child.key: planned for planned in member.children}
    for path in map(paths.parse, machine.facts.unread):
        for source in sources(input_at(machine.child.inputs, path)):
            part = by_key.get(source.child) if isinstance(source, OutputOf) else None
            if part and not (part.deployed or part.child.import_id):
                yield Problem(
                    paths.snake(paths.show(path)),
                    f"would make a new {part.facts.noun} {part.child.name}, which the {machine.facts.noun} that comes "
                    "would not get. Give its id in `existing`, or set `own_port` to false if the cloud made it.",
                )


def _another_id(given: str | None, planned: Planned) -> Iterator[Problem]:
    had = planned.deployed.state.at(("id",)) if planned.deployed else None
    if given and planned.deployed and had and not is_same_id(given, had):
        yield Problem(
            "existing",
            f"has {given} for {planned.child.name}, but the stack has {had}. Put that back, or let go of it first "
            f"with `pulumi state delete --target-dependents '{planned.deployed.urn}'`.",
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
        values = change.public if change else ("one thing", "another")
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
