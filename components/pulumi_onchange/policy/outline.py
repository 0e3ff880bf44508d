"""The outline of a resource's inputs: their shape, without the text that no rule compares.

Rules see only an outline. So no message can hold a secret, a secret is judged as its plain value is, and
resources that differ only in their ids and names are judged once.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from ..catalog.conditions import Case, Selector
from ..catalog.intents import Options
from ..catalog.model import ResourceType
from ..common import paths

SIGNATURE_KEY = "4dabf18193072939515e22adb298388d"
"""It marks an object that stands for another kind of value, such as a file, bytes or a resource."""
MAX_DEPTH = 64
"""Far below any input that the catalog describes. What lies deeper counts as unknown."""
_SOME_TEXT = "text"


@dataclass(frozen=True)
class Outliner:
    inputs: Collection[str]
    """The top-level inputs that some rule reads."""
    words: Mapping[str, str]
    """The texts that matter, each with what stands for it."""

    @classmethod
    def of(cls, facts: ResourceType | None, options: Options, masks: Collection[str]) -> "Outliner":
        """`masks` are texts that stand for a value which cannot be seen, as an unknown one cannot."""
        inputs, words = set(), {"": ""}
        for selector in selectors(facts) if facts else ():
            path = paths.parse(selector.path)
            inputs.add(path[0])
            for condition, wanted in (*selector.when.items(), *selector.unless.items()):
                inputs.add((*path[:-1], *paths.parse(condition))[0])
                words |= _words_in(wanted)
        for case in settled_cases(facts) if facts else ():
            for condition, wanted in (*case.when.items(), *case.unless.items()):
                inputs.add(paths.parse(condition)[1])
                words |= _words_in(wanted)
        for text in (*options.ignore, *options.replace, *options.in_place):
            first = text.lstrip('.["').partition(".")[0].partition("[")[0]
            inputs |= {*paths.parse(text)[:1], first, paths.camel(first)}
        return cls(sorted(map(str, inputs)), words | dict.fromkeys(masks, paths.UNKNOWN))

    def outline(self, inputs: Mapping[str, object]) -> dict[str, object]:
        keys = inputs if "*" in self.inputs else self.inputs
        return {key: self._blank(inputs[key]) for key in keys if key in inputs}

    def _blank(self, value: object, depth: int = 0) -> object:
        if depth > MAX_DEPTH:
            return paths.UNKNOWN
        if isinstance(value, str):
            return self.words.get(value, paths.UNKNOWN if paths.is_unknown(value) else _SOME_TEXT)
        if isinstance(value, dict) and SIGNATURE_KEY not in value:
            # A state has the providers' own keys, such as __defaults, which the engine keeps from a pack.
            return {key: self._blank(value[key], depth + 1) for key in value if not key.startswith("__")}
        if isinstance(value, list):
            return [self._blank(member, depth + 1) for member in value]
        return value if value is None or isinstance(value, int | float) else _SOME_TEXT


def selectors(facts: ResourceType) -> Iterator[Selector]:
    """Everything by which the catalog points a rule to an input."""
    for aspect in facts.aspects.values():
        yield from aspect.carriers
    yield from (*facts.exclusive, *facts.cloud_owned, *facts.deletes_data)


def settled_cases(facts: ResourceType) -> Iterator[Case]:
    """The cases in which other inputs alone decide an aspect's effect, so that a policy can tell without a change."""
    carriers = [paths.parse(carrier.path) for aspect in facts.aspects.values() for carrier in aspect.carriers]
    for case in facts.cases:
        conditions = (*case.when, *case.unless)
        is_settled = not (case.change or case.unless_in) and all(name.startswith("new.") for name in conditions)
        is_of_aspect = any(paths.overlap(paths.parse(own), carrier) for own in case.paths for carrier in carriers)
        if case.effect and is_settled and is_of_aspect:
            yield case


def _words_in(wanted: object) -> dict[str, str]:
    return {word: word for _, word in paths.leaves(wanted) if isinstance(word, str)}
