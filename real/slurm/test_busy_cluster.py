"""A busy SlurmCluster on the real OpenStack and the real Slurm is upgraded as a cron job would, and then destroyed."""

import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil

from ..waiting import until
from .cluster import running_slurm
from .test_roll import LIMIT, NODES, follow

STILL_WAITING = 3


def test_repeated_rolls_upgrade_a_busy_cluster_and_a_destroy_lets_its_job_end(lab_trial, openstack, tmp_path):
    stack = lab_trial.stack

    def write(image, *more):
        args = {
            "cluster_name": "hpc",
            "image_id": openstack.image_id(image),
            "on_change": {"image": "ignore"},
            "networks": [lab_trial.network("private")],
            "control": {"flavor": "small"},
            "state_volume_size": 1,
            "home_volume_provisioning": "none",
            "compute": {"cpu": {"nodes": ["c0", "c1", "c2"], "flavor": "small"}},
            "max_unavailable": LIMIT,
            "rollout": {"slurm": {"via": slurm.via}, "timeout_seconds": 600},
        }
        stack.write(f"made['hpc'] = onchange.SlurmCluster('hpc', {args!r})", *more)

    def start(*command):
        with (stack.folder / "log").open("a") as log:
            return subprocess.Popen(command, cwd=stack.folder, env=stack.env, stdout=log, stderr=log)

    def roll():
        return start("onchange", "roll", "c[0-2]", "--no-wait", "--yes")

    def ends_with(status, process):
        assert process.wait(900) == status, (stack.folder / "log").read_text()

    def submit(node):
        jobs[node] = slurm.submit(node, f"until [ -e {node}.enough ]; do sleep 0.2; done")

    def end_job(node):
        (slurm.folder / f"{node}.enough").touch()
        until(f"the job on {node} has ended", lambda: slurm.job_state(jobs[node]) == "COMPLETED")
        (slurm.folder / f"{node}.enough").unlink()

    def watch():
        """Plays the guests, and gives the most nodes that were ever out of service."""
        most = 0
        while not rolls_are_over.is_set():
            active = {one["name"]: one["id"] for one in openstack.api.nova.get("servers", status="ACTIVE")}
            for node in (node for node in NODES if guests[node] and guests[node] != active.get(node)):
                assert node not in jobs or slurm.job_state(jobs[node]) == "COMPLETED"
            follow(slurm, guests, active)
            most = max(most, sum(state not in ("idle", "mixed") for state in slurm.states().values()))
            time.sleep(1)
        return most

    with running_slurm(tmp_path / "slurm", NODES, "MinJobAge=3600") as slurm, ThreadPoolExecutor() as pool:
        write("image-a")
        guests, jobs = {node: server.id for node, server in lab_trial.up().after.items() if node in NODES}, {}
        write("image-b")
        lab_trial.up()
        submit("hpc-c0")
        submit("hpc-c1")
        rolls_are_over = threading.Event()
        watching = pool.submit(watch)
        try:
            ends_with(STILL_WAITING, roll())
            draining = {"hpc-c0": "draining", "hpc-c1": "draining", "hpc-c2": "idle"}
            assert slurm.states() == draining
            assert f"It waits for Slurm job {jobs['hpc-c0']}" in stack.run("onchange", "status", "--refresh")

            write("image-b", "openstack.networking.SecGroup('unrelated')")
            assert (lab_trial.up().effects, slurm.states()) == ({}, draining)

            end_job("hpc-c1")
            with openstack.slow_build("hpc-c1"):
                killed = psutil.Process(roll().pid)
                until("Nova is building hpc-c1", lambda: openstack.api.nova.get("servers", status="BUILD"))
                for process in [killed, *killed.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
            ends_with(STILL_WAITING, roll())
            assert slurm.states() == draining | {"hpc-c1": "idle"}

            end_job("hpc-c0")
            ends_with(0, roll())
        finally:
            rolls_are_over.set()
        assert watching.result() == LIMIT
        assert slurm.states() == dict.fromkeys(NODES, "idle")
        upgraded = openstack.servers()
        assert {node: upgraded[node].image for node in NODES} == dict.fromkeys(NODES, "image-b")

        submit("hpc-c2")
        destroy = start("pulumi", "destroy", "--skip-preview", "--run-program", "--non-interactive")
        until("every node is closed", lambda: set(slurm.states().values()) == {"drained", "draining"})
        until("the status shows it", lambda: "waits for Slurm job" in stack.run("onchange", "status", "c2"))
        left = openstack.servers()
        assert (left["hpc-control"], left["hpc-c2"]) == (upgraded["hpc-control"], upgraded["hpc-c2"])
        end_job("hpc-c2")
        ends_with(0, destroy)
        assert openstack.servers() == {}
