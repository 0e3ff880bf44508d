"""A cluster goes down and comes up in order, and a member is drained before it loses a volume."""

import subprocess

import pytest

from real.waiting import until
from tests.samples import FLEETS, component, members
from tools.slurm_stand_in import Slurm

NODES = ["c0", "c1"]


@pytest.fixture
def slurm(tmp_path):
    return Slurm(tmp_path / "slurm", ["a-c0", "a-c1", "a-g0"])


def cluster(slurm, image="image-1", gpu="small", **more):
    compute = {"cpu": {"nodes": NODES, "flavor": "small"}, "gpu": {"nodes": ["g0"], "flavor": gpu}}
    return component(
        "SlurmCluster",
        image_id=image,
        login={"front": {"nodes": ["l0"], "flavor": "small"}},
        compute={key: own | {"on_change": {"image": "ignore"}} for key, own in compute.items()} | more,
        rollout={"slurm": {"via": slurm.via}, "timeout_seconds": 8 if more else 600},
    )


@pytest.mark.parametrize(
    ("fault", "control"), [("a-cpu-c0-net", ["create", "delete"]), ("a-control-control", ["create"])]
)
def test_a_destroy_lets_the_jobs_end_first_and_can_be_run_again_without_the_controller(project, slurm, fault, control):
    project.up(cluster(slurm))
    before = project.journal()
    slurm.set("a-c1", job=3600)
    project.cloud.faults = {("delete", fault)}
    command = ["pulumi", "destroy", "--skip-preview", "--run-program", "--continue-on-error"]
    destroy = subprocess.Popen(command, cwd=project.folder, env=project.env, stdout=subprocess.DEVNULL)
    until("every node is draining", lambda: len(slurm.drained()) == 3)
    until("the status shows it", lambda: "It waits for Slurm job 7" in project.run("onchange", "status", "c1"))
    for words in ("--cancel", "c1 --no-wait --yes"):
        subprocess.run(["onchange", "roll", *words.split()], cwd=project.folder, env=project.env, check=False)
    assert [line for line in slurm.log() if line.startswith("resume")] == []
    assert {entry["name"].split("-")[2] for entry in project.journal()[len(before) :]} <= {"c0", "g0"}
    slurm.set("a-c1", job=None)
    assert destroy.wait()
    assert project.journal().of("a-control-control") == control

    (slurm.folder / "off").touch()
    project.cloud.faults = set()
    project.pulumi(*command[1:4], timeout=120)
    with project.cloud.store.transaction():
        assert sorted(record.name for record in project.cloud.store.everything()) == ["a-home", "a-state"]


@pytest.mark.parametrize("kind", ["slurm", "silent slurm", "command"])
def test_a_control_node_that_lacks_a_volume_is_no_reason_to_skip_the_drain(project, slurm, kind):
    rollout = {"drain": ["false"]} if kind == "command" else {"slurm": {"via": slurm.via}, "timeout_seconds": 2}
    args = {"compute": {"cpu": {"nodes": ["c0"], "flavor": "small"}}, "rollout": rollout}
    project.up(component("SlurmCluster", **args, home_volume_provisioning="none"))
    before = project.journal()
    slurm.set("a-c0", job=3600)
    if kind == "silent slurm":
        (slurm.folder / "off").touch()
    project.write(component("SlurmCluster", **args))
    command = ["pulumi", "destroy", "--skip-preview", "--run-program"]
    destroy = subprocess.run(command, cwd=project.folder, env=project.env, capture_output=True, text=True, check=False)
    assert ("stopped at c0" in destroy.stdout, project.journal()) == (True, before)


@pytest.mark.parametrize(("name", "drained"), [("a-cpu-c0", ["a-c0"]), ("a-front-l0", [])])
def test_a_targeted_destroy_drains_no_other_node(project, slurm, name, drained):
    project.up(cluster(slurm))
    project.pulumi("destroy", "--skip-preview", "--run-program", "--target", project.resources()[name]["urn"])
    assert (project.journal().of(name), list(slurm.drained())) == (["create", "delete"], drained)


def test_a_dead_node_and_a_silent_controller_hold_up_no_other_group(project, slurm):
    project.up(cluster(slurm))
    (slurm.folder / "off").touch()
    assert {"a-control-control", "a-front-l0"} <= set(project.up(cluster(slurm, "image-2")).actions())
    assert "is ready" not in project.output and "is drained" not in project.output
    assert project.fails(cluster(slurm, "image-2", "large"), saying="If the control node is new, run your play") == []

    (slurm.folder / "off").unlink()
    slurm.set("a-c0", state="DOWN+NOT_RESPONDING", reason="Not responding")
    edited = cluster(
        slurm,
        "image-2",
        "large",
        cpu={"nodes": NODES, "flavor": "small", "flavors": {"c1": "large"}, "image_id": "image-1"},
    )
    assert project.fails(edited, saying="with c0 down already").actions() == {"a-gpu-g0": ["restart"]}


@pytest.mark.parametrize("kind", FLEETS)
def test_a_member_is_drained_before_its_volumes_are_taken_away(project, kind):
    script = f'[ $ONCHANGE_EFFECT = none ] || echo "$0 $(wc -l < {project.cloud.store.journal})" >> calls'
    rollout = {what: ["sh", "-c", script, what] for what in ("drain", "ready")}
    with_volumes = members(kind, NODES)
    without = {key: {} if isinstance(value, dict) else value for key, value in with_volumes.items()}
    project.up(component(kind, **with_volumes, rollout=rollout))
    before = len(project.journal())
    project.write(component(kind, **without, rollout=rollout))
    [outage] = project.gated_review(status=1)["outages"]
    assert (outage["down"], outage["at_once"]) == (2, 1)
    project.up()
    calls = [line.split() for line in (project.folder / "calls").read_text().splitlines()]
    assert [(what, int(done) - before) for what, done in calls] == [
        ("drain", 0),
        ("ready", 1),
        ("drain", 1),
        ("ready", 2),
    ]


def test_a_node_moves_into_a_group_with_scratch_and_back(project, slurm):
    def program(home):
        groups = {"cpu": {"nodes": [], "flavor": "small"}, "big": {"nodes": [], "flavor": "small"}}
        groups["big"]["extra_volumes"] = {"scratch": {"size": 1, "retain": False}, "data": {"size": 1}}
        groups[home]["nodes"] = ["c0"]
        return component("SlurmCluster", compute=groups, rollout={"slurm": {"via": slurm.via}})

    project.up(program("big"))
    assert project.up(program("cpu")).actions() == {"a-big-c0-data": ["delete"], "a-big-c0-scratch": ["delete"] * 2}
    assert (slurm.log()[0], slurm.drained()) == ("drain a-c0", {})
