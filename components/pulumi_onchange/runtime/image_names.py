"""Learns the names of the images that the program gives by id, for the review and the status to show."""

from contextlib import suppress

from ..common import paths
from ..plan.inputs import input_at
from ..plan.lazy import is_secret, peek
from . import engine, lookups
from .context import RegistrationContext


async def of(context: RegistrationContext) -> dict[str, str]:
    """Only an image that a deployed machine does not have yet is asked for, and only until its name is known."""
    plan = await context.settled()
    names: dict[str, str] = {}
    facts, known = context.catalog[plan.machine_type], plan.prior.record.image_names
    if not (finder := facts.image_name) or engine.current().is_mocked:
        return {}
    path = paths.parse(finder.path)
    for machine in (member.machine for member in plan.members):
        given = input_at(machine.child.inputs, path)
        id, has = peek(given), machine.deployed.state.at(path) if machine.deployed else None
        names |= {one: known[one] for one in (id, has) if isinstance(one, str) and one in known}
        if not has or not isinstance(id, str) or id in (has, *names) or paths.is_unknown(id) or is_secret(given):
            continue
        arguments = {
            key: one.format(value=id) if isinstance(one, str) else one for key, one in finder.arguments.items()
        }
        with suppress(lookups.LookupFailed):
            found = await lookups.once(context.component, facts, finder.function, arguments)
            names |= {id: found["name"]} if found.get("id") == id and found.get("name") else {}
    return names
