"""What the last update's state says against a plan, before any child registers."""

from collections.abc import Iterable, Iterator

from ...catalog import Catalog
from ...common import paths
from ...common.problems import Problem
from ...common.words import Effect
from .. import expected, failed_updates
from ..inputs import input_at, plain_at
from ..layout import Doubt
from ..lazy import OutputOf, sources
from ..planner import Plan, Planned, PlannedMember, way_out
from ..prior.deletable import would_be_deleted
from ..prior.state import Stored
from ..prior.status import MemberStatus
from ..watches import Watch
from . import adoption_checks
from .guards import Guard

_FIXED = (
    "changing it from {{current}} to {{target}} would destroy the {noun} {{name}}, and the new one could not have "
    "its addresses. Put the old value back, or remove the member in one update and add it in the next."
)


def problems(catalog: Catalog, plan: Plan) -> Iterator[Problem]:
    yield from adoption_checks.problems(plan)
    yield from _no_longer_made(catalog, plan, plan.shared)
    for member in plan.members:
        yield from _no_longer_made(catalog, plan, member)
        yield from _left_running(plan, member)
        yield from _fixed(member)
        yield from failed_updates.problems(member, plan.prior.of_member(member.member.key))
        yield from _unreachable_by_adopted(member)
        yield from _left_by_a_move(catalog, plan, member)
        for planned in member.children:
            yield from _shrunk(planned)
            yield from _held_elsewhere(plan, planned)
            yield from (doubt.problem for doubt in planned.child.doubts if not _is_deployed(planned, doubt))


def warnings(plan: Plan) -> Iterator[str]:
    for planned in (planned for member in plan.members for planned in member.children):
        tolerated = (doubt.problem for doubt in planned.child.doubts if _is_deployed(planned, doubt))
        yield from (f"{argument}: {reason}" for argument, reason in tolerated)
    for machine in (one.machine for one in plan.members if one.status is MemberStatus.IN_ERROR):
        yield (
            f"{machine.child.name} was in an error state at the last refresh. Repair it in the cloud, or replace it: "
            f"pulumi up --target-dependents --replace '{machine.alias}'"
        )


def left_behind(plan: Plan) -> dict[Stored, str]:
    """The deployed children of the members that the program no longer has, each with its member."""
    stack, component = plan.prior.stack, plan.prior.component
    if not component:
        return {}
    kept = {planned.alias for member in (plan.shared, *plan.members) for planned in member.children}
    present = {member.member.key for member in plan.members}
    loose = [one for one in stack.named_after(component, component.parts.name) if one.urn not in kept]
    gone = {one: owner.member for one in loose if (owner := stack.owner(one)) and owner.member not in present}
    # A machine that a failed update made is in no record.
    for machine in (one for one in loose if one.parts.type == plan.machine_type and not stack.owner(one)):
        key = machine.parts.name.removeprefix(f"{component.parts.name}-")
        gone |= {one: key for one in stack.named_after(component, machine.parts.name) if one.urn not in kept}
    # A link that is named after an address is known by the child that it points to.
    ids = {one.state.at(("id",)): key for one, key in gone.items()}
    for one in (one for one in loose if one not in gone and not stack.owner(one)):
        if member := next((ids[leaf] for _, leaf in paths.leaves(one.state.values) if leaf in ids), None):
            gone[one] = member
    return gone


def _fixed(member: PlannedMember) -> Iterator[Problem]:
    facts = member.machine.facts
    reason = _FIXED.format(noun=facts.noun)
    guards = [Guard(Watch(paths.snake(text), facts, paths.parse(text)), reason) for text in facts.fixed]
    if found := list(_broken(member.machine, guards)):
        # What the same edit would cost besides is said now too, since those guards will not get to run.
        yield from (problem for planned in member.children for problem in _broken(planned, planned.guards))
        yield from found


def _broken(planned: Planned, guards: Iterable[Guard]) -> Iterator[Problem]:
    for guard in guards:
        if planned.deployed and (
            found := guard.problem(planned.child.name, planned.deployed.state, planned.child.inputs)
        ):
            yield found


def _shrunk(planned: Planned) -> Iterator[Problem]:
    """For the inputs that no ignore guards, such as a size, which can change in place but replaces if it shrinks."""
    if planned.facts.holds != "data" or not planned.child.way_out:
        return
    for path, outcome in expected.changes(planned):
        if outcome.effect is Effect.REPLACE:
            note = f"{outcome.note} ".lstrip()
            yield Problem(
                paths.snake(paths.show(path)),
                f"this change would destroy the {planned.facts.noun} {planned.child.name}. {note}"
                f"Put the old value back, or, to lose the {planned.facts.noun}, {way_out(planned.child)}.",
            )


