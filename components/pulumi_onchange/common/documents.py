"""Reads the JSON and YAML files that a team writes by hand, within limits."""

import json
from pathlib import Path

from .errors import ToolError

MAX_JSON_BYTES = 20_000_000
MAX_YAML_BYTES = 1_000_000
MAX_DEPTH = 50
MAX_DIGITS = 100
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"


def read_json(file: Path) -> object:
    try:
        return parse_json(_read(file, MAX_JSON_BYTES))
    except json.JSONDecodeError as error:
        raise ToolError(f"{file} is not valid JSON: line {error.lineno}, column {error.colno}: {error.msg}.") from None
    except UnicodeDecodeError:
        raise _not_utf8(file) from None
    except ValueError as error:
        raise ToolError(f"{file} cannot be read: {error}.") from None


def parse_json(text: str | bytes) -> object:
    """Raises a ValueError for JSON that is beyond the limits, too."""
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats, parse_int=_integer)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    if is_too_deep(document):
        raise ValueError(TOO_DEEP)
    return document


def read_yaml(file: Path) -> object:
    from . import yaml_text

    try:
        return yaml_text.load(_read(file, MAX_YAML_BYTES).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise _not_utf8(file) from None
    except yaml_text.YamlError as error:
        raise ToolError(f"{file} is not valid YAML: {error}.") from None


def _read(file: Path, limit: int) -> bytes:
    try:
        with file.open("rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise ToolError(f"{file} cannot be read: {error.strerror}.") from None
    if len(data) > limit:
        raise ToolError(f"{file} is over the limit of {limit:,} bytes.")
    return data


def _not_utf8(file: Path) -> ToolError:
    return ToolError(f"{file} is not in UTF-8. Save it again with that encoding.")


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """JSON keeps the last of two equal keys, and would lose the first without a word."""
    mapping: dict[str, object] = {}
    for key, value in pairs:
        if key in mapping:
            # Whole, and spelt as in JSON, which is a form in which Pulumi can mask a secret.
            raise ValueError(f"the key {json.dumps(key, ensure_ascii=False)} stands twice in one object")
        mapping[key] = value
    return mapping


def _integer(text: str) -> int:
    if len(text) > MAX_DIGITS:
        raise ValueError(f"it has a number of more than {MAX_DIGITS} digits")
    return int(text)


def is_too_deep(document: object, limit: int = MAX_DEPTH) -> bool:
    """A value that holds itself is."""
    level = [document]
    for _ in range(limit + 1):
        holders = {id(value): value for value in level if isinstance(value, dict | list)}.values()
        level = [child for value in holders for child in (value.values() if isinstance(value, dict) else value)]
    return bool(holders)
