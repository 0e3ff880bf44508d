"""The states and reasons that Slurm 23.02 to 26.05 can print, going by their source. `real/` runs 22.05 itself."""

import asyncio

import pytest

from pulumi_onchange import Effect
from pulumi_onchange.common import hostlists
from pulumi_onchange.common.errors import ToolError
from pulumi_onchange.rollout import slurm_output
from pulumi_onchange.rollout.drivers import Health, Host
from pulumi_onchange.rollout.processes import RolloutError
from pulumi_onchange.rollout.slurm import Slurm
from pulumi_onchange.rollout.slurm_output import ROLL_REASON, UPDATE_REASON, Job
from tools import slurm_stand_in

LOW_MEMORY = "Low RealMemory (reported:1800 < 100.00% of configured:2000)"


@pytest.fixture
def slurm(tmp_path):
    return slurm_stand_in.Slurm(tmp_path / "slurm", ["a", "b"])


@pytest.fixture
def host():
    said = []
    made = Host("a", "a", "", said.append)
    made.said = said
    return made


def ask(slurm, method, *arguments, reason=UPDATE_REASON):
    return asyncio.run(getattr(Slurm(slurm.via, reason), method)(*arguments))


@pytest.mark.parametrize(
    ("state", "reason", "health"),
    [
        ("IDLE+CLOUD+POWERED_DOWN", "", Health.UP),
        ("MIXED+PLANNED+BLOCKED", "", Health.UP),
        ("IDLE+MAINTENANCE+RESERVED+DYNAMIC_NORM", "", Health.UP),
        ("IDLE+REBOOT_REQUESTED", "reboot requested", Health.UP),
        ("IDLE*", "", Health.DOWN),
        ("DOWN+NOT_RESPONDING", "Not responding", Health.DOWN),
        ("DOWN+CLOUD+POWERED_DOWN+NOT_RESPONDING", "ResumeTimeout reached", Health.DOWN),
        ("IDLE+DRAIN+INVALID_REG", LOW_MEMORY, Health.DOWN),
        ("IDLE+DRAIN", "gres/gpu count reported lower than configured (0 < 4)", Health.DOWN),
        ("MIXED+DRAIN+REBOOT_REQUESTED", "Reboot ASAP", Health.DOWN),
        ("DOWN+DRAIN+REBOOT_ISSUED", "new kernel : reboot issued", Health.DOWN),
        ("IDLE+DRAIN", "bad DIMM", Health.SET_ASIDE),
        ("DOWN+DRAIN+NOT_RESPONDING", "bad DIMM : Not responding", Health.SET_ASIDE),
        ("IDLE+DRAIN", "Prolog error", Health.SET_ASIDE),
        ("FUTURE", "", Health.SET_ASIDE),
        ("DOWN+DRAIN", f"{UPDATE_REASON} : Not responding", Health.DRAINED),
        ("MIXED+DRAIN", ROLL_REASON, Health.ROLLING),
    ],
)
def test_health(slurm, host, state, reason, health):
    slurm.set("a", state=state, reason=reason)
    assert ask(slurm, "health", host) is health


def test_a_reason_that_an_invalid_registration_left_is_not_an_admins(slurm, host):
    ask(slurm, "drain", host, Effect.REPLACE)
    slurm.set("a", state="IDLE+DRAIN+INVALID_REG", reason=LOW_MEMORY)
    assert not ask(slurm, "restore", host, Effect.REPLACE)
    slurm.set("a", state="IDLE+DRAIN")
    # A later run knows nothing of the first.
    assert ask(slurm, "restore", Host("a", "a", "", print), Effect.REPLACE)
    assert slurm.drained() == {}


def test_an_admins_drain_outlasts_an_invalid_registration(slurm, host):
    slurm.set("a", state="IDLE+DRAIN", reason="bad DIMM")
    ask(slurm, "drain", host, Effect.REPLACE)
    slurm.set("a", reason=LOW_MEMORY)
    assert ask(slurm, "restore", host, Effect.REPLACE)
    assert (slurm.log(), host.said) == ([], ["stays drained, as an admin left it"])


