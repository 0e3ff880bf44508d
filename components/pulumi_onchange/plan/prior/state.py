"""The stack as its last update left it. A program can read each resource's outputs, and nothing else of it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from ...common import paths, urns
from ...common.paths import Path
from ..lazy import ChildKey
from . import record
from .record import MemberRecord, Record

_UNRECORDED = MemberRecord("")


class State(NamedTuple):
    """A resource's outputs, with its secrets in the clear and listed."""

    values: Mapping[str, object]
    secrets: Sequence[Path] = ()

    def at(self, path: Path) -> object:
        value: object = self.values
        for step in path:
            if paths.is_unknown(value):
                break
            value = paths.children(value).get(step)
        return value

    def is_secret(self, path: Path) -> bool:
        return any(paths.overlap(path, secret) for secret in self.secrets)


@dataclass(frozen=True, eq=False)
class Stored:
    urn: str
    read: Callable[[], State]

    @cached_property
    def state(self) -> State:
        return self.read()

    @cached_property
    def parts(self) -> urns.Urn:
        return urns.parse(self.urn)

    @property
    def key(self) -> ChildKey:
        return self.parts.type, self.parts.name

    @property
    def place(self) -> str:
        """The start of its URN, which has the types of its parents but not their names."""
        return self.urn.rpartition(f"${self.parts.type}::")[0]

    @cached_property
    def record(self) -> Record:
        """For one of our components."""
        return record.read(self.parts.name, self.state.values)

    def entries(self, member: str) -> list[MemberRecord]:
        """What it has recorded under a member's key: as a member, and as one that has left."""
        return [section[member] for section in (self.record.members, self.record.left) if member in section]

    @property
    def is_ours(self) -> bool:
        return urns.is_component(self.parts.parent_type)

    @property
    def mentions(self) -> set[object]:
        return {leaf for _, leaf in paths.leaves(self.state.values)}


class Owner(NamedTuple):
    component: Stored
    member: str


def is_same_id(given: str, stored: object) -> bool:
    """An import also takes a short form of an id, such as `project/zone/name`."""
    steps, short = iter(str(stored).split("/")), given.split("/")
    return f"/{stored}".endswith(f"/{short[-1]}") and all(step in steps for step in short)


def _starts(name: str) -> list[str]:
    return list(accumulate(name.split("-"), "{}-{}".format))


