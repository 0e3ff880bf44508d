"""What the members of one component share while they register."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

import pulumi

from ..catalog import Catalog
from ..common import paths, requests
from ..common.problems import Problem, Refusal
from ..plan import needs
from ..plan.expected import Outputs
from ..plan.lazy import ChildKey, DefaultZones, Lazy, Lookup, NodeCounts, OutputOf
from ..plan.planner import Plan, PlannedMember
from ..plan.resolved_intents import Roll
from ..runtime.errors import ArgumentError
from . import lookups, node_counts, values
from .values import quietly

Result = TypeVar("Result")


def current_roll() -> Roll:
    return Roll(**requests.received(requests.ROLL) or {})


@dataclass(frozen=True)
class RegistrationContext:
    component: pulumi.ComponentResource
    subject: str
    opts: pulumi.ResourceOptions
    catalog: Catalog
    first: Plan
    """Made before the caller's Outputs were known. It gives the children their names and options."""
    settling: asyncio.Future[Plan] | None
    """The plan with their values, once it has passed every check. None where there is nothing to wait for."""
    resources: dict[ChildKey, pulumi.CustomResource] = field(default_factory=dict)
    held: asyncio.Future[None] | None = None
    """What else the children wait for."""
    _lookups: dict[Lookup, asyncio.Future[object]] = field(default_factory=dict)
    _disturbed: dict[bool, list[PlannedMember]] = field(default_factory=dict)

    def disturbed(self, plan: Plan) -> list[PlannedMember]:
        """For one of its two plans. Each group of a cluster asks this of every other."""
        is_first = plan is self.first
        if is_first not in self._disturbed:
            self._disturbed[is_first] = needs.disturbed(plan, self.roll)
        return self._disturbed[is_first]

    async def settled(self) -> Plan:
        return await self.settling if self.settling else self.first

    @cached_property
    def roll(self) -> Roll:
        return current_roll()

    @cached_property
    def inputs(self) -> values.Inputs:
        return values.Inputs(self._output_of)

    def _output_of(self, lazy: Lazy) -> pulumi.Output[Any]:
        if isinstance(lazy, OutputOf):
            return cast(pulumi.Output[Any], getattr(self.resources[lazy.child], paths.snake(lazy.name)))
        if isinstance(lazy, NodeCounts | DefaultZones):
            return pulumi.Output.from_input(quietly(self._of_the_pool(lazy)))
        return pulumi.Output.from_input(quietly(self._input_for(cast(Lookup, lazy))))

    @cached_property
    def pools_before(self) -> asyncio.Future[node_counts.Before]:
        async def count() -> node_counts.Before:
            return await node_counts.before_the_update(self.component, await self.settled(), self.roll)

        return quietly(count())

    async def _of_the_pool(self, lazy: NodeCounts | DefaultZones) -> object:
        before = await self.pools_before
        return dict(before.counts) if isinstance(lazy, NodeCounts) else list(before.default_zones)

    async def _input_for(self, lookup: Lookup) -> object:
        id = await self.id_of(lookup)
        return pulumi.UNKNOWN if paths.is_unknown(id) else id

    def id_of(self, lookup: Lookup) -> asyncio.Future[object]:
        if lookup not in self._lookups:
            self._lookups[lookup] = quietly(self._look_up(lookup))
        return self._lookups[lookup]

    async def looked_up(self) -> Outputs:
        return await self._all_looked_up

    @cached_property
    def _all_looked_up(self) -> asyncio.Future[Outputs]:
        async def gather() -> Outputs:
            return {(one.type, one.name): {"id": await found} for one, found in list(self._lookups.items())}

        return quietly(gather())

    async def _look_up(self, lookup: Lookup) -> object:
        facts = self.catalog[lookup.type]
        try:
            if found := await lookups.find(self.component, facts, {facts.name_input: lookup.name}):
                return found.at(("id",))
            reason = f"attaches the {facts.noun} {lookup.name}, and the cloud has none of that name. Make it first."
        except lookups.LookupFailed as error:
            reason = f"attaches the {facts.noun} {lookup.name}, and needs exactly one of that name. {error}"
        raise ArgumentError(self.subject, [Problem(lookup.argument, reason)])

    def refusing(self, work: Callable[[], Result]) -> Result:
        try:
            return work()
        except Refusal as refusal:
            raise ArgumentError(self.subject, refusal.problems) from None
