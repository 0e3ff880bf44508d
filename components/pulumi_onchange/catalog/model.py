"""What the catalog knows about one resource type. docs/reference/catalog.md describes each key of the files."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from ..common import paths
from ..common.paths import Path
from ..common.words import Effect, worst
from .conditions import Case, Selector, Sides
from .fields import Block, Entry, Field
from .needs import ImageName, Need, Quota
from .pools import Nodes

Kind = Literal["machine", "pool", "cluster", "template", "volume", "store", "address", "link", "action", "service"]
Holds = Literal["machine", "data", "neither"]
_HOLDS: dict[Kind, Holds] = {
    "machine": "machine",
    "pool": "machine",
    "cluster": "machine",
    "action": "machine",
    "volume": "data",
    "store": "data",
}


@dataclass(frozen=True)
class Aspect(Entry):
    """Something an operator holds an intent about, and every input that carries it."""

    paths: Sequence[str | Selector]
    ignore: Sequence[str] = ()
    one_value: bool = False

    @cached_property
    def carriers(self) -> list[Selector]:
        return [Selector(path) if isinstance(path, str) else path for path in self.paths]

    @property
    def ignore_paths(self) -> Sequence[str]:
        return self.ignore or [carrier.path for carrier in self.carriers]

    def find(self, inputs: object) -> list[Path]:
        return [path for carrier in self.carriers for path, _ in carrier.find(inputs)]


@dataclass(frozen=True)
class Dependent(Entry):
    """Resources of another type, whose input at `path` names this one."""

    type: str
    path: str
    why: str = ""


@dataclass(frozen=True)
class Sdk(Entry):
    module: str
    install: str


@dataclass(frozen=True)
class Finder(Entry):
    """The provider's function that finds a resource of the type."""

    function: str = ""
    arguments: Mapping[str, str] = field(default_factory=dict)
    """For each, the path in the resource that gives it. A `lookup` takes what the type is `known_by` instead."""
    among: str = ""
    """The list in its answer that holds the resource, where it gives many."""
    holding: str = ""
    """Where that list has only links: the input whose value must be among them."""
    id: str = "{id}"
    """The resource's id, from the answer and its own inputs."""
    not_found: str = ""
    """A part of its error where there is none. It is needed unless the type's names are unique."""
    in_use: Sequence[Selector] = ()
    size: str = "size"
    owner: str = ""
    """The input in which our components note their stack."""
    set_owner: str = ""


class Outcome(NamedTuple):
    effect: Effect
    planned: bool = True
    """False where the provider reports no diff at all."""
    fails: bool = False
    outage: bool = False
    note: str = ""
    loses_data: bool = False
    waits: bool = False

    @classmethod
    def of(cls, case: Case, usual: Effect) -> "Outcome":
        is_planned = case.effect is not Effect.NONE
        return cls(case.effect or usual, is_planned, case.fails, case.outage, case.note, case.loses_data, case.waits)


HIDDEN = Outcome(Effect.NONE, planned=False)
_NO_SIDES = Sides()


