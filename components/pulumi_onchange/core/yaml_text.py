"""Reads YAML that users wrote: within limits, and with errors that point but do not quote."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

MAX_DEPTH = 50
MAX_NODES = 200_000


class YamlError(ValueError):
    pass


def load(text: str) -> Any:
    try:
        _check_structure(text)
        return yaml.safe_load(text)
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
    except (ValueError, LookupError, AttributeError):
        raise YamlError("a date, a number or a tagged value cannot be read; put it in quotes") from None


def _at(mark: Any, problem: str) -> YamlError:
    return YamlError(f"line {mark.line + 1}, column {mark.column + 1}: {problem}")


@dataclass
class _Collection:
    start: Any
    nodes_before: int
    keys: set[str] = field(default_factory=set)
    at_key: bool = False

    def add(self, event: yaml.NodeEvent) -> None:
        self.at_key = isinstance(self.start, yaml.MappingStartEvent) and not self.at_key
        if self.at_key and isinstance(event, yaml.ScalarEvent) and event.value != "<<":
            if event.value in self.keys:
                raise _at(event.start_mark, "this key is already in the mapping")
            self.keys.add(event.value)


def _check_structure(text: str) -> None:
    """Refuses deep nesting, aliases that multiply, and a repeated key, whose first value would be lost."""
    nodes = 0
    sizes: dict[str, int] = {}
    open_nodes: list[_Collection] = []
    for event in yaml.parse(text, Loader=yaml.SafeLoader):
        if isinstance(event, yaml.CollectionEndEvent):
            closed = open_nodes.pop()
            sizes[closed.start.anchor] = 1 + nodes - closed.nodes_before
        if not isinstance(event, yaml.NodeEvent):
            continue
        nodes += sizes.get(str(event.anchor), 1) if isinstance(event, yaml.AliasEvent) else 1
        if open_nodes:
            open_nodes[-1].add(event)
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append(_Collection(event, nodes))
        if len(open_nodes) > MAX_DEPTH or nodes > MAX_NODES:
            raise _at(event.start_mark, f"more than {MAX_DEPTH} levels or {MAX_NODES:,} values")
