"""The pools that a pool takes the place of."""

import re
from collections.abc import Collection

from ..common import notes
from .layout import Child
from .prior.state import PriorComponent, Stored


def predecessors(prior: PriorComponent, member: str, pool: Child, deployed: Stored | None) -> list[Stored]:
    """The deployed one, and those that the component has had or begun to have under another `name`."""
    home, stack = prior.homes.get(member, prior.component), prior.stack
    if not home:
        return [deployed] if deployed else []
    recorded = {entry.name for entry in home.record.members.values()}

    def is_its_own(one: Stored) -> bool:
        is_named_so = re.fullmatch(pool.other_names, one.parts.name) and not stack.owner(one)
        return stack.child(home, one.key) is one and bool(is_named_so or one.parts.name in recorded)

    return list(dict.fromkeys(filter(None, (deployed, *filter(is_its_own, stack.of_type(pool.type))))))


def hidden(prior: PriorComponent, member: str, seen: Collection[Stored]) -> set[str]:
    """The names in the cloud of other predecessors, which may be gone.

    A program cannot see a pool whose successor has the same URN. Only the record and the notes tell of that one.
    """
    recorded, noted = prior.of_member(member), prior.stack.noted(notes.OLD_POOLS).get(member, "").split()
    names = {*noted, *recorded.old_pools, *([name_in(recorded.id)] if recorded.id else [])}
    return names - {name_in(one.state.at(("id",))) for one in seen}


def name_in(id: object) -> str:
    return str(id).rpartition("/")[2]