@dataclass(frozen=True, eq=False)
class ResourceType(Entry):
    token: str
    kind: Kind
    noun: str
    fields: Mapping[Path, Field]

    # These are usually given once, for the whole cloud.
    provider: str = ""
    sdk: Sdk | None = None
    named_deletes_first: bool = True
    nested_diffs: bool = True
    link_root: str = ""
    name_input: str = "name"
    known_as: Sequence[str] = ("id", "name")
    mirrors: Sequence[str] = ()
    name_scope: Sequence[str] = ()

    terraform: str = ""
    like: str = ""
    stays_raw: bool = False
    partial: bool = False
    delete_first: bool = False
    unique_name: bool = False
    blocks: Mapping[Path, Block] = field(default_factory=dict)
    cases: Sequence[Case] = ()
    aspects: Mapping[str, Aspect] = field(default_factory=dict)
    exclusive: Sequence[Selector] = ()
    multi_attach: Sequence[Selector] = ()
    cloud_owned: Sequence[Selector] = ()
    deletes_data: Sequence[Selector] = ()
    protected_by: Sequence[Selector] = ()
    takes: Sequence[Dependent] = ()
    kept_by: Sequence[Dependent] = ()
    users: Sequence[str] = ()
    next_boot: Sequence[str] = ()
    first_boot: Sequence[str] = ()
    size: Sequence[str] = ()
    outputs: Sequence[str] = ()
    delete_command: str = ""

    # How our components treat the type.
    python_class: str = ""
    always_ignore: Sequence[str] = ()
    guarded: Sequence[str] = ()
    fixed: Sequence[str] = ()
    shared: Sequence[str] = ()
    unread: Sequence[str] = ()
    never_resent: Sequence[str] = ()
    held_on_import: Sequence[str] = ()
    checked_on_import: Sequence[str] = ()
    identity: Sequence[str] = ()
    known_by: Sequence[str] = ()
    lookup: Finder | None = None
    reread: Finder | None = None
    deletable_mark: Mapping[str, str | Mapping[str, str]] = field(default_factory=dict)
    read_back: Mapping[str, str] = field(default_factory=dict)
    find_lost: Finder | None = None
    copies: Mapping[str, Sequence[str]] = field(default_factory=dict)
    serial: str = "id"
    hostname: str = "name"
    address: str = ""
    failed: Sequence[Selector] = ()
    stopped: Sequence[Selector] = ()
    start: Mapping[str, str] = field(default_factory=dict)
    attaches_volume: bool = False
    needs: Sequence[Need] = ()
    quota: Quota | None = None
    image_name: ImageName | None = None
    nodes: Nodes | None = None
    variables: Mapping[str, str] = field(default_factory=dict)
    unapplied: Sequence[Selector] = ()
    takes_existing: bool = False
    may_be_half_made: bool = False
    set_once_made: str = ""
    watched: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    watched_if_set: Sequence[str] = ()

    def __post_init__(self) -> None:
        for key, path in self._mentioned_paths():
            if not self.fields_at(paths.parse(path)):
                raise ValueError(f"`{key}` names {path}, which is not among its `fields`")

    def _mentioned_paths(self) -> Iterator[tuple[str, str]]:
        for key in ("exclusive", "multi_attach", "cloud_owned", "deletes_data", "protected_by"):
            yield from ((key, selector.path) for selector in getattr(self, key))
        for key in ("next_boot", "size", "always_ignore", "guarded", "fixed", "shared", "unread", "held_on_import"):
            yield from ((key, path) for path in getattr(self, key))
        for key in ("first_boot", "never_resent"):
            yield from ((key, path) for path in getattr(self, key))
        for aspect in self.aspects.values():
            yield from (("aspects", path) for path in (*aspect.ignore, *(c.path for c in aspect.carriers)))
        yield from (("cases", path) for case in self.cases for path in case.paths)

    @property
    def holds(self) -> Holds:
        return _HOLDS.get(self.kind, "neither")

    @property
    def is_member(self) -> bool:
        """Whether a resource of the type is what a component counts as one member: a machine, or a pool of them."""
        return self.kind in ("machine", "pool")

    @property
    def outlives_its_machine(self) -> bool:
        """Whether a member keeps a resource of the type when its machine is replaced: its data, or an address."""
        return self.holds == "data" or self.kind == "address"

    def is_marked_deletable(self, outputs: Mapping[str, object]) -> bool:
        return any(outputs.get(key) and not _lacks(outputs[key], mark) for key, mark in self.deletable_mark.items())

    def never_taken(self, outputs: Mapping[str, object]) -> Iterator[str]:
        """The inputs that these outputs repeat, though what was read back from the cloud lacks them."""
        for text, output in self.read_back.items():
            path, has = paths.parse(text), outputs.get(output)
            if any(value and _lacks(has, value) for _, value in paths.select(outputs, path)):
                yield str(path[0])

    def watched_paths(self, label: str) -> list[Path]:
        """The inputs that can hold what is watched. The first that is set counts, or else the last."""
        choices = self.watched[label]
        return [paths.parse(text) for text in ([choices] if isinstance(choices, str) else choices)]

    @cached_property
    def _below(self) -> dict[Path, list[Field]]:
        below: dict[Path, list[Field]] = {}
        for path, leaf in self.fields.items():
            for length in range(1, len(path)):
                below.setdefault(path[:length], []).append(leaf)
        return below

    def field_at(self, path: Path) -> Field | None:
        """The field that holds this path: a map or a list of plain values is one field."""
        pattern = paths.general(path)
        found = (self.fields.get(pattern[:length]) for length in range(len(pattern), 0, -1))
        return next(filter(None, found), None)

    def fields_at(self, path: Path) -> list[Field]:
        leaf = self.field_at(path)
        return [leaf] if leaf else self._below.get(paths.general(path), [])

    def effect_at(self, path: Path) -> Effect:
        found = self.fields_at(path)
        return worst(leaf.effect for leaf in found) if found else Effect.UNCLASSIFIED

    def suppresses(self, path: Path) -> bool:
        found = self.fields_at(path)
        return bool(found) and all(leaf.dropped == "suppressed" for leaf in found)

    def hides_some(self, path: Path) -> bool:
        return any(leaf.dropped == "suppressed" for leaf in self.fields_at(path))

    def same(self, path: Path, stored: object, declared: object) -> bool:
        """Whether the provider takes the value in its state and the one in the program for equal."""
        leaf = self.field_at(path)
        return leaf.same(stored, declared, self.link_root) if leaf else stored == declared

    def command_to_delete(self, state: Mapping[str, object]) -> str:
        return self.delete_command.format_map(defaultdict(str, {key: shlex.quote(str(state[key])) for key in state}))

    def variables_of(self, state: Mapping[str, object]) -> dict[str, str]:
        """What a rollout's commands are told of a machine."""
        return {name: str(state[output]) for name, output in self.variables.items() if state.get(output)}

    def has_failed(self, state: object) -> bool:
        return any(True for selector in self.failed for _ in selector.find(state))

    def is_stopped(self, state: object) -> bool:
        return any(True for selector in self.stopped for _ in selector.find(state))

    def deleting_flags(self, inputs: object) -> list[Path]:
        """The flags that are on, and would delete with this resource a volume that should outlive it."""
        found = (path for selector in self.deletes_data for path, value in selector.find(inputs) if value)
        return list(dict.fromkeys(found))

    def outcome(self, path: Path, old: object, new: object, sides: Sides = _NO_SIDES) -> Outcome:
        """What the provider does about one of the `paths.differences` between two sets of inputs.

        The first of the type's cases that covers the change corrects the usual outcome.
        """
        usual = self.usual_outcome(path, old, new)
        for case in self.cases:
            if usual.planned and case.covers(path, old, new, usual.effect, sides):
                return Outcome.of(case, usual.effect)
        return usual

    def usual_outcome(self, path: Path, old: object, new: object) -> Outcome:
        if self.suppresses(path):
            return HIDDEN
        if leaf := self.field_at(path):
            is_unset = new in (None, "", [], {}) and paths.general(path) in self.fields
            return HIDDEN if is_unset and leaf.sticky else Outcome(leaf.effect)
        if paths.is_unknown(new) or not self.fields_at(path):
            return Outcome(self.effect_at(path))
        if isinstance(path[-1], int):
            block = self.blocks.get(paths.general(path[:-1]), Block())
            return self._outcome_of_parts(path, old, new, block.append)
        described = self.blocks.get(paths.general(path))
        if described and not new:
            return Outcome(described.remove) if described.remove else HIDDEN
        return self._outcome_of_parts(path, old, new, described.add if described else None)

    def _outcome_of_parts(self, path: Path, old: object, new: object, whole: Effect | None) -> Outcome:
        """A block that comes or goes does the worst of what each of its fields does, and what it does as a whole."""
        effects = [whole] if whole else []
        for at, value in paths.leaves(new or old, path):
            part = self.usual_outcome(at, None, value) if new else self.usual_outcome(at, value, None)
            if value and part.planned:
                effects.append(part.effect)
        return Outcome(worst(effects)) if effects else HIDDEN


def _lacks(container: object, value: object) -> bool:
    if isinstance(container, dict) and isinstance(value, dict):
        return any(container.get(key) != entry for key, entry in value.items())
    return isinstance(container, list) and value not in container
