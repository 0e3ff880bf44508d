"""A resource as the rules see it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ..catalog import diff
from ..catalog.conditions import Case, Selector, Sides
from ..catalog.intents import Options
from ..catalog.model import ResourceType
from ..common import paths
from ..common.paths import Path
from ..common.words import Effect, Intent
from .outline import selectors, settled_cases


class Requirement(NamedTuple):
    """An intent that the config demands of one of the resource's aspects."""

    aspect: str
    intent: Intent


@dataclass(frozen=True)
class Subject:
    facts: ResourceType | None
    inputs: Mapping[str, object]
    """An outline of them."""
    options: Options
    delete_before_replace: bool | None = None
    has_fixed_name: bool = False
    is_component: bool = False
    is_ours: bool = False
    """It is the child of one of our components."""
    requirements: Sequence[Requirement] = ()
    is_order_forced: bool = False
    """The stack's autonaming makes it delete first, and hides what the program says."""

    @cached_property
    def carriers(self) -> list[tuple[str, Path]]:
        """Each input that is set and carries an aspect, with the aspect's name."""
        aspects = self.facts.aspects if self.facts else {}
        return [(name, path) for name, aspect in aspects.items() for path, _ in self.find(aspect.carriers)]

    def find(self, wanted: Sequence[Selector]) -> Iterator[tuple[Path, Selector]]:
        """The inputs that are sure to be selected. What rests on an unknown is judged when the update knows it."""
        for selector in wanted:
            for path, _ in selector.find(self.inputs):
                if not self._has_unknown_condition(selector, path[:-1]):
                    yield path, selector

    def is_unknown(self, path: Path) -> bool:
        """Whether the value at the path, or a block around it, cannot be seen."""
        around = (value for length in range(1, len(path) + 1) for _, value in paths.select(self.inputs, path[:length]))
        return any(map(paths.is_unknown, around))

    def _has_unknown_condition(self, selector: Selector, block: Path) -> bool:
        # That a value is set can be seen even where the value cannot.
        compared = [name for name, wanted in (*selector.when.items(), *selector.unless.items()) if wanted != "*"]
        return self.is_unknown(block) or any(self.is_unknown((*block, *paths.parse(name))) for name in compared)

    @property
    def is_partly_hidden(self) -> bool:
        """Whether a rule might find more if it could see every value."""
        if not self.facts:
            return False
        flags = (paths.parse(selector.path) for selector in self.facts.deletes_data)
        blocks = ((selector, paths.parse(selector.path)[:-1]) for selector in selectors(self.facts))
        return any(map(self.is_unknown, flags)) or any(self._has_unknown_condition(*block) for block in blocks)

    def effect_at(self, path: Path) -> Effect | None:
        """What a change to a carrier would do, given the other inputs. None where that rests on an unknown."""
        if not self.facts:
            return None
        usual = self.facts.effect_at(path)
        change, sides = diff.Difference(path, None, None), Sides(new=self.inputs)
        for case, is_sure in diff.possible_cases(settled_cases(self.facts), change, usual, sides, self._visible):
            return case.effect if is_sure else None
        return usual

    def _visible(self, case: Case) -> Case:
        """One unknown condition puts the whole case in doubt."""
        is_in_doubt = any(self.is_unknown(paths.parse(name)[1:]) for name in (*case.when, *case.unless))
        return replace(case, when={}, unless={}, of_effect=None) if is_in_doubt else case

    def intent(self, path: Path) -> Intent | None:
        ignored = Intent.IGNORE if self.options.ignores(path) or self.is_released(path) else None
        # Our components sometimes ignore an input and honour its intent by other means.
        return (self.options.stamped(path) or ignored) if self.is_ours else (ignored or self.options.stamped(path))

    def is_released(self, path: Path) -> bool:
        """Whether its component ignores the path, but for this one update by `onchange roll`."""
        return self.is_ours and any(paths.contains(paths.parse(text), path) for text in self.options.released)

    def open_leaves(self, path: Path) -> Iterator[Path]:
        """The plain values at or below a path that are surely not ignored."""
        ignored = [paths.parse(text) for text in self.options.ignore]
        for at, value in paths.leaves(paths.get(self.inputs, path), path):
            may_be_ignored = paths.is_unknown(value) and any(own and paths.overlap(own, at) for own in ignored)
            if not (may_be_ignored or self.options.ignores(at)):
                yield at

    @cached_property
    def deletes_first(self) -> bool:
        """Whether every replacement of the resource would delete first."""
        if self.delete_before_replace is not None or not self.facts:
            return bool(self.delete_before_replace)
        # The bridge asks for delete-first only when it finds a replacement itself.
        replaced = (leaf for path in self.options.replace for leaf in self.facts.fields_at(paths.parse(path)))
        is_forced = bool(self.options.trigger) or any(leaf.effect is not Effect.REPLACE for leaf in replaced)
        return self.facts.named_deletes_first and self.has_fixed_name and not is_forced
