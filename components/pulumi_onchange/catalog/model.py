"""What the catalog knows about one resource type. docs/catalog.md describes each key of the files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from . import paths
from .paths import Path
from .words import Effect, worst


@dataclass(frozen=True)
class Field:
    effect: Effect
    how: Literal["measured", "read", "assumed", "unknown"]
    dropped: Literal["suppressed", "unsent", "local"] | None = None
    sticky: bool = False
    opaque: bool = False
    grows_only: bool = False
    compare: Literal["sha1", "prefix", "link"] | None = None
    default: Any = None
    live: str | None = None
    max_bytes: int | None = None
    terraform: str | None = None
    type: str | None = None
    note: str = ""


@dataclass(frozen=True)
class Block:
    """What adding or removing a whole object or list entry does, beyond what its fields do."""

    add: Effect | None = None
    remove: Effect | None = None
    append: Effect | None = None
    terraform: str | None = None


@dataclass(frozen=True)
class Selector:
    """A path, and conditions on the values beside it. A condition of `*` asks only for a value."""

    path: str
    when: Mapping[str, Any] = field(default_factory=dict)
    unless: Mapping[str, Any] = field(default_factory=dict)
    default: Any = None
    why: str = ""

    def find(self, inputs: Mapping[str, Any]) -> Iterator[tuple[Path, Any]]:
        pattern = paths.parse(self.path)
        for at, parent in paths.select(inputs, pattern[:-1]):
            value = paths.children(parent).get(pattern[-1], self.default)
            applies = all(_holds(parent, *condition) for condition in self.when.items())
            exempt = any(_holds(parent, *condition) for condition in self.unless.items())
            if value not in (None, "", [], {}) and applies and not exempt:
                yield (*at, pattern[-1]), value


def _holds(parent: Any, path: str, wanted: Any) -> bool:
    value = paths.get(parent, paths.parse(path))
    if wanted == "*":
        return value is not None
    # An absent number is zero to the provider; an absent flag may default either way.
    return bool(value == wanted or (value is None and type(wanted) is int and wanted == 0))


@dataclass(frozen=True)
class Aspect:
    """Something an operator holds an intent about, and every input that carries it."""

    carriers: Sequence[Selector]
    ignore: Sequence[str]
    one_value: bool = False

    def find(self, inputs: Mapping[str, Any]) -> list[Path]:
        return [path for carrier in self.carriers for path, _ in carrier.find(inputs)]


class Outcome(NamedTuple):
    effect: Effect
    planned: bool = True
    """False where the provider reports no diff at all."""


HIDDEN = Outcome(Effect.NONE, planned=False)


@dataclass(frozen=True, eq=False)
class ResourceType:
    token: str
    provider: str
    named_deletes_first: bool
    nested_diffs: bool
    kind: Literal["machine", "pool", "volume", "address", "link", "action"]
    noun: str
    terraform: str
    delete_first: bool
    fields: Mapping[Path, Field]
    blocks: Mapping[Path, Block]
    aspects: Mapping[str, Aspect]
    exclusive: Sequence[Selector]
    cloud_owned: Sequence[Selector]
    deletes_data: Sequence[Selector]
    unique_name: bool = False
    partial: bool = False
    always_ignore: Sequence[str] = ()
    guarded: Sequence[str] = ()
    unread: Sequence[str] = ()
    held_on_import: Sequence[str] = ()
    next_boot: Sequence[str] = ()
    size: Sequence[str] = ()
    outputs: Sequence[str] = ()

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

    def deleting_flags(self, inputs: Mapping[str, Any]) -> list[Path]:
        """The flags that are on, and would delete with this resource a volume that should outlive it."""
        found = (path for selector in self.deletes_data for path, value in selector.find(inputs) if value)
        return list(dict.fromkeys(found))

    def outcome(self, path: Path, old: Any, new: Any) -> Outcome:
        """What the provider does about one of the `paths.differences` between two sets of inputs."""
        if self.suppresses(path):
            return HIDDEN
        if leaf := self.field_at(path):
            unset = not new and new is not False and paths.general(path) in self.fields
            return HIDDEN if unset and leaf.sticky and new != 0 else Outcome(leaf.effect)
        if paths.is_unknown(new) or not self.fields_at(path):
            return Outcome(self.effect_at(path))
        entry = isinstance(path[-1], int)
        block = self.blocks.get(paths.general(path[:-1] if entry else path))
        whole = block and (block.append if entry else block.add if new else block.remove)
        if block and not new and not entry:
            return Outcome(whole) if whole else HIDDEN
        parts = [
            self.outcome(at, None, value) if new else self.outcome(at, value, None)
            for at, value in paths.leaves(new or old, path)
            if value
        ]
        effects = [part.effect for part in parts if part.planned] + ([whole] if whole else [])
        return Outcome(worst(effects)) if effects else HIDDEN
