"""Asks the cloud how many nodes a pool has. The state has only what the last update or refresh saw."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence

import pulumi

from ..catalog.model import ResourceType
from ..common import node_counts
from ..plan import expected, pools
from ..plan.planner import Plan
from ..plan.resolved_intents import Roll
from . import engine, lookups


async def before_the_update(component: pulumi.Resource, plan: Plan, roll: Roll) -> dict[str, int]:
    """By zone, the most that any of the pools which a successor would take the place of has."""
    [member] = plan.members
    pool, facts, key = member.machine, member.machine.facts, member.member.key
    assert facts.nodes
    states = [one.state.values for one in pools.predecessors(plan.prior, key, facts.token, pool.deployed)]
    stored = _most([facts.nodes.stored_counts(state) for state in states])
    try:
        counts = [await of(component, facts, state) for state in states]
        if not member.stored.is_recorded:
            # The pool that still serves is out of sight, behind one that an unfinished update has made.
            counts.append(await _of_groups(component, facts, plan.prior.of_member(key).node_groups) or stored)
    except lookups.LookupFailed as error:
        if not (pool.child.name in roll.replaced or expected.is_about_to_be_replaced(member)):
            return stored
        raise pulumi.RunError(
            f"{pool.child.name} would be replaced, and the cloud cannot tell how many nodes the new pool needs. "
            f"Check that you may read the pool's instance groups, and run the command again. {error}"
        ) from None
    live = _most(counts)
    if live and (live != stored or not pool.deployed or any(one.planned for _, one in expected.changes(pool))):
        pulumi.log.info(node_counts.line(live), component)
    return live


async def of(component: pulumi.Resource, facts: ResourceType, state: Mapping[str, object]) -> dict[str, int]:
    """By zone. For a pool that the cloud no longer has, what it had. Raises LookupFailed."""
    assert facts.nodes
    return await _of_groups(component, facts, facts.nodes.groups.links(state)) or facts.nodes.stored_counts(state)


async def _of_groups(component: pulumi.Resource, facts: ResourceType, links: Sequence[str]) -> dict[str, int]:
    assert facts.nodes
    groups, counts = facts.nodes.groups, Counter[str]()

    async def count(arguments: Mapping[str, str]) -> None:
        try:
            answer = await lookups.invoke(component, facts, groups.function, arguments)
        except lookups.LookupFailed as error:
            if groups.not_found not in str(error):
                raise
        else:
            counts[arguments["zone"]] += int(answer.get(groups.size) or 0)

    await asyncio.gather(*(count(groups.arguments(link)) for link in links if not engine.current().is_mocked))
    return dict(counts)


def _most(counts: Sequence[Mapping[str, int]]) -> dict[str, int]:
    return {zone: max(one.get(zone, 0) for one in counts) for own in counts for zone in own}
