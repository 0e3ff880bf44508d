"""GkeNodePool's rollout, on the real Google provider and a real Kubernetes API."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager

import pytest

from real.google.api.store import ZONES
from real.kubernetes import control_plane
from real.kubernetes.cluster import POOL_LABEL, open_cluster
from real.waiting import until

READY = ["sh", "-c", 'echo "$ONCHANGE_POOL $ONCHANGE_LOCATION" >> checked; test ! -e unhealthy']
UP = ("pulumi", "--non-interactive", "up", "--skip-preview")


@pytest.fixture
def cluster(tmp_path, google, google_stack):
    google_stack.env["PATH"] += f"{os.pathsep}{control_plane.programs()}"
    with open_cluster(tmp_path / "kubernetes", google.pool_sizes) as running:
        yield running
        assert running.lost == []


@pytest.fixture
def pool(google_trial, cluster):
    def declared(machine_type, intent="replace", name=None, **rollout):
        reach = {"kubeconfig": str(cluster.kubeconfig), "context": control_plane.CONTEXT}
        return google_trial.pool(
            "web",
            name=name,
            autoscaling={"min_node_count": 1, "max_node_count": 5},
            node_config={"machine_type": machine_type},
            on_change={"machine": intent},
            rollout={"kubernetes": reach, "ready": READY, "timeout_seconds": 120} | rollout,
        )

    return declared


def names(trial):
    return [one["name"] for one in trial.pools("web")]


def condition(stack, *flags):
    done = subprocess.run(
        ["onchange", "status", "--format=json", *flags], cwd=stack.folder, env=stack.env, capture_output=True
    )
    [member] = json.loads(done.stdout)["members"]
    return member["condition"]


@contextmanager
def running(stack, *command):
    """The command must have been stopped, and so have failed, by the end of the block."""
    with (stack.folder / "running.log").open("w+") as log:
        process = subprocess.Popen(command, cwd=stack.folder, env=stack.env, stdout=log, stderr=log)
        try:
            yield process
            assert process.wait(120)
        finally:
            process.kill()
            log.seek(0)
            stack.output = log.read()


def test_a_busy_pool_is_replaced_at_its_real_size_and_within_the_budget(google_trial, google, cluster, pool):
    trial, stack = google_trial, google_trial.stack
    trial.deploy(trial.pool("web", autoscaling={"min_node_count": 1, "max_node_count": 5}))
    [old] = names(trial)
    google.resize(old, dict(zip(ZONES, (3, 1, 2), strict=True)))
    cluster.run_everywhere("agent")
    cluster.deploy("shop", replicas=6, min_available=5)

    stack.write(pool("e2-standard-4"))
    with cluster.bare_pod("debugger"):
        assert trial.up(fails=True) == []
        assert "default/debugger" in stack.output

    # The rollout comes with the very edit that needs it.
    assert trial.deploy(pool("e2-standard-4", soak_seconds=2)) == {"web": "replace"}
    [change] = trial.report["changes"]
    assert change["notes"][0].startswith("It has 6 nodes, and the new pool starts with 9. That is made first")
    [new] = names(trial)
    assert google.pool_sizes() == {new: dict.fromkeys(ZONES, 3)}
    assert (cluster.ready_pods("shop"), cluster.fewest_ready["shop"]) == ({new: 6}, 5)
    assert (stack.folder / "checked").read_text().splitlines() == [f"{new} us-central1"] * 2
    assert condition(stack, "--refresh") == "ok"
    trial.assert_settled()


def test_whatever_stops_a_replacement_the_old_pool_stays_in_service(google_trial, google, cluster, pool):
    trial, stack = google_trial, google_trial.stack
    trial.deploy(pool("e2-small"))
    [old] = names(trial)
    cluster.deploy("shop", replicas=4, min_available=4)
    pods, nodes = cluster.pod_names("shop"), cluster.node_names(old)
    cluster.cordon(by_an_admin := nodes[0])

    def assert_untouched():
        until("the old pool is uncordoned", lambda: cluster.cordoned() == [by_an_admin])
        assert (cluster.pod_names("shop"), cluster.ready_pods("shop")) == (pods, {old: 4})
        assert names(trial)[0] == old
        assert len(names(trial)) == 2

    cluster.new_nodes_get_ready = False
    stack.write(pool("e2-standard-4", timeout_seconds=8))
    trial.up("--continue-on-error", fails=True)
    assert "0 of the 3 nodes" in stack.output
    assert_untouched()
    assert trial.up("--refresh", fails=True) == []
    assert_untouched()
    assert condition(stack) == "failed"

    cluster.new_nodes_get_ready = True
    trial.up(fails=True)
    assert "disruption budget" in stack.output
    assert f"The old pool {old} stays, and is uncordoned" in stack.output
    assert_untouched()

    stack.write(pool("e2-standard-4"))
    for presses in (1, 2):
        with running(stack, *UP) as update:
            until("the old pool is cordoned", lambda: cluster.cordoned() == nodes)
            assert condition(stack) == "draining"
            for _ in range(presses):
                update.send_signal(signal.SIGINT)
                until("Pulumi has had the Ctrl-C", lambda: "^C received" in (stack.folder / "running.log").read_text())
        assert_untouched()

    # The program cannot tell that the engine will pass over the pool.
    cluster.set_budget("shop", 3)
    stack.write(pool("e2-standard-4"), "pulumi.Stash('other', input=1)")
    assert trial.up("--target=**::other") == []
    until("the old pool is uncordoned", lambda: cluster.cordoned() == [by_an_admin])
    cluster.deploy("back", replicas=2, affinity=_preferring(old))
    assert (cluster.ready_pods("back"), condition(stack)) == ({old: 2}, "failed")

    before = len(google.calls)
    stack.run("onchange", "apply", "--yes", "--no-gate")
    assert [(call.verb, call.name) for call in google.calls[before:]] == [("delete", old)]
    assert (cluster.ready_pods("shop"), cluster.fewest_ready["shop"]) == ({names(trial)[0]: 4}, 3)
    assert condition(stack) == "ok"


def test_pods_with_nowhere_to_go_and_a_failed_check_keep_the_old_pool(google_trial, google, cluster, pool):
    trial, stack = google_trial, google_trial.stack
    trial.deploy(pool("e2-small"))
    [first] = names(trial)
    cluster.deploy("shop", replicas=4, min_available=3)
    cluster.deploy("pinned", replicas=1, nodeSelector={POOL_LABEL: first})

    stack.write(pool("e2-standard-4", timeout_seconds=45))
    trial.up(fails=True)
    assert "the pods default/pinned-" in stack.output
    until("the pinned pod is back", lambda: cluster.ready_pods("pinned") == {first: 1})
    second = names(trial)[1]
    assert (cluster.cordoned(), cluster.ready_pods("shop")) == ([], {second: 4})

    cluster.call("DELETE", "apis/apps/v1/namespaces/default/deployments/pinned")
    (stack.folder / "unhealthy").touch()
    stack.write(pool("e2-small", timeout_seconds=30))
    trial.up(fails=True)
    assert "its ready command failed" in stack.output
    assert (len(names(trial)), cluster.cordoned()) == (3, [])

    # The state now hides both earlier pools from the program, and pods are back on them.
    cluster.deploy("back", replicas=2, affinity=_preferring(second))
    assert cluster.ready_pods("back") == {second: 2}
    (stack.folder / "unhealthy").unlink()
    stack.write(pool("e2-small"))
    assert [call.verb for call in trial.up()] == ["delete", "delete"]
    [last] = names(trial)
    assert (cluster.ready_pods("back"), cluster.fewest_ready["shop"]) == ({last: 2}, 3)


def test_a_retry_and_an_old_name_put_back_both_look_after_the_pods(google_trial, cluster, pool):
    trial, stack = google_trial, google_trial.stack
    stack.write(pool("e2-small"))
    trial.up()
    [old] = names(trial)
    cluster.deploy("shop", replicas=3)

    cluster.new_pods_get_ready = False
    stack.write(pool("e2-small", name="blue", timeout_seconds=15))
    for _ in ("a try", "a retry"):
        trial.up(fails=True)
        assert "the pods default/shop-" in stack.output
    assert (names(trial), condition(stack)) == ([old], "failed")

    cluster.new_pods_get_ready = True
    stack.write(pool("e2-small"))
    assert [(call.verb, call.name[:4]) for call in trial.up()] == [("delete", "blue")]
    assert (cluster.ready_pods("shop"), condition(stack)) == ({old: 3}, "ok")


def test_a_pool_that_a_kill_left_half_made_and_a_late_node_are_drained_too(google_trial, google, cluster, pool):
    trial, stack = google_trial, google_trial.stack
    stack.write(pool("e2-small"))
    trial.up()
    [old] = names(trial)
    cluster.deploy("shop", replicas=3, min_available=2)
    stack.write(pool("e2-standard-4"))
    with google.holding("insert", "web-*") as reached, stack.update_to_be_killed():
        until("the new pool is asked for", reached.is_set)
    until("it has come up", lambda: len(cluster.node_names(names(trial)[1])) == 3)
    cluster.deploy("stray", replicas=2, affinity=_preferring(names(trial)[1]))

    stack.write(pool("e2-standard-4"), trial.instances("slow"))
    command = ["onchange", "apply", "--yes", "--no-gate"]
    with google.holding("insert", "slow-0"):
        applying = subprocess.Popen(command, cwd=stack.folder, env=stack.env)
        until("the pods have moved and are checked", (stack.folder / "checked").exists)
        google.resize(old, {ZONES[0]: 2})
        until("the autoscaler's node is there", lambda: len(cluster.node_names(old)) == 4)
        cluster.deploy("late", replicas=1, nodeSelector={POOL_LABEL: old})
    until("its pod is evicted", lambda: not cluster.ready_pods("late"))
    cluster.call("DELETE", "apis/apps/v1/namespaces/default/deployments/late")
    assert applying.wait(300) == 0
    [last] = names(trial)
    assert (cluster.ready_pods("stray"), cluster.fewest_ready["shop"]) == ({last: 2}, 2)


def _preferring(pool):
    term = {"matchExpressions": [{"key": POOL_LABEL, "operator": "In", "values": [pool]}]}
    return {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": term}]}}


def test_a_roll_drains_a_pool_with_no_lock_held(google_trial, google, cluster, pool):
    trial, stack = google_trial, google_trial.stack
    others = ["pulumi.Stash('user', input=made['web'].pool_name)"]
    trial.deploy(pool("e2-small", "ignore"), trial.instances("vm", on_change={"image": "ignore"}), *others)
    [old] = names(trial)
    cluster.deploy("shop", replicas=4, min_available=4)
    nodes = cluster.node_names(old)
    vm = trial.instances("vm", on_change={"image": "ignore"}, image="image-b")
    assert trial.deploy(pool("e2-standard-4", "ignore", soak_seconds=100), vm, *others) == {}

    def web():
        done = subprocess.run(["onchange", "status", "--format=json", "web"], **here, capture_output=True)
        return json.loads(done.stdout)["members"][0]["condition"]

    here = {"cwd": stack.folder, "env": stack.env}
    roll = ("onchange", "roll", "web", "--as", "machine=replace", "--yes")
    with running(stack, *roll) as process:
        until("the old pool is cordoned", lambda: cluster.cordoned() == nodes)
        assert web() == "draining"
        stack.pulumi("refresh", "--skip-preview")
        process.send_signal(signal.SIGINT)
    assert "stays, and is uncordoned" in stack.output
    assert (cluster.cordoned(), cluster.ready_pods("shop"), web()) == ([], {old: 4}, "failed")

    cluster.set_budget("shop", 3)
    assert subprocess.run([*roll, "--no-wait"], **here).returncode == 3
    new = names(trial)[1]
    assert (cluster.cordoned(), cluster.ready_pods("shop"), web()) == (nodes, {new: 4}, "draining")

    stack.run("onchange", "roll", "vm/0", "--yes")
    assert (cluster.cordoned(), names(trial)) == (nodes, [old, new])
    stack.run("onchange", "roll", "--cancel")
    assert cluster.cordoned() == []

    stack.write(pool("e2-standard-4", "ignore"), vm, *others)
    stack.run(*roll)
    assert (names(trial), cluster.fewest_ready["shop"], web()) == ([new], 3, "ok")
    assert trial.deploy() == {}
    assert trial.pending() == {}
