"""Lets members that ask at the same time share one command, since a fleet would otherwise flood its controller."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

_MAX_NAMES = 1000
Answer = TypeVar("Answer")


class Batched(Generic[Answer]):
    """An answer always comes from a command that started after the question."""

    def __init__(self, ask: Callable[[list[str]], Awaitable[Answer]]) -> None:
        self._ask, self._one_at_a_time = ask, asyncio.Lock()
        self._next: tuple[list[str], asyncio.Task[Answer]] | None = None

    async def __call__(self, name: str) -> Answer:
        if not self._next or len(self._next[0]) >= _MAX_NAMES:
            names: list[str] = []
            self._next = names, asyncio.ensure_future(self._run(names))
            # All who asked may have stopped waiting by the time it fails.
            self._next[1].add_done_callback(lambda task: task.cancelled() or task.exception())
        names, task = self._next
        names.append(name)
        return await asyncio.shield(task)

    async def _run(self, names: list[str]) -> Answer:
        async with self._one_at_a_time:
            if self._next and self._next[0] is names:
                self._next = None
            return await self._ask(list(dict.fromkeys(names)))
