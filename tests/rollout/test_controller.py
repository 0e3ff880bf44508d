"""The order and the limit of a roll, with no engine."""

import asyncio
from datetime import datetime

import pytest

from pulumi_onchange import Effect
from pulumi_onchange.common.errors import ToolError
from pulumi_onchange.operate.roll.options import deadline_in
from pulumi_onchange.operate.update import chunks
from pulumi_onchange.rollout import controller
from pulumi_onchange.rollout.controller import Controller, RolledMember, SharedLimit, StackIsBusy
from pulumi_onchange.rollout.drivers import DrainDriver, Health, Host
from pulumi_onchange.rollout.members import ScheduledMember
from pulumi_onchange.rollout.processes import RolloutError


class Fleet(DrainDriver):
    """A member's group is its letter's case: capitals lead."""

    def __init__(self, limit, names, busy=None, down=""):
        self.busy, self.down, self.closed, self.most_closed = dict(busy or {}), set(down), set(), 0
        self.batches, self.refusals, self.never_ready, self.undone = [], 0, set(), set()
        self.shared = SharedLimit(limit)
        for name in names:
            host, group = Host(name, name, "", lambda _: None), "first" if name.isupper() else "rest"
            self.shared.members.append(ScheduledMember("The roll", host, [self], 0.01, group=group))

    async def drain(self, host, effect):
        self.closed.add(host.member)
        self.most_closed = max(self.most_closed, len(self.closed))
        while host.member in self.busy:
            host.is_busy = True
            await asyncio.sleep(0.001)

    async def restore(self, host, effect):
        if host.member in self.never_ready:
            raise RolloutError("it broke")
        self.closed.discard(host.member)
        self.down.discard(host.member)
        return True

    async def health(self, host):
        return Health.DOWN if host.member in self.down else Health.UP

    async def busy_until(self, host):
        return self.busy.get(host.member, "")

    def note(self, rolled):
        pass

    async def change(self, batch, may_start):
        if self.refusals:
            self.refusals -= 1
            raise StackIsBusy
        again, self.undone = [one for one in batch if one.member.host.member in self.undone], set()
        self.batches += filter(None, ["".join(one.member.host.member for one in batch if one not in again)])
        return again

    def controller(self, names=None, **options):
        chosen = (one for one in self.shared.members if not names or one.host.member in names)
        leaders = {"first": None, "rest": "first"}
        rolled = [RolledMember(one, self.shared, Effect.REPLACE, leader=leaders[one.group]) for one in chosen]
        return Controller(rolled, self, **options)

    def roll(self, names=None, **options):
        async def run():
            return await self.controller(names, **options).run()

        return "".join(one.member.host.member for one in asyncio.run(run()))


def test_the_idle_go_first_and_together_and_then_the_soonest_free_are_left_draining():
    fleet = Fleet(2, "abcdefg", busy={"a": "friday", "b": "2 pm", "c": "1 pm"})
    assert fleet.roll(waits=False) == "abc"
    assert (fleet.batches, fleet.closed, fleet.most_closed) == (["de", "fg"], {"b", "c"}, 2)


def test_a_roll_that_waits_ends_when_the_last_job_does():
    async def scenario():
        fleet = Fleet(2, "abcd", busy={"a": "friday"})
        rolling = asyncio.ensure_future(fleet.controller().run())
        while "".join(fleet.batches) != "bcd":
            await asyncio.sleep(0.001)
        fleet.busy.clear()
        assert (await rolling, fleet.batches[-1], fleet.closed) == ([], "a", set())

    asyncio.run(scenario())


def test_thousands_go_in_updates_that_fit_a_command_line():
    names = [f"c{index}" for index in range(3000)]
    fleet = Fleet(500, names)
    assert (fleet.roll(), "".join(fleet.batches)) == ("", "".join(names))
    assert (max(batch.count("c") for batch in fleet.batches), fleet.most_closed) == (controller.MAX_BATCH, 500)

    parts = list(chunks(names, lambda name: [name.rjust(200)] * 2))
    assert [name for part in parts for name in part] == names
    assert max(map(len, parts)) * 400 < 256 * 1024


def test_the_leader_goes_first_and_alone():
    fleet = Fleet(3, "abC")
    assert (fleet.roll(), fleet.batches) == ("", ["C", "ab"])


def test_a_member_that_is_down_holds_up_its_own_group_and_no_other():
    fleet = Fleet(1, "abC", down="b")
    assert (fleet.roll("aC"), fleet.batches) == ("a", ["C"])
    assert (fleet.roll("ab"), fleet.batches) == ("", ["C", "b", "a"])


def test_a_member_that_is_never_ready_stops_the_roll():
    fleet = Fleet(1, "abc")
    fleet.never_ready = {"a"}
    with pytest.raises(RolloutError, match=r"stopped at a: it broke. Run the same command again"):
        fleet.roll()
    assert (fleet.batches, fleet.closed) == (["a"], {"a"})


def test_nothing_starts_after_the_deadline():
    fleet = Fleet(1, "ab")
    assert (fleet.roll(until=0), fleet.closed) == ("ab", set())


def test_another_update_is_waited_for_and_a_drain_that_it_may_have_undone_is_made_again(monkeypatch):
    fleet = Fleet(2, "ab")
    fleet.refusals = 1
    assert (fleet.roll(waits=False), fleet.batches, fleet.closed) == ("ab", [], {"a", "b"})

    monkeypatch.setattr(controller, "LOCK_PAUSE_SECONDS", 0)
    fleet = Fleet(2, "ab")
    fleet.refusals, fleet.undone = 1, {"a"}
    assert (fleet.roll(), fleet.batches) == ("", ["b", "a"])


@pytest.mark.parametrize(
    ("text", "meant"),
    [("23:30", "2027-01-01T23:30"), ("6:00", "2027-01-02T06:00"), ("2026-05-01 08:00", "2026-05-01T08:00")],
)
def test_a_deadline(text, meant):
    assert deadline_in(text, datetime(2027, 1, 1, 22)) == datetime.fromisoformat(meant)


@pytest.mark.parametrize("text", ["soon", "25:00", ":", "6"])
def test_a_bad_deadline_is_refused(text):
    with pytest.raises(ToolError, match="is not a time"):
        deadline_in(text, datetime(2027, 1, 1))
