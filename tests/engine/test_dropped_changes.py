"""Changes that could go missing, and outputs that could be untrue."""

import pytest

from tests.samples import CLOUD_CONFIG, Code, component, secret

IGNITION = '{"ignition": {"version": "3.4.0"}}'


@pytest.mark.floor
def test_a_revoked_ssh_key_goes_however_the_metadata_is_given(project):
    forms = {"plain": dict, "output": lambda keys: Code(f"pulumi.Output.from_input({keys!r})"), "secret": secret}

    def program(keys):
        ignored = {"on_change": {"startup_script": "ignore"}}
        return [
            component("GceInstanceSet", n, metadata=form(keys) if keys else None, **ignored)
            for n, form in forms.items()
        ]

    project.up(*program({"ssh-keys": "alice\nbob"}))
    for keys in ({"ssh-keys": "alice"}, {}):
        assert project.up(*program(keys)).actions() == {f"{name}-n0": ["update"] for name in forms}
        assert {project.live(f"{name}-n0")["metadata"].get("ssh-keys") for name in forms} == {keys.get("ssh-keys")}
    project.cloud.drift("plain-n0", "metadata.ssh-keys", "carol")
    assert project.up(flags=["--refresh"]) == []


def test_user_data_that_cannot_be_wrapped_is_refused_unless_it_is_deployed_so_already(project):
    lenient = "import pulumi_onchange.component.formats as formats; formats.is_for_cloud_init = lambda text: True"
    project.up(lenient, component("ComputeGroup", user_data=IGNITION))
    assert project.up(component("ComputeGroup", user_data=IGNITION)) == []
    assert "user_data: is an Ignition config" in project.output
    newer = component("ComputeGroup", user_data=secret(IGNITION.replace("4", "5")))
    assert project.fails(newer, saying="Set user_data_exact") == []


def test_changes_that_a_targeted_update_passes_over_are_still_pending(project):
    def program(image, intent, nodes=("n0", "n1")):
        return component(
            "ComputeGroup", nodes=list(nodes), image_id=image, on_change={"image": intent}, max_unavailable=1
        )

    project.up(program("image-1", "ignore"))
    target = ["--target", project.resources()["a-n1"]["urn"]]
    journal = project.up(program("image-2", "in_place", ("new", "n0", "n1")), flags=target)
    assert journal.actions() == {"a-n1": ["rebuild"]}
    assert project.pending() == {"n0": {"image": {"current": "image-1", "target": "image-2"}}}


def test_a_server_is_not_replaced_without_its_attachment(project):
    def program(image):
        return component("ComputeGroup", image_id=image, extra_volumes={"data": {"size": 10}})

    project.up(program("image-1"))
    target = ["--target", project.resources()["a-n0"]["urn"]]
    project.write(program("image-2"))
    project.pulumi("preview", *target, status="failure")
    assert "Add --target-dependents" in project.output
    project.pulumi("preview", *target, "--target-dependents")
    assert project.up(flags=[*target, "--target-dependents"]).of("a-n0-data") == ["delete", "create"]


def test_a_hostname_in_another_case_is_pending(project):
    project.up(component("BareMetalServer", hostname="db-1"))
    assert project.up(component("BareMetalServer", hostname="DB-1")) == []
    assert project.pending() == {"a": {"hostname": {"current": "db-1", "target": "DB-1"}}}


def test_hooks_and_replace_with_reach_the_machines(project):
    def program(cidr):
        hooks = Code("pulumi.ResourceHookBinding(before_create=[lambda a: pulumi.log.warn(f'hook for {a.name}.')])")
        opts = {"hooks": hooks, "replace_with": Code("[made['first'].servers['n0']]")}
        return component("ComputeGroup", "first", key_pair=cidr), component("ComputeGroup", "a", opts)

    project.up(*program("one"))
    assert "hook for a-n0." in project.output
    assert project.up(*program("two")).of("a-n0") == ["delete", "create"]


def test_attest_takes_a_replacement_trigger(project):
    transform = "pulumi.runtime.register_resource_transform(lambda a: pulumi.ResourceTransformResult(a.props, a.opts))"

    def program(key):
        intents = {"ssh_keys": "replace"}
        return transform, "onchange.attest()", component("VsiSet", ssh_key_ids=[secret(key)], on_change=intents)

    project.up(*program("key-1"))
    journal = project.up(*program("key-2"), flags=["--policy-pack", project.pack])
    assert journal.of("a-n0-001") == ["delete", "create"]
    assert "key-2" not in project.pulumi("stack", "export")


def test_an_argument_can_be_a_deferred_output(project):
    journal = project.up(
        "image, resolve = pulumi.deferred_output()",
        component("ComputeGroup", image_id=Code("image"), user_data=CLOUD_CONFIG),
        "resolve(openstack.networking.Network('late').id)",
    )
    assert [entry["name"] for entry in journal] == ["late", "a-n0-net", "a-n0"]
