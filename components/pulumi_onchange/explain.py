"""`onchange explain`: what changing a field does, and how we know."""

import difflib
from collections.abc import Iterator

from .catalog import Catalog
from .catalog.conditions import Case
from .catalog.fields import Field
from .catalog.model import ResourceType
from .common import paths
from .common.errors import ToolError
from .common.paths import Path
from .common.words import Effect

_MEANINGS = {
    Effect.NONE: "the edit is dropped",
    Effect.CREATE: "something new is made",
    Effect.UPDATE: "changed in place",
    Effect.RESTART: "the machine restarts",
    Effect.ROLL: "the cloud recreates its machines in turn",
    Effect.UNCLASSIFIED: "not known",
    Effect.REBUILD: "same machine, disk wiped",
    Effect.REPLACE: "a new resource takes its place",
    Effect.DELETE: "something is deleted",
}
_DROPPED = {
    "suppressed": "The provider reports no diff, so replaceOnChanges cannot fire.",
    "unsent": "The preview shows an update, and nothing is sent.",
    "local": "It is not a setting of the resource in the cloud.",
}
_EVIDENCE = {
    "measured": "measured on the real provider",
    "read": "read in the provider's source or the cloud's documentation, not run",
    "assumed": "a model's knowledge of the cloud, which no source confirmed",
    "unknown": "it depends on the service, or the input is newer than the source that was read",
}
_UNDESCRIBED = {
    "machine": "It holds a machine, so the review calls an update to it unclassified.",
    "data": "It holds data, so the review calls an update to it unclassified.",
    "neither": "It holds neither a machine nor data, so the review treats an update to it as a plain update.",
}


def explain(type_name: str, path: str | None, catalog: Catalog) -> Iterator[str]:
    if type_name not in catalog and (holds := catalog.holds(type_name)):
        yield f"{type_name}\nThe catalog does not describe its inputs. {_UNDESCRIBED[holds]}"
        return
    facts = _find_type(type_name, catalog)
    yield facts.token
    yield f"Provider: {facts.provider}\n" if facts.provider else ""
    asked = _plain(paths.parse(path or ""))
    found = {
        at: field
        for at, field in facts.fields.items()
        if any(paths.overlap(_plain(name), asked) for name in (at, paths.parse(field.terraform or paths.show(at))))
    }
    if not found:
        close = difflib.get_close_matches(paths.show(asked), map(paths.show, facts.fields), n=3)
        hint = f"Did you mean {' or '.join(close)}?" if close else "Leave the path out to list them all."
        raise ToolError(f"The catalog has no input {path}, so a change to it is unclassified. {hint}")
    if len(found) == 1:
        yield from _details(facts, *found.popitem(), asked)
        return
    yield from (f"{field.effect:13}{field.how:10}{paths.show(at)}" for at, field in found.items())


def _plain(path: Path) -> Path:
    """In camelCase and with no list index, so that any spelling matches."""
    return tuple(paths.camel(step) for step in path if isinstance(step, str) and step != "*")


def _details(facts: ResourceType, path: Path, field: Field, asked: Path) -> Iterator[str]:
    place = _plain(path) + asked[len(_plain(path)) :]

    def is_here(text: str) -> bool:
        return paths.overlap(_plain(paths.parse(text)), place)

    yield f"{paths.show(path)}: {field.effect} ({_MEANINGS[field.effect]})"
    yield from filter(None, [_DROPPED.get(field.dropped or ""), field.note])
    if field.sticky:
        yield "Unsetting it keeps the old value."
    if field.effect is Effect.REPLACE:
        if facts.holds == "data":
            yield "Its data is lost."
        yield from (f"Its {dependent.type} resources are deleted with it." for dependent in facts.takes)
    yield from (f"{text} runs only at the first boot." for text in facts.first_boot if is_here(text))
    for case in facts.cases:
        if case.of_effect in (None, field.effect) and (not case.paths or any(map(is_here, case.paths))):
            yield f"{_exception(case)}: {case.note}" if case.note else f"{_exception(case)}."
    for name, aspect in facts.aspects.items():
        if any(is_here(carrier.path) for carrier in aspect.carriers):
            yield f"Aspect: {name}"
    yield f"How we know: {_EVIDENCE[field.how]}."


def _exception(case: Case) -> str:
    if case.fails:
        return "Can fail"
    if case.loses_data:
        return "Can lose data"
    return f"Can be {case.effect} instead" if case.effect else "In some cases"


def _spellings(token: str) -> list[str]:
    """The token, the class, and the class as Pulumi prints it and as a program has it."""
    package, _, rest = token.lower().partition(":")
    module, _, name = rest.rpartition(":")
    parts = package, module.partition("/")[0], name
    return [token.lower(), name, ":".join(parts), ".".join(parts).replace(".index.", ".")]


def _find_type(name: str, catalog: Catalog) -> ResourceType:
    wanted = name.lower()
    tokens = (
        [token for token in catalog if wanted in _spellings(token)]
        or [token for token in catalog if wanted == catalog[token].terraform]
        or [token for token in catalog if wanted in token.lower()]
    )
    if not tokens:
        by_spelling = {spelling: token for token in catalog for spelling in _spellings(token)}
        close = dict.fromkeys(by_spelling[near] for near in difflib.get_close_matches(wanted, by_spelling, n=5))
        choices = "\n  ".join(close or catalog)
        raise ToolError(f"{name} is not in the catalog. {'Did you mean' if close else 'Use'} one of:\n  {choices}")
    if len(tokens) > 1:
        raise ToolError(f"{name} could be several types. Use one of:\n  " + "\n  ".join(tokens))
    return catalog[tokens[0]]
