"""Finds a member's children and its record in another component, where an unfinished move has left them."""

from collections.abc import Iterable, Mapping

from ..layout import Member
from ..lazy import ChildKey, OutputOf, sources
from .record import MemberRecord
from .state import Stored


def belonging(
    member: Member, component: Stored | None, found: Mapping[ChildKey, Stored], candidates: Mapping[ChildKey, Stored]
) -> dict[ChildKey, Stored]:
    """The other component may have a new member of the same name, so a candidate counts only if it is tied to ours."""
    used = [one for one in sources([dict(child.inputs) for child in member.children]) if isinstance(one, OutputOf)]

    def names(key: ChildKey, stored: Stored) -> set[str]:
        outputs = {"id", *(one.name for one in used if one.child == key)}
        return {name for output in outputs if isinstance(name := stored.state.at((output,)), str) and name}

    recorded = {id for entry in (component.entries(member.key) if component else ()) for id in entry.all_ids}
    ours = dict(found)
    while True:
        our_names = {*recorded, *(name for entry in ours.items() for name in names(*entry))}
        we_mention = {value for stored in ours.values() for value in stored.mentions}
        tied = {
            key: stored
            for key, stored in candidates.items()
            if key not in ours and (our_names & stored.mentions or we_mention & names(key, stored))
        }
        if not tied:
            return {key: stored for key, stored in ours.items() if key not in found}
        ours |= tied


def record_of(member: str, found: Mapping[ChildKey, Stored], homes: Iterable[Stored]) -> MemberRecord | None:
    """Other members can have the same key, so an entry counts only if it names one of these resources."""
    mentioned = {value for stored in found.values() for value in stored.mentions}
    entries = (entry for home in homes for entry in home.entries(member))
    return next((entry for entry in entries if entry.all_ids & mentioned), None)
