"""Plans, as plain data, with no engine."""

import subprocess
import sys

from pulumi_onchange import ComputeGroup, Intent, catalog
from pulumi_onchange.catalog.intents import stamp
from pulumi_onchange.plan import planner, resolved_intents
from pulumi_onchange.plan.layout import Site
from pulumi_onchange.plan.prior.state import PriorComponent, Stack, State, Stored
from pulumi_onchange.plan.safety import refusals
from tests.samples import arguments

GROUP = "urn:pulumi:dev::p::onchange:index:ComputeGroup::a"
SERVER = "openstack:compute/instance:Instance"


def plan(prior=None, **more):
    definition, spec = ComputeGroup._definition, arguments("ComputeGroup", **more)
    layout = definition.layout(Site("a", "p/dev"), spec)
    wanted = resolved_intents.of(definition.aspects, layout, spec.get("on_change", {}), resolved_intents.Roll())
    return planner.plan(catalog.builtin(), SERVER, layout, wanted, prior or PriorComponent(Stack()))


def prior(finished_id, **outputs):
    group = Stored(GROUP, lambda: State({"instance_ids": {"n0": finished_id}}))
    server = Stored(GROUP.replace("::a", f"${SERVER}::a-n0"), lambda: State({"id": "s-1", **outputs}))
    return PriorComponent(Stack([group, server]), group, {server.key: server}, {"n0": group})


def test_the_plan_and_the_rollout_import_no_sdk():
    modules = ", ".join(
        f"pulumi_onchange.{name}" for name in ("plan.safety.refusals", "plan.outputs", "rollout.scheduler")
    )
    script = f"import sys, {modules}; print([m for m in sys.modules if m.partition('.')[0] == 'pulumi'])"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_an_intent_becomes_options_and_stamps():
    [member] = plan(on_change={"image": Intent.IGNORE, "flavor": Intent.REPLACE}).members
    options = member.machine.options
    assert {"imageId", "blockDevices", stamp("replace", "flavorName")} <= set(options.ignore_changes)
    assert "flavorName" in options.replace
    assert [child.delete_first for child in member.children] == [False, True]


def test_an_error_state_is_not_sent_back_as_an_input_and_is_warned_of():
    assert "powerState" in plan(prior("s-1", powerState="shutoff")).members[0].machine.options.ignore
    broken = plan(prior("s-1", powerState="error"))
    assert "powerState" not in broken.members[0].machine.options.ignore
    [warning] = refusals.warnings(broken)
    assert warning.startswith("a-n0 was in an error state at the last refresh.")