class Stack:
    def __init__(self, resources: Iterable[Stored] = (), noted_here: Mapping[str, Mapping[str, str]] = {}) -> None:
        self._noted_here = noted_here
        self._by_urn = {resource.urn: resource for resource in resources}
        self._by_type: dict[str, list[Stored]] = defaultdict(list)
        for resource in self._by_urn.values():
            self._by_type[resource.parts.type].append(resource)
        self._indexes: dict[tuple[str, str], dict[object, list[Stored]]] = {}

    @property
    def types(self) -> Collection[str]:
        return self._by_type.keys()

    def get(self, urn: str) -> Stored | None:
        return self._by_urn.get(urn)

    def of_type(self, token: str) -> Sequence[Stored]:
        return self._by_type.get(token, ())

    def having(self, token: str, output: str, value: object) -> Sequence[Stored]:
        return self._index(token, output, lambda one: [one.state.at((output,))]).get(value, ())

    def mentioning(self, token: str, value: object) -> Sequence[Stored]:
        return self._index(token, "*", lambda one: one.mentions).get(value, ())

    def with_id(self, token: str, id: str) -> Stored | None:
        by_end = self._index(token, "/", lambda one: [str(one.state.at(("id",))).rpartition("/")[2]])
        return next(
            (one for one in by_end.get(id.rpartition("/")[2], ()) if is_same_id(id, one.state.at(("id",)))), None
        )

    def _index(self, token: str, name: str, keys: Callable[[Stored], Iterable[object]]) -> dict[object, list[Stored]]:
        if (token, name) not in self._indexes:
            index = self._indexes[token, name] = defaultdict(list)
            for one in self.of_type(token):
                for key in {key for key in keys(one) if key and isinstance(key, str)}:
                    index[key].append(one)
        return self._indexes[token, name]

    def child(self, component: Stored, key: ChildKey) -> Stored | None:
        return self.get(urns.of_child(component.urn, *key))

    def named_after(self, component: Stored, name: str) -> Iterator[Stored]:
        """The children that have this name, or start with it and a hyphen, as a member's children do.

        A URN does not name its parent, so those of a member that a sibling has recorded are left out.
        """
        for one in self._by_start.get(name, ()):
            owner = self.owner(one)
            if self.child(component, one.key) is one and (not owner or owner.component is component):
                yield one

    def owner(self, child: Stored) -> Owner | None:
        """The member that has it in its record, or else the one whose machine's name is the longest start of its own.

        No record lists what an unfinished update has made, nor does one of an older release list any children.
        """
        if owner := self._listed.get((child.place, child.parts.type.rpartition(":")[2], child.parts.name)):
            return owner
        found = (self._machines.get((child.place, start)) for start in reversed(_starts(child.parts.name)))
        return next(filter(None, found), None)

    def parent_of(self, child: Stored) -> Stored | None:
        """The component that has recorded it, or else the one whose name is the longest start of its own."""
        if owner := self.owner(child):
            return owner.component
        found = (self.get(f"{child.place}::{start}") for start in reversed(_starts(child.parts.name)))
        return next(filter(None, found), None) if child.is_ours else None

    def recorded_names(self, serial: object) -> Sequence[tuple[str, str]]:
        """The places and resource names under which components have recorded a machine."""
        return self._names_by_serial.get(serial, ())

    def is_in_any_outputs(self, value: object) -> bool:
        """A component's outputs hold its machines' ids, and are written only by an update in which all went well."""
        return value in self._output_values

    def noted(self, topic: str) -> dict[str, str]:
        """By an update that then stopped, in the state or on this computer."""
        roots = self.of_type("pulumi:pulumi:Stack")
        return {**(record.noted(roots[0].state.values, topic) if roots else {}), **self._noted_here.get(topic, {})}

    @cached_property
    def deletable_ids(self) -> set[object]:
        return {id for component in self.components for id in component.record.deletable}

    @cached_property
    def components(self) -> list[Stored]:
        return [one for token, some in self._by_type.items() if urns.is_component(token) for one in some]

    @cached_property
    def _output_values(self) -> set[object]:
        return {leaf for component in self.components for leaf in component.mentions}

    @cached_property
    def _machines(self) -> dict[tuple[str, str], Owner]:
        return {
            (component.urn.removesuffix(f"::{component.parts.name}"), member.name): Owner(component, key)
            for component in self.components
            for key, member in component.record.members.items()
        }

    @cached_property
    def _listed(self) -> dict[tuple[str, str, str], Owner]:
        return {
            (place, kind, name): owner
            for (place, _), owner in self._machines.items()
            for kind, names in owner.component.record.members[owner.member].children.items()
            for name in names
        }

    @cached_property
    def _names_by_serial(self) -> dict[object, list[tuple[str, str]]]:
        names = defaultdict(list)
        for place_and_name, (component, key) in self._machines.items():
            if serial := component.record.members[key].id:
                names[serial].append(place_and_name)
        return names

    @cached_property
    def _by_start(self) -> dict[str, list[Stored]]:
        by_start = defaultdict(list)
        for resource in self._by_urn.values():
            for start in _starts(resource.parts.name):
                by_start[start].append(resource)
        return by_start


@dataclass(frozen=True)
class PriorComponent:
    """What the stack holds of one component."""

    stack: Stack
    component: Stored | None = None
    children: Mapping[ChildKey, Stored] = field(default_factory=dict)
    """By the key that each has now, after any rename or move."""
    homes: Mapping[str, Stored] = field(default_factory=dict)
    """The component that had each member."""
    records: Mapping[str, MemberRecord] = field(default_factory=dict)
    """What that component recorded of each."""
    from_raw: Collection[str] = ()
    """The members that are being taken over from raw resources."""
    may_be_ours: Callable[[Stored], bool] = lambda _: False
    """Whether another deployed component has the same provider, and has not been declared so far."""

    @property
    def record(self) -> Record:
        return self.component.record if self.component else Record()

    def of_member(self, member: str) -> MemberRecord:
        return self.records.get(member, _UNRECORDED)

    def was_in_service(self, member: str) -> bool:
        """Whether an update has finished with it."""
        return member in self.records or member in self.record.members
