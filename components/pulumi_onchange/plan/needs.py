"""What the cloud must have, for a plan not to take a running member down in vain."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..catalog.model import ResourceType
from ..catalog.needs import Need
from ..common import paths
from ..common.words import Effect
from . import expected
from .inputs import input_at, with_wire_names
from .lazy import peek
from .planner import Plan, Planned, PlannedMember
from .resolved_intents import Roll


class Needed(NamedTuple):
    facts: ResourceType
    need: Need
    value: str
    inputs: Mapping[str, object]
    given: object
    """The value as the program has it, which may be an Output."""
    member: str


class Demand(NamedTuple):
    """What one machine takes of a quota."""

    member: str
    old: Needed | None
    new: Needed
    is_replaced: bool


def disturbed(plan: Plan, roll: Roll) -> list[PlannedMember]:
    """The deployed members that the program has an edit for which is not harmless, or that a roll replaces."""

    def is_disturbed(member: PlannedMember) -> bool:
        name, recorded = member.machine.child.name, plan.prior.of_member(member.member.key)
        if not member.machine.deployed or not roll.targets(name):
            return False
        # The cloud may only spell a value otherwise, so the program must have changed too.
        is_edited = roll.machines or recorded.declared != expected.declared(member)
        links = (one for one in member.children if one.facts.kind == "link" and one.facts.needs)
        is_linked_anew = any(map(expected.is_replaced, links))
        return is_linked_anew or bool(is_edited and (_is_replaced(member, roll) or _changed(member.machine)))

    return list(filter(is_disturbed, plan.members))


def of(member: PlannedMember, roll: Roll) -> Iterator[Needed]:
    """A new machine needs all that it names. A resize needs its flavor, and not an image that is gone since."""
    is_replaced = _is_replaced(member, roll)
    for planned in (one for one in member.children if one.facts.needs):
        is_new = not planned.deployed or (is_replaced if planned.is_machine else expected.is_replaced(planned))
        changed = () if is_new else _changed(planned)
        for path, needed in _needs(member, planned, planned.child.inputs):
            if is_new or any(paths.overlap(path, one) for one in changed):
                yield needed


def demands(plan: Plan, members: list[PlannedMember], roll: Roll) -> Iterator[Demand]:
    """Of these members, and of the new ones, which go first."""
    new = [] if roll.machines else [member for member in plan.members if not member.machine.deployed]
    for member in (*members, *new):
        machine = member.machine
        old = _size(member, machine.deployed.state.values) if machine.deployed else None
        is_replaced, size = _is_replaced(member, roll), _size(member, machine.child.inputs)
        is_resized = size and any(one.need is size.need for one in of(member, roll))
        if size and is_resized and (old or not machine.deployed):
            yield Demand(member.member.key, old, size, is_replaced)


def _size(member: PlannedMember, values: Mapping[str, object]) -> Needed | None:
    quota = member.machine.facts.quota
    found = (needed for _, needed in _needs(member, member.machine, values))
    return next((needed for needed in found if quota and needed.need.noun == quota.size), None)


def _needs(member: PlannedMember, planned: Planned, given: Mapping[str, object]) -> Iterator[tuple[paths.Path, Needed]]:
    inputs = paths.children(with_wire_names(planned.facts, peek(dict(given))))
    for need in planned.facts.needs:
        for path, value in need.values(inputs):
            yield path, Needed(planned.facts, need, value, inputs, input_at(given, path), member.member.key)


def _is_replaced(member: PlannedMember, roll: Roll) -> bool:
    return member.machine.child.name in roll.replaced or expected.is_about_to_be_replaced(member)


def _changed(planned: Planned) -> list[paths.Path]:
    return [path for path, outcome in expected.changes(planned) if outcome.effect.rank > Effect.UPDATE.rank]
