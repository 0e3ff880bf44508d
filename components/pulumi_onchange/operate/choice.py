"""Finds the members that an operator names."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from contextlib import nullcontext, suppress
from fnmatch import fnmatchcase

from ..common import hostlists
from ..common.errors import ToolError
from ..common.problems import listed, suggest
from .fleet import Fleet, Member


class _NoSuchMember(ToolError):
    pass


def members(fleet: Fleet, names: Sequence[str], may_be_elsewhere: bool = False) -> list[Member]:
    """A name must be one member's. Only a hostlist, or a pattern with `*`, may stand for several."""
    known: dict[str, dict[Member, None]] = defaultdict(dict)
    for member in fleet.members:
        for name in _names(member):
            known[name.lower()][member] = None
    chosen: dict[Member, None] = {}
    for name in (one for word in names for one in _expanded(word, known)):
        with suppress(_NoSuchMember) if may_be_elsewhere else nullcontext():
            chosen |= dict.fromkeys(_matching(name, known, fleet) if "*" in name else [_one(name, known, fleet)])
    return [member for member in fleet.members if member in chosen]


def check_each_is_somewhere(fleets: Sequence[Fleet], names: Sequence[str]) -> None:
    for name in names:
        if not any(members(fleet, [name], may_be_elsewhere=True) for fleet in fleets):
            raise ToolError(f"None of these stacks has a member {name}.")


def _expanded(word: str, known: Container[str]) -> list[str]:
    return [word] if word.strip().lower() in known else hostlists.expand(word) or [word]


def _names(member: Member) -> Iterator[str]:
    yield from (member.key, str(member), member.name)
    yield from filter(None, (member.hostname, member.stored and member.stored.urn))


def _matching(pattern: str, known: dict[str, dict[Member, None]], fleet: Fleet) -> list[Member]:
    names = (name for name in known if not name.startswith("urn:") and fnmatchcase(name, pattern.lower()))
    if found := [member for name in names for member in known[name]]:
        return found
    raise _NoSuchMember(f"{pattern} matches no member of {fleet.stack or 'the stack'}. `onchange status` lists them.")


def _one(name: str, known: dict[str, dict[Member, None]], fleet: Fleet) -> Member:
    wanted = name.strip().lower()
    by_domain_name = (one for one in known.get(wanted.partition(".")[0], ()) if one.hostname)
    found = list(known.get(wanted) or (one for one in by_domain_name if wanted.startswith(f"{one.hostname}.".lower())))
    if len(found) == 1:
        return found[0]
    if found:
        choices = [str(member) for member in found]
        if len(set(choices)) < len(found):
            choices = [member.stored.urn for member in found if member.stored]
        raise ToolError(f"{name} could be any of {listed(choices)}. Give one of those.")
    if any(component.name == name for component in fleet.components):
        # The members of a component that is made of others are theirs.
        pattern = f"{name}/*" if any(member.component.name == name for member in fleet.members) else f"{name}-*/*"
        raise ToolError(f"{name} is a component. For all of its members, write '{pattern}'.")
    hint = suggest(name, [member.key for member in fleet.members]) if fleet.members else "It has none."
    raise _NoSuchMember(f"{fleet.stack or 'The stack'} has no member {name}. {hint}")
