"""Keeps the keys of a secret map, which Pulumi prints in its diffs, out of reports and saved previews."""

from dataclasses import replace

from ...catalog import Catalog
from ...catalog.model import ResourceType
from ...common import urns
from ...common.paths import Path
from ...pulumi_io import SECRET, Preview, Resource, Step, values


def masked(preview: Preview, catalog: Catalog) -> Preview:
    return replace(preview, steps=[_masked_step(step, catalog) for step in preview.steps])


def _masked_step(step: Step, catalog: Catalog) -> Step:
    sides = [side for side in (step.old, step.new) if side]
    if not any(values.holds_secret(side.inputs) for side in sides):
        return step
    facts = catalog.get(urns.parse(step.urn).type)
    old, new = (side and _without_copies(side, facts) for side in (step.old, step.new))
    return step._replace(old=old, new=new, diff=public_diff(step, facts))


def public_diff(step: Step, facts: ResourceType | None) -> dict[Path, bool]:
    """The step's diff, with each path cut where it enters a secret."""
    sides = [side for side in (step.old, step.new) if side]
    diff: dict[Path, bool] = {}
    for path, forces in step.diff.items():
        public = _public_part(path, sides, facts)
        diff[public] = diff.get(public, False) or forces
    return diff


def _public_part(path: Path, sides: list[Resource], facts: ResourceType | None) -> Path:
    if len(path) > 1 and any(_may_copy_a_secret(path[0], side, facts) for side in sides):
        return path[:1]
    for length in range(1, len(path)):
        outer = path[:length]
        # The names of a block's fields are the catalog's words, and no secret.
        is_block = facts and facts.fields_at(path) and not facts.field_at(outer)
        if not is_block and any(values.at(side.inputs, outer) == SECRET for side in sides):
            return outer
    return path


def _without_copies(resource: Resource, facts: ResourceType | None) -> Resource:
    outputs = {
        key: SECRET if isinstance(value, dict) and _may_copy_a_secret(key, resource, facts) else value
        for key, value in resource.outputs.items()
    }
    return resource._replace(outputs=outputs)


def _may_copy_a_secret(key: str | int, resource: Resource, facts: ResourceType | None) -> bool:
    """Providers merge a map of labels or tags into an output of their own, and do not mark that one secret."""
    is_input = key in resource.inputs or (facts and facts.fields_at((key,)))
    return resource.custom and not is_input and values.holds_secret(resource.inputs)
