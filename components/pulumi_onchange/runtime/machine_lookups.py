"""Asks the cloud about a deployed machine, where a stopped update may have left the state untrue."""

import pulumi

from ..common.words import Effect
from ..plan import failed_updates
from ..plan.planner import Planned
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


async def is_gone(component: pulumi.Resource, machine: Planned) -> bool:
    """The state shows one that a stopped replacement has deleted as if it were there. False if in doubt."""
    finder = machine.facts.reread or machine.facts.find_lost
    if not (machine.deployed and machine.delete_first and finder):
        return False
    try:
        return not await lookups.ask(component, machine.facts, finder, machine.deployed.state.values)
    except lookups.LookupFailed:
        return False
