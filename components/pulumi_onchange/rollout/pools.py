"""Moves the pods of old node pools to the pool that replaces them. An update and a roll both go through this."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass

from ..common.problems import listed
from ..common.words import Effect
from .args import TIMEOUT_SECONDS, PoolRollout
from .drivers import Commands, DrainDriver, Health, Host
from .kubectl import Kubectl, KubectlError, Node
from .members import FIRST_PAUSE, LONGEST_PAUSE
from .processes import Context, RolloutError, Undo
from .unready_pods import UnreadyPods

Obstacle = Callable[[], Awaitable[str | None]]
"""Says what is still wrong, if anything is."""


class StillBusy(Exception):
    """The time that a roll has for the pool is up. The old pool stays cordoned."""


@dataclass(frozen=True)
class PoolHealth(DrainDriver):
    """For a pool that is not being replaced. GKE drains its nodes itself when it recreates them."""

    rollout: PoolRollout
    pool_label: str
    context: Context

    @property
    def checks(self) -> bool:
        return True

    async def restore(self, host: Host, effect: Effect) -> bool:
        host.say("waits for its nodes to be Ready")
        with suppress(KubectlError):
            return await self.health(host) is Health.UP
        return False

    async def health(self, host: Host) -> Health:
        kubectl = Kubectl(self.rollout.get("kubernetes", {}), self.pool_label, self.context, host)
        return Health.UP if all(node.is_ready for node in await kubectl.nodes([host.hostname])) else Health.DOWN


class PoolReplacement:
    """The host's name is that of the new pool."""

    def __init__(
        self,
        rollout: PoolRollout,
        pool_label: str,
        context: Context,
        host: Host,
        old_pools: Collection[str],
        unready: UnreadyPods,
    ) -> None:
        self._host, self._old_pools, self._unready = host, old_pools, unready
        self._kubectl = Kubectl(rollout.get("kubernetes", {}), pool_label, context, host)
        self._commands = Commands((), rollout.get("ready", ()), context)
        self._timeout = rollout.get("timeout_seconds", TIMEOUT_SECONDS)
        self._soak = rollout.get("soak_seconds", 0)
        self._undo: Undo | None = None
        self.soak_began: float | None = None
        """In seconds since the epoch. A roll keeps it between its runs."""

    async def check(self, old_size: int = 0) -> None:
        """Finds what would stop the drain, and changes nothing. `old_size` is the cloud's count of the old nodes."""
        if nodes := await self._kubectl.nodes(self._old_pools):
            try:
                await self._kubectl.try_draining(nodes)
            except KubectlError:
                raise RolloutError(
                    "kubectl would not drain the old pool. If a pod has no controller, nothing would make it again, "
                    "so let it end or delete it"
                ) from None
        elif old_size:
            raise RolloutError(
                f"the cluster that kubectl reaches has no node of {listed(sorted(self._old_pools))}, which has "
                f"{old_size} in the cloud. Check rollout.kubernetes"
            )

    async def wait_for_the_new_pool(self, size: Callable[[], Awaitable[int]]) -> None:
        """`size` gives the cloud's count of its nodes, which the autoscaler can lower in the meantime."""

        async def obstacle() -> str | None:
            ready = sum(map(_takes_pods, await self._kubectl.nodes([self._host.hostname])))
            wanted = await size() or int(bool(await self._kubectl.nodes(self._old_pools)))
            return f"{ready} of the {wanted} nodes of {self._host.hostname} were Ready" if ready < wanted else None

        await self._until(f"waits for the nodes of {self._host.hostname} to be Ready", obstacle)

    async def drain(self, busy_after: float = float("inf"), until: float = float("inf")) -> None:
        """Returns once the old pools can go. Raises StillBusy rather than evict or soak for longer than is allowed."""
        self._undo = self._undo or self._kubectl.uncordoning(self._old_pools)
        had_nodes = await self._empty(min(busy_after, until - time.time()))
        await self._check_the_workloads()
        self.soak_began = self.soak_began or time.time()
        if had_nodes and (left := self.soak_began + self._soak - time.time()) > 0:
            self._host.say(f"soaks for {self._soak:g} seconds")
            if left > min(busy_after, until - time.time()):
                raise StillBusy
            await asyncio.sleep(left)
            await self._empty(until - time.time())
            await self._check_the_workloads()

    async def drain_again(self) -> None:
        """Does nothing unless the autoscaler has added a node to an old pool since, or someone has uncordoned one."""
        if not all(node.is_cordoned for node in await self._kubectl.nodes(self._old_pools)):
            await self._empty(float("inf"))
            await self._check_the_workloads()

    async def uncordon(self) -> bool:
        """Whether that worked. Unless the nodes are left cordoned, it also happens when this process ends."""
        undo, self._undo = self._undo or self._kubectl.uncordoning(self._old_pools), None
        return await undo.run()

    def leave_cordoned(self) -> None:
        if self._undo:
            self._undo.dismiss()
        self._undo = None

    async def failure(self, error: RolloutError) -> RolloutError:
        """Puts the old pools back in service, and gives the error with what became of them."""
        old, said = listed(sorted(self._old_pools)), self._host.quoted_output
        fate = "stays"
        if self._undo:
            fate += ", and is uncordoned" if await self.uncordon() else ", but could not be uncordoned. Do that by hand"
        return RolloutError(f"{error}. The old pool {old} {fate}.{said}")

    async def _empty(self, patience: float) -> bool:
        """Whether the old pools have any node. The autoscaler may add one for the very pods that are evicted."""
        drained: set[str] = set()

        async def obstacle() -> str | None:
            while nodes := [one for one in await self._kubectl.nodes(self._old_pools) if one.name not in drained]:
                await self._kubectl.cordon(nodes)
                await self._unready.count_before_draining({node.name for node in nodes}, await self._kubectl.pods())
                await self._kubectl.drain(nodes)
                drained.update(node.name for node in nodes)
            return None

        evicts = f"evicts the pods of {listed(sorted(self._old_pools))}"
        try:
            async with asyncio.timeout(patience if patience < self._timeout else None):
                await self._until(evicts, obstacle, "the old pool still had pods")
        except TimeoutError:
            raise StillBusy from None
        return bool(drained)

    async def _check_the_workloads(self) -> None:
        """Nothing holds back the eviction of a pod that has no disruption budget, even if it has nowhere to go."""

        async def pods() -> str | None:
            new_nodes = {node.name for node in await self._kubectl.nodes([self._host.hostname])}
            names = self._unready.since(new_nodes, await self._kubectl.pods())
            return f"the pods {listed(names)} were not Ready" if names else None

        async def command() -> str | None:
            return None if await self._commands.restore(self._host, Effect.REPLACE) else "its ready command failed"

        await self._until("waits for the evicted pods to be Ready again", pods)
        if self._commands.checks:
            await self._until("waits for its ready command to pass", command, "its ready command had not passed")

    async def _until(self, doing: str, obstacle: Obstacle, found: str | None = "kubectl had not answered") -> None:
        self._host.say(doing)
        self._host.last_output, pause = "", FIRST_PAUSE
        try:
            async with asyncio.timeout(self._timeout):
                while True:
                    try:
                        if not (found := await obstacle()):
                            return
                    except KubectlError as error:
                        found = str(error)
                    await asyncio.sleep(pause)
                    pause = min(pause * 1.5, LONGEST_PAUSE)
        except TimeoutError:
            raise RolloutError(f"after {self._timeout:g} seconds, {found}") from None


def _takes_pods(node: Node) -> bool:
    return node.is_ready and not node.is_cordoned
