"""What our components tell the review through their outputs."""

from collections.abc import Iterator
from typing import NamedTuple

from ...common import paths, urns
from ...common.words import Effect
from ...plan.prior import record
from ...pulumi_io import Preview, values
from ...pulumi_io.model import Values
from .changes import Change, Property
from .relations import Relations


class Deferred(NamedTuple):
    urn: str
    name: str
    member: str
    aspect: str
    current: object
    target: object


class Rollout(NamedTuple):
    """How a component paces changes to its members."""

    limit: int | None
    drains: bool
    budget: str | None


def deferred(preview: Preview) -> Iterator[Deferred]:
    for urn, outputs in preview.outputs.items():
        # A component that is made of others only repeats what they say.
        if "record" in outputs and not _record(urn, outputs).members:
            continue
        for member, aspects in paths.children(outputs.get("pending")).items():
            for aspect, held in paths.children(aspects).items():
                current, target = (values.at(held, (side,)) for side in ("current", "target"))
                yield Deferred(urn, urns.parse(urn).name, member, aspect, current, target)


def rollout(preview: Preview, urn: str) -> Rollout | None:
    """None where the preview lacks the component's outputs."""
    outputs = preview.outputs.get(urn, {})
    if not isinstance(outputs.get("record"), dict):
        return None
    recorded = _record(urn, outputs)
    return Rollout(recorded.max_unavailable, recorded.drains, recorded.budget)


def has_hooks(preview: Preview, urn: str) -> bool:
    return _record(urn, preview.outputs.get(urn, {})).has_hooks


def _record(urn: str, outputs: Values) -> record.Record:
    return record.read(urns.parse(urn).name, outputs)


def inventory_changes(preview: Preview, relations: Relations) -> Iterator[Change]:
    """Hosts that move between groups are configured differently, although no resource changes."""
    for urn, outputs in preview.outputs.items():
        if component := relations.before.get(urn):
            old, new = _groups(urn, component.outputs), _groups(urn, outputs)
            if old and new and old != new:
                parts = urns.parse(urn)
                moved = Property(("groups",), Effect.NONE, values=(", ".join(old), ", ".join(new)))
                note = "No machine is touched, but these hosts move to other groups of the Ansible inventory."
                yield Change(
                    urn, parts.type, parts.name, urn, Effect.NONE, "inventory", "changed", (moved,), notes=(note,)
                )


def _groups(urn: str, outputs: Values) -> list[str]:
    """A state of 0.1.0 has no record, and so only the inventory itself."""
    recorded, inventory = _record(urn, outputs).groups, outputs.get("inventory")
    if recorded is not None:
        return sorted(recorded)
    return sorted(inventory.keys() - {"all"}) if isinstance(inventory, dict) else []
