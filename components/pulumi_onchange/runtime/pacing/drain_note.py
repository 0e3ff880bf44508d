"""The first driver of a member, so that it is noted as drained before any drain, and until it is back in service."""

from collections.abc import Collection
from dataclasses import dataclass

from ...common import notes
from ...common.notes import DRAINED
from ...common.words import Effect
from ...rollout.drivers import DrainDriver, Health, Host
from .. import engine, progress


@dataclass
class DrainNote(DrainDriver):
    machines: Collection[str]
    """The resource names that its machine has before and after this update."""

    @property
    def effect(self) -> Effect | None:
        noted = progress.current().noted[DRAINED]
        return next((Effect(noted[name]) for name in self.machines if name in noted), None)

    @property
    def is_rolling(self) -> bool:
        return not progress.current().rolling.isdisjoint(self.machines)

    def set(self, effect: str | None) -> None:
        for name in self.machines:
            progress.current().note(DRAINED, name, effect)

    def forget_the_roll(self) -> None:
        """Its note is of an earlier member of the same name."""
        for name in progress.current().rolling.intersection(self.machines):
            notes.write(engine.stack_name(), notes.ROLLING, name, None)
            progress.current().rolling.discard(name)

    def show(self, activity: notes.Activity | None) -> None:
        for name in self.machines:
            notes.write_activity(engine.stack_name(), name, activity)

    async def drain(self, host: Host, effect: Effect) -> None:
        self.set(str(effect))
        # Removals come after the program's end, when the engine takes no more outputs.
        if effect is not Effect.DELETE:
            await progress.current().save()

    async def restore(self, host: Host, effect: Effect) -> bool:
        if self.effect:
            self.set(None)
            await progress.current().save()
        return True

    async def health(self, host: Host) -> Health:
        return Health.ROLLING if self.is_rolling else Health.DRAINED if self.effect else Health.UP

    async def was_left_drained(self, host: Host) -> bool:
        return bool(self.effect)
