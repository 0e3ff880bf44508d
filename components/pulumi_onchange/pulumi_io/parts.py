"""The parts that Pulumi's formats share: JSON text, a resource, a diff and the URNs of steps."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from ..common import paths
from ..common.paths import Path
from .model import SIGNATURE_KEY, Notice, Resource, Step
from .values import SECRET

Json = Any
Mask = Callable[[Mapping[str, Json]], str]
_SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270"
_NOT_SPACE = re.compile(r"\S")
_OUTPUT_CODE = re.compile(r"/pulumi/output\.(py|js|ts)#|/pulumi/sdk/.*go/internal/types\.go#")
_URN = re.compile(r"urn:pulumi:.*?::.*?::.*?::", re.DOTALL)


def documents(text: str, mask: Mask | None = None) -> Iterator[Json]:
    """Each JSON document in the text, with its secrets masked."""

    def masked(mapping: dict[str, Json]) -> Json:
        if mapping.get(SIGNATURE_KEY) != _SECRET_SIGNATURE:
            return mapping
        return mask(mapping) if mask else SECRET

    # The hook slows parsing, so only text that has a secret pays for it.
    decoder = json.JSONDecoder(object_hook=masked if _SECRET_SIGNATURE in text else None)
    position = 0
    while start := _NOT_SPACE.search(text, position):
        document, position = decoder.raw_decode(text, start.start())
        yield document


def urn(text: str) -> str:
    if not _URN.match(text):
        raise ValueError("a URN is malformed")
    return text


def under_new_urns(steps: Sequence[Step]) -> list[Step]:
    """Where an alias gives a resource a new URN, the engine still refreshes it and deletes it under the old one."""
    moved = {(step.old.urn, step.old.id): step.urn for step in steps if step.old and step.old.urn != step.urn}
    return [
        step._replace(urn=moved.get((step.urn, step.old.id), step.urn))
        if moved and step.old and step.old.urn == step.urn
        else step
        for step in steps
    ]


def texts(*values: Json) -> tuple[str, ...]:
    """Checked here, because a report would fail on another kind of value only while it is printed."""
    if not all(isinstance(value, str) for value in values):
        raise TypeError("a message, a rule or a flag is not text")
    return values


def notice(severity: Json, about: Json, message: Json) -> Notice:
    return Notice(*texts(severity, urn(about) if about else "", message))


def resource(state: Json) -> Resource:
    get = state.get
    inputs, outputs = get("inputs") or {}, get("outputs") or {}
    if not (isinstance(inputs, dict) and isinstance(outputs, dict)):
        raise TypeError("a resource's inputs or outputs are not an object")
    return Resource(
        urn(state["urn"]),
        state["type"],
        get("custom", False),
        get("id", ""),
        get("parent", ""),
        get("provider", ""),
        inputs,
        outputs,
        get("dependencies") or (),
        get("propertyDependencies") or {},
        get("initErrors") or (),
        get("external", False),
        get("delete", False),
        get("pendingReplacement", False),
        get("retainOnDelete", False),
        get("importID", ""),
        get("ignoreChanges") or (),
        get("replaceOnChanges") or (),
        _is_in_apply(state),
    )


@lru_cache(maxsize=1024)
def _is_output_code(position: str) -> bool:
    return bool(_OUTPUT_CODE.search(position))


def _is_in_apply(state: Json) -> bool | None:
    """Newer engines record the stack trace of each declaration. A saved preview keeps only the answer."""
    if frames := state.get("stackTrace"):
        return any(_is_output_code(frame.get("sourcePosition", "")) for frame in frames)
    return None if state.get("inApply") is None else bool(state["inApply"])


_RESOURCE_KEYS = (
    *("urn", "type", "custom", "id", "parent", "provider", "inputs", "outputs", "dependencies", "propertyDependencies"),
    *("initErrors", "external", "delete", "pendingReplacement", "retainOnDelete", "importID"),
    *("ignoreChanges", "replaceOnChanges", "inApply"),
)


def resource_json(state: Resource) -> Json:
    """The inverse of `resource`."""
    pairs = zip(_RESOURCE_KEYS, state, strict=True)
    return {key: value for key, value in pairs if value or (value is False and key in ("custom", "inApply"))}


def diff(kinds: Mapping[str, str], changed: Sequence[str], forcing: Sequence[str]) -> dict[Path, bool]:
    """A provider gives the kind of change at each path, or two lists of keys, or both."""
    found = {paths.parse(text): "replace" in kind for text, kind in kinds.items()}
    detailed = {path[:1] for path in found}
    for key in (*changed, *forcing):
        if (path := paths.parse(key))[:1] not in detailed:
            found[path] = key in forcing
    return {path: forces for path, forces in found.items() if path}
