"""Looks after a Slurm node through `scontrol` and `squeue`."""

import asyncio
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..common.problems import listed
from ..common.words import Effect
from .drivers import Health, Host, RolloutError, run_for_output

REASON = "pulumi-onchange"
"""Marks a drain as ours. It is one word, so that it needs no quotes on its way through ssh."""
_POLL_SECONDS = 2
_SAFE_NAME = re.compile(r"\w[\w.-]*", re.ASCII)
_BUSY = {"ALLOCATED", "MIXED", "COMPLETING"}
_CLOSED = {"DRAIN", "DOWN", "FAIL"}
_SLURMS_OWN_REASONS = ("Not responding", "Node unexpectedly rebooted")


class _UnknownNodeError(RolloutError):
    pass


class Node(NamedTuple):
    states: frozenset[str]
    reason: str

    @property
    def is_ours(self) -> bool:
        return self.reason.startswith(REASON)

    @property
    def is_set_aside(self) -> bool:
        """Slurm itself drains a node that comes back with too little memory, and that is a failure."""
        is_slurms = self.reason.startswith(_SLURMS_OWN_REASONS) or "INVALID_REG" in self.states
        return bool(self.states & _CLOSED) and not self.is_ours and not is_slurms

    @property
    def is_up(self) -> bool:
        return not self.states & {*_CLOSED, "NOT_RESPONDING", "UNKNOWN"}


@dataclass
class Slurm:
    via: Sequence[str] = ()
    _resumed: set[str] = field(default_factory=set)

    async def drain(self, host: Host, effect: Effect) -> None:
        awaited = await self._try_to_drain(host)
        while awaited:
            host.say(f"waits for {awaited}")
            await asyncio.sleep(_POLL_SECONDS)
            try:
                awaited = await self._try_to_drain(host)
            except RolloutError:
                # Slurm has answered before, so a controller that restarts does not end hours of waiting.
                awaited = "Slurm to answer"

    async def _try_to_drain(self, host: Host) -> str | None:
        """Gives what there still is to wait for. A node that someone resumes meanwhile is drained again."""
        node = await self._node(host)
        # An admin's drain keeps its reason, which is how the node is known afterwards to be left alone.
        if not node.is_set_aside and not node.is_ours:
            await self._update(host, "State=DRAIN", f"Reason={REASON}")
            node = await self._node(host)
        # A node whose job is suspended shows as idle and drained. The prefix tells a job from what ssh may say.
        queue = await self._run(host, "squeue", "--noheader", "--all", f"--nodelist={host.hostname}", "--format=job:%A")
        if jobs := sorted(re.findall(r"^job:(\d+)", queue, re.M), key=int):
            return f"Slurm job{'s' * (len(jobs) > 1)} {listed(jobs)}"
        return "its Slurm jobs to finish" if node.states & _BUSY else None

    async def restore(self, host: Host, effect: Effect) -> bool:
        try:
            node = await self._node(host)
            if node.is_set_aside and host.hostname not in self._resumed:
                host.say("stays drained, as an admin left it")
                return True
            host.say("waits to be back in service in Slurm")
            # Slurm is slow to notice that a slurmd has gone. A node that is resumed too early gets no jobs, and goes
            # down as "unexpectedly rebooted" when it is back, so it may take a second resume.
            if node.states & _CLOSED and not node.is_set_aside and "NOT_RESPONDING" not in node.states:
                self._resumed.add(host.hostname)
                await self._update(host, "State=RESUME")
                node = await self._node(host)
        except RolloutError:
            # The controller may be the very machine that is coming back.
            return False
        return node.is_up

    async def health(self, host: Host) -> Health:
        try:
            node = await self._node(host)
        except _UnknownNodeError:
            # It has been made, and not yet been added to slurm.conf.
            return Health.SET_ASIDE
        return Health.UP if node.is_up else Health.SET_ASIDE if node.is_set_aside else Health.DOWN

    async def was_left_drained(self, host: Host) -> bool:
        try:
            return (await self._node(host)).is_ours
        except RolloutError:
            # An update that disturbs nothing must not need the controller.
            return False

    async def _node(self, host: Host) -> Node:
        text = await self._run(host, "scontrol", "show", "node", host.hostname)
        state, reason = re.search(r"^\s*State=(\S+)", text, re.M), re.search(r"^\s*Reason=(.*)", text, re.M)
        if not state:
            raise RolloutError(f"scontrol gave no state for {host.hostname}")
        return Node(frozenset(state[1].replace("*", "+NOT_RESPONDING").split("+")), reason[1] if reason else "")

    async def _update(self, host: Host, *settings: str) -> None:
        await self._run(host, "scontrol", "update", f"NodeName={host.hostname}", *settings)

    async def _run(self, host: Host, *words: str) -> str:
        if not _SAFE_NAME.fullmatch(host.hostname):
            raise RolloutError("its hostname is not one that Slurm could have")
        status, output = await run_for_output([*self.via, *words], host, Effect.NONE)
        if status and f"Node {host.hostname} not found" in output:
            raise _UnknownNodeError(
                f"Slurm has no node named {host.hostname}, so its jobs cannot be seen. "
                "Add it to slurm.conf, or make this change without rollout.slurm"
            )
        if status:
            raise RolloutError(
                f"`{shlex.join([*self.via, *words])}` failed with exit status {status}. "
                "Check that it works on the computer where Pulumi runs"
            )
        return output