def _no_longer_made(catalog: Catalog, plan: Plan, member: PlannedMember) -> Iterator[Problem]:
    """A volume that the stack made leaves it when the program starts to look it up instead."""
    stack = plan.prior.stack
    for key, lookup in member.member.looked_up.items():
        made = [plan.prior.children.get(key), *(one for one in stack.having(lookup.type, "name", lookup.name))]
        if any(one and one.is_ours and would_be_deleted(catalog[lookup.type], stack, one) for one in made):
            yield Problem(
                lookup.argument,
                f"now attaches {lookup.name} instead of managing it, so Pulumi would delete that volume with its data. "
                "Put the old value back, run `pulumi up` with the volume retained, and then make this edit.",
            )


def _left_running(plan: Plan, member: PlannedMember) -> Iterator[Problem]:
    machine, recorded = member.machine, plan.prior.of_member(member.member.key)
    if not (recorded.is_retained and machine.deployed and machine.delete_first):
        return
    # The cloud may only spell a value otherwise, so the program must have changed too.
    if recorded.declared != expected.declared(member) and expected.is_about_to_be_replaced(member):
        yield Problem(
            member.member.key,
            f"would be replaced while its {machine.facts.noun} is retained, so the old one would keep running outside "
            "the stack, and hold the addresses and volumes that the new one needs. Remove retain_on_delete in an "
            "update of its own first.",
        )


def _left_by_a_move(catalog: Catalog, plan: Plan, member: PlannedMember) -> Iterator[Problem]:
    """A volume that it leaves behind stays in the cloud, or goes if its component has said that it may."""
    home, machine = plan.prior.homes.get(member.member.key), member.machine.deployed
    if not (home and machine) or home is plan.prior.component:
        return
    kept = {planned.alias for planned in member.children}
    for stored in plan.prior.stack.named_after(home, machine.parts.name):
        facts, owner = catalog[stored.parts.type], plan.prior.stack.owner(stored)
        is_its_own = not owner or owner.member == member.member.key
        if is_its_own and stored.urn not in kept and facts.kind == "address":
            yield Problem(
                member.member.key,
                f"comes from {home.parts.name!r}, and would leave the {facts.noun} {stored.parts.name} behind. "
                "Declare it here too, and remove it in a later update if it is to go.",
            )


def _held_elsewhere(plan: Plan, planned: Planned) -> Iterator[Problem]:
    """Only one link can hold an address, and deleting any link of that address frees it."""
    facts = planned.facts
    if facts.kind != "link" or not facts.identity or planned.deployed:
        return
    [key] = facts.identity
    for holder in plan.prior.stack.having(facts.token, key, plain_at(planned.child.inputs, (key,))):
        yield Problem(
            paths.snake(key),
            f"is in use by the {facts.noun} {holder.parts.name} of this stack, whose deletion would also take the "
            f"address from {planned.child.name}. Remove it in an update of its own first.",
        )


def _unreachable_by_adopted(member: PlannedMember) -> Iterator[Problem]:
    """An adopted machine ignores some inputs, so it would not follow a child that they name."""
    machine = member.machine
    if not (member.origin and member.is_adopted and machine.deployed) or member.origin.is_arriving:
        return
    by_key = {planned.child.key: planned for planned in member.children}
    for path in filter(machine.options.ignores, map(paths.parse, machine.facts.unread)):
        value = input_at(machine.child.inputs, path)
        named = [by_key[source.child] for source in sources(value) if isinstance(source, OutputOf)]
        changed = [one for one in named if not one.deployed or expected.is_replaced(one)]
        if changed or (named and len(named) < len(paths.children(machine.deployed.state.at(path)))):
            yield Problem(
                paths.snake(paths.show(path)),
                f"cannot change on {machine.child.name}, which was adopted: it would keep running without its "
                f"{named[0].facts.noun}. Put the old value back. To make the change, first replace the "
                f"{machine.facts.noun}: pulumi up --target-dependents --replace '{machine.deployed.urn}'",
            )


def _is_deployed(planned: Planned, doubt: Doubt) -> bool:
    path = paths.parse(doubt.path)
    target = plain_at(planned.child.inputs, path)
    if not planned.deployed:
        return False
    return paths.holds_unknown(target) or planned.facts.same(path, planned.deployed.state.at(path), target)
