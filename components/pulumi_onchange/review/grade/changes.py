"""What the review says of one resource."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ...common import paths
from ...common.paths import Path
from ...common.words import Effect, worst

Failure = Literal["will", "may"]
"""An update `may` fail where that depends on a value that the preview hides."""
KEPT = "kept in the cloud"
"""The verb for data that leaves the stack."""


class Property(NamedTuple):
    """One changed input, and what changing it does."""

    at: Path
    effect: Effect
    dropped: bool = False
    """The provider does nothing, so the resource stays other than the program says."""
    fails: Failure | None = None
    outage: bool = False
    note: str = ""
    values: tuple[object, object] | None = None
    """Old and new, only where they are safe to show."""
    loses_data: bool = False
    waits: bool = False
    """The cloud makes the change in the resource's maintenance window."""

    @property
    def path(self) -> str:
        return paths.show(self.at)


@dataclass(frozen=True)
class Change:
    urn: str
    type: str
    name: str
    parent: str
    effect: Effect
    noun: str | None = None
    """None for a type that the catalog does not describe."""
    verb: str | None = None
    """What happens, where the effect has no word for it: `imported`."""
    properties: tuple[Property, ...] = ()
    order: str | None = None
    notes: tuple[str, ...] = ()
    fails: Failure | None = None
    outage: bool = False
    """It, or the machine that it serves, keeps running but cannot be reached as before."""
    is_machine: bool = False
    holds_data: bool = False
    retained: bool = False
    """The old one stays in the cloud."""
    unseen: bool = False
    """The preview shows it as deleted, but perhaps only because the program declares it inside an `apply()`."""
    sources: tuple[str, ...] = ()
    """Sentences on the other changes that cause this one."""
    is_harmless: bool = False
    """It cannot take a machine out of service or lose data, whatever its effect is called."""
    nodes_deleted: int = 0
    """Of a pool that stays."""
    inherited: tuple[str, ...] = ()
    """The inputs that only repeat what the cloud has now, as a new pool's size does."""

    @property
    def destroys(self) -> bool:
        return self.effect in (Effect.REPLACE, Effect.DELETE) and not self.retained

    @property
    def loses_data(self) -> bool:
        is_wiped = self.effect is Effect.REBUILD or (self.destroys and (self.holds_data or self.is_machine))
        return is_wiped or any(found.loses_data for found in self.properties)

    @property
    def waits(self) -> bool:
        gravest = [found for found in self.properties if found.effect is self.effect]
        return bool(gravest) and all(found.waits for found in gravest)

    @property
    def at_worst(self) -> Effect:
        """What a gate takes it for. An unclassified update to a machine, or to what holds data, could be a wipe."""
        if self.unseen:
            return Effect.DELETE
        if self.loses_data or (self.effect is Effect.UNCLASSIFIED and (self.is_machine or self.holds_data)):
            return worst([self.effect, Effect.REBUILD])
        return Effect.RESTART if self.outage and self.effect.rank < Effect.RESTART.rank else self.effect
