"""Pulumi's `pulumi:autonaming` setting can make the engine delete first, whatever a resource's own option says."""

import re
from collections.abc import Iterator

from ..catalog import paths
from ..catalog.words import Effect
from . import foresight
from .planner import Plan
from .problems import Problem

_RANDOM_PART = re.compile(r"\$\{((hex|alphanum|string|num)\(\d+\)|uuid)\}")


def deletes_first(setting: object, token: str) -> bool:
    of_package = paths.get(setting, ("providers", token.partition(":")[0]))
    for level in map(paths.children, (paths.get(of_package, ("resources", token)), of_package, setting)):
        if "pattern" in level:
            return not _RANDOM_PART.search(level["pattern"])
        if "mode" in level:
            return bool(level["mode"] != "default")
    return False


def problems(plan: Plan, setting: object) -> Iterator[Problem]:
    token = plan.machine_type
    for member in plan.members if deletes_first(setting, token) else ():
        machine, before = member.machine, plan.past.of_member(member.member.key).declared
        has_dropped_an_input = before and before.get(Effect.REPLACE) != foresight.declared(member).get(Effect.REPLACE)
        is_replaced = has_dropped_an_input or foresight.is_about_to_be_replaced(member)
        if machine.deployed and not machine.delete_first and machine.facts.unique_name and is_replaced:
            exception = f'providers: {{{token.partition(":")[0]}: {{resources: {{"{token}": {{mode: default}}}}}}}}'
            yield Problem(
                "pulumi:autonaming",
                f"would have the {machine.facts.noun} {machine.child.name} deleted before its successor is made, since "
                f"it gives no random names. Add this to that setting in the stack's config: {exception}",
            )
