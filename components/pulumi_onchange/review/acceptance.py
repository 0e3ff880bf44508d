"""The token that names exactly the gated changes, so that accepting them accepts no later ones."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..common import paths
from ..common.words import Effect
from ..pulumi_io import Preview, Resource, values
from .grade import components
from .grade.changes import Change

Planned = Mapping[str, Resource]


class Acceptance(NamedTuple):
    token: str
    blind_to: list[str]
    """Paths whose new value the preview hides, so that another value would give the same token."""
    secret: Sequence[str] = ()
    """Paths whose new value is secret, and for which the stack's encrypted config stands."""


def acceptance(gated: Sequence[Change], preview: Preview, fail_on: Effect | None = None) -> Acceptance:
    planned = {step.urn: step.new for step in preview.steps if step.new and step.op not in ("same", "refresh")}
    facts = []
    blind_to: set[str] = set()
    secret: set[str] = set()
    for change in sorted(gated, key=lambda change: (change.urn, change.effect)):
        resource = planned.get(change.urn)
        inputs = {**resource.chosen_inputs(), **dict.fromkeys(change.inherited, "inherited")} if resource else {}
        hidden = (key for key, value in inputs.items() if paths.holds_unknown(value) or values.holds_secret(value))
        sources = {key: _sources(resource, key, planned, preview) for key in hidden if resource}
        for found in change.properties:
            value, own = values.at(inputs, found.at), sources.get(str(found.at[0]))
            if values.holds_secret(value) or (paths.holds_unknown(value) and values.holds_secret(own)):
                (secret if preview.secrets else blind_to).add(found.path)
            elif paths.holds_unknown(value) and not own:
                blind_to.add(found.path)
        config = preview.secrets if values.holds_secret([inputs, sources]) else ""
        facts.append((change.urn, inputs, sources, config, _what_happens(change, preview)))
    # `onchange apply` learns from these what gate to hold the update to, and whether to refresh.
    terms = [fail_on, is_refreshed(preview)] if preview.flags is not None else []
    text = json.dumps([*facts, *terms], sort_keys=True)
    digest = hashlib.sha256(_without_auto_names(text, preview).encode()).hexdigest()
    return Acceptance(digest[:12], sorted(blind_to), sorted(secret))


def _without_auto_names(text: str, preview: Preview) -> str:
    """A resource that the update makes has another name in each preview, and others may use that name."""
    made = (step.new for step in preview.steps if step.new and step.op in ("create", "create-replacement"))
    urns = {name: resource.urn for resource in made for name in resource.auto_names}
    names = "|".join(map(re.escape, sorted(urns, key=len, reverse=True)))
    return re.sub(names, lambda found: urns[found[0]], text) if urns else text


def is_refreshed(preview: Preview) -> bool:
    return not {"--refresh", "--refresh=true", "-r"}.isdisjoint(preview.flags or ())


def _what_happens(change: Change, preview: Preview) -> list[object]:
    """The same inputs are another change at another pace, in another order, or where more is lost."""
    rollout = components.rollout(preview, change.parent)
    causes = [
        (found.path, found.effect, (found.outage or found.loses_data) and found.note) for found in change.properties
    ]
    outcome = change.effect, change.order, change.fails, change.outage, change.loses_data, change.unseen
    return [*outcome, change.nodes_deleted, causes, rollout if rollout and any(rollout) else None]


def _sources(resource: Resource, key: str, planned: Planned, preview: Preview) -> dict[str, object]:
    """A hidden value may be made by other changes of the update, so their inputs stand for it."""
    # Events record no dependencies, so there any change may be the source of an unknown.
    is_traceable = preview.flags is not None or resource.dependencies or not paths.holds_unknown(resource.inputs[key])
    waiting: list[str] = [
        *(resource.property_dependencies.get(key, resource.dependencies) if is_traceable else planned)
    ]
    sources: dict[str, object] = {}
    while waiting:
        urn = waiting.pop()
        if urn != resource.urn and urn not in sources and (source := planned.get(urn)):
            sources[urn] = source.chosen_inputs()
            is_passed_on = paths.holds_unknown(source.inputs) or values.holds_secret(source.inputs)
            waiting += source.dependencies if is_passed_on else ()
    return sources
