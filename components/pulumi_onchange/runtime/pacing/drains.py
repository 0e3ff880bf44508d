"""What a drain needs so that the update can stop in the middle of it: a note of it, and word of a Ctrl-C."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from ...common.words import Effect
from ...plan.prior.record import DRAINED_OUTPUT
from ...rollout import drained
from ...rollout.drivers import Health, Host
from .. import engine
from ..sdk_patches.monitor import Monitor


class Drains:
    def __init__(self) -> None:
        self.monitor = Monitor()
        self._noted: dict[str, Effect] = {}

    async def is_interrupted(self) -> bool:
        return engine.current().is_cancelled or not await self.monitor.is_engine_running()

    def drained_for(self, machine: str) -> Effect | None:
        return self._noted.get(machine)

    def carry_over(self, machine: str, effect: Effect) -> None:
        """This update may fail too, before it gets to that member."""
        self._noted[machine] = effect

    async def note(self, machine: str, effect: Effect | None) -> None:
        drained.write(engine.stack_name(), machine, effect)
        if effect is Effect.DELETE or self._noted.get(machine) is effect:
            # Removals come after the program's end, when the engine takes no more outputs.
            return
        self._noted = {name: why for name, why in {**self._noted, machine: effect}.items() if why}
        await self.monitor.add_outputs({DRAINED_OUTPUT: self._noted} if self._noted else {})


_by_engine: WeakKeyDictionary[engine.Engine, Drains] = WeakKeyDictionary()


def current() -> Drains:
    if engine.current() not in _by_engine:
        _by_engine[engine.current()] = Drains()
    return _by_engine[engine.current()]


@dataclass
class DrainNote:
    """The first driver of a member, so that the note is there before any drain, and until it is back in service."""

    machine: str
    is_drained: bool

    async def drain(self, host: Host, effect: Effect) -> None:
        self.is_drained = True
        await current().note(self.machine, effect)

    async def restore(self, host: Host, effect: Effect) -> bool:
        self.is_drained = False
        await current().note(self.machine, None)
        return True

    async def health(self, host: Host) -> Health:
        return Health.DOWN if self.is_drained else Health.UP

    async def was_left_drained(self, host: Host) -> bool:
        return self.is_drained
