"""What a component makes of its arguments: members, their children, and outputs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..catalog.intents import Options
from ..common import paths
from ..common.paths import Path
from ..common.problems import Problem
from ..common.words import Intent
from .lazy import ChildKey, Lookup, OutputOf


class Site(NamedTuple):
    """Where a component is declared."""

    name: str
    stack: str
    """As `project/stack`."""


class Doubt(NamedTuple):
    """An input that is very likely wrong. It is refused, but only warned of where it is deployed already."""

    path: str
    problem: Problem


class Claim(NamedTuple):
    """Something that only one member in the whole program may have."""

    argument: str
    thing: str
    value: object
    is_tolerated: bool = False
    """Whether two members that are both deployed with it may stay so."""


@dataclass(frozen=True)
class Child:
    type: str
    name: str
    inputs: Mapping[str, object]
    """Under their Python names. None is an input that the component sets at other times."""
    import_id: str | None = None
    extra: Callable[[Mapping[str, Intent]], Options] | None = None
    """Options beyond the catalog's, for the member's intents."""
    way_out: str | None = "remove it in one update and add it in the next"
    """How to get past the refusal of a change that would destroy the child. None allows the change."""
    doubts: Sequence[Doubt] = ()
    before_first_create: Callable[[Mapping[str, object]], None] | None = None
    """Asks the cloud about the plain inputs, and raises a Refusal if the child must not be made."""
    passed: Sequence[Path] = ()
    """The inputs that `instance_args` gave."""
    after: Sequence[ChildKey] = ()
    """Children that must be there first, although no input comes from them."""
    retain: bool = False
    """Whether it stays in the cloud when it leaves the program."""
    id_at: Sequence[str] = ()
    """The place of its id in its member's entry of `existing`."""
    former_names: str = ""
    """For a child that Pulumi names: a pattern for the resource names that it has under other components."""
    other_names: str = ""
    """For a pool: a pattern for the resource names that it could have in this same component."""
    first_name: str = ""
    """Its name in the update that makes it, where a preview of that update may not know what `name` is made from."""
    inherited: Mapping[str, object] = field(default_factory=dict)
    """For a pool: other inputs, for where it has a predecessor."""

    @property
    def key(self) -> ChildKey:
        return self.type, self.name

    def output(self, name: str = "id") -> OutputOf:
        return OutputOf(self.key, name)


@dataclass
class Member:
    """One machine, and the addresses, volumes and attachments that go with it."""

    key: str
    children: list[Child] = field(default_factory=list)
    """In the order in which they are made."""
    hostname: object = None
    address: object = None
    claims: list[Claim] = field(default_factory=list)
    looked_up: dict[ChildKey, Lookup] = field(default_factory=dict)
    """Resources that are found instead of made, by the key that the child would have."""

    @property
    def keys(self) -> list[ChildKey]:
        return [*(child.key for child in self.children), *self.looked_up]

    def add(self, child: Child) -> Child:
        self.children.append(child)
        return child


@dataclass(frozen=True)
class Layout:
    members: Sequence[Member]
    """In the order in which they change."""
    outputs: Mapping[str, object]
    intents: Mapping[str, Intent] = field(default_factory=dict)
    """Defaults that depend on other arguments, and intents for aspects that have no argument."""
    shared: Member = field(default_factory=lambda: Member(""))
    """Children that belong to no member, such as a load balancer. They are made first."""
    existing: Collection[str] = ()
    """The members whose children have their ids from `existing`."""
    moved_from: Mapping[str, str] = field(default_factory=dict)
    groups: Sequence[str] = ()
    """The groups that its inventory defines."""
    retain_volumes: bool = True
    retained: Mapping[str, bool] = field(default_factory=dict)
    """By the key of each data volume, whether it stays in the cloud when its member leaves."""
    more_names: Collection[str] = ()
    """The keys that `names` may have, beside the names of the children."""


def ids_at(args: Mapping[str, object], *path: str) -> str | None:
    """A child's id, by its member and its place in the member's entry."""
    found: str | None = paths.get(args.get("existing"), path)
    return found


def importable(args: Mapping[str, object], member: str, *path: str) -> dict[str, Any]:
    """A Child's word on that id."""
    return {"import_id": ids_at(args, member, *path), "id_at": path}


def provenance(args: Mapping[str, Any]) -> dict[str, Any]:
    """A Layout's word on where members come from, for a component whose arguments go by member."""
    return {key: args[key] for key in ("existing", "moved_from") if key in args}


def retained(args: Mapping[str, Any], argument: str) -> dict[str, bool]:
    """For each of the volumes in this argument."""
    return {key: own.get("retain", args.get("retain_volumes", True)) for key, own in args.get(argument, {}).items()}


def retention(args: Mapping[str, Any], argument: str) -> dict[str, Any]:
    """A Layout's word on them."""
    return {"retain_volumes": args.get("retain_volumes", True), "retained": retained(args, argument)}


def provenance_of_one(key: str, args: Mapping[str, Any]) -> dict[str, Any]:
    """The same, for a component that is one machine."""
    return {argument: {key: args[argument]} for argument in ("existing", "moved_from") if argument in args}
