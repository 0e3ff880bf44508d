"""Values that are not plain when a component is declared. The register step turns each into an Output."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..common import paths
from ..common.paths import UNKNOWN, Path

ChildKey = tuple[str, str]
"""A child's type and name."""


class Lazy:
    pass


@dataclass(frozen=True, eq=False)
class Given(Lazy):
    """An Output among the caller's arguments, with its value once that has been waited for."""

    source: object
    value: object = field(default=UNKNOWN, repr=False)
    is_secret: bool = False


@dataclass(frozen=True)
class OutputOf(Lazy):
    child: ChildKey
    name: str
    """The output's wire name."""


@dataclass(frozen=True)
class Lookup(Lazy):
    """The id of a resource that exists, found by its name in the cloud."""

    type: str
    name: str
    argument: str
    """The argument that asks for it."""


@dataclass(frozen=True)
class NodeCounts(Lazy):
    """By zone, the nodes that the component's pool has in the cloud before the update."""


@dataclass(frozen=True)
class DefaultZones(Lazy):
    """Those that its cluster gives to a pool which names none."""


@dataclass(frozen=True, eq=False)
class Derived(Lazy):
    function: Callable[..., object]
    values: list[object]


class Public(Derived):
    """It tells nothing of the values that it waits for, so it is no secret even if they are."""


def derive(function: Callable[..., object], *values: object) -> object:
    """Calls the function now if the values are plain, or else once they are known."""
    return Derived(function, list(values)) if holds_lazy(list(values)) else function(*values)


def reshape(function: Callable[[Any], object], container: object) -> object:
    """Changes a container without waiting for what is in it, so that one secret does not taint the rest."""
    return Derived(function, [container]) if isinstance(container, Lazy) else function(container)


def holds_lazy(value: object) -> bool:
    return any(isinstance(leaf, Lazy) for _, leaf in paths.leaves(value))


def sources(value: object) -> Iterator[Lazy]:
    """The arguments, outputs and lookups that a value is made from."""
    if isinstance(value, Derived):
        yield from sources(value.values)
    elif isinstance(value, Lazy):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from sources(member)


def is_secret(value: object) -> bool:
    return any(isinstance(source, Given) and source.is_secret for source in sources(value))


def peek(value: object, outputs: Mapping[ChildKey, Mapping[str, object]] = {}) -> object:
    """The plain value as far as it is known, given these children's outputs. The rest is `paths.UNKNOWN`."""

    def plain(_: Path, leaf: object) -> object:
        match leaf:
            case Given():
                return leaf.value
            case OutputOf():
                return outputs.get(leaf.child, {}).get(leaf.name, UNKNOWN)
            case Lookup():
                return outputs.get((leaf.type, leaf.name), {}).get("id", UNKNOWN)
            case Derived():
                known = [peek(part, outputs) for part in leaf.values]
                return UNKNOWN if paths.holds_unknown(known) else leaf.function(*known)
        return UNKNOWN if isinstance(leaf, Lazy) else leaf

    return mapped(plain, value)


def mapped(change: Callable[[Path, object], object], value: object, at: Path = ()) -> object:
    """A copy of the tree with each leaf changed."""
    if isinstance(value, dict):
        return {key: mapped(change, member, (*at, key)) for key, member in value.items()}
    if isinstance(value, list):
        return [mapped(change, member, (*at, index)) for index, member in enumerate(value)]
    return change(at, value)


@dataclass(frozen=True)
class Secret:
    """A value for the record that is made from a secret, such as its digest. Pulumi encrypts it."""

    value: object


def secret_if(is_made_from_a_secret: bool, value: object) -> object:
    return Secret(value) if is_made_from_a_secret and value else value


def present(**values: object) -> dict[str, object]:
    return {key: value for key, value in values.items() if value is not None}
