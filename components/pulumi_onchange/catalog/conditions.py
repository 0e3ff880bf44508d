"""Facts that hold only for some values: selectors of inputs, and special cases of a change."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..common import paths
from ..common.paths import Path
from ..common.words import Effect
from .fields import Entry

Conditions = Mapping[str, object]
"""Wanted values by path. `*` asks for any value, null for none, and a list for one of its entries."""

_VERSION = re.compile(r"\d{1,9}(\.\d{1,9})*")


class Sides(NamedTuple):
    """A whole resource, around one change."""

    old: object = None
    new: object = None
    state: object = None
    in_use: object = False
    """Whether a machine holds it."""


@dataclass(frozen=True)
class Selector(Entry):
    """A path, and conditions on the values beside it."""

    path: str
    when: Conditions = field(default_factory=dict)
    unless: Conditions = field(default_factory=dict)
    default: object = None
    why: str = ""
    pattern: str = ""
    """A regular expression that the value must hold."""

    def find(self, inputs: object) -> Iterator[tuple[Path, object]]:
        pattern = paths.parse(self.path)
        for at, parent in paths.select(inputs, pattern[:-1]):
            value = paths.children(parent).get(pattern[-1], self.default)
            is_wanted = value not in (None, "", [], {}) and (not self.pattern or re.search(self.pattern, str(value)))
            if is_wanted and _applies(parent, self.when, self.unless):
                yield (*at, pattern[-1]), value


@dataclass(frozen=True)
class Case(Entry):
    """Where a change does other than its field says. Its conditions are paths into `Sides`."""

    note: str
    paths: Sequence[str] = ()
    of_effect: Effect | None = None
    change: Literal["shrinks", "added", "emptied", "letter_case", "taken_away"] | None = None
    when: Conditions = field(default_factory=dict)
    unless: Conditions = field(default_factory=dict)
    unless_in: str | None = None
    effect: Effect | None = None
    fails: bool = False
    outage: bool = False
    how: Literal["measured", "read", "assumed"] = "read"

    def __post_init__(self) -> None:
        if not (self.paths or self.of_effect):
            raise ValueError("needs `paths` or `of_effect`, to say which changes it is about")
        for condition in (*self.when, *self.unless):
            if paths.parse(condition)[0] not in Sides._fields:
                raise ValueError(f"the condition {condition} must start with old., new. or state., unless it is in_use")

    def is_about(self, path: Path, usual: Effect) -> bool:
        has_path = not self.paths or any(paths.overlap(paths.parse(own), path) for own in self.paths)
        return has_path and self.of_effect in (None, usual)

    def covers(self, path: Path, old: object, new: object, usual: Effect, sides: Sides) -> bool:
        return (
            self.is_about(path, usual)
            and self._is_its_change(old, new, sides)
            and _applies(sides._asdict(), self.when, self.unless)
            and not self._changes_nothing(sides)
        )

    def _changes_nothing(self, sides: Sides) -> bool:
        if not self.unless_in:
            return False
        present = [leaf for _, leaf in paths.leaves(paths.get(sides.state, paths.parse(self.unless_in)))]
        return all(value in present for own in self.paths for _, value in paths.select(sides.new, paths.parse(own)))

    def _is_its_change(self, old: object, new: object, sides: Sides) -> bool:
        match self.change:
            case "shrinks":
                return _is_less(new, old)
            case "added":
                return bool(new) and not old
            case "emptied":
                return bool(old) and not new
            case "taken_away":
                return not self._last_names(sides.old) <= self._last_names(sides.new)
            case "letter_case":
                return isinstance(old, str) and isinstance(new, str) and old.casefold() == new.casefold()
        return True

    def _last_names(self, inputs: object) -> set[str]:
        """A resource can be given by its name or by a link that ends in that."""
        found = (value for own in self.paths for _, value in paths.select(inputs, paths.parse(own)))
        return {str(leaf).rpartition("/")[2] for value in found for _, leaf in paths.leaves(value) if leaf}


def _is_less(one: object, other: object) -> bool:
    """Of two numbers, or two versions as far as both go."""
    if isinstance(one, str) and isinstance(other, str) and _VERSION.fullmatch(one) and _VERSION.fullmatch(other):
        steps = zip(one.split("."), other.split("."), strict=False)
        return next((int(own) < int(others) for own, others in steps if int(own) != int(others)), False)
    return isinstance(one, int | float) and isinstance(other, int | float) and one < other


def _applies(values: object, when: Conditions, unless: Conditions) -> bool:
    wanted = all(_holds(values, *condition) for condition in when.items())
    return wanted and not any(_holds(values, *condition) for condition in unless.items())


def _holds(values: object, path: str, wanted: object) -> bool:
    found = [value for _, value in paths.select(values, paths.parse(path))]
    return any(_is_wanted(value, wanted) for value in found or [None])


def _is_wanted(value: object, wanted: object) -> bool:
    if wanted == "*":
        return value is not None
    if wanted is None:
        return value in (None, "", [], {})
    if isinstance(wanted, list):
        return any(_is_wanted(value, one) for one in wanted)
    # An absent number is zero to the provider; an absent flag may default either way.
    return bool(value == wanted or (value is None and type(wanted) is int and wanted == 0))
