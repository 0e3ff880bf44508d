"""Made-up values of the right shape, for the outputs that a stand-in cloud does not work out."""

import zlib
from typing import Any

from ..common import paths
from .behaviour import public_address
from .outlines import Shape

_TEXT_BY_LAST_WORD = {
    ("ip", "ips", "ipv4", "address", "addresses"): "{address}",
    ("cidr", "cidrs"): "{address}/32",
    ("url", "urls", "uri", "link"): "https://{label}.invalid",
    ("dns", "endpoint", "host", "hostname", "fqdn"): "{label}.invalid",
}
_SCALARS = {"number": 1.0, "flag": False}


def placeholder(name: str, shape: Shape, owner: str, depth: int) -> Any:
    """The same for the same name and owner. Objects and lists are filled down to this depth, and are empty below."""
    match shape.form:
        case "text":
            return _text(name, owner)
        case "map":
            return {}
        case "list":
            entry = placeholder(name, shape.entry, owner, depth - 1) if depth > 1 else None
            return [] if entry is None else [entry]
        case "object" if depth:
            members = {key: placeholder(key, member, owner, depth - 1) for key, member in shape.members.items()}
            return {key: value for key, value in members.items() if value is not None}
    return _SCALARS.get(shape.form)


def _text(name: str, owner: str) -> str:
    words, digest = paths.snake(name).split("_"), zlib.crc32(f"{owner}/{name}".encode())
    pattern = next((text for ends, text in _TEXT_BY_LAST_WORD.items() if words[-1] in ends), "{label}")
    # The upper half of the range: the clouds issue their own addresses from the lower.
    return pattern.format(label=f"{'-'.join(words)}-{digest:08x}", address=public_address(2**16 + digest % 2**16))
