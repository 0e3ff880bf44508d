"""Notes what this update is in the middle of, for the next one to find if it stops.

The notes are outputs of the stack, which the engine saves even if the update fails, and files on this computer.
"""

from collections import defaultdict
from functools import cached_property
from weakref import WeakKeyDictionary

from ..common import notes
from . import engine
from .sdk_patches.monitor import Monitor


class Progress:
    def __init__(self) -> None:
        self.monitor = Monitor()
        self.noted: dict[str, dict[str, str]] = defaultdict(dict)
        """By topic and machine."""
        self.has_ended = False
        """Whether the program has, after which the engine answers it no more."""

    @cached_property
    def rolling(self) -> set[str]:
        """The machines that a roll on this computer has taken out of service."""
        return set(notes.read(engine.stack_name(), notes.ROLLING))

    def note(self, topic: str, machine: str, value: str | None) -> None:
        notes.write(engine.stack_name(), topic, machine, value)
        self.noted[topic] = {name: one for name, one in {**self.noted[topic], machine: value}.items() if one}

    async def save(self) -> None:
        # An older engine takes the stack's outputs only once.
        if engine.current().is_recent and not self.has_ended:
            await self.monitor.add_outputs({topic: own for topic, own in self.noted.items() if own})

    async def is_interrupted(self) -> bool:
        return engine.current().is_cancelled or not (self.has_ended or await self.monitor.is_engine_running())


_by_engine: WeakKeyDictionary[engine.Engine, Progress] = WeakKeyDictionary()


def current() -> Progress:
    if engine.current() not in _by_engine:
        _by_engine[engine.current()] = Progress()
    return _by_engine[engine.current()]


async def finish() -> None:
    """Every member is now as declared and in service."""
    notes.clear(engine.stack_name(), *notes.OF_UPDATES)
    if (progress := _by_engine.get(engine.current())) and any(progress.noted.values()):
        progress.noted.clear()
        await progress.save()
