"""Compares what a resource has with what the program asks for, where the engine is told not to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..catalog.fields import Field, sha1
from ..catalog.model import ResourceType
from ..common import paths
from ..common.paths import Path
from .inputs import input_at, plain_at
from .lazy import is_secret
from .prior.state import State

_DIGEST = "sha1:"


class Difference(NamedTuple):
    current: object
    target: object
    """Both are safe to show, unless it is secret: a weak secret can be guessed from its digest."""
    is_secret: bool = False
    is_slight: bool = False
    """Whether it is in letter case alone, or the provider would take no notice of it."""

    @property
    def is_known(self) -> bool:
        return self.target != paths.UNKNOWN_IN_WORDS

    @property
    def public(self) -> tuple[object, object]:
        return public(self.current, self.is_secret), public(self.target, self.is_secret)


@dataclass(frozen=True)
class Watch:
    """One input of one child, whose value may differ from the state's after an update."""

    label: str
    facts: ResourceType
    path: Path
    is_held: bool = True
    """Whether every update leaves it alone. Otherwise only one that passes the child over does."""
    left_out: Sequence[Path] = ()
    """Keys of a watched map that are ignored on their own."""

    @cached_property
    def field(self) -> Field:
        [field] = self.facts.fields_at(self.path)
        return field

    @cached_property
    def state_path(self) -> Path:
        return (self.field.live,) if self.field.live else self.path

    def target(self, inputs: Mapping[str, object]) -> object:
        value = plain_at(inputs, self.path)
        return self._without_left_out(self.field.default if value is None else value)

    def difference(self, state: State, inputs: Mapping[str, object]) -> Difference | None:
        return self._difference(state, self.target(inputs), self.is_secret(state, inputs))

    def difference_from_record(self, state: State, target: object) -> Difference | None:
        """The record has the target as `pending` shows it, which for some is a digest."""
        is_digest = self.field.opaque or (isinstance(target, str) and target.startswith(_DIGEST))
        current = self.shown_current(state.at(self.state_path), is_digest)
        if current == target:
            return None
        return Difference(current, target) if is_digest else self._difference(state, target, is_secret=False)

    def _difference(self, state: State, target: object, is_secret: bool) -> Difference | None:
        current = self._without_left_out(state.at(self.state_path))
        if paths.holds_unknown(current) or (target is None and self.field.sticky):
            return None
        if not paths.holds_unknown(target) and self.facts.same(self.path, current, target):
            return None
        is_hidden = self.field.opaque or is_secret
        is_only_case = isinstance(current, str) and not self.field.opaque and current.lower() == str(target).lower()
        is_slight = is_only_case or not self.facts.outcome(self.path, current, target).planned
        return Difference(self.shown_current(current, is_hidden), shown(target, is_hidden), is_secret, is_slight)

    def is_hidden(self, state: State, inputs: Mapping[str, object]) -> bool:
        return self.field.opaque or self.is_secret(state, inputs)

    def is_secret(self, state: State, inputs: Mapping[str, object]) -> bool:
        return state.is_secret(self.state_path) or is_secret(input_at(inputs, self.path))

    def shown_current(self, value: object, is_hidden: bool) -> object:
        is_digest_already = self.field.compare == "sha1" and value
        return f"{_DIGEST}{str(value)[:12]}" if is_digest_already else shown(value, is_hidden)

    def _without_left_out(self, value: object) -> object:
        if not isinstance(value, dict):
            return value
        kept = (key for key in sorted(value) if (*self.path, key) not in self.left_out)
        return {key: value[key] for key in kept if value[key] is not None}


def shown(value: object, is_hidden: bool) -> object:
    if paths.holds_unknown(value):
        return paths.UNKNOWN_IN_WORDS
    if not value and value is not False:
        return None
    return digest(value) if is_hidden else value


def public(value: object, is_secret: bool) -> object:
    return paths.SECRET if is_secret and value not in (None, paths.UNKNOWN_IN_WORDS) else value


def digest(value: object) -> str:
    return f"{_DIGEST}{sha1(value)[:12]}"
