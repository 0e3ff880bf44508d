"""What each member still waits for: the targets of the last update that finished, against its children as they are."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from ..catalog.intents import Options
from ..catalog.model import ResourceType
from ..common import paths
from ..common.paths import Path
from ..plan.prior.record import MemberRecord
from ..plan.prior.state import State
from ..plan.watches import Watch
from ..pulumi_io import SECRET, Resource, values
from .fleet import Member

Change = Mapping[str, object]
"""`current` and `target`, as in the `pending` output."""


class _Aim(NamedTuple):
    resource: Resource
    watch: Watch
    target: object


def of(member: Member) -> dict[str, Change]:
    """A member with no machine waits for nothing, since its next one is made as the program says."""
    if not member.machine:
        return {}
    if not (recorded := member.component.record.members.get(member.key)):
        return {}
    listed, assumed, changes = recorded.pending, recorded.assumed, {}
    aims = dict(_recorded_aims(member, recorded) if recorded.version > 1 else _listed_aims(member, listed))
    for label in {**listed, **aims}:
        aim, before = aims.get(label), listed.get(label)
        is_assumed = aim and not before and label in assumed and assumed[label] == aim.target
        if not is_assumed and (change := _change(member, aim, before)):
            changes[label] = change
    return changes


def _change(member: Member, aim: _Aim | None, before: Change | None) -> Change | None:
    if not aim:
        return None if member.is_new else before
    resource, watch, target = aim
    value = values.at(resource.outputs, watch.state_path)
    # After a failed update a provider may have saved values that the cloud never took.
    if resource.init_errors or target == SECRET or not _can_be_compared(value):
        return None if member.is_new else before
    if not (change := watch.difference_from_record(State(resource.outputs), target)):
        return None
    if before and before.get("current") == change.current:
        return before
    # Otherwise an unfinished update has given it something newer than the target.
    is_drift = not member.is_new and _is_held(tuple(resource.ignore_changes), watch.path, watch.facts)
    return {"current": change.current, "target": target} if is_drift else None


def _can_be_compared(value: object) -> bool:
    """The target of a map leaves out the keys that others set."""
    if isinstance(value, list):
        return not values.holds_secret(value)
    return not isinstance(value, dict) and value != SECRET


@cache
def _is_held(ignore_changes: tuple[str, ...], path: Path, facts: ResourceType) -> bool:
    """Older CLIs do not record the options."""
    options = Options.read(ignore_changes)
    return not ignore_changes or Options(options.ignore + options.released).ignores(path) or facts.suppresses(path)


def _recorded_aims(member: Member, recorded: MemberRecord) -> Iterator[tuple[str, _Aim]]:
    assert member.machine
    for label, entry in recorded.targets.items():
        of_type = [one for one in (member.machine, *member.parts) if one.type == entry.type]
        found = of_type if len(of_type) == 1 else [one for one in of_type if one.name == entry.name]
        for resource in found:
            watch = _watch(label, member.component.facts[resource.type], paths.parse(entry.path))
            yield label, _Aim(resource, watch, entry.target)


def _listed_aims(member: Member, listed: Mapping[str, Any]) -> Iterator[tuple[str, _Aim]]:
    """A component of 0.1.0 has no record, so only the targets that were pending are known."""
    assert member.machine
    for resource in (member.machine, *member.parts) if listed else ():
        facts = member.component.facts[resource.type]
        for label in listed.keys() & facts.watched.keys():
            candidates = facts.watched_paths(label)
            path = next((one for one in candidates if values.at(resource.inputs, one)), candidates[-1])
            yield label, _Aim(resource, _watch(label, facts, path), listed[label].get("target"))


_watch = cache(Watch)
