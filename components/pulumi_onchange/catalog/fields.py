"""What the catalog knows about one input, and about one block of inputs."""

import hashlib
import json
from dataclasses import dataclass
from typing import Literal

from ..common.words import Effect


class Entry:
    """A part of a catalog file. A key that it does not declare is a mistake."""

    __pydantic_config__ = {"extra": "forbid"}


@dataclass(frozen=True)
class Field(Entry):
    effect: Effect
    how: Literal["measured", "read", "assumed", "unknown"]
    dropped: Literal["suppressed", "unsent", "local"] | None = None
    sticky: bool = False
    opaque: bool = False
    compare: Literal["sha1", "prefix", "link", "caseless"] | None = None
    any_value: str | None = None
    default: object = None
    live: str | None = None
    max_bytes: int | None = None
    terraform: str | None = None
    type: str | None = None
    note: str = ""

    def __post_init__(self) -> None:
        if (self.effect is Effect.NONE) != bool(self.dropped):
            raise ValueError("`dropped` says why the effect is none, so give both or neither")

    def same(self, stored: object, declared: object, link_root: str = "") -> bool:
        """Whether the provider takes the value in its state and the one in the program for equal."""
        if not (stored and declared):
            return not (stored or declared)
        if declared in (stored, self.any_value):
            return True
        if isinstance(stored, list) and isinstance(declared, list):
            return sorted(map(_text, stored)) == sorted(map(_text, declared))
        match self.compare:
            case "sha1":
                return stored == sha1(declared)
            case "prefix":
                return str(stored).startswith((f"{declared}.", f"{declared}-"))
            case "link":
                return _same_link(str(stored), str(declared), link_root)
            case "caseless":
                return str(stored).casefold() == str(declared).casefold()
        return False


@dataclass(frozen=True)
class Block(Entry):
    """What adding or removing a whole object or list entry does, beyond what its fields do."""

    add: Effect | None = None
    remove: Effect | None = None
    append: Effect | None = None
    terraform: str | None = None


def sha1(value: object) -> str:
    # SHA-1 because that is all that OpenStack's provider keeps of user data.
    text = value if isinstance(value, str) else json.dumps(sorted(value) if isinstance(value, list) else value)
    return hashlib.sha1(text.encode(), usedforsecurity=False).hexdigest()


def _text(value: object) -> str:
    # The engine has only one kind of number.
    return repr(float(value) if isinstance(value, int) else value)


def _same_link(one: str, other: str, root: str) -> bool:
    """A name, a relative link and a URL are the same where the longer ends in the shorter."""
    tails = (f"/{link}".rpartition(root)[2] if root else link for link in (one, other))
    shorter, longer = sorted(tails, key=len)
    return f"/{longer}".endswith(f"/{shorter.lstrip('/')}")
