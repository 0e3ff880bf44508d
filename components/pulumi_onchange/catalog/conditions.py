"""Facts that hold only for some values: selectors of inputs, and special cases of a change."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..common import paths
from ..common.paths import Path
from ..common.words import Effect
from . import directions
from .fields import Entry

Conditions = Mapping[str, object]
"""Wanted values by path: `*` for any, null for none, a list for one of its entries, or text that `matches`."""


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
    within: Sequence[str] = ()
    """For a value that only one resource can hold: the inputs that say where, as a subnet does for an address."""

    def find(self, inputs: object) -> Iterator[tuple[Path, object]]:
        pattern = paths.parse(self.path)
        for at, parent in paths.select(inputs, pattern[:-1]):
            value = paths.children(parent).get(pattern[-1], self.default)
            if value not in (None, "", [], {}) and _applies(parent, self.when, self.unless):
                yield (*at, pattern[-1]), value


@dataclass(frozen=True)
class Rule(Entry):
    """The entries of a list that act on what is there, such as the lifecycle rules that delete objects."""

    when: Conditions = field(default_factory=dict)
    unless: Conditions = field(default_factory=dict)
    limits: Mapping[str, directions.Narrower] = field(default_factory=dict)
    """By path. One that can be given in several places has them all, with `|` between them."""
    any_value: str | None = None
    """A value of a limit that leaves everything in, as if it were not set."""

    def terms(self, entry: object) -> dict[str, tuple[str, object]]:
        """The limits that an entry sets, each with the path at which it does so and the value."""
        places = ((limit, path) for limit in self.limits for path in limit.split("|"))
        found = ((limit, path, paths.get(entry, paths.parse(path))) for limit, path in places)
        return {limit: (path, value) for limit, path, value in found if value and value != self.any_value}

    def wider(self, old: object, new: object) -> Iterator[object]:
        """The new entries that may cover something which no old one does."""
        before = self._among(old)
        for entry in self._among(new):
            if not any(self._covers_no_more(entry, one) for one in before):
                yield entry

    def _covers_no_more(self, new: object, old: object) -> bool:
        now = self.terms(new)
        return all(
            limit in now and directions.is_within(now[limit][1], was, self.limits[limit])
            for limit, (_, was) in self.terms(old).items()
        )

    def _among(self, value: object) -> list[object]:
        entries = value if isinstance(value, list) else [value]
        return [entry for entry in entries if entry and _applies(entry, self.when, self.unless)]


@dataclass(frozen=True)
class Case(Entry):
    """Where a change does other than its field says. Its conditions are paths into `Sides`."""

    note: str = ""
    paths: Sequence[str] = ()
    of_effect: Effect | None = None
    change: Literal["shrinks", "added", "emptied", "letter_case", "taken_away", "edited", "widens"] | None = None
    now: str = ""
    default: int | None = None
    key: str = ""
    rule: Rule | None = None
    when: Conditions = field(default_factory=dict)
    unless: Conditions = field(default_factory=dict)
    unless_in: str | None = None
    on_create: bool = False
    effect: Effect | None = None
    fails: bool = False
    outage: bool = False
    loses_data: bool = False
    waits: bool = False
    counts: str = ""
    per: str = ""
    how: Literal["measured", "read", "assumed"] = "read"

    def __post_init__(self) -> None:
        if not (self.paths or self.of_effect):
            raise ValueError("needs `paths` or `of_effect`, to say which changes it is about")
        if not self.note and (self.fails or self.outage or self.loses_data or not self.effect):
            raise ValueError("needs a `note`, to say what happens")
        for change, key in (("widens", "rule"), ("edited", "key")):
            if self.change == change and not getattr(self, key):
                raise ValueError(f"`change: {change}` needs a `{key}`")
        for condition in (*self.when, *self.unless):
            if paths.parse(condition)[0] not in Sides._fields:
                raise ValueError(f"the condition {condition} must start with old., new. or state., unless it is in_use")

    def is_about(self, path: Path, usual: Effect) -> bool:
        has_path = not self.paths or any(paths.overlap(paths.parse(own), path) for own in self.paths)
        return has_path and self.of_effect in (None, usual)

    def covers(self, path: Path, old: object, new: object, usual: Effect, sides: Sides) -> bool:
        return (
            self.is_about(path, usual)
            and self._is_its_change(path, old, new, sides)
            and _applies(sides._asdict(), self.when, self.unless)
            and not self._changes_nothing(sides)
        )

    def present(self, path: Path, sides: Sides) -> object:
        """How much the resource has now, if the case says where to look. In a list, that is the same entry."""
        if not self.now:
            return None
        at = paths.beside(paths.parse(self.now), path)
        return next((found for side in (sides.state, sides.old) if (found := paths.get(side, at)) is not None), None)

    def amounts(self, path: Path, old: object, new: object, sides: Sides) -> tuple[object, object]:
        """How much the resource has, and how much it will have. The change may be to a block around the value."""
        if len(self.paths) == 1 and (rest := paths.parse(self.paths[0])[len(path) :]):
            old, new = paths.get(old, rest), paths.get(new, rest)
        had = next((one for one in (self.present(path, sides), old) if one is not None), self.default)
        return had, self.default if new is None else new

    def taken_away(self, sides: Sides) -> list[str]:
        old, new = (directions.entries(side, self.paths) for side in (sides.old, sides.new))
        return sorted(name for _, name in (old - new).elements())

    def wider_rules(self, sides: Sides) -> list[object]:
        found = (one for own in self.paths for one in paths.select(sides.new, paths.parse(own)))
        return [entry for at, new in found if self.rule for entry in self.rule.wider(paths.get(sides.old, at), new)]

    def _changes_nothing(self, sides: Sides) -> bool:
        if not self.unless_in:
            return False
        present = [leaf for _, leaf in paths.leaves(paths.get(sides.state, paths.parse(self.unless_in)))]
        return all(value in present for own in self.paths for _, value in paths.select(sides.new, paths.parse(own)))

    def _is_its_change(self, path: Path, old: object, new: object, sides: Sides) -> bool:
        match self.change:
            case "shrinks":
                had, left = self.amounts(path, old, new, sides)
                return directions.is_less(left, had)
            case "added":
                return bool(new) and not old
            case "emptied":
                return bool(old) and not new
            case "taken_away":
                return bool(self.taken_away(sides))
            case "edited":
                patterns = map(paths.parse, self.paths)
                return any(any(directions.edited_entries(sides.state, sides.new, one, self.key)) for one in patterns)
            case "widens":
                return bool(self.wider_rules(sides))
            case "letter_case":
                return isinstance(old, str) and isinstance(new, str) and old.casefold() == new.casefold()
        return True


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
    if isinstance(wanted, dict) and "matches" in wanted:
        return isinstance(value, str) and bool(re.match(wanted["matches"], value))
    # An absent number is zero to the provider; an absent flag may default either way.
    return bool(value == wanted or (value is None and type(wanted) is int and wanted == 0))
