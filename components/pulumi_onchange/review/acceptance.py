"""The token that names exactly the gated changes, so that accepting them accepts no later ones."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..common import paths
from ..common.words import Effect
from ..pulumi_io import Preview, Resource, values
from .grade import components
from .grade.changes import Change


class Acceptance(NamedTuple):
    token: str
    blind_to: list[str]
    """Paths whose new value the preview hides, so that another value would give the same token."""


def acceptance(gated: Sequence[Change], preview: Preview, fail_on: Effect | None = None) -> Acceptance:
    planned = {step.urn: step.new for step in preview.steps if step.new and step.op not in ("same", "refresh")}
    facts, blind_to = [], set()
    for change in gated:
        resource = planned.get(change.urn)
        inputs = resource.inputs if resource else {}
        targets = [(found.path, paths.get(inputs, found.at)) for found in change.properties]
        context: dict[str, object] = {}
        for found in change.properties:
            value = values.at(inputs, found.at)
            if resource and paths.holds_unknown(value):
                context[found.path] = _sources(resource, str(found.at[0]), planned, preview)
            if values.holds_secret(value) or context.get(found.path) == {}:
                blind_to.add(found.path)
        context |= _circumstances(change, preview)
        facts.append((change.urn, change.effect, targets, *([context] if context else [])))
    # `onchange apply` learns from these what gate to hold the update to, and whether to refresh.
    terms = [fail_on, is_refreshed(preview)] if preview.flags is not None else []
    digest = hashlib.sha256(json.dumps([*facts, *terms], sort_keys=True).encode()).hexdigest()
    return Acceptance(digest[:12], sorted(blind_to))


def is_refreshed(preview: Preview) -> bool:
    return not {"--refresh", "--refresh=true", "-r"}.isdisjoint(preview.flags or ())


def _circumstances(change: Change, preview: Preview) -> dict[str, object]:
    """The same edit is another change at another pace, or in another order."""
    rollout = components.rollout(preview, change.parent)
    found = {
        "#rollout": rollout if rollout and any(rollout) else None,
        "#fails": change.fails,
        # A preview that 0.1.0 saved has no flags, and keeps the token that it had.
        "#order": change.order if preview.flags is not None else None,
    }
    return {key: value for key, value in found.items() if value}


def _sources(resource: Resource, key: str, planned: dict[str, Resource], preview: Preview) -> dict[str, object]:
    """An unknown value is made by other changes of the update, so their inputs stand for it."""
    # Events record no dependencies, so there any change may be the source.
    is_traceable = preview.flags is not None or resource.dependencies
    waiting: list[str] = [
        *(resource.property_dependencies.get(key, resource.dependencies) if is_traceable else planned)
    ]
    sources: dict[str, object] = {}
    while waiting:
        urn = waiting.pop()
        if urn != resource.urn and urn not in sources and (source := planned.get(urn)):
            sources[urn] = dict(_lasting_inputs(source))
            waiting += source.dependencies if paths.holds_unknown(source.inputs) else ()
    return sources


def _lasting_inputs(resource: Resource) -> Iterable[tuple[str, object]]:
    """Those that the next preview of the same program will have too."""
    inputs = resource.without_bookkeeping().inputs
    return ((key, value) for key, value in inputs.items() if not resource.is_auto_name(value))
