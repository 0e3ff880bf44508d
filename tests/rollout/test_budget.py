"""The order and the limit of a rollout, with no engine."""

import asyncio
import sys

import psutil
import pytest

from pulumi_onchange import Effect
from pulumi_onchange.rollout.drivers import Commands, DrainDriver, Health, Host
from pulumi_onchange.rollout.members import ScheduledMember
from pulumi_onchange.rollout.processes import RolloutError
from pulumi_onchange.rollout.scheduler import Budget


class Fleet(DrainDriver):
    """Members whose drains end when the test says so."""

    def __init__(self, limit, names, timeout=30):
        self.budget, self.log, self.down, self.aside, self.held = Budget(limit), [], set(), set(), {}
        self.budget.members = [
            ScheduledMember("Group", Host(name, name, "", lambda _: None), [self], timeout) for name in names
        ]
        self.most_down, self.failing = 0, set()

    async def drain(self, host, effect):
        self.down.add(host.member)
        self.most_down = max(self.most_down, len(self.down))
        self.log.append(f"drain {host.member}")
        if host.member in self.held:
            await self.held[host.member].wait()
        if host.member in self.failing:
            raise RolloutError("it broke")

    async def restore(self, host, effect):
        self.down.discard(host.member)
        self.log.append(f"ready {host.member}")
        return True

    async def health(self, host):
        return Health.SET_ASIDE if host.member in self.aside else Health.DOWN if host.member in self.down else Health.UP

    async def _change(self, scheduled, is_changed):
        async with self.budget.turn(scheduled):
            if is_changed:
                await self.budget.disturb(scheduled, Effect.REPLACE)
                await asyncio.sleep(0.01)
                self.log.append(f"changed {scheduled.host.member}")
                await self.budget.recover(scheduled, Effect.REPLACE)

    def roll(self, unchanged=""):
        work = (self._change(scheduled, scheduled.host.member not in unchanged) for scheduled in self.budget.members)
        return asyncio.gather(*work, return_exceptions=True)

    async def until(self, entry):
        async with asyncio.timeout(30):
            while entry not in self.log:
                await asyncio.sleep(0.001)


def test_one_long_drain_does_not_hold_up_the_others():
    async def scenario():
        fleet = Fleet(2, "abcde")
        fleet.held["a"] = asyncio.Event()
        rolling = fleet.roll()
        await fleet.until("ready e")
        fleet.held["a"].set()
        assert await rolling == [None] * 5
        assert [entry[-1] for entry in fleet.log if entry.startswith("drain")] == list("abcde")
        assert fleet.most_down == 2

    asyncio.run(scenario())


def test_a_member_that_is_down_counts_and_goes_first_if_the_update_changes_it():
    async def scenario():
        fleet = Fleet(1, "abc")
        fleet.down = {"c"}
        assert await fleet.roll() == [None] * 3
        assert (fleet.log[0], fleet.most_down) == ("drain c", 1)

    asyncio.run(scenario())


def test_a_member_that_stays_down_stops_the_others_at_the_timeout():
    async def scenario():
        fleet = Fleet(1, "abc", timeout=0.1)
        fleet.down = {"c"}
        first, *_ = await fleet.roll(unchanged="c")
        assert "Group stopped at a: it would go over the limit of 1, with c down already" in str(first)
        assert fleet.log == []

    asyncio.run(scenario())


@pytest.mark.parametrize(("limit", "at_once"), [(1, 1), (2, 1), (3, 2)])
def test_what_an_admin_set_aside_counts_but_blocks_nothing(limit, at_once):
    async def scenario():
        fleet = Fleet(limit, "abcde")
        fleet.aside = {"e"}
        assert await fleet.roll(unchanged="e") == [None] * 5
        assert fleet.most_down == at_once

    asyncio.run(scenario())


def test_a_failure_lets_a_change_in_flight_finish_and_starts_no_other():
    async def scenario():
        fleet = Fleet(3, "abcd")
        fleet.held, fleet.failing = {"b": asyncio.Event(), "c": asyncio.Event()}, {"b"}
        rolling = fleet.roll()
        await fleet.until("drain c")
        await asyncio.sleep(0)
        fleet.held["b"].set()
        results = await rolling
        assert {str(error) for error in results[1:]} == {
            "Group stopped at b: it broke. To go on from there, run the update again."
        }
        assert fleet.log == ["drain a", "drain b", "drain c", "changed a", "ready a"]

    asyncio.run(scenario())


def test_a_command_that_overruns_is_killed_with_its_children_and_its_last_output_is_shown():
    script = "import subprocess, time; print(subprocess.Popen(['sleep', '600']).pid, flush=True); time.sleep(600)"

    async def scenario():
        budget, host = Budget(1), Host("a", "a", "", lambda _: None)
        with pytest.raises(RolloutError, match="it was not drained within 3 seconds") as raised:
            await budget.disturb(
                ScheduledMember("Group", host, [Commands([sys.executable, "-IS", "-c", script])], 3), Effect.RESTART
            )
        await asyncio.sleep(0.5)
        return int(str(raised.value).split()[-1])

    child = asyncio.run(scenario())
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == psutil.STATUS_ZOMBIE


def test_words_reach_the_command_as_text_and_a_missing_program_is_named(tmp_path):
    host = Host("a", "$(touch x); a", "", lambda _: None)
    echo = [sys.executable, "-c", "import os, sys; print(sys.argv[1], os.environ['ONCHANGE_HOSTNAME'])", "$HOME *"]
    asyncio.run(Commands(echo).drain(host, Effect.RESTART))
    assert host.last_output == "$HOME * $(touch x); a\n"
    with pytest.raises(RolloutError, match=r"'kubectl drain' could not be run.*each word"):
        asyncio.run(Commands(["kubectl drain"]).drain(host, Effect.RESTART))


@pytest.mark.parametrize(("padding", "is_shown"), [(0, True), (1990, True), (100_000, True), (1_000_000, False)])
def test_output_is_shown_whole_or_not_at_all_so_that_pulumi_can_mask_a_secret(padding, is_shown):
    secret, host = " hunter2-line-one\nhunter2-line-two\n", Host("a", "a", "", lambda _: None)
    echo = [sys.executable, "-c", f"print({secret!r} + '.' * {padding}, end='')"]
    asyncio.run(Commands(echo).drain(host, Effect.RESTART))
    assert (secret in host.last_output) is is_shown
    assert "hunter2" not in host.last_output.replace(secret, "")