def test_a_node_that_has_our_reason_is_resumed_whatever_it_was_before(slurm, host):
    slurm.set("a", state="IDLE+DRAIN", reason=ROLL_REASON)
    host.was_set_aside = True
    assert ask(slurm, "restore", host, Effect.REPLACE, reason=ROLL_REASON)
    assert slurm.drained() == {}


def test_a_node_that_we_drained_and_another_has_drained_since_is_an_error(slurm, host):
    ask(slurm, "drain", host, Effect.REPLACE)
    slurm.set("a", reason="NHC: /home is not mounted")
    with pytest.raises(RolloutError, match=r"NHC: /home is not mounted.*State=RESUME"):
        ask(slurm, "restore", host, Effect.REPLACE)


def test_a_reboot_is_waited_for_before_a_change_and_after(slurm, host):
    slurm.set("a", state="IDLE+DRAIN+REBOOT_REQUESTED", reason="Reboot ASAP")
    host.say = lambda what: slurm.set("a", state="IDLE", reason="") if "reboot" in what else None
    ask(slurm, "drain", host, Effect.REPLACE)
    assert slurm.drained() == {"a": UPDATE_REASON}
    slurm.set("a", state="DOWN+DRAIN+REBOOT_ISSUED", reason="Reboot ASAP : reboot issued")
    assert not ask(slurm, "restore", host, Effect.REPLACE)
    assert slurm.log() == ["drain a"]


def test_only_a_roll_undoes_a_rolls_drain(slurm, host):
    ask(slurm, "drain", host, Effect.REPLACE, reason=ROLL_REASON)
    other = Host("a", "a", "", print)
    assert not ask(slurm, "was_left_drained", other)
    ask(slurm, "drain", other, Effect.RESTART)
    assert ask(slurm, "restore", other, Effect.RESTART)
    assert slurm.drained() == {"a": ROLL_REASON}
    assert ask(slurm, "restore", host, Effect.REPLACE, reason=ROLL_REASON)
    assert slurm.drained() == {}


def test_nodes_that_ask_together_share_a_command_and_an_unknown_one_hides_no_other(slurm):
    async def scenario():
        driver = Slurm(["sh", "-c", 'echo >> "$0"; "$@"', str(slurm.folder / "calls"), *slurm.via])
        return await asyncio.gather(*(driver.health(Host(name, name, "", print)) for name in "axb"))

    assert asyncio.run(scenario()) == [Health.UP, Health.SET_ASIDE, Health.UP]
    assert len((slurm.folder / "calls").read_text()) == 2


def test_what_ssh_and_a_comment_add_is_not_read_as_a_node_or_a_job():
    shown = (
        "Warning: Permanently added 'control'\r\nNodeName=c1 Arch=x86_64\r\n   State=IDLE+DRAIN ThreadsPerCore=1\r\n"
        "   NextState=RESUME\r\n   Reason=bad [old] DIMM [root@2027-01-01T00:00:00]\r\n   Comment=State=DOWN\r\n"
    )
    assert slurm_output.nodes(shown) == {"c1": ({"IDLE", "DRAIN"}, "bad [old] DIMM")}
    queue = "Last login: today\njob:12/2027-01-08T00:00:00/c[1-2]\r\njob:13/NONE/c2\njob:14/N/A/\n"
    assert slurm_output.jobs(queue) == {
        "c1": [Job(12, "2027-01-08T00:00:00")],
        "c2": [(12, "2027-01-08T00:00:00"), (13, "")],
    }


@pytest.mark.parametrize(
    ("hostlist", "names"),
    [("c[0-1]", "c0 c1"), ("c[08-10,3],g", "c08 c09 c10 c3 g"), ("r[1-2]n[0,5]x", "r1n0x r1n5x r2n0x r2n5x")],
)
def test_a_hostlist(hostlist, names):
    assert hostlists.expand(hostlist) == names.split()


@pytest.mark.parametrize("hostlist", ["c[2-1]", "c[a]", "c[0-1", "c]", "c[]", "c[[1]]", "c[0-999999999][0-999999999]"])
def test_a_bad_hostlist_is_refused(hostlist):
    with pytest.raises(ToolError, match=r"is not a hostlist|more than 100,000"):
        hostlists.expand(hostlist)
