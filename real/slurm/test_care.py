"""The Slurm rollout against the real slurmctld and slurmd, with no cloud and no engine."""

import asyncio
import time

import pytest

from pulumi_onchange.common.words import Effect
from pulumi_onchange.rollout.drivers import Health, Host
from pulumi_onchange.rollout.members import ScheduledMember
from pulumi_onchange.rollout.processes import RolloutError
from pulumi_onchange.rollout.scheduler import Budget
from pulumi_onchange.rollout.slurm import Slurm
from pulumi_onchange.rollout.slurm_output import UPDATE_REASON

from ..waiting import until
from .cluster import CONTROLLER, running_slurm


@pytest.fixture
def slurm(tmp_path):
    with running_slurm(tmp_path / "slurm", ["a"], "MessageTimeout=4") as cluster:
        yield cluster


def roll(slurm, change=lambda: None, on_progress=lambda line: None, timeout=120):
    """Takes node a through one update, as a new process would. Gives the progress lines."""
    said = []

    def say(line):
        if line not in said[-1:]:
            said.append(line)
            on_progress(line)

    async def update():
        budget, scheduled = (
            Budget(1),
            ScheduledMember("The group", Host("a", "a", "", say), [Slurm(slurm.via)], timeout),
        )
        budget.members.append(scheduled)
        async with budget.turn(scheduled):
            await budget.disturb(scheduled, Effect.REPLACE)
            change()
            await budget.recover(scheduled, Effect.REPLACE)

    asyncio.run(update())
    return said


def reboot(slurm):
    slurm.stop("a")
    # Slurm counts in whole seconds, and sees a reboot only if it is later than the node's last answer.
    time.sleep(2)
    slurm.start("a", rebooted=True)
    until("Slurm has noticed the reboot", lambda: "DOWN" in slurm.run("scontrol", "show", "node", "a"))


def test_a_suspended_job_is_waited_for_through_a_restart_of_the_controller(slurm):
    job = slurm.submit("a", "touch started; until [ -e enough ]; do sleep 0.2; done")
    until("the job runs", (slurm.folder / "started").exists)
    slurm.run("scontrol", "suspend", job)

    def on_progress(line):
        if line == "waits for Slurm to answer":
            slurm.start(CONTROLLER)
            until("Slurm answers", slurm.answers)
            slurm.run("scontrol", "resume", job)
            (slurm.folder / "enough").touch()
        elif line.startswith(f"waits for Slurm job {job}") and not (slurm.folder / "enough").exists():
            assert (slurm.states(), slurm.reasons()) == ({"a": "drained"}, {"a": UPDATE_REASON})
            slurm.stop(CONTROLLER)

    def change():
        assert slurm.job_state(job) == "COMPLETED"
        reboot(slurm)

    said = roll(slurm, change, on_progress)
    assert [line.partition(",")[0] for line in said[:2]] == [f"waits for Slurm job {job}", "waits for Slurm to answer"]
    assert (said[-1], slurm.states()) == ("is ready", {"a": "idle"})


def test_a_node_that_an_admin_drained_stays_so_with_its_reason(slurm):
    slurm.run("scontrol", "update", "NodeName=a", "State=DRAIN", "Reason=bad DIMM")
    assert "stays drained, as an admin left it" in roll(slurm, lambda: reboot(slurm))
    assert (slurm.states(), slurm.reasons()) == ({"a": "drained"}, {"a": "bad DIMM"})


def test_timeouts_leave_the_job_alone_and_a_retry_finishes(slurm):
    job = slurm.submit("a", "until [ -e enough ]; do sleep 0.2; done")
    with pytest.raises(RolloutError, match=f"(?s)stopped at a: it was not drained within 5 seconds.*job {job}"):
        roll(slurm, pytest.fail, timeout=5)
    assert (slurm.job_state(job), slurm.states()) == ("RUNNING", {"a": "draining"})
    assert asyncio.run(Slurm(slurm.via).was_left_drained(Host("a", "a", "", print)))

    (slurm.folder / "enough").touch()
    until("the job is over", lambda: slurm.states() == {"a": "drained"})
    with pytest.raises(RolloutError, match=r"(?s)it was not ready within 5 seconds.*NOT_RESPONDING"):
        roll(slurm, lambda: slurm.stop("a"), timeout=5)

    roll(slurm, lambda: slurm.start("a", rebooted=True))
    assert slurm.states() == {"a": "idle"}


def test_a_node_that_slurm_does_not_know_is_not_taken_for_drained(slurm):
    driver, host = Slurm(slurm.via), Host("b", "b", "", print)
    assert asyncio.run(driver.health(host)) is Health.SET_ASIDE
    with pytest.raises(RolloutError, match="Slurm has no node named b"):
        asyncio.run(driver.drain(host, Effect.REPLACE))
