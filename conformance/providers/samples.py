"""Makes the smallest programs that a provider accepts with one field at a given value."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from . import schema
from .tofu import Values

_PAIRS: dict[str, tuple[Any, Any]] = {
    "string": ("first", "second"),
    "number": (2, 4),
    "bool": (True, False),
    "list": (["first"], ["second"]),
    "set": (["first"], ["second"]),
    "map": ({"key": "first"}, {"key": "second"}),
}


@dataclass(frozen=True)
class Samples:
    """What the schema does not say about one resource type. Nothing here is about effects."""

    pairs: Mapping[str, tuple[Any, Any]] = field(default_factory=dict)
    """Two valid values, by path or by the end of a path, where the plain ones are refused.
    The second is None where only one value is valid."""
    beside: Mapping[str, Values] = field(default_factory=dict)
    """Values to set with a field, or with any field of a block. The empty path is for all."""

    def pair(self, path: str, attribute: Values) -> tuple[Any, Any]:
        endings = [ending for ending in self.pairs if f".{path}".endswith(f".{ending}")]
        return self.pairs[max(endings, key=len)] if endings else _PAIRS[schema.kind(attribute)]

    def program(self, block: Values, path: str, value: Any) -> Values:
        """None leaves the field out. Its block stays, unless the block requires it."""
        settings: Values = {}
        for outer in sorted(self.beside, key=len):
            if not outer or f"{path}.".startswith(f"{outer}."):
                settings |= self.beside[outer]
        if value is not None or dict(schema.inputs(block))[path].get("optional"):
            settings[path] = value
        return self._fill(block, settings, "")

    def _fill(self, block: Values, settings: Values, prefix: str) -> Values:
        values = {}
        for name, attribute in schema.attributes(block).items():
            path = prefix + name
            if settings.get(path) is not None:
                values[name] = settings[path]
            elif attribute.get("required"):
                values[name] = self.pair(path, attribute)[0]
        for name, inner in schema.nested(block).items():
            below = f"{prefix}{name}."
            if inner.get("min_items") or any(path.startswith(below) for path in settings):
                values[name] = [self._fill(inner["block"], settings, below)]
        return values


def never_empty(block: str, **two_fields: object) -> dict[str, Values]:
    """For a block that must hold something: sets the first field, and the second while that is edited."""
    first, second = ((f"{block}.{name}", value) for name, value in two_fields.items())
    return {block: dict([first]), first[0]: dict([second])}
