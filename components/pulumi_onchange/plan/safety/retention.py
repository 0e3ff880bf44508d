"""Data volumes stay in the cloud when they leave the program, and a member that comes back gets its own again."""

import shlex
from collections.abc import Container, Iterable, Iterator

from ...catalog import Catalog
from ...common import paths
from ...common.problems import Problem, Refusal, listed
from ..inputs import plain_at
from ..layout import Layout
from ..planner import Plan, Planned
from ..prior.state import Stack, State, Stored

RETAINED_BY_0_2 = "onchange_retained"
"""The metadata key by which release 0.2.0 marked the only volumes that it retained."""


def would_be_deleted(stack: Stack, volume: Stored) -> bool:
    """The engine goes by the option that the state has, which a program cannot read. The record stands for it."""
    component = stack.parent_of(volume)
    if component and not component.record.retains_by_default:
        return RETAINED_BY_0_2 not in paths.children(volume.state.at(("metadata",)))
    return volume.state.at(("id",)) in stack.deletable_ids


def is_deletable(plan: Plan, planned: Planned, is_targeted: bool) -> bool:
    """After this update. One that is targeted leaves the options of most volumes as they were."""
    was = is_targeted and planned.deployed and would_be_deleted(plan.prior.stack, planned.deployed)
    return planned.facts.holds == "data" and bool(was or not planned.child.retain)


def leaving(catalog: Catalog, stack: Stack, kept: Container[str]) -> Iterator[Stored]:
    """Our volumes that no component keeps."""
    for token in (token for token in stack.types if catalog.holds(token) == "data"):
        yield from (one for one in stack.of_type(token) if one.is_ours and one.urn not in kept)


def is_lost_unasked(stack: Stack, volume: Stored, layout: Layout | None) -> bool:
    """`layout` is that of the component that had the volume, if the program still has it."""
    if not would_be_deleted(stack, volume):
        return False
    keys = [key for key in (layout.retained if layout else ()) if volume.parts.name.endswith(f"-{key}")]
    if layout and keys:
        return layout.retained[max(keys, key=len)]
    # Its key has left the program too, so what the program last said of it stands, if it could say anything.
    component = stack.parent_of(volume)
    was_said = not component or component.record.retains_by_default
    return not was_said and (not layout or layout.retain_volumes)


def refusal(volumes: Iterable[Stored]) -> str:
    return (
        f"This update would delete these volumes with their data: {listed(sorted(one.parts.name for one in volumes))}. "
        "Pulumi keeps a volume only if an earlier update has told it to, and none has. Put back what you removed, run "
        "`pulumi up`, and then remove it. To delete them, set retain_volumes to false in that first update."
    )


def id_to_take(planned: Planned, found: State, stack: Stack, stack_name: str) -> str:
    """For a new volume whose name the cloud has already. Raises a Refusal unless that is the member's own."""
    facts, inputs, id = planned.facts, planned.child.inputs, str(found.at(("id",)))
    assert facts.lookup
    name, size = plain_at(inputs, (facts.name_input,)), (facts.lookup.size,)
    another = f"To make a new one beside it, add `names`: {{{name!r}: {f'{name}-2'!r}}}."
    owner = found.at(paths.parse(facts.lookup.owner)) if facts.lookup.owner else None
    had, asked = found.at(size), plain_at(inputs, size)
    if holder := stack.with_id(facts.token, id):
        reason = f"is {holder.parts.name} of this stack. To take that over, give its member in `moved_from`. {another}"
    elif any(True for selector in facts.lookup.in_use for _ in selector.find(found.values)):
        reason = f"is attached to a machine. To use it here, detach it first. {another}"
    elif owner and owner != stack_name:
        command = facts.lookup.set_owner.format(owner=shlex.quote(stack_name), id=shlex.quote(id))
        reason = f"was made by the stack {owner}. To use it here, run `{command}`. {another}"
    elif not planned.child.retain:
        command = facts.command_to_delete(found.values)
        reason = (
            f"would be deleted with this stack. To use it, set its `retain` to true. To start afresh, run `{command}`."
        )
    elif isinstance(had, int | float) and isinstance(asked, int) and asked < had:
        reason = f"has {had:g} GB, and cannot shrink. To use it, give it at least that. {another}"
    else:
        return id
    raise Refusal(Problem(planned.child.name, f"the cloud has a {facts.noun} named {name} already, which {reason}"))
