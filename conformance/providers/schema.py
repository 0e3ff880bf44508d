"""Reads a resource's schema. A path is dotted and has no indices, like `boot_disk.mode`."""

from collections.abc import Iterator
from typing import Any

from .tofu import Values

_ZEROS = {"string": "", "number": 0, "bool": False, "list": [], "set": [], "map": {}}


def attributes(block: Values) -> Values:
    return dict(block.get("attributes", {}))


def nested(block: Values) -> Values:
    """Timeouts are left out: Pulumi has them as a resource option, not as an input."""
    return {name: inner for name, inner in block.get("block_types", {}).items() if name != "timeouts"}


def inputs(block: Values, prefix: str = "") -> Iterator[tuple[str, Values]]:
    """Every attribute that a program can set."""
    for name, attribute in attributes(block).items():
        if (attribute.get("required") or attribute.get("optional")) and prefix + name != "id":
            yield prefix + name, attribute
    for name, inner in nested(block).items():
        yield from inputs(inner["block"], f"{prefix}{name}.")


def kind(attribute: Values) -> str:
    declared = attribute["type"]
    return str(declared if isinstance(declared, str) else declared[0])


def as_stored(block: Values, planned: Values) -> Values:
    """The state after a creation, if the cloud answered with a zero for all that was left to it."""
    stored: dict[str, Any] = {}
    for name, attribute in attributes(block).items():
        value = planned.get(name)
        stored[name] = _ZEROS[kind(attribute)] if value is None and attribute.get("computed") else value
    for name, inner in nested(block).items():
        stored[name] = [as_stored(inner["block"], entry) for entry in planned.get(name) or []]
    return stored
