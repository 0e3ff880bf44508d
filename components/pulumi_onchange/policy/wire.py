"""Reads a resource's inputs as the engine sends them.

pulumi-policy's own reader raises on an empty file, a reference to a resource and a number that is not finite.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from ..common import paths
from .outline import MAX_DEPTH, SIGNATURE_KEY

_SECRET = "1b47061264138c4ac30d75fd1eb44270"
_OUTPUT = "d0e6a833031e9bbcd3f4e8bde6ca49a4"


class Inputs(Mapping[str, object]):
    """Each is read when a rule asks for it, since the rules look at few of them."""

    def __init__(self, struct: Any) -> None:
        self._fields = struct.fields

    def __getitem__(self, key: str) -> object:
        # Asking a protobuf map for a missing key would add it.
        if key not in self._fields:
            raise KeyError(key)
        return _plain(self._fields[key], 0)

    def __contains__(self, key: object) -> bool:
        return key in self._fields

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._fields))

    def __len__(self) -> int:
        return len(self._fields)


def _plain(value: Any, depth: int) -> object:
    if depth > MAX_DEPTH:
        return paths.UNKNOWN
    match kind := value.WhichOneof("kind"):
        case "list_value":
            return [_plain(member, depth + 1) for member in value.list_value.values]
        case "struct_value":
            fields = value.struct_value.fields
            if SIGNATURE_KEY in fields and fields[SIGNATURE_KEY].string_value in (_SECRET, _OUTPUT):
                return _plain(fields["value"], depth + 1) if "value" in fields else paths.UNKNOWN
            return {key: _plain(fields[key], depth + 1) for key in sorted(fields)}
        case "null_value" | None:
            return None
    return getattr(value, kind)
