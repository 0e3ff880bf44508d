"""Looks after a Slurm node through `scontrol` and `squeue`."""

import asyncio
import re
import shlex
from collections.abc import Sequence
from functools import partial

from ..common.problems import listed
from ..common.words import Effect
from . import processes, slurm_output
from .batches import Answer, Batched
from .drivers import SURVEY_SECONDS, DrainDriver, Health, Host
from .processes import Context, RolloutError
from .slurm_output import JOB_FORMAT, ROLL_REASON, UPDATE_REASON, Job, Node

_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 10.0
_SAFE_NAME = re.compile(r"\w[\w.-]*", re.ASCII)
_NEVER = "~"
_HERE = Context()


class _UnknownNodeError(RolloutError):
    pass


class _NoAnswerError(RolloutError):
    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(
            f"{message}. If the control node is new, run your playbooks on it. Otherwise check that this command works "
            "on the computer where Pulumi runs"
        )
        self.output = output


class Slurm(DrainDriver):
    def __init__(self, via: Sequence[str] = (), reason: str = UPDATE_REASON, context: Context = _HERE) -> None:
        self._via, self._reason, self._context = via, reason, context
        self._nodes, self._queue = Batched(self._show_nodes), Batched(self._show_queue)
        self._drain = Batched(partial(self._update, ["State=DRAIN", f"Reason={reason}"]))
        self._resume = Batched(partial(self._update, ["State=RESUME"]))

    @property
    def drains(self) -> bool:
        return True

    @property
    def checks(self) -> bool:
        return True

    async def drain(self, host: Host, effect: Effect) -> None:
        try:
            awaited, pause = await self._try_to_drain(host), _FIRST_PAUSE
        except _NoAnswerError as error:
            if effect is Effect.DELETE:
                raise RolloutError(f"{error}. To delete nodes undrained, first deploy without rollout.slurm") from None
            raise
        while awaited:
            host.is_busy = True
            host.say(f"waits for {awaited}")
            await asyncio.sleep(pause)
            pause = min(pause * 1.02, _LONGEST_PAUSE)
            try:
                awaited = await self._try_to_drain(host)
            except _NoAnswerError:
                # Slurm has answered before, so a controller that restarts does not end hours of waiting.
                awaited = "Slurm to answer"

    async def _try_to_drain(self, host: Host) -> str | None:
        """Gives what there still is to wait for. A node that someone resumes meanwhile is drained again."""
        node = await self._node(host)
        if host.was_set_aside is None or not node.is_closed or node.is_ours:
            host.was_set_aside = node.is_set_aside
        # An admin's drain keeps its reason, which is how the node is known afterwards to be left alone.
        keeps_its_reason = host.was_set_aside or node.is_set_aside or (node.is_rebooting and node.is_closed)
        if not keeps_its_reason and not ("DRAIN" in node.states and node.is_drained_for(self._reason, ROLL_REASON)):
            await self._ask(self._drain, host)
            node = await self._node(host)
        # A node whose job is suspended shows as idle and drained.
        if jobs := await self._jobs(host):
            return _in_words(jobs)
        if node.is_rebooting:
            return "the reboot that Slurm has been asked for"
        return "its Slurm jobs to finish" if node.is_busy else None

    async def restore(self, host: Host, effect: Effect) -> bool:
        try:
            node = await self._node(host)
        except RolloutError:
            # The controller may be the very machine that is coming back.
            host.say("waits for Slurm to answer")
            return False
        if node.is_set_aside and host.was_set_aside is False:
            host.was_set_aside = True
            raise RolloutError(
                f"Slurm now has it drained for another reason, which is {node.reason!r}. When it is well, "
                f"run `scontrol update NodeName={host.hostname} State=RESUME`"
            )
        if node.is_set_aside or (host.was_set_aside and node.is_closed and not node.is_ours):
            host.was_set_aside = True
            host.say("stays drained, as an admin left it")
            return True
        if node.is_drained_for(ROLL_REASON) and self._reason != ROLL_REASON:
            host.was_set_aside = True
            host.say("stays drained, for `onchange roll` to put back in service")
            return True
        host.say("waits to be back in service in Slurm")
        # Slurm is slow to notice that a slurmd has gone. A node that is resumed too early gets no jobs, and goes
        # down as "unexpectedly rebooted" when it is back, so it may take a second resume.
        if node.is_closed and node.answers and not node.is_rebooting:
            host.was_set_aside = False
            try:
                await self._ask(self._resume, host)
                node = await self._node(host)
            except RolloutError:
                return False
        return node.is_up

    async def health(self, host: Host) -> Health:
        try:
            node = await self._node(host)
        except _UnknownNodeError:
            # It has been made, and not yet been added to slurm.conf.
            return Health.SET_ASIDE
        if node.is_ours:
            return Health.ROLLING if node.is_drained_for(ROLL_REASON) else Health.DRAINED
        return Health.UP if node.is_up else Health.SET_ASIDE if node.is_set_aside else Health.DOWN

    async def answers(self, host: Host) -> bool:
        try:
            await self._ask(self._nodes, host)
        except _NoAnswerError:
            return False
        return True

    async def was_left_drained(self, host: Host) -> bool:
        try:
            return (await self._node(host)).is_drained_for(self._reason)
        except RolloutError:
            # An update that disturbs nothing must not need the controller.
            return False

    async def awaited(self, host: Host) -> str | None:
        try:
            return _in_words(jobs) if (jobs := await self._jobs(host)) else None
        except RolloutError:
            return None

    async def busy_until(self, host: Host) -> str:
        try:
            await self._node(host)
            jobs = await self._jobs(host)
        except RolloutError:
            return _NEVER
        return _last_end(jobs) if jobs else ""

    async def _node(self, host: Host) -> Node:
        if not (node := (await self._ask(self._nodes, host)).get(host.hostname)):
            raise _UnknownNodeError(
                f"Slurm has no node named {host.hostname}, so its jobs cannot be seen. "
                "Add it to slurm.conf, or make this change without rollout.slurm"
            )
        host.keep(str(node))
        return node

    async def _jobs(self, host: Host) -> list[Job]:
        if jobs := (await self._ask(self._queue, host)).get(host.hostname, []):
            host.keep(f"Slurm's queue has {listed(f'job {job.id}' for job in sorted(jobs))} on {host.hostname}.")
        return jobs

    async def _ask(self, batched: Batched[Answer], host: Host) -> Answer:
        if not _SAFE_NAME.fullmatch(host.hostname):
            raise RolloutError("its hostname is not one that Slurm could have")
        try:
            return await batched(host.hostname)
        except _NoAnswerError as error:
            host.keep(error.output)
            raise

    async def _show_nodes(self, names: list[str]) -> dict[str, Node]:
        found: dict[str, Node] = {}
        while names:
            try:
                output = await self._run("scontrol", "show", "node", ",".join(names))
            except _NoAnswerError as error:
                if slurm_output.unknown_nodes(output := error.output).isdisjoint(names):
                    raise
            found |= slurm_output.nodes(output)
            answered = found.keys() | slurm_output.unknown_nodes(output)
            if answered.isdisjoint(names):
                raise _NoAnswerError("`scontrol show node` gave no node's state", output)
            names = [name for name in names if name not in answered]
        return found

    async def _show_queue(self, names: list[str]) -> dict[str, list[Job]]:
        chosen = (f"--nodelist={','.join(names)}", f"--format={JOB_FORMAT}")
        output = await self._run("squeue", "--noheader", "--all", *chosen)
        return slurm_output.jobs(output)

    async def _update(self, settings: Sequence[str], names: list[str]) -> None:
        await self._run("scontrol", "update", f"NodeName={','.join(names)}", *settings)

    async def _run(self, *words: str) -> str:
        outputs: list[str] = []
        command = shlex.join([*self._via, *words[:1]])
        try:
            async with asyncio.timeout(SURVEY_SECONDS):
                status = await processes.run([*self._via, *words], self._context, {}, outputs.append)
        except TimeoutError:
            raise _NoAnswerError(f"`{command}` gave no answer in {SURVEY_SECONDS} seconds", *outputs) from None
        if status:
            raise _NoAnswerError(f"`{command}` failed with exit status {status}", *outputs)
        return outputs[0]


def _in_words(jobs: Sequence[Job]) -> str:
    until = f", until {_last_end(jobs)} at the latest" if _last_end(jobs) != _NEVER else ""
    return f"Slurm job{'s' * (len(jobs) > 1)} {listed(str(job.id) for job in sorted(jobs))}{until}"


def _last_end(jobs: Sequence[Job]) -> str:
    return max(job.end or _NEVER for job in jobs)
