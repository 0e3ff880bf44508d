"""A SlurmCluster on the real OpenStack takes a new image through the real Slurm.

The lab's servers run no guest, so each node's slurmd runs here, and ends and starts as its server does.
"""

import time
from concurrent.futures import ThreadPoolExecutor

from .cluster import running_slurm

NODES = ["hpc-c0", "hpc-c1", "hpc-c2"]
LIMIT = 2


def test_a_roll_lets_a_job_finish_stays_within_the_limit_and_resumes_every_node(lab_trial, openstack, tmp_path):
    def write(image):
        args = {
            "cluster_name": "hpc",
            "image_id": openstack.image_id(image),
            "networks": [lab_trial.network("private")],
            "control": {"flavor": "small", "on_change": {"image": "ignore"}},
            "state_volume_size": 1,
            "home_volume_provisioning": "none",
            "compute": {"one": {"nodes": ["c0", "c1"], "flavor": "small"}, "two": {"nodes": ["c2"], "flavor": "small"}},
            "max_unavailable": LIMIT,
            "rollout": {"slurm": {"via": slurm.via}, "timeout_seconds": 600},
        }
        lab_trial.stack.write(f"made['hpc'] = onchange.SlurmCluster('hpc', {args!r})")

    with running_slurm(tmp_path / "slurm", NODES) as slurm, ThreadPoolExecutor() as pool:
        write("image-a")
        before = lab_trial.up().after
        assert list(before["hpc-control"].volumes.values()) == [1]
        job = slurm.submit("hpc-c0", "until [ -e enough ]; do sleep 0.2; done")
        guests, most_down = {node: before[node].id for node in NODES}, 0

        write("image-b")
        update = pool.submit(lab_trial.up)
        try:
            while not update.done():
                active = {s["name"]: s["id"] for s in openstack.api.nova.get("servers", status="ACTIVE")}
                if active.get("hpc-c0") != before["hpc-c0"].id:
                    assert slurm.job_state(job) == "COMPLETED"
                follow(slurm, guests, active)
                states = slurm.states()
                down = {node for node in NODES if states[node] not in ("idle", "mixed")}
                most_down = max(most_down, len(down))
                assert {node for node in NODES if node not in active} <= down
                # The job holds one slot until both other nodes have had theirs, so batches would never end.
                if down == {"hpc-c0"} and all(guests[node] != before[node].id for node in NODES[1:]):
                    (slurm.folder / "enough").touch()
                time.sleep(0.5)
        finally:
            (slurm.folder / "enough").touch()

        done = update.result()
        assert done.effects == dict.fromkeys(NODES, "replace")
        assert [server for server, verb in done.actions if verb == "delete"][-1] == "hpc-c0"
        assert {node: done.after[node].image for node in NODES} == dict.fromkeys(NODES, "image-b")
        assert (most_down, slurm.job_state(job)) == (LIMIT, "COMPLETED")
        assert slurm.states() == dict.fromkeys(NODES, "idle")

    outputs = lab_trial.stack.outputs()
    assert outputs["inventory"]["hpc"]["all"]["vars"]["cluster_subnets"] == [{"name": "private", "cidr": "10.0.0.0/22"}]
    assert list(outputs["pending"]["hpc"]) == ["control"]


def follow(slurm, guests, active):
    for node in NODES:
        if guests[node] != active.get(node):
            if guests[node]:
                slurm.stop(node)
            if node in active:
                slurm.start(node, rebooted=True)
            guests[node] = active.get(node)
