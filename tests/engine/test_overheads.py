import pytest

from tests.samples import component, raw

_ANOTHER_SDK = "plain = pulumi.log.debug; pulumi.log.debug = lambda *a, **k: plain(*a, **k)"


@pytest.mark.parametrize(("start", "log"), [("", "Batching"), (_ANOTHER_SDK, "module")])
def test_debug_shows_every_line_and_an_unknown_sdk_runs_unpatched(project, start, log):
    told = "pulumi.log.debug('own: ' + type(pulumi.runtime.resource.log).__name__)"
    project.write(start, component("ComputeGroup", nodes=["n0", "n1", "n2"]), told)
    project.pulumi("preview", "--debug")
    assert f"own: {log}" in project.output
    shown = project.output.partition("Diagnostics:")[2]
    assert shown.count("resource registration successful: ty=openstack") == 6


def test_children_have_no_stack_trace_and_the_users_own_resources_keep_theirs(project):
    project.up(component("ComputeGroup"), raw("openstack.networking.Port", "own", network_id="net-1"))
    placed = {name for name, resource in project.resources().items() if "sourcePosition" in resource}
    assert "own" in placed
    assert placed.isdisjoint({"a-n0", "a-n0-net"})


def test_an_update_with_no_edit_leaves_every_input_as_it_is_stored(project):
    """The engine saves the whole state again for each resource whose inputs differ, even with no diff."""
    project.up(*(component(kind, kind.lower()) for kind in ("ComputeGroup", "VsiSet", "GkeNodePool")))
    before = {name: resource.get("inputs") for name, resource in project.resources().items()}
    project.up()
    assert before.items() <= {name: resource.get("inputs") for name, resource in project.resources().items()}.items()


@pytest.mark.parametrize("part", ["_callbacks._CallbackServicer._resource_options", "stack.run_in_stack"])
def test_an_sdk_that_lacks_a_part_that_safety_rests_on_is_refused(project, part):
    lines = "import pulumi.runtime._callbacks", f"del pulumi.runtime.{part}", component("ComputeGroup")
    assert project.fails(*lines, saying="differs from those that pulumi-onchange knows") == []
