"""Asks the cloud for what an edit needs, before any running member is drained or deleted for it."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pulumi

from ..catalog.needs import Allowance
from ..common import paths, urns
from ..common.problems import Problem, listed
from ..plan import needs
from ..plan.lazy import Given, is_secret, sources
from ..plan.needs import Demand, Needed
from ..plan.planner import Plan
from . import engine, lookups
from .context import RegistrationContext
from .errors import ArgumentError
from .values import quietly

_UNTOUCHED = "No running member has been touched."


def start(context: RegistrationContext, groups: Sequence[RegistrationContext]) -> asyncio.Future[None] | None:
    """Gives what the members must wait for. A cluster's groups are checked together, as far as they are known."""

    async def check() -> None:
        await context.component.urn.future()
        plans = [(group, await group.settled() if group is context else group.first) for group in groups]
        await _check(context, plans)

    has_machines = any(member.machine.deployed for group in groups for member in group.first.members)
    return quietly(check()) if has_machines and not engine.current().is_mocked else None


async def _check(context: RegistrationContext, plans: Sequence[tuple[RegistrationContext, Plan]]) -> None:
    demands: list[Demand] = []
    for group, plan in plans:
        members = group.disturbed(plan)
        if problems := await _absent(context, [one for member in members for one in needs.of(member, group.roll)]):
            raise ArgumentError(group.subject, problems)
        demands += needs.demands(plan, members, group.roll)
    if any(demand.old for demand in demands) and (problems := await _over_quota(context, demands)):
        raise ArgumentError(context.subject, problems)


async def _absent(context: RegistrationContext, needed: Sequence[Needed]) -> list[Problem]:
    alike = defaultdict(list)
    for one in needed:
        alike[one.need.noun, one.value, str(one.need.arguments(one.value, one.inputs))].append(one)
    answers = await asyncio.gather(*(_find(context, same[0]) for same in alike.values()))
    problems = []
    for (first, *others), answer in zip(alike.values(), answers, strict=True):
        if answer is None and not await _may_be_made_by_this_update(context, first):
            noun, members = first.need.noun, listed(dict.fromkeys(one.member for one in (first, *others)))
            what = f"such {noun}" if is_secret(first.given) else f"{noun} {first.value}"
            reason = f"the cloud has no {what}, which {members} would get. Correct it, or make the {noun} first."
            problems.append(Problem(noun.replace(" ", "_").lower(), f"{reason} {_UNTOUCHED}"))
    return problems


async def _find(context: RegistrationContext, needed: Needed) -> Mapping[str, Any] | None:
    """None only where the cloud says that there is none. It is empty where the cloud does not say."""
    need = needed.need
    for arguments in need.arguments(needed.value, needed.inputs):
        if any(paths.UNKNOWN in str(value) for value in arguments.values()):
            return {}
        try:
            answer = await lookups.once(context.component, needed.facts, need.function, arguments)
        except lookups.LookupFailed as error:
            if not need.says_absent(str(error)):
                return {}
        else:
            if need.is_in(answer, needed.value):
                return answer
    return None


async def _may_be_made_by_this_update(context: RegistrationContext, needed: Needed) -> bool:
    """A preview knows the name of a key pair that it has not made yet."""
    if not pulumi.runtime.is_dry_run():
        return False
    outputs = [pulumi.Output.from_input(one.source) for one in sources(needed.given) if isinstance(one, Given)]
    waited_for = context.opts.depends_on or []
    resources: list[object] = [*waited_for] if isinstance(waited_for, Sequence) else [waited_for]
    resources += [resource for output in outputs for resource in await output.resources()]
    return any([await _may_be_new(resource) for resource in resources])


async def _may_be_new(resource: object) -> bool:
    if isinstance(resource, pulumi.CustomResource):
        return not await resource.id.is_known()
    return not (isinstance(resource, pulumi.Resource) and urns.is_component(resource.pulumi_resource_type))


async def _over_quota(context: RegistrationContext, demands: Sequence[Demand]) -> list[Problem]:
    facts = demands[0].new.facts
    assert facts.quota
    try:
        limits = await lookups.once(context.component, facts, facts.quota.function, facts.quota.arguments)
    except lookups.LookupFailed:
        return []
    problems = []
    for allowance in facts.quota.allowances:
        limit, used = limits.get(allowance.limit), limits.get(allowance.used)
        more = [await _growth(context, allowance, demand) for demand in demands]
        if not (isinstance(limit, int | float) and isinstance(used, int | float)) or limit < 0 or None in more:
            continue
        # The cloud checks a replacement in full, and a resize only for what it adds.
        asking = [
            one.member
            for one, own in zip(demands, more, strict=True)
            if one.old and (one.is_replaced or (own or 0) > 0)
        ]
        if asking and (total := used + sum(filter(None, more))) > limit:
            reason = (
                f"changing {listed(asking)} would take the project to {total:,.0f} {allowance.noun}, and it may have "
                f"{limit:,.0f}. Free some, or have the quota raised. {_UNTOUCHED}"
            )
            problems.append(Problem("quota", reason))
    return problems


async def _growth(context: RegistrationContext, allowance: Allowance, demand: Demand) -> float | None:
    async def share(size: Needed | None) -> Any:
        if not size or not allowance.each:
            return int(bool(size))
        return (await _find(context, size) or {}).get(allowance.each)

    old, new = await share(demand.old), await share(demand.new)
    return None if old is None or new is None else float(new - old)
