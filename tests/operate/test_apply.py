"""`onchange apply`, on the real engine."""

import json
import subprocess

import pytest

from tests.samples import Code, component, raw, raw_server, ref


def group(image="image-1", **more):
    return component("ComputeGroup", nodes=["n0", "n1", "n2"], image_id=image, **more)


@pytest.mark.floor
def test_only_what_was_reviewed_runs_and_with_its_refresh(operator, project):
    project.up(group())
    for name in ("a-n0", "a-n1"):
        project.cloud.drift(name, "imageId", "image-2")
    project.write(group("image-2"))
    token = project.review("--refresh", "--fail-on=restart", status=1)["accept"]

    # Under a looser gate than the review's, a resize would not be among the gated changes.
    project.write(group("image-2", flavors={"n0": "large"}))
    assert not operator.changing("apply", "--accept", token, "--refresh", "--yes", status=1)
    assert "not the update that was accepted" in project.output

    project.write(group("image-2"))
    assert not operator.changing("apply", "--yes", status=1)
    assert "3 servers replaced" in project.output
    done = operator.changing("apply", "--accept", f"onchange:accept:{token}", "--yes")
    assert done.actions() == {"a-n2": ["delete", "create"]}


def test_an_update_needs_a_yes_to_what_is_still_true(operator, project):
    project.up(group())
    project.write(group(gateway_ip="10.0.0.1"))
    assert not operator.changing("apply", input="", status=1)
    assert "pass --yes" in project.output
    assert not operator.changing("apply", input="n\n", status=1)

    before, pipes = project.journal(), dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(["onchange", "apply"], cwd=project.folder, env=project.env, text=True, **pipes) as waiting:
        assert "3 servers updated" in waiting.stdout.readline()
        project.write(group("image-2"))
        assert "changed while the question waited" in waiting.communicate("y\n")[1]
    assert (waiting.returncode, project.journal()) == (1, before)


def test_apply_runs_what_the_review_passes_and_refuses_what_it_blocks(operator, project):
    def program(port=22, image="image-1", **more):
        rule = {"direction": "ingress", "ethertype": "IPv4", "security_group_id": "g", "port_range_min": port}
        return (
            raw_server("web", image_id=image, **more),
            raw("openstack.networking.SecGroupRule", "rule", **rule),
            f"import pulumi_random; pulumi_random.RandomPassword('password', length={port})",
        )

    project.up(*program())
    project.write(*program(23))
    assert [change["effect"] for change in project.gated_review()["changes"]] == ["replace", "replace"]
    assert set(operator.changing("apply", "--yes").actions()) == {"rule", "password"}

    project.write(*program(23, flavor_name="large"))
    token = project.gated_review(status=1)["accept"]
    assert not operator.changing("apply", "--yes", status=1)
    assert f"--accept {token}" in project.output
    assert operator.changing("apply", "--yes", "--accept", token).actions() == {"web": ["restart"]}

    # A label outlives the change that it accepted.
    project.write(*program(23, flavor_name="large", metadata={"a": "b"}))
    project.gated_review("--accept", token)
    assert operator.changing("apply", "--yes", "--accept", token).actions() == {"web": ["update"]}

    project.write(*program(23, "image-2", flavor_name="large"))
    project.gated_review(status=1)
    assert not operator.changing("apply", "--yes", "--accept", token, status=1)
    assert not operator.changing("apply", "--yes", "--no-gate", "--accept", token, status=2)
    assert operator.changing("apply", "--yes", "--no-gate").effects().popitem()[1] == "rebuild"


@pytest.mark.parametrize(
    ("name", "edit", "key"),
    [
        ("a-n0", {"metadata": {"role": "web"}}, "metadata"),
        ("a-n0-net", {"security_group_ids": ["web"]}, "securityGroupIds"),
    ],
)
def test_a_failed_change_that_no_refresh_shows_is_sent_again(project, name, edit, key):
    project.up(component("ComputeGroup", security_group_ids=["ssh"]))
    project.cloud.faults = {("update", name)}
    project.fails(component("ComputeGroup", **{"security_group_ids": ["ssh"]} | edit), saying="asked to fail")
    project.cloud.faults = set()
    assert project.fails(saying="To finish, run: onchange apply", flags=["--refresh"]) == []
    project.run("onchange", "apply", "--yes")
    assert "web" in str(project.live(name)[key])
    assert project.review()["changes"] == []


