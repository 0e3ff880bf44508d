"""The two words of the product: what a change does, and what the operator wants it to do."""

from collections.abc import Iterable
from enum import Enum
from typing import TYPE_CHECKING, Literal


class _Word(str, Enum):
    """A StrEnum, which Python 3.10 lacks. The pack runs there."""

    def __str__(self) -> str:
        return str.__str__(self)


class Effect(_Word):
    """What a change does to a machine, mildest first."""

    NONE = "none"
    CREATE = "create"
    UPDATE = "update"
    RESTART = "restart"
    ROLL = "roll"
    UNCLASSIFIED = "unclassified"
    REBUILD = "rebuild"
    REPLACE = "replace"
    DELETE = "delete"

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS = {effect: rank for rank, effect in enumerate(Effect)}


def worst(effects: Iterable[Effect]) -> Effect:
    return max(effects, key=_RANKS.__getitem__, default=Effect.NONE)


class Intent(_Word):
    """What should happen to a machine when one aspect of it changes."""

    REPLACE = "replace"
    """Make a new machine."""
    IN_PLACE = "in_place"
    """Change the machine that is there."""
    IGNORE = "ignore"
    """Leave the machine alone and list the change in `pending`."""

    @classmethod
    def named(cls, word: object) -> "Intent | None":
        return cls.__members__.get(str(word).strip().upper().replace("-", "_"))

    @classmethod
    def _missing_(cls, value: object) -> "Intent | None":
        return cls.named(value)


# A type checker should accept the words too. The package's schema is made at run time, and takes no union.
if TYPE_CHECKING:
    IntentOrWord = Intent | Literal["replace", "in_place", "ignore"]
else:
    IntentOrWord = Intent
