"""Asks the cloud about a deployed machine, where a stopped update may have left the state untrue."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress

import pulumi

from ..common.words import Effect
from ..plan import failed_updates
from ..plan.planner import Planned, PlannedMember
from . import lookups


async def there_already(component: pulumi.Resource, machine: Planned) -> list[str]:
    """The inputs that it has as declared, though the state says otherwise."""
    if not (machine.deployed and machine.facts.reread and (doubts := failed_updates.in_doubt(machine))):
        return []
    try:
        found = await lookups.ask(component, machine.facts, machine.facts.reread, machine.deployed.state.values)
    except lookups.LookupFailed as error:
        if Effect.REBUILD not in doubts.values():
            return []
        raise pulumi.RunError(
            f"{machine.child.name} would be wiped, and the cloud cannot tell whether it needs to be. "
            f"Run the command again. {error}"
        ) from None
    return list(failed_updates.there_already(machine, found)) if found else []


async def is_stopped(component: pulumi.Resource, machine: Planned) -> bool:
    """By the state, where the cloud does not say."""
    finder, state = machine.facts.reread or machine.facts.find_lost, machine.deployed and machine.deployed.state
    if not (state and finder):
        return False
    with suppress(lookups.LookupFailed):
        state = await lookups.ask(component, machine.facts, finder, state.values) or state
    return machine.facts.is_stopped(state.values)


async def left_stopped(component: pulumi.Resource, members: Sequence[PlannedMember]) -> set[str]:
    """Of those whose restart was not seen to finish, the keys of the ones that are powered off."""
    answers = await asyncio.gather(*(is_stopped(component, member.machine) for member in members))
    return {member.member.key for member in compress(members, answers)}


async def is_unlinked(component: pulumi.Resource, member: PlannedMember) -> bool:
    """Whether it is out of its load balancer, which a program cannot see in the state. False if in doubt."""
    for link in member.children:
        if link.deployed and link.facts.takes_existing and (finder := link.facts.find_lost):
            with suppress(lookups.LookupFailed):
                if not await lookups.ask(component, link.facts, finder, link.deployed.state.values):
                    return True
    return False


async def is_gone(component: pulumi.Resource, machine: Planned) -> bool:
    """The state shows one that a stopped replacement has deleted as if it were there. False if in doubt."""
    finder = machine.facts.reread or machine.facts.find_lost
    if not (machine.deployed and machine.delete_first and finder):
        return False
    try:
        return not await lookups.ask(component, machine.facts, finder, machine.deployed.state.values)
    except lookups.LookupFailed:
        return False
