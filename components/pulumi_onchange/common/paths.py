"""Pulumi property paths, such as `blockDevices[*].uuid`, and the values that they select."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

Path = tuple[str | int, ...]

UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
"""How the engine writes a string that a preview cannot know."""
UNKNOWN_IN_WORDS = "(known after the update)"
SECRET = "[secret]"
"""What stands for a secret wherever one would be shown."""
_UNKNOWNS = {
    UNKNOWN,
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",  # a boolean
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",  # a number
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",  # a list
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",  # an object
}
_STEP = re.compile(r'\.?\["((?:[^"\\]|\\.)*)"\]|\[(\d+)\]|\[(\*)\]|\.?([^.\[]+)')


@lru_cache(maxsize=4096)
def parse(text: str) -> Path:
    """Text that is no path becomes one key, which matches nothing, as it does in the engine."""
    steps = list(_STEP.finditer(text))
    if sum(len(step[0]) for step in steps) != len(text) or text.startswith("."):
        return (text,)
    return tuple(
        int(step[2]) if step[2] else (step[1] or step[3] or step[4] or "").replace('\\"', '"') for step in steps
    )


def show(path: Path) -> str:
    """The bridge compares ignore paths as text, so a key is quoted only where the bridge quotes it."""
    text = ""
    for step in path:
        if isinstance(step, int) or step == "*":
            text += f"[{step}]"
        elif re.search(r'[."\[\]]', step):
            text += quote(step)
        else:
            text += f".{step}" if text else step
    return text


@lru_cache(maxsize=4096)
def portable(path: Path) -> str:
    """The spelling that every CLI reads. CLI 3.233 refuses a bare key that is not an identifier."""
    steps = (show((step,)) if _is_bare(step) else quote(str(step)) for step in path)
    return "".join(step if step.startswith("[") else f".{step}" for step in steps).removeprefix(".")


def _is_bare(step: str | int) -> bool:
    return isinstance(step, int) or step == "*" or (step.isascii() and step.isidentifier())


def quote(key: str) -> str:
    return '["' + key.replace('"', '\\"') + '"]'


@lru_cache(maxsize=4096)
def snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])([A-Z])", r"_\1", name).lower()


@lru_cache(maxsize=4096)
def camel(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])_([a-z0-9])", lambda match: match[1].upper(), name)


def general(path: Path) -> Path:
    return tuple("*" if isinstance(step, int) else step for step in path)


def beside(pattern: Path, place: Path) -> Path:
    """The pattern, in the same entry of each list as this place."""
    return tuple(place[n] if step == "*" and n < len(place) else step for n, step in enumerate(pattern))


def contains(outer: Path, inner: Path) -> bool:
    return len(outer) <= len(inner) and all(a in ("*", b) for a, b in zip(outer, inner, strict=False))


def overlap(one: Path, other: Path) -> bool:
    return all(a == b or "*" in (a, b) for a, b in zip(one, other, strict=False))


def is_unknown(value: object) -> bool:
    return isinstance(value, str) and value in _UNKNOWNS


def holds_unknown(value: object) -> bool:
    return any(is_unknown(leaf) for _, leaf in leaves(value))


def children(value: object) -> Mapping[Any, Any]:
    if isinstance(value, list):
        return dict(enumerate(value))
    return value if isinstance(value, dict) else {}


def select(value: Any, pattern: Path, at: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every value that the pattern names, with its own path."""
    if not pattern:
        if value is not None:
            yield at, value
        return
    members = children(value)
    for key in members if pattern[0] == "*" else pattern[:1]:
        yield from select(members.get(key), pattern[1:], (*at, key))


def get(value: Any, path: Path) -> Any:
    return next((found for _, found in select(value, path)), None)


def leaves(value: Any, at: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict | list):
        for key, member in children(value).items():
            yield from leaves(member, (*at, key))
    elif value is not None:
        yield at, value


def differences(old: Any, new: Any, at: Path = ()) -> Iterator[tuple[Path, Any, Any]]:
    """Where two trees differ. As in Terraform, an absent value equals an empty one."""
    if old == new or not (old or new):
        return
    if old is not None and isinstance(old, dict | list) and type(old) is type(new):
        before, after = children(old), children(new)
        for key in {**before, **after}:
            if at or not str(key).startswith("__"):
                yield from differences(before.get(key), after.get(key), (*at, key))
    else:
        yield at, old, new
