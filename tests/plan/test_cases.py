"""Each file in cases/ has a component's arguments, the state, and what the plan must say. No engine runs."""

from pathlib import Path

import pytest
import yaml

import pulumi_onchange
from pulumi_onchange import catalog
from pulumi_onchange.plan import expected, planner, resolved_intents
from pulumi_onchange.plan.layout import Site
from pulumi_onchange.plan.prior.cloud_names import CloudNames
from pulumi_onchange.plan.prior.matching import Matcher
from pulumi_onchange.plan.prior.state import Stack, State, Stored
from pulumi_onchange.plan.resolved_intents import Roll
from pulumi_onchange.plan.safety import refusals
from tests.samples import arguments

FILES = sorted((Path(__file__).parent / "cases").glob("*.yaml"))
CASES = {f"{file.stem}: {name}": case for file in FILES for name, case in yaml.safe_load(file.read_text()).items()}


def stack_of(case, layout):
    """The state's keys are the catalog's noun for a child, or `component` or `stack`, and then a resource name."""
    token, stored = f"onchange:index:{case['component']}", []
    types = {catalog.builtin()[one.type].noun: f"{token}${one.type}" for one in layout.members[0].children}
    types |= {"component": token, "stack": "pulumi:pulumi:Stack"}
    for key, outputs in case.get("state", {}).items():
        noun, _, name = key.rpartition(" ")
        stored.append(Stored(f"urn:pulumi:dev::p::{types[noun]}::{name}", lambda outputs=outputs: State(outputs)))
    return Stack(stored)


def plan_of(case):
    facts, definition = catalog.builtin(), getattr(pulumi_onchange, case["component"])._definition
    spec = arguments(case["component"], **case.get("arguments", {}))
    spec["on_change"] = {aspect: pulumi_onchange.Intent(one) for aspect, one in spec.get("on_change", {}).items()}

    def layout(name):
        return definition.layout(Site(name, "p/dev"), spec)

    stack = stack_of(case, layout("a"))
    siblings = stack.of_type(f"onchange:index:{case['component']}")
    own = next((one for one in siblings if one.parts.name == "a"), None)
    names = CloudNames(facts, stack, lambda _: True, lambda _: False)
    prior = Matcher(stack, own, siblings, layout("a"), layout, [], names).prior()
    intents = resolved_intents.of(definition.aspects, layout("a"), spec["on_change"], Roll(**case.get("roll", {})))
    return planner.plan(facts, definition.machine, layout("a"), intents, prior)


def summary(plan, member):
    machine, recorded = member.machine, plan.prior.of_member(member.member.key)
    return {
        "status": member.status.name.lower(),
        "expected": expected.expected_change(member, recorded, {}).name.lower(),
        "effects": sorted({str(outcome.effect) for _, outcome in expected.changes(machine)}),
        "deployed_as": machine.deployed and machine.deployed.parts.name,
        "replace_if_unfinished": machine.replace_if_unfinished,
        "retained": [one.child.name for one in member.children if one.child.retain],
    }


@pytest.mark.parametrize("name", CASES)
def test_the_plan(name):
    case = CASES[name]
    plan = plan_of(case)
    assert [problem.argument for problem in refusals.problems(catalog.builtin(), plan)] == case.get("refused", [])
    members = {member.member.key: member for member in plan.members}
    for key, wanted in case.get("plan", {}).items():
        options = members[key].machine.options
        found = summary(plan, members[key]) | {
            "ignores": [path for path in wanted.get("ignores", ()) if path in options.ignore],
            "does_not_ignore": [path for path in wanted.get("does_not_ignore", ()) if path not in options.ignore],
            "replaced_by": [path for path in wanted.get("replaced_by", ()) if path in options.replace],
        }
        assert {name: found[name] for name in wanted} == wanted
