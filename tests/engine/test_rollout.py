"""Draining and health checks, through the engine's hooks."""

import sys

import pytest

from tests.samples import FLEETS, IMAGE, Code, component, machine, members

NODES = ["n0", "n1", "n2"]
SCRIPT = """\
import os, pathlib, sys
what, told = sys.argv[1], [os.environ[f"ONCHANGE_{name}"] for name in ("MEMBER", "EFFECT", "HOSTNAME", "ADDRESS")]
with open("cloud") as link, open(link.read()) as journal, open("calls", "a") as calls:
    print(what, *told, len(journal.readlines()), sep=",", file=calls)
if pathlib.Path(f"fail-{what}-{told[0]}").exists() and (told[1] != "none" or what != "ready" or os.path.exists("down")):
    sys.exit("the disk is on fire")
"""


@pytest.fixture
def rollout(project):
    (project.folder / "care.py").write_text(SCRIPT)
    (project.folder / "cloud").write_text(str(project.cloud.store.journal))
    (project.folder / "calls").touch()
    return {what: [sys.executable, "-IS", "care.py", what] for what in ("drain", "ready")}


def calls(project, what=("drain", "ready")):
    """What has been run since the last look, but for the survey of who is down."""
    file = project.folder / "calls"
    rows = [line.split(",") for line in file.read_text().splitlines()]
    file.write_text("")
    return [row for row in rows if row[0] in what and row[2] != "none"]


@pytest.mark.floor
def test_a_rollout_deploys_or_the_cli_is_called_too_old(project, is_recent, rollout):
    line = component("ComputeGroup", rollout=rollout)
    if is_recent:
        assert project.up(line).of("a-n0") == ["create"]
    else:
        assert project.fails(line, saying="rollout: needs Pulumi CLI 3.260.0 or newer") == []


def test_each_kind_is_drained_before_it_is_disturbed_and_only_then(project, rollout):
    def program(version, label="one", nodes=NODES[:2]):
        shared = {"rollout": rollout | {"budget": "all"}}
        harmless = {"ComputeGroup": "security_group_ids", "VsiSet": "tags", "GceInstanceSet": "tags"}
        for kind in FLEETS:
            own = {IMAGE[kind]: f"image-{version}", harmless[kind]: [label], **members(kind, nodes), **shared}
            yield component(kind, kind[0].lower(), **own)
        system = ("UBUNTU_22_64", "ROCKY_9_64")[version - 1]
        yield component("BareMetalServer", "b", os_reference_code=system, notes=label, **shared)

    project.up(*program(1))
    project.up(*program(1, "two"))
    project.write(*program(2, "two"))
    project.review()
    assert calls(project) == []

    project.up()
    done, journal = calls(project), project.journal()
    assert [row[0] for row in done] == ["drain", "ready"] * 7
    hosts = {machine(kind, kind[0].lower(), node) for kind in FLEETS for node in NODES[:2]}
    assert {(row[3], row[2]) for row in done} == {(host, "replace") for host in hosts} | {("b", "rebuild")}
    assert all(row[4].count(".") == 3 for row in done)
    for drain, ready in zip(done[::2], done[1::2], strict=True):
        between = journal[int(drain[5]) : int(ready[5])]
        assert between and all(entry["name"].startswith(drain[3]) for entry in between)
    assert int(done[-1][5]) == len(journal)

    project.up(*program(2, "two", NODES[:1]))
    removed = calls(project)
    assert sorted(row[:4] for row in removed) == [
        ["drain", "n1", "delete", "c-n1"],
        ["drain", "n1", "delete", "g-n1"],
        ["drain", "n1-001", "delete", "v-n1-001"],
    ]
    assert not [e for row in removed for e in project.journal()[len(journal) : int(row[5])] if row[3] in e["name"]]
    project.pulumi("destroy", "--skip-preview", "--run-program")
    assert sorted(row[3] for row in calls(project)) == ["b", "c-n0", "g-n0", "v-n0-001"]


def test_a_config_secret_that_a_drain_prints_is_masked_wherever_it_stands(project):
    secret = " hunter2-one\nhunter2-two "
    script = f"print({secret!r} + '.' * 1990 + {secret!r}, end=''); exit(1)"
    (project.folder / "drain.py").write_text(script)
    project.pulumi("config", "set", "--secret", "token", secret)
    rollout = {"drain": [sys.executable, "drain.py"]}
    project.up(component("ComputeGroup", flavor="small", rollout=rollout))
    project.fails(component("ComputeGroup", flavor="large", rollout=rollout), saying="[secret]....")
    assert "hunter2" not in project.output


