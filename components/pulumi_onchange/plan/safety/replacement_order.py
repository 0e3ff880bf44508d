"""Pulumi's `pulumi:autonaming` setting can make the engine delete first, whatever a resource's own option says."""

from collections.abc import Iterator

from ...common import autonaming
from ...common.problems import Problem
from ...common.words import Effect
from .. import expected
from ..planner import Plan


def problems(plan: Plan, setting: object) -> Iterator[Problem]:
    token = plan.machine_type
    for member in plan.members if autonaming.of_type(setting, token).deletes_first else ():
        machine, before = member.machine, plan.prior.of_member(member.member.key).declared
        has_dropped_an_input = before and before.get(Effect.REPLACE) != expected.declared(member).get(Effect.REPLACE)
        is_replaced = has_dropped_an_input or expected.is_about_to_be_replaced(member)
        if machine.deployed and not machine.delete_first and machine.facts.unique_name and is_replaced:
            exception = f'providers: {{{token.partition(":")[0]}: {{resources: {{"{token}": {{mode: default}}}}}}}}'
            yield Problem(
                "pulumi:autonaming",
                f"gives no random names, so Pulumi would delete the {machine.facts.noun} {machine.child.name} before "
                f"it creates the new one. Add this to that setting in the stack's config: {exception}",
            )
