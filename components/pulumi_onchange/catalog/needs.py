"""What the cloud must have before a machine is made or changed, and how its provider is asked for that."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..common import paths
from ..common.paths import Path
from .conditions import Selector
from .fields import Entry

Query = Mapping[str, str | bool]


@dataclass(frozen=True)
class Need(Entry):
    """Something that an input names, such as an image."""

    noun: str
    paths: Sequence[str | Selector]
    function: str
    queries: Sequence[Query]
    """The function's arguments, as templates. It is absent only if none of them finds it."""
    pattern: str = ".*"
    not_found: str = ""
    lists: str = ""
    """The list in the answer that must have the value, or an entry whose `name` it is."""

    def values(self, inputs: object) -> Iterator[tuple[Path, str]]:
        for path in self.paths:
            selector = Selector(path) if isinstance(path, str) else path
            for at, found in selector.find(inputs):
                for _, value in paths.leaves(found):
                    if isinstance(value, str) and not paths.is_unknown(value) and re.fullmatch(self.pattern, value):
                        yield at, value

    def arguments(self, value: str, inputs: Mapping[str, object]) -> list[dict[str, object]]:
        """A template can have `value`, the pattern's named groups and the resource's inputs."""
        groups = re.fullmatch(self.pattern, value)
        named = {key: found for key, found in (groups.groupdict() if groups else {}).items() if found}
        known = defaultdict(str, {key: one for key, one in inputs.items() if isinstance(one, str)} | named, value=value)
        filled = (
            {k: one.format_map(known) if isinstance(one, str) else one for k, one in q.items()} for q in self.queries
        )
        return [{key: one for key, one in query.items() if one != ""} for query in filled]

    def is_in(self, answer: Mapping[str, object], value: str) -> bool:
        if not isinstance(listed := answer.get(self.lists), list):
            return True
        return any(value in (one, paths.children(one).get("name")) for one in listed)

    def says_absent(self, error: str) -> bool:
        return bool(self.not_found and re.search(self.not_found, error))


@dataclass(frozen=True)
class Allowance(Entry):
    noun: str
    limit: str
    used: str
    each: str = ""
    """What a machine takes, among the facts of its size. Default: one."""


@dataclass(frozen=True)
class Quota(Entry):
    function: str
    size: str
    """The noun of the need that says how large a machine is."""
    allowances: Sequence[Allowance]
    arguments: Query = field(default_factory=dict)


@dataclass(frozen=True)
class ImageName(Entry):
    """Where to learn the name of an image that a machine has by its id."""

    path: str
    function: str
    arguments: Query
    """Templates over `value`. The answer counts only if it has that id."""
    output: str = ""
    """The one in which a machine has the name of its own image."""
