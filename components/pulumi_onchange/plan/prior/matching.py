"""Matches a component's children with what the stack has, across renames and moves."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from ...catalog import Catalog
from ...common import urns
from ...common.problems import Problem, Refusal, listed, suggest
from ..adoption import raw_parts
from ..layout import Child, Layout, Member
from ..lazy import ChildKey
from . import unfinished_moves
from .cloud_names import CloudNames
from .record import MemberRecord
from .state import PriorComponent, Stack, Stored

Found = dict[ChildKey, Stored]


@dataclass
class Matcher:
    """A child is found by its URN, else where an alias or `moved_from` says, else by its name in the cloud."""

    stack: Stack
    component: Stored | None
    siblings: Sequence[Stored]
    """The deployed components of the same type."""
    layout: Layout
    layout_if_named: Callable[[str], Layout]
    aliases: Sequence[str]
    """The component's, each a name or a URN."""
    cloud_names: CloudNames

    def __post_init__(self) -> None:
        self._members_if_named = cache(self._lay_out)
        self._names_of = cache(self._find_names)

    def prior(self) -> PriorComponent:
        children: Found = {}
        problems: list[Problem] = []
        homes, records = {}, {}
        for member in self.layout.members:
            try:
                found, home = self._member(member)
            except Refusal as refusal:
                problems += refusal.problems
                continue
            children |= found
            if found and home:
                homes[member.key] = home
                if entry := self._record(member, found, home):
                    records[member.key] = entry
        if problems:
            raise Refusal(*problems)
        children |= self._shared(homes)
        return PriorComponent(
            self.stack, self.component, children, homes, records, may_be_ours=self.cloud_names.may_be_ours
        )

    def _member(self, member: Member) -> tuple[Found, Stored | None]:
        """Its children, and the component that had it."""
        found, home = self._found_in(self.component, member), self.component
        is_settled = bool(self.component and member.key in self.component.record.members)
        source = self.layout.moved_from.get(member.key, "")
        for other in self._aliased if not (found and is_settled) else ():
            if there := self._found_in(other, member):
                found, home = there | found, other
        # An update that stopped halfway may have moved only some of the member's children.
        if not (found and is_settled) and self.siblings and source and not source.startswith(urns.PREFIX):
            home = self._named(source) or home
            found = self._left_in(self._named(source), source, member) | found
            if not found:
                raise Refusal(_not_there(member.key, source, self.siblings))
        if not source.startswith(urns.PREFIX):
            found = self.cloud_names.completed(member, found)
        links = {key: found.pop(key) for key in list(found) if self.cloud_names.can_move_alone(key)}
        is_half_here = bool(found) and not is_settled
        for candidates in self._on_their_way(member, is_half_here) if len(found) < len(member.children) else ():
            found |= unfinished_moves.belonging(member, self.component, found, candidates)
        if not is_settled and home is self.component:
            owners = filter(None, map(self.stack.owner, found.values()))
            home = next((owner.component for owner in owners), home)
        return self.cloud_names.moved_alone(member) | found | links, home

    def _shared(self, homes: dict[str, Stored]) -> Found:
        """What the members share comes along from a component whose members all come here."""
        shared = self.layout.shared
        found = self._found_in(self.component, shared)
        emptied = [
            home
            for home in dict.fromkeys(homes.values())
            if shared.children
            and home is not self.component
            and all(homes.get(key) is home for key in home.record.members)
        ]
        for home in (*self._aliased, *(one for one in emptied if self.cloud_names.has_the_shared(one, shared))):
            found = self._found_in(home, shared) | found
        return self.cloud_names.completed(shared, found)

    @cached_property
    def _aliased(self) -> list[Stored]:
        """The engine follows no alias once the component has its new URN, as after a refused or failed rename."""
        others = (one for one in self.siblings if one is not self.component)
        return [one for one in others if one.urn in self.aliases or one.parts.name in self.aliases]

    def _lay_out(self, name: str) -> dict[str, Member]:
        # A component that is one machine names its only member after itself, so members match by position.
        other = self.layout_if_named(name)
        pairs = zip((self.layout.shared, *self.layout.members), (other.shared, *other.members), strict=True)
        return {now.key: then for now, then in pairs}

    def _find_names(self, home: Stored) -> list[str]:
        """A rename that stopped halfway leaves children under the old name, where no alias finds them."""
        members = {**home.record.left, **home.record.members}.items()
        recorded = (one.name.removesuffix(f"-{key}") if one.name.endswith(f"-{key}") else key for key, one in members)
        aliases = (alias.rpartition("::")[2] for alias in self.aliases) if home is self.component else ()
        return list(dict.fromkeys([home.parts.name, *recorded, *aliases]))

    def _found_under(self, name: str, beside: Stored, member: Member) -> Found:
        """The children that the member would have in a component of this name. A URN has only its parent's type."""
        pairs = zip(member.keys, self._members_if_named(name)[member.key].keys, strict=False)
        return {now: stored for now, then in pairs if (stored := self.stack.child(beside, then))}

    def _found_in(self, home: Stored | None, member: Member) -> Found:
        found: Found = {}
        if not (home and member.keys):
            return found
        for name in self._names_of(home):
            for key, stored in self._found_under(name, home, member).items():
                owner = self.stack.owner(stored) if name != home.parts.name else None
                if not owner or owner.component is home:
                    found.setdefault(key, stored)
        return found

    def _named(self, source: str) -> Stored | None:
        """The update that began the move may have renamed the source too."""
        by_name = [one for one in self.siblings if one.parts.name == source]
        others = [one for one in by_name if one is not self.component] or by_name
        return next(iter(others or (one for one in self.siblings if source in self._names_of(one))), None)

    def _left_in(self, home: Stored | None, source: str, member: Member) -> Found:
        elsewhere = (self._found_under(source, one, member) for one in self.siblings)
        return self._found_in(home, member) or next(filter(None, elsewhere), {})

    def _on_their_way(self, member: Member, is_half_here: bool) -> Iterator[Found]:
        for other in (one for one in self.siblings if one is not self.component):
            name = other.parts.name
            has_some = any(self.stack.named_after(other, f"{name}-{member.key}"))
            if has_some and (is_half_here or member.key not in other.record.members):
                yield self._found_under(name, other, member)

    def _record(self, member: Member, found: Found, home: Stored) -> MemberRecord | None:
        if self.component and (own := self.component.record.members.get(member.key)):
            return own
        if entry := unfinished_moves.record_of(member.key, found, self.siblings):
            return entry
        keys = (self._members_if_named(name)[member.key].key for name in self._names_of(home))
        return next(filter(None, map(home.record.members.get, keys)), None)


