"""Finds a link that the cloud has already, since it would refuse to make that again."""

from ..common import paths
from ..common.problems import Problem
from ..plan.inputs import with_wire_names
from ..plan.lazy import OutputOf, peek, present, sources
from ..plan.pending import States
from ..plan.planner import Planned
from . import lookups
from .context import RegistrationContext
from .errors import ArgumentError


async def id_in_the_cloud(context: RegistrationContext, link: Planned, states: States) -> str | None:
    """`states` are those of the children that it links, as this update has left them."""
    facts, outputs = link.facts, {key: state.values for key, state in states.items()}
    assert facts.find_lost
    # A preview has no state for the value that a link only waits on.
    used = (one for one in sources(dict(link.child.inputs)) if isinstance(one, OutputOf))
    known = {one.child: {one.name: None} for one in used} | outputs
    inputs = present(**paths.children(with_wire_names(facts, peek(dict(link.child.inputs), known))))
    if paths.holds_unknown(inputs) or facts.find_lost.holding not in inputs:
        return None
    if not (found := await lookups.ask(context.component, facts, facts.find_lost, inputs)):
        return None
    id = facts.find_lost.id.format_map({**found.values, **inputs})
    if holder := next(iter(context.first.prior.stack.having(facts.token, "id", id)), None):
        reason = (
            f"is the {facts.noun} that this stack has as {holder.parts.name}, whose deletion would undo it. Remove "
            f"that from the program, and from the state with `pulumi state delete '{holder.urn}'`."
        )
        raise ArgumentError(context.subject, [Problem(link.child.name, reason)])
    return id
