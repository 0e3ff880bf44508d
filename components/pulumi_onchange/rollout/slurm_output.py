"""Reads what `scontrol show node` and `squeue` print, from Slurm 22.05 to 26.05."""

import re
from collections import defaultdict
from typing import NamedTuple

from ..common import hostlists

UPDATE_REASON, ROLL_REASON = "pulumi-onchange", "onchange-roll"
"""They mark a drain as ours. Each is one word, so that it needs no quotes on its way through ssh."""
JOB_FORMAT = "job:%A/%e/%N"
"""The prefix tells a job from what ssh may say."""
_BUSY = {"ALLOCATED", "MIXED", "COMPLETING"}
_CLOSED = {"DRAIN", "DOWN", "FAIL"}
_REBOOTING = {"REBOOT_REQUESTED", "REBOOT_ISSUED"}
_SILENT = {"NOT_RESPONDING", "UNKNOWN", "INVALID_REG", "REBOOT_ISSUED"}
_SLURMS_OWN_REASONS = (
    *("Not responding", "Node unexpectedly rebooted", "ResumeTimeout reached"),
    *("Reboot ASAP", "reboot requested", "reboot issued", "reboot timed out"),
    # From 23.02 that of an invalid registration takes the place of any other, and outlasts the flag INVALID_REG.
    *("Low RealMemory", "Low TmpDisk", "Low CPUs", "Low socket*core*thread count", "CoreSpec differ", "gres/"),
    *("Could not unpack gres data", "Reported active features", "RestrictedCoresPerGPU"),
)


class Node(NamedTuple):
    states: frozenset[str]
    reason: str = ""

    def __str__(self) -> str:
        return f"State={'+'.join(sorted(self.states))}" + (f" Reason={self.reason}" if self.reason else "")

    @property
    def is_closed(self) -> bool:
        """To new jobs."""
        return bool(self.states & _CLOSED)

    @property
    def is_busy(self) -> bool:
        return bool(self.states & _BUSY)

    @property
    def is_rebooting(self) -> bool:
        """Slurm may put such a node back in service by itself."""
        return bool(self.states & _REBOOTING)

    @property
    def answers(self) -> bool:
        return not self.states & _SILENT

    @property
    def is_up(self) -> bool:
        return self.answers and not self.is_closed and "FUTURE" not in self.states

    @property
    def is_set_aside(self) -> bool:
        """By an admin, or for one to look at."""
        is_ours_or_slurms = self.reason.startswith((UPDATE_REASON, ROLL_REASON, *_SLURMS_OWN_REASONS))
        is_passing = self.is_rebooting or "INVALID_REG" in self.states
        return "FUTURE" in self.states or (self.is_closed and not is_ours_or_slurms and not is_passing)

    @property
    def is_ours(self) -> bool:
        return self.is_drained_for(UPDATE_REASON, ROLL_REASON)

    def is_drained_for(self, *reasons: str) -> bool:
        return self.is_closed and self.reason.startswith(reasons)


class Job(NamedTuple):
    id: int
    end: str
    """Its time limit, in the controller's time zone. It is empty for a job that has none."""


def nodes(text: str) -> dict[str, Node]:
    found = {}
    for block in re.split(r"^NodeName=", text, flags=re.M)[1:]:
        state = re.search(r"^\s*State=(\S+)", block, re.M)
        reason = re.search(r"^\s*Reason=(.*?)( \[\S+@.*\])?\r?$", block, re.M)
        if state:
            states = frozenset(state[1].replace("*", "+NOT_RESPONDING").split("+"))
            found[block.split()[0]] = Node(states, reason[1] if reason else "")
    return found


def unknown_nodes(text: str) -> set[str]:
    return set(re.findall(r"Node (\S+) not found", text))


def jobs(text: str) -> dict[str, list[Job]]:
    """By node."""
    found = defaultdict(list)
    for id, end, hostlist in re.findall(r"^job:(\d+)/(.*)/(\S*)", text, re.M):
        for name in hostlists.expand(hostlist):
            found[name].append(Job(int(id), end if re.search(r"\d", end) else ""))
    return found
