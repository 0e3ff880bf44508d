"""Where two sets of a resource's inputs differ, and what the catalog says that each difference does."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ..common import paths
from ..common.paths import Path
from ..common.words import Effect
from .conditions import Case, Sides
from .model import Outcome, ResourceType


class Difference(NamedTuple):
    path: Path
    old: object
    new: object


def between(old: object, new: object, at: Path = ()) -> list[Difference]:
    return [Difference(*found) for found in paths.differences(old, new, at)]


def is_change(facts: ResourceType, difference: Difference, live: object = None) -> bool:
    """Whether the provider tells the values apart. Given the `live` outputs, an input's own counts as its old value."""
    path, old, new = difference
    if live is not None and (field := facts.field_at(path)) and field.live:
        old = paths.get(live, (field.live,))
    return not facts.same(path, old, new)


def outcomes(
    facts: ResourceType, differences: Iterable[Difference], sides: Sides, live: object = None
) -> Iterator[tuple[Difference, Outcome]]:
    """Each difference that is a change, with what the provider does about it."""
    return ((one, facts.outcome(*one, sides)) for one in differences if is_change(facts, one, live))


def possible_cases(
    cases: Iterable[Case], difference: Difference, usual: Effect, sides: Sides, visible: Callable[[Case], Case]
) -> Iterator[tuple[Case, bool]]:
    """Each case that could be the first to cover a change in which some values are hidden, and whether it surely does.

    `visible` gives a case without its conditions on hidden values, or the same case if it has none.
    """
    for case in cases:
        relaxed = visible(case)
        if relaxed.covers(*difference, usual, sides):
            yield case, relaxed is case
            if relaxed is case:
                return