def test_a_lost_resource_that_cannot_be_looked_for_stops_apply(project):
    project.up(component("ComputeGroup"))
    state = json.loads(project.pulumi("stack", "export"))
    server = next(one for one in state["deployment"]["resources"] if one["type"].endswith(":Instance"))
    raw_urn = "urn:pulumi:dev::project::openstack:compute/instance:Instance::raw"
    state["deployment"]["pending_operations"] = [{"type": "creating", "resource": server | {"urn": raw_urn}}]
    backend = project.cloud.store.journal.parent / "state" / ".pulumi" / "stacks" / "project" / "dev.json"
    backend.write_text(
        json.dumps({"version": 3, "checkpoint": {"stack": "organization/project/dev", "latest": state["deployment"]}})
    )
    project.run("onchange", "apply", "--yes", status=2)
    assert "while it was creating raw" in project.output


def test_a_true_deletion_runs_last_and_the_history_says_who_accepted(operator, project):
    def program(key, *more):
        return raw_server("base", image_id="a", key_pair=key), *more

    user = raw_server("user", image_id="a", metadata={"peer": ref("base")})
    moving = raw_server("moving", image_id="a")
    project.up(*program("a", user, moving))
    # The state cannot tell of a resource that moves into an apply() in this very edit.
    moved = f"def declare(_):\n    {moving}\nmade['base'].id.apply(declare)"
    project.write(*program("b", moved.replace("'a'", "'b'")))
    token = project.gated_review(status=1)["accept"]
    done = operator.changing("apply", "--yes", "--accept", token, "--accepted-by=Ada L", "--", "-m", "Fix.", status=1)
    assert done.actions() == {"base": ["create"]}
    assert "Nothing was changed" not in project.output
    [last, *_] = json.loads(project.pulumi("stack", "history", "--json"))
    assert last["message"] == f"Fix. Accepted by Ada L with the token {token}."

    project.write(*program("c", moved))
    targets = ["--", "--target=**"]
    token = project.gated_review(*targets, status=1)["accept"]
    assert not operator.changing("apply", "--yes", "--accept", token, *targets, status=1)
    assert "moving, user may hide another change" in project.output
    done = operator.changing("apply", "--yes", "--accept", project.gated_review(status=1)["accept"])
    assert done.actions() == {"base": ["create", "delete", "delete"], "user": ["delete"]}
    assert project.review()["changes"] == []


def test_a_token_for_a_secret_is_bound_to_the_encrypted_config(operator, project):
    project.pulumi("config", "set", "--secret", "image", "one")
    project.up(raw_server("web", image_id=Code("pulumi.Config().require_secret('image')")))
    project.pulumi("config", "set", "--secret", "image", "two")
    token = project.gated_review("--save=saved.json", status=1)["accept"]
    project.gated_review("--preview=saved.json", "--accept", token)
    project.gated_review("--accept", token)
    project.pulumi("config", "set", "--secret", "image", "three")
    assert not operator.changing("apply", "--yes", "--accept", token, status=1)


def test_an_update_in_two_parts_makes_a_forced_replacement_and_a_lasting_change_once(project):
    staying = (
        "import time",
        raw_server("keep", image_id="a"),
        raw_server("clock", metadata={"at": Code("str(time.time())")}),
    )
    project.up(*staying, raw_server("gone", image_id="a"))
    project.write(*staying)
    flags = ["--", f"--replace={project.resources()['keep']['urn']}"]
    token, before = project.gated_review(*flags, status=1)["accept"], len(project.journal())
    project.run("onchange", "apply", "--yes", "--accept", token, *flags)
    done = [(entry["name"], entry["action"]) for entry in project.journal()[before:]]
    assert sorted(done) == [("clock", "update"), ("gone", "delete"), ("keep", "create"), ("keep", "delete")]


def test_a_resource_inside_an_apply_is_held_back_under_one_of_our_components_too(project):
    def program(value):
        hidden = raw_server("hidden", {"parent": Code("made['g']")}, image_id=value, metadata={"peer": Code("id")})
        base = raw_server("base", image_id="a", key_pair=value)
        clock = "import time\n" + raw_server("clock", metadata={"at": Code("str(time.time())")})
        return (
            component("ComputeGroup", "g"),
            clock,
            base,
            f"def declare(id):\n    {hidden}",
            "pulumi.Output.all(made['base'].id, made['clock'].all_metadata).apply(lambda both: declare(both[0]))",
        )

    project.up(*program("a"))
    project.write(*program("b"))
    project.run("onchange", "apply", "--yes", "--accept", project.gated_review(status=1)["accept"], status=1)
    assert project.journal().of("hidden") == ["create"]