def test_a_failure_stops_the_update_and_a_retry_checks_that_member_again(project, rollout):
    def program(flavor):
        return component("ComputeGroup", nodes=NODES, flavor=flavor, rollout=rollout | {"timeout_seconds": 5})

    project.up(program("small"))
    (failing := project.folder / "fail-drain-n1").touch()
    journal = project.fails(program("large"), saying="stopped at n1: its drain command failed with exit status 1")
    assert "the disk is on fire" in project.output
    assert "n1 waits for its drain command" in project.output
    assert journal.actions() == {"a-n0": ["restart"]}

    failing = failing.rename(project.folder / "fail-ready-n2")
    journal = project.fails(saying="stopped at n2: it was not ready within 5 seconds")
    assert journal.actions() == {"a-n1": ["restart"], "a-n2": ["restart"]}
    (project.folder / "down").touch()
    assert project.fails(saying="stopped at n2: it was not ready") == []
    failing.unlink()
    assert project.up() == []

    (project.folder / "fail-ready-n2").touch()
    line = component(
        "ComputeGroup", nodes=NODES, flavor="large", flavors={"n0": "huge"}, rollout=rollout | {"timeout_seconds": 3}
    )
    assert project.fails(line, saying="with n2 down already") == []


def test_a_drain_that_comes_with_the_change_is_not_skipped(project, rollout):
    def program(image, nodes=NODES[:2], **more):
        return component("ComputeGroup", image_id=image, **members("ComputeGroup", nodes), **more)

    project.up(program("image-1"))
    assert project.fails(program("image-1", ["n0"], rollout=rollout), saying="cannot drain n1 in the update") == []
    before = len(project.journal())
    (project.folder / "fail-ready-n1").touch()
    (project.folder / "down").touch()
    impatient = rollout | {"timeout_seconds": 3}
    project.fails(program("image-1", images={"n1": "image-2"}, rollout=impatient), saying="stopped at n1")
    assert [(*row[:3], int(row[5]) > before) for row in calls(project)[:2]] == [
        ("drain", "n1", "replace", False),
        ("ready", "n1", "replace", True),
    ]
    assert project.fails(saying="stopped at n1: it was not ready") == []
    assert {tuple(row[:3]) for row in calls(project)} == {("ready", "n1", "replace")}
    project.up(program("image-3", ["n0", "n1"]))
    assert calls(project) == []
    project.pulumi("destroy", "--skip-preview")


def test_a_member_that_is_renamed_and_replaced_in_one_update_is_drained_first(project, rollout):
    before = len(project.up(component("ComputeGroup", rollout=rollout)))
    alias = {"aliases": [Code("pulumi.Alias(name='a')")]}
    project.up(component("ComputeGroup", "b", alias, cluster_name="a", image_id="image-2", rollout=rollout))
    assert [(*row[:3], int(row[5]) - before) for row in calls(project)] == [
        ("drain", "n0", "replace", 0),
        ("ready", "n0", "replace", 2),
    ]


def test_nothing_of_a_member_goes_before_its_drain_or_without_one(project, rollout):
    def program(nodes, *others):
        addresses = {node: f"203.0.113.{index + 1}" for index, node in enumerate(nodes)}
        yield component("ComputeGroup", nodes=nodes, floating_ips=addresses, rollout=rollout)
        yield from (component("ComputeGroup", name, rollout=rollout) for name in others)

    project.write(*program(NODES[:2], "a-gpu"))
    project.env["PULUMI_EXPERIMENTAL"] = "true"
    project.pulumi("preview", "--save-plan", "plan.json")
    project.up(flags=["--plan", "plan.json"])
    assert project.fails(*program(NODES[:2]), saying="because its component has left the program") == []
    before = len(project.journal())
    assert len(project.up(*program(["n0"], "a-gpu"))) == 3
    assert [(*row[:3], int(row[5])) for row in calls(project)] == [("drain", "n1", "delete", before)]


@pytest.mark.parametrize(
    "late",
    [
        {"flavor": Code("pulumi.Output.from_input(0).apply(lambda _: __import__('asyncio').sleep(3, 'small'))")},
        {"opts": {"depends_on": [Code("made['g']")]}},
    ],
)
def test_a_member_that_is_down_counts_however_late_its_component_comes(project, rollout, late):
    def program(flavor, seconds):
        shared = {"rollout": rollout | {"budget": "all", "timeout_seconds": seconds}}
        yield component("ComputeGroup", "g", flavor=flavor, **shared)
        yield component("ComputeGroup", "h", nodes=["d"], **late, **shared)

    project.up(*program("small", 600))
    (project.folder / "fail-ready-d").touch()
    (project.folder / "down").touch()
    assert project.fails(*program("large", 6), saying="with d down already") == []


def test_a_failed_drain_ends_an_update_that_continues_on_error(project, rollout):
    project.up(component("ComputeGroup", **members("ComputeGroup", NODES[:2]), rollout=rollout))
    (project.folder / "fail-drain-n0").touch()
    project.write(component("ComputeGroup", **members("ComputeGroup", NODES[:2]), image_id="image-2", rollout=rollout))
    before = project.journal()
    project.pulumi("up", "--skip-preview", "--continue-on-error", status="failure", timeout=300)
    assert "stopped at n0: its drain command failed" in project.output
    assert project.journal() == before
