"""Tells the pods that a drain has left unready from those that were so before it."""

from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Sequence

from .kubectl import Pod


class UnreadyPods:
    """The counts outlast the process, since a retry would take the damage of the first try for how things were."""

    def __init__(self, noted: str, keep: Callable[[str], Awaitable[None]]) -> None:
        self._before = {uid: int(count) for uid, _, count in (word.partition("=") for word in noted.split())}
        self._keep = keep

    async def count_before_draining(self, nodes: Collection[str], pods: Sequence[Pod]) -> None:
        unready = Counter(pod.controller for pod in pods if not pod.is_ready)
        counts = {pod.controller: unready[pod.controller] for pod in pods if pod.controller and pod.node in nodes}
        if counts.keys() - self._before.keys():
            self._before = counts | self._before
            await self._keep(" ".join(f"{uid}={count}" for uid, count in self._before.items()))

    def since(self, new_nodes: Collection[str], pods: Sequence[Pod]) -> list[str]:
        """Of the controllers that were drained, and, should the counts be lost, of any with a pod on the new pool."""
        unready = [pod for pod in pods if pod.controller and not pod.is_ready]
        watched = {*self._before, *(pod.controller for pod in unready if pod.node in new_nodes)}
        counts = Counter(pod.controller for pod in unready if pod.controller in watched)
        return [pod.name for pod in unready if counts[pod.controller] > self._before.get(pod.controller, 0)]
