"""Reads a child's inputs, which have Python's names, by the catalog's wire paths."""

from collections.abc import Mapping

from ..catalog.model import ResourceType
from ..common import paths
from ..common.paths import Path
from .lazy import Lazy, peek


def input_at(inputs: object, path: Path) -> object:
    """The input at the path, or the value around it that is not plain."""
    value = inputs
    for step in path:
        if isinstance(value, Lazy) or paths.is_unknown(value):
            break
        members = paths.children(value)
        value = members[step] if step in members else members.get(paths.snake(str(step)))
    return value


def plain_at(inputs: Mapping[str, object], path: Path) -> object:
    """The same as a plain value, or `paths.UNKNOWN`."""
    value: object = inputs
    for step in path:
        value = input_at(peek(value) if isinstance(value, Lazy) else value, (step,))
    return peek(value)


def with_wire_names(facts: ResourceType, value: object, at: Path = ()) -> object:
    """The keys of a map are the user's own, and stay as they are."""
    if facts.field_at(at):
        return value
    if isinstance(value, dict):
        renamed = {paths.camel(key): member for key, member in value.items()}
        return {key: with_wire_names(facts, member, (*at, key)) for key, member in renamed.items()}
    if isinstance(value, list):
        return [with_wire_names(facts, member, (*at, index)) for index, member in enumerate(value)]
    return value
