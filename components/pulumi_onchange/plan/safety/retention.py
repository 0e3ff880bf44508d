"""Data volumes stay in the cloud when they leave the program, and a member that comes back gets its own again."""

import shlex
from collections.abc import Container, Iterable, Iterator

from ...catalog import Catalog
from ...catalog.model import ResourceType
from ...common import paths
from ...common.problems import Problem, Refusal, listed
from ...common.words import Effect
from ..inputs import plain_at
from ..layout import Layout
from ..planner import Plan, Planned
from ..prior.deletable import would_be_deleted
from ..prior.state import Stack, State, Stored


def is_deletable(plan: Plan, planned: Planned, is_targeted: bool) -> bool:
    """After this update. One that is targeted leaves the options of most volumes as they were."""
    was = is_targeted and planned.deployed and would_be_deleted(planned.facts, plan.prior.stack, planned.deployed)
    return planned.facts.holds == "data" and bool(was or not planned.child.retain)


def leaving(catalog: Catalog, stack: Stack, kept: Container[str]) -> Iterator[Stored]:
    """Our volumes that no component keeps."""
    for token in (token for token in stack.types if catalog.holds(token) == "data"):
        yield from (one for one in stack.of_type(token) if one.is_ours and one.urn not in kept)


def is_lost_unasked(facts: ResourceType, stack: Stack, volume: Stored, layout: Layout | None) -> bool:
    """`layout` is that of the component that had the volume, if the program still has it."""
    if not would_be_deleted(facts, stack, volume):
        return False
    name, owner = volume.parts.name, stack.owner(volume)
    keys = [key for key in (layout.retained if layout else ()) if name.endswith(f"-{key}")]
    if owner:
        keys = [key for key in keys if name == f"{owner.component.record.members[owner.member].name}-{key}"]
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


def is_renamed(planned: Planned) -> bool:
    """Whether a deployed volume may get another name in the cloud, and stay the same volume."""
    name = (planned.facts.name_input,)
    if not planned.deployed or planned.facts.effect_at(name) is Effect.REPLACE:
        return False
    return planned.deployed.state.at(name) != plain_at(planned.child.inputs, name)


def check_new_name(planned: Planned, found: State) -> None:
    """After a mistyped name is corrected, the member would otherwise go on with the empty volume that it got."""
    assert planned.deployed
    if found.at(("id",)) != planned.deployed.state.at(("id",)):
        name, noun = (planned.facts.name_input,), planned.facts.noun
        reason = (
            f"would be renamed from {planned.deployed.state.at(name)} to {plain_at(planned.child.inputs, name)}, and "
            f"the cloud has another {noun} of that name. To use that one, remove the member in one update and add it "
            "in the next. To keep this one, rename or delete the other."
        )
        raise Refusal(Problem(planned.child.name, reason))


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
