"""GceInstanceSet behind a load balancer. The provider's calls show who was in a group at each moment."""

import json

from ..stack import PACK
from .api.store import PROJECT, ZONES
from .trial import effects

NODES = ("0", "1", "2")
A, B = ZONES[:2]
LOGGED = '"$ONCHANGE_MEMBER $ONCHANGE_EFFECT $ONCHANGE_ZONE $ONCHANGE_PROJECT"'
ROLLOUT = {"drain": ["sh", "-c", f"echo {LOGGED} >> drained"], "ready": ["sh", "-c", f"echo {LOGGED} >> checked"]}
REPLACED = ["removeInstances", "delete", "insert", "addInstances"]
RESTARTED = ["removeInstances", "stop", "setMachineType", "start", "addInstances"]


def steps(calls):
    """Each call, by the instance that it is about."""
    of_groups = [call.body["instances"][0]["instance"] if call.kind == "instanceGroups" else None for call in calls]
    return [((link or call.name).rpartition("/")[2], call.verb) for call, link in zip(calls, of_groups, strict=True)]


def in_turn(name, verbs, nodes=NODES):
    return [(f"{name}-{node}", verb) for node in nodes for verb in verbs]


def of(name, calls):
    return [step for step in steps(calls) if step[0].startswith(f"{name}-")]


def test_each_instance_is_back_in_its_group_before_the_next_leaves(google_trial, google):
    trial, stack = google_trial, google_trial.stack
    groups = {A: "web-a", B: google.add_group(B, "web-b")}
    google.add_group(A, "web-a")

    def program(**edit):
        placed = {"zones": {"2": B}, "instance_groups": groups}
        return [
            trial.instances("plain", NODES, **placed | edit),
            trial.instances("rolled", NODES, rollout=ROLLOUT, **placed | edit),
        ]

    def deploy(**edit):
        stack.write(*program(**edit))
        changes = stack.review()["changes"]
        calls = trial.up(PACK)
        foretold = {one["name"]: one["effect"] for one in changes if one["type"].endswith(":Instance")}
        assert foretold == effects(call for call in calls if call.kind == "instances")
        return calls

    def assert_all_are_in():
        assert sorted(google.group_members(A, "web-a")) == ["plain-0", "plain-1", "rolled-0", "rolled-1"]
        assert sorted(google.group_members(B, "web-b")) == ["plain-2", "rolled-2"]

    deploy()
    assert_all_are_in()
    trial.assert_settled()
    edit = {}
    for more, verbs in (({"image": "image-b"}, REPLACED), ({"machine_type": "e2-medium"}, RESTARTED)):
        calls = deploy(**(edit := edit | more))
        assert [of(name, calls) for name in ("plain", "rolled")] == [in_turn("plain", verbs), in_turn("rolled", verbs)]
    told = [
        f"{node} {effect} {B if node == '2' else A} {PROJECT}" for effect in ("replace", "restart") for node in NODES
    ]
    assert (stack.folder / "drained").read_text().splitlines() == told
    assert [line for line in (stack.folder / "checked").read_text().splitlines() if " none " not in line] == told
    secret = 'pulumi.Output.secret("e2-medium")'
    edit["labels"] = {"team": "a"}
    stack.write(*(line.replace("'e2-medium'", secret) for line in program(**edit)))
    assert {call.verb for call in trial.up()} == {"setLabels"}

    stack.write(*program(**edit | {"machine_type": "e2-standard-4"}))
    stack.pulumi("preview", "--target=**::plain-0", "--target-dependents", fails=True)
    assert "plain-0 would restart without leaving its load balancer" in stack.output
    assert of("plain", trial.up("--target=**::plain-0-restart", "--target-dependents")) == in_turn(
        "plain", RESTARTED, "0"
    )
    with google.failing("addInstances", "web-a"):
        trial.up(fails=True)
    assert of("plain", trial.up()) == [("plain-1", "addInstances"), *in_turn("plain", RESTARTED, "2")]

    stack.write(*program(**edit | {"machine_type": "e2-small"}))
    with google.failing("setMachineType", "*-1"):
        trial.up(fails=True)
    assert {"plain-2", "rolled-2"} <= set(google.group_members(B, "web-b"))
    members = json.loads(stack.run("onchange", "status", "--format=json"))["members"]
    out = {"plain-0", "plain-1", "rolled-0", "rolled-1"} - set(google.group_members(A, "web-a"))
    assert out <= {f"{one['component']}-{one['member']}" for one in members if one["condition"] != "ok"}
    stack.run("onchange", "apply", "--yes", "--no-gate")
    assert_all_are_in()
    assert {one["status"] for one in google.resources("instances").values()} == {"RUNNING"}
    trial.assert_settled()


def test_instances_that_are_in_the_group_already_stay_there_and_a_roll_takes_them_out(google_trial, google):
    trial, stack, nodes = google_trial, google_trial.stack, NODES[:2]

    def program(listed=None, **more):
        group = f"group = gcp.compute.InstanceGroup('lb', name='lb', zone={A!r}, instances={listed})"
        return [trial.instances("a", nodes, on_change={"machine_type": "ignore"}, **more), group]

    stack.write(*program("[one.self_link for one in made['a'].instances.values()]"))
    trial.up()
    stack.write(*program(instance_groups={A: "lb"}))
    assert trial.up() == []
    stack.write(*program(instance_groups={A: "mistyped"}))
    assert trial.up(fails=True) == []
    assert "the cloud has no instance group mistyped" in stack.output

    assert trial.deploy(*program(instance_groups={A: "lb"}, machine_type="e2-medium")) == {}
    before = len(google.calls)
    stack.run("onchange", "roll", "a/*", "--yes")
    assert steps(google.calls[before:]) == in_turn("a", RESTARTED, nodes)
    trial.assert_settled()

    nodes = NODES[:1]
    stack.write(*program(instance_groups={A: "lb"}, machine_type="e2-medium"))
    assert steps(trial.up()) == [("a-1", "removeInstances"), ("a-1", "delete")]
