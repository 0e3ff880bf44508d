"""The attachments of the volumes that a member is losing."""

from collections.abc import Iterator

from ..catalog import Catalog
from .planner import PlannedMember
from .prior.state import PriorComponent, Stored


def of(catalog: Catalog, prior: PriorComponent, member: PlannedMember) -> Iterator[Stored]:
    machine = member.machine.deployed
    home = machine and prior.stack.parent_of(machine)
    if not (machine and home):
        return
    kept, id = {planned.alias for planned in member.children}, machine.state.at(("id",))
    for stored in prior.stack.named_after(home, machine.parts.name):
        facts = catalog.get(stored.parts.type)
        if facts and facts.attaches_volume and stored.urn not in kept and id in stored.mentions:
            yield stored
