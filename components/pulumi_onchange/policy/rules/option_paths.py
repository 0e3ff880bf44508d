"""Rules about paths that the engine or the provider reads differently from their author."""

import difflib
import re
from collections.abc import Iterator

from ...common import paths
from ...common.paths import Path, portable, show
from ..findings import Finding
from ..subject import Subject

_INIT_ERROR = "#initerror"
"""The engine's own word in `replaceOnChanges` for a resource that failed to come up."""


def matches_nothing(it: Subject) -> Iterator[Finding]:
    if it.is_component or it.is_ours:
        return
    for text in dict.fromkeys((*it.options.ignore, *it.options.replace, *it.options.in_place)):
        path = paths.parse(text)
        if text == _INIT_ERROR or _names_an_input(it, path):
            continue
        problem = f"the path {text} matches no input, so it does nothing."
        respelt = (*_from_terraform(path), *_requoted(text))
        if meant := next((other for other in respelt if _names_an_input(it, other)), None):
            yield Finding(f"{problem} Write {portable(meant)!r}.")
        elif it.facts and not it.facts.partial and not it.is_unknown(path[:-1]):
            valid = {show(field[:length]) for field in it.facts.fields for length in range(1, len(field) + 1)}
            close = difflib.get_close_matches(paths.camel(text), valid, n=1)
            remedy = f"Write {close[0]!r}." if close else "Remove it."
            yield Finding(f"{problem} {remedy}")


def not_portable(it: Subject) -> Iterator[Finding]:
    if it.is_component or it.is_ours:
        return
    for text in dict.fromkeys(it.options.ignore):
        path = paths.parse(text)
        if not _names_an_input(it, path):
            continue
        has_twin = any(other != text and paths.parse(other) == path for other in it.options.ignore)
        if _has_bare_odd_key(text) and not has_twin:
            yield Finding(
                f"the path {text} has a key that needs quotes, and Pulumi CLI 3.233 refuses it.",
                [
                    f"Write {portable(path)!r}.",
                    "If that key is written outside Pulumi, list both: the provider matches only the bare one.",
                ],
            )
        if it.facts and "*" in path[1:]:
            block = path[: path.index("*", 1)]
            if len(block) == 1 or _is_set(it, block):
                yield Finding(
                    f"the provider takes the * in {text} literally, so it would undo what is added outside Pulumi.",
                    [f"Write {portable(block)!r} to ignore all of it, or name each entry."],
                )


def _has_bare_odd_key(text: str) -> bool:
    bare = re.split(r'\.|\["(?:[^"\\]|\\.)*"\]|\[[\d*]+\]', text)
    return any(key and key != "*" and portable((key,)) != key for key in bare)


def _is_set(it: Subject, path: Path) -> bool:
    return any(paths.select(it.inputs, path))


def _names_an_input(it: Subject, path: Path) -> bool:
    fields = it.facts.fields if it.facts else ()
    return _is_set(it, path) or any(_reaches(path, field) for field in fields)


def _reaches(path: Path, field: Path) -> bool:
    """A field that is a map or a list holds plain values, so a path can go one step below it and no further."""
    return len(path) <= len(field) + 1 and all(map(_fits, field, path))


def _fits(own: str | int, step: str | int) -> bool:
    """An index fits only a list. Terraform writes one on a single block too, where Pulumi has an object."""
    return step == "*" or own == ("*" if isinstance(step, int) else step)


def _from_terraform(path: Path) -> Iterator[Path]:
    """The path in camelCase, and without indexes. The fewest steps are respelt first, since a map's keys never are."""
    for steps in (path, tuple(step for step in path if not isinstance(step, int))):
        for count in range(len(steps) + 1) if steps else ():
            yield (*(paths.camel(step) if isinstance(step, str) else step for step in steps[:count]), *steps[count:])


def _requoted(text: str) -> Iterator[Path]:
    """The path with its brackets put right, and then with its last steps as one key that has dots in it."""
    text = re.sub(r"\.(\d+)(?=\.|$)", r"[\1]", text.strip(". "))
    text = re.sub(r"""\['?([^\]'"*\d][^\]']*)'?\]""", lambda key: paths.quote(key[1]), text)
    path = paths.parse(text)
    yield from _from_terraform(path)
    for start in range(len(path) - 2, 0, -1):
        if all(isinstance(step, str) and step != "*" for step in path[start:]):
            key = ".".join(map(str, path[start:]))
            yield from ((*block, key) for block in _from_terraform(path[:start]))
