"""Reads YAML that users wrote: within limits, and with errors that point but do not quote."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from .documents import MAX_DEPTH, MAX_DIGITS

MAX_NODES = 200_000
MAX_CHARACTERS = 20_000_000


class YamlError(ValueError):
    pass


class _Loader(yaml.SafeLoader):
    def construct_scalar(self, node: Any) -> Any:
        text = super().construct_scalar(node)
        # YAML also takes 59:59:59 for a number, and a long one takes minutes to work out.
        if node.tag.endswith((":int", ":float")) and len(text) > MAX_DIGITS:
            raise _at(node.start_mark, f"a number of more than {MAX_DIGITS} digits; put it in quotes")
        return text


def load(text: str) -> Any:
    try:
        _check_structure(text)
        return yaml.load(text, _Loader)
    except yaml.constructor.ConstructorError as error:
        raise _at(error.problem_mark, "a tag or key that cannot be read; put it in quotes") from None
    except yaml.MarkedYAMLError as error:
        # The text may be a secret, so only the parser's own words and single characters are kept.
        problem = re.sub(r"""(['"])(?!<[a-z ]+>\1)[^\s'"]{3,}\1""", "(hidden)", error.problem or "")
        raise _at(error.problem_mark, problem.removeprefix("but ")) from None
    except yaml.reader.ReaderError as error:
        before = text[: error.position].split("\n")
        raise YamlError(f"line {len(before)}, column {len(before[-1]) + 1}: a control character") from None
    except YamlError:
        raise
    except (ValueError, LookupError, AttributeError, OverflowError):
        raise YamlError("a date, a number or a tagged value cannot be read; put it in quotes") from None


def _at(mark: Any, problem: str) -> YamlError:
    return YamlError(f"line {mark.line + 1}, column {mark.column + 1}: {problem}")


class _Size(NamedTuple):
    """With every alias written out."""

    nodes: int = 1
    characters: int = 0
    levels: int = 0


@dataclass
class _Collection:
    start: Any
    before: _Size
    levels: int = 1
    keys: set[str] = field(default_factory=set)
    at_key: bool = False

    def add(self, event: yaml.NodeEvent) -> None:
        self.at_key = isinstance(self.start, yaml.MappingStartEvent) and not self.at_key
        if self.at_key and isinstance(event, yaml.ScalarEvent) and event.value != "<<":
            if event.value in self.keys:
                raise _at(event.start_mark, "this key is already in the mapping")
            self.keys.add(event.value)


def _check_structure(text: str) -> None:
    """Refuses deep nesting, aliases that multiply or never end, and a repeated key, whose first value would be lost."""
    nodes = characters = 0
    sizes: dict[str | None, _Size] = {}
    open_nodes: list[_Collection] = []
    for event in yaml.parse(text, Loader=yaml.SafeLoader):
        if isinstance(event, yaml.CollectionEndEvent):
            closed = open_nodes.pop()
            size = _Size(nodes - closed.before.nodes, characters - closed.before.characters, closed.levels)
            sizes[closed.start.anchor] = size
        elif isinstance(event, yaml.NodeEvent):
            size = _size_of(event, sizes, open_nodes)
            if open_nodes:
                open_nodes[-1].add(event)
            if isinstance(event, yaml.CollectionStartEvent):
                open_nodes.append(_Collection(event, _Size(nodes, characters)))
            nodes, characters = nodes + size.nodes, characters + size.characters
        else:
            continue
        if open_nodes:
            open_nodes[-1].levels = max(open_nodes[-1].levels, size.levels + 1)
        if len(open_nodes) + size.levels > MAX_DEPTH or nodes > MAX_NODES:
            raise _at(event.start_mark, f"more than {MAX_DEPTH} levels or {MAX_NODES:,} values")
        if characters > MAX_CHARACTERS:
            raise _at(event.start_mark, f"more than {MAX_CHARACTERS:,} characters, with its aliases written out")


def _size_of(event: yaml.NodeEvent, sizes: dict[str | None, _Size], open_nodes: list[_Collection]) -> _Size:
    if isinstance(event, yaml.AliasEvent):
        if any(around.start.anchor == event.anchor for around in open_nodes):
            raise _at(event.start_mark, "an alias inside the value that it names")
        return sizes.get(event.anchor, _Size())
    if isinstance(event, yaml.ScalarEvent):
        sizes[event.anchor] = _Size(characters=len(event.value))
        return sizes[event.anchor]
    return _Size()
