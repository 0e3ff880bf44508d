"""Finds a member's resources by their names in the cloud, whichever component has them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ...catalog import Catalog
from ...common import paths
from ...common.paths import Path
from ...common.problems import Problem, Refusal, listed
from ..inputs import input_at, plain_at
from ..layout import Child, Member
from ..lazy import ChildKey, Given, sources
from .state import Stack, Stored

Found = dict[ChildKey, Stored]


@dataclass
class CloudNames:
    catalog: Catalog
    stack: Stack
    has_our_provider: Callable[[Stored], bool]
    """For a deployed component. Two clouds can each have a machine of the same name."""
    is_taken: Callable[[Stored], bool]
    """Whether a component that the program has declared already keeps the resource."""
    rests_on: set[Given] = field(default_factory=set)
    """The caller's Outputs whose values were not known, and could have given another match."""

    def completed(self, member: Member, known: Found) -> Found:
        found = dict(known)
        machine = next((child for child in member.children if self.catalog[child.type].is_member), None)
        for child in member.children:
            if child.key in found:
                self._refuse_a_swap(member, child, found[child.key])
        if len(found) == len(member.keys) or not self.stack.types:
            return found
        if machine and machine.key not in found:
            found |= self._one(member, machine, self._namesakes(machine))
        stored = found.get(machine.key) if machine else None
        if machine and stored:
            found = self._beside(member, machine, stored) | found
        for child in member.children:
            if child.key not in found and child is not machine and not self.can_move_alone(child.key):
                free = (one for one in self._namesakes(child) if not self._has_another_machine(one, machine, stored))
                found |= self._one(member, child, free)
        if machine and stored:
            found |= self._renamed_addresses(member, stored, found)
        return found

    def may_be_ours(self, component: Stored) -> bool:
        return not self.is_taken(component) and self.has_our_provider(component)

    def can_move_alone(self, key: ChildKey) -> bool:
        """The link of an address goes to whichever member has the address now, and tells nothing of the rest."""
        facts = self.catalog[key[0]]
        return facts.kind == "link" and bool(facts.identity)

    def moved_alone(self, member: Member) -> Found:
        found: Found = {}
        for child in (one for one in member.children if self.can_move_alone(one.key)):
            found |= self._one(member, child, self._namesakes(child))
        return found

    def has_the_shared(self, component: Stored, shared: Member) -> bool:
        """Whether what its members share is ours too: by the names in the cloud, where any of it has one."""
        named = [child for child in shared.children if self._known_by(child)]
        namesakes = (one for child in named for one in self._namesakes(child))
        return self.may_be_ours(component) and (not named or any(map(self._is_in(component), namesakes)))

    def _is_in(self, component: Stored) -> Callable[[Stored], bool]:
        return lambda one: one in self.stack.named_after(component, component.parts.name)

    def _known_by(self, child: Child) -> dict[Path, object]:
        """The child's name in the cloud, and then the inputs that say where that name holds."""
        facts = self.catalog[child.type]
        wanted = {path: plain_at(child.inputs, path) for path in map(paths.parse, facts.known_by or [facts.name_input])}
        has_name = next(iter(wanted.values())) is not None or facts.is_member
        return wanted if has_name and facts.field_at(next(iter(wanted))) else {}

    def _namesakes(self, child: Child) -> list[Stored]:
        if child.import_id or not (wanted := self._known_by(child)):
            return []
        (key, *_), name = next(iter(wanted.items()))
        if paths.is_unknown(name):
            self._note_unknowns(child, wanted if self.stack.of_type(child.type) else ())
            return []
        if name is None:
            candidates = self._named_by_pulumi(child)
        else:
            names = (name, self._adopted_names.get(name))
            candidates = [one for each in names for one in self.stack.having(child.type, str(key), each)]
        candidates = [one for one in candidates if one.is_ours]
        self._note_unknowns(child, wanted if candidates else ())
        scope = dict(list(wanted.items())[1:])
        return [one for one in candidates if self._has(one, scope) and self._is_in_our_cloud(one)]

    def _named_by_pulumi(self, child: Child) -> list[Stored]:
        """The name in the cloud starts with the resource's own, and several can start alike."""
        free = [one for one in self.stack.of_type(child.type) if not self.is_taken(one)]
        same = [one for one in free if one.parts.name == child.name]
        alike = [one for one in free if child.former_names and re.fullmatch(child.former_names, one.parts.name)]
        return same or (alike if len(alike) == 1 else [])

    @cached_property
    def _adopted_names(self) -> dict[object, object]:
        """An adopted machine may have kept a name that only a replacement could change."""
        members = (one for component in self.stack.components for one in component.record.members.values())
        return {ours: theirs for one in members for ours, theirs in paths.children(one.origin.get("names")).items()}

    def _has(self, stored: Stored, wanted: Mapping[Path, object]) -> bool:
        """A value that a preview does not know may be the same. The provider then plans for the worst."""
        facts = self.catalog[stored.parts.type]
        given = ((path, value) for path, value in wanted.items() if value is not None and not paths.is_unknown(value))
        return all(facts.same(path, stored.state.at(path), value) for path, value in given)

    def _is_in_our_cloud(self, stored: Stored) -> bool:
        component = self.stack.parent_of(stored)
        return not component or self.has_our_provider(component)

    def _note_unknowns(self, child: Child, wanted: Iterable[Path]) -> None:
        used = (source for path in wanted for source in sources(input_at(child.inputs, path)))
        self.rests_on |= {one for one in used if isinstance(one, Given) and paths.is_unknown(one.value)}

    def _one(self, member: Member, child: Child, candidates: Iterable[Stored]) -> Found:
        found = list(dict.fromkeys(candidates))
        if len(found) > 1:
            reason = (
                f"is needed, because {listed(one.parts.name for one in found)} all have the name that {child.name} "
                "would have in the cloud. Give the name of the component that has this member now."
            )
            raise Refusal(Problem(f"moved_from.{member.key}", reason))
        return dict.fromkeys([child.key], found[0]) if found else {}

    def _beside(self, member: Member, machine: Child, stored: Stored) -> Found:
        """A member's children are named after its machine, under any name that the machine has had."""
        found: Found = {}
        serial = stored.state.at((self.catalog[machine.type].serial,))
        for place, name in ((stored.place, stored.parts.name), *self.stack.recorded_names(serial)):
            for token, own in (key for key in member.keys if key[1].startswith(f"{machine.name}-")):
                if part := self.stack.get(f"{place}${token}::{name}{own.removeprefix(machine.name)}"):
                    found.setdefault((token, own), part)
        return found

    def _has_another_machine(self, part: Stored, machine: Child | None, ours: Stored | None) -> bool:
        owner = self.stack.owner(part)
        if not (machine and owner):
            return False
        theirs = self.stack.child(owner.component, (machine.type, owner.component.record.members[owner.member].name))
        return theirs is not None and theirs is not ours

    def _renamed_addresses(self, member: Member, machine: Stored, found: Found) -> Found:
        """An address whose key is new keeps its resource, if the member has one to spare in the same network."""
        more: Found = {}
        for child in (one for one in member.children if one.key not in found):
            facts = self.catalog[child.type]
            if facts.kind != "address" or not facts.identity or child.import_id:
                continue
            wanted = {path: plain_at(child.inputs, path) for path in map(paths.parse, facts.identity)}
            used = {*found.values(), *more.values()}
            spare = [one for one in self._parts_of(machine, child.type) if one not in used]
            self._note_unknowns(child, wanted if spare else ())
            nearby = [one for one in spare if self._has(one, dict(list(wanted.items())[:1]))]
            if best := next(iter([one for one in nearby if self._has(one, wanted)] or nearby), None):
                more[child.key] = best
        return more

    def _parts_of(self, machine: Stored, token: str) -> Iterator[Stored]:
        """Those that it names, in the order in which it does."""
        for _, leaf in paths.leaves(machine.state.values):
            yield from (one for one in self.stack.having(token, "id", leaf) if one.is_ours)

    def _refuse_a_swap(self, member: Member, child: Child, stored: Stored) -> None:
        """The engine goes by the URN, so it would turn one resource into the other."""
        wanted = dict(list(self._known_by(child).items())[:1])
        if not self._has(stored, wanted) and (others := [one for one in self._namesakes(child) if one is not stored]):
            noun = self.catalog[child.type].noun
            reason = (
                f"would give the {noun} {stored.parts.name} the name or address that {others[0].parts.name} has in "
                f"the cloud. Rename or remove {others[0].parts.name} in an update of its own first."
            )
            raise Refusal(Problem(member.key or child.name, reason))
