"""Finds the addresses, volumes and links of a raw machine, and tells which of a member's children each one is."""

from collections.abc import Iterator, Mapping
from itertools import product

from ...catalog import Catalog
from ...common import paths
from ...common.problems import Problem, Refusal, listed
from ..inputs import plain_at
from ..layout import Child, Member
from ..lazy import ChildKey, OutputOf, sources
from ..prior.state import Stack, Stored

_PARTS = ("address", "volume", "link")


def completed(
    catalog: Catalog, stack: Stack, member: Member, found: Mapping[ChildKey, Stored]
) -> dict[ChildKey, Stored]:
    """`found` has the member's machine, and any other child that is known already."""
    matched, where = dict(found), f"moved_from.{member.key}"
    loose = _connected(catalog, stack, member, found)
    for token in dict.fromkeys(child.type for child in member.children):
        children = [child for child in member.children if child.type == token and child.key not in matched]
        while pairs := [pair for pair in product(children, loose) if _may_be(*pair, matched)]:
            child, stored = _likeliest(pairs, where, catalog[token].noun)
            matched[child.key] = stored
            children.remove(child)
            loose.remove(stored)
    looked_up = {lookup.name for lookup in member.looked_up.values()}
    for stored in loose:
        facts = catalog[stored.parts.type]
        flags = [paths.snake(paths.show(path)) for path in facts.deleting_flags(stored.state.values)]
        is_precious = facts.kind != "link" or flags
        if is_precious and stored.state.at((facts.name_input,)) not in looked_up:
            reason = f"would leave the {facts.noun} {stored.parts.name} behind, to be deleted."
            fix = "Declare it here too." if facts.kind != "link" else f"First set {listed(flags)} to false on it."
            raise Refusal(Problem(where, f"{reason} {fix}"))
    return matched


def _connected(catalog: Catalog, stack: Stack, member: Member, found: Mapping[ChildKey, Stored]) -> list[Stored]:
    """The raw parts that name one of the member's resources or are named by one, and so on."""
    handles = {token: {"id"} for token in stack.types if token in catalog and _is_part(catalog, token)}
    for source in sources([dict(child.inputs) for child in member.children]):
        if isinstance(source, OutputOf) and source.child[0] in handles:
            handles[source.child[0]].add(source.name)

    def neighbours(stored: Stored) -> Iterator[Stored]:
        own = [stored.state.at((name,)) for name in handles.get(stored.parts.type, ("id",))]
        for token, names in handles.items():
            for value in (value for value in own if isinstance(value, str)):
                yield from stack.mentioning(token, value)
            for name, (_, leaf) in product(names, paths.leaves(stored.state.values)):
                yield from stack.having(token, name, leaf)

    seen, waiting = dict.fromkeys(found.values()), list(found.values())
    while waiting:
        new = dict.fromkeys(one for one in neighbours(waiting.pop()) if one not in seen and not one.is_ours)
        seen |= new
        waiting += new
    return sorted(seen.keys() - found.values(), key=lambda stored: stored.urn)


def _is_part(catalog: Catalog, token: str) -> bool:
    """What no component takes over with a machine, the program goes on declaring."""
    return catalog[token].kind in _PARTS and not catalog[token].stays_raw


def _may_be(child: Child, stored: Stored, matched: Mapping[ChildKey, Stored]) -> bool:
    """It must name what the child names."""
    named = (leaf for _, leaf in paths.leaves(dict(child.inputs)) if isinstance(leaf, OutputOf))
    has = stored.mentions
    return stored.parts.type == child.type and all(
        one.child in matched and matched[one.child].state.at((one.name,)) in has for one in named
    )


def _likeliest(pairs: list[tuple[Child, Stored]], where: str, noun: str) -> tuple[Child, Stored]:
    likeness = [_likeness(*pair) for pair in pairs]
    (child, stored), *others = (pair for pair, own in zip(pairs, likeness, strict=True) if own == max(likeness))
    if any(other is child or its is stored for other, its in others):
        reason = f"cannot tell whether the {noun} {stored.parts.name} is {child.name}."
        raise Refusal(Problem(where, f"{reason} Give the name that each has in the cloud in `names`."))
    return child, stored


def _likeness(child: Child, stored: Stored) -> tuple[bool, bool, int]:
    same = {key for key in child.inputs if _has(stored, child, key)}
    word = child.name.rpartition("-")[2]
    return "name" in same, word in stored.parts.name.replace("_", "-").split("-"), len(same)


def _has(stored: Stored, child: Child, key: str) -> bool:
    value = plain_at(child.inputs, (key,))
    return value is not None and value == stored.state.at((paths.camel(key),))