def with_raw_resources(catalog: Catalog, machine_type: str, layout: Layout, before: PriorComponent) -> PriorComponent:
    """Adds the resources that `moved_from` names by URN, and those that the stack has under an id to be imported.

    Importing one of those would leave it in the state twice, and deleting the old entry would destroy it.
    """
    stack, children, from_raw = before.stack, dict(before.children), set()
    for member in (layout.shared, *layout.members) if stack.types else ():
        if before.of_member(member.key).origin:
            continue
        found = {child.key: stored for child in member.children if (stored := _deployed(before, child))}
        is_by_id = bool(found.keys() - before.children.keys())
        machine = next((child for child in member.children if child.type == machine_type), None)
        source = layout.moved_from.get(member.key, "")
        if machine and source.startswith(urns.PREFIX) and machine.key not in found:
            found[machine.key] = _raw_machine(stack, machine, source, member.key)
        if machine and (is_by_id or source.startswith(urns.PREFIX)):
            from_raw.add(member.key)
            found = raw_parts.completed(catalog, stack, member, found) if machine.key in found else found
        children |= found
    return replace(before, children=children, from_raw=from_raw)


def _deployed(prior: PriorComponent, child: Child) -> Stored | None:
    return prior.children.get(child.key) or (
        prior.stack.with_id(child.type, child.import_id) if child.import_id else None
    )


def _raw_machine(stack: Stack, machine: Child, urn: str, member: str) -> Stored:
    stored = stack.get(urn)
    if stored and stored.parts.type == machine.type and not stored.is_ours:
        return stored
    choices = listed(one.urn for one in stack.of_type(machine.type) if not one.is_ours)
    fix = f"Use one of: {choices}." if choices else "It has none, so remove the entry to make a new member."
    raise Refusal(Problem(f"moved_from.{member}", f"is not the URN of a raw {machine.type} in this stack. {fix}"))


def _not_there(member: str, source: str, siblings: Sequence[Stored]) -> Problem:
    names = [one.parts.name for one in siblings]
    cause = f"{source} has no member {member}. Correct the name, or remove the entry to make a new member."
    if source not in names:
        cause = f"the stack has no component of this type named {source!r}. {suggest(source, names)}"
    return Problem(f"moved_from.{member}", cause)
