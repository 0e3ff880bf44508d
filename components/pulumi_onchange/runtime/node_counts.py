"""Asks the cloud about a pool and its cluster. The state has only what the last update or refresh saw."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import pulumi

from ..catalog.model import ResourceType
from ..common import node_counts, paths
from ..plan import expected, pools
from ..plan.inputs import plain_at
from ..plan.lazy import present
from ..plan.planner import Plan, Planned
from ..plan.resolved_intents import Roll
from . import engine, lookups

Pool = Mapping[str, Any]


class Before(NamedTuple):
    """What a pool's successor would take the place of."""

    names: Sequence[str]
    """Of the pools, in the cloud."""
    counts: Mapping[str, int]
    """By zone, the most nodes that any of them has."""
    default_zones: Sequence[str]
    """Those that a new pool gets if it names none."""


async def before_the_update(component: pulumi.Resource, plan: Plan, roll: Roll) -> Before:
    [member] = plan.members
    pool, facts, key = member.machine, member.machine.facts, member.member.key
    assert facts.nodes
    if not (seen := pools.predecessors(plan.prior, key, pool.child, pool.deployed)):
        return Before((), {}, ())
    states = {pools.name_in(one.state.at(("id",))): one.state.values for one in seen}
    stored = _most([facts.nodes.stored_counts(state) for state in states.values()])
    hidden, zones = pools.hidden(plan.prior, key, seen), await _default_zones(component, pool, seen[0].state.values)
    if cluster := await _cluster(component, facts, seen[0].state.values) if hidden else None:
        in_the_cloud = {one[facts.name_input]: one for one in cluster.get(facts.nodes.cluster.pools) or ()}
        hidden &= in_the_cloud.keys()
        states |= {name: in_the_cloud[name] for name in hidden}
    names = sorted({*states, *hidden})
    try:
        live = _most([await of(component, facts, state) for state in states.values()])
    except lookups.LookupFailed as error:
        if not (pool.child.name in roll.replaced or expected.is_about_to_be_replaced(member)):
            unread = f"The cloud cannot tell how many nodes {pool.child.name} has."
            pulumi.log.warn(f"{unread} With --replace, its successor would get the size in the state.", component)
            return Before(names, stored, zones)
        raise pulumi.RunError(
            f"{pool.child.name} would be replaced, and the cloud cannot tell how many nodes the new pool needs. "
            f"Check that you may read the pool's instance groups, and run the command again. {error}"
        ) from None
    # A pool that never came up may have no nodes, but it was to start with as many as the one that it hides.
    live = _most([live, stored]) if hidden - states.keys() else live
    is_changed = pool.child.name in roll.replaced or any(one.planned for _, one in expected.changes(pool))
    if is_changed or live != stored or not pool.deployed:
        is_hidden = member.secret_inputs & {facts.nodes.location, facts.nodes.zones}
        shown = {f"zone {at + 1}": count for at, count in enumerate(live.values())} if is_hidden else live
        pulumi.log.info(node_counts.line(node_counts.Counts(shown, len(zones))), component)
    return Before(names, live, zones)


async def of(component: pulumi.Resource, facts: ResourceType, pool: Pool) -> dict[str, int]:
    """By zone. For a pool that the cloud no longer has, what it had. Raises LookupFailed."""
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

    links = () if engine.current().is_mocked else groups.links(pool)
    await asyncio.gather(*(count(groups.arguments(link)) for link in links))
    return dict(counts) or facts.nodes.stored_counts(pool)


async def _default_zones(component: pulumi.Resource, pool: Planned, old: Pool) -> Sequence[str]:
    facts, nodes = pool.facts, pool.facts.nodes
    assert nodes
    given = present(**{key: plain_at(pool.child.inputs, (key,)) for key in nodes.cluster.arguments.values()})
    if plain_at(pool.child.inputs, (nodes.zones,)) or paths.holds_unknown(given):
        return nodes.zones_of(old)
    if zones := nodes.cluster_zones(await _cluster(component, facts, {**old, **given}) or {}):
        return zones
    return nodes.zones_of(old if given.get(nodes.location) == old.get(nodes.location) else given)


async def _cluster(component: pulumi.Resource, facts: ResourceType, pool: Pool) -> Pool | None:
    """None where the cloud does not say."""
    assert facts.nodes
    finder = facts.nodes.cluster
    arguments = {name: pools.name_in(pool[key]) for name, key in finder.arguments.items() if pool.get(key)}
    with suppress(lookups.LookupFailed):
        return None if engine.current().is_mocked else await lookups.once(component, facts, finder.function, arguments)
    return None


def _most(counts: Sequence[Mapping[str, int]]) -> dict[str, int]:
    return {zone: max(one.get(zone, 0) for one in counts) for own in counts for zone in own}
