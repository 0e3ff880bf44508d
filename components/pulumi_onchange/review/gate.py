"""Which changes need someone to accept them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from .. import settings
from ..catalog import Catalog
from ..common import urns
from ..common.errors import ToolError
from ..common.words import Effect
from .grade.changes import Change
from .grade.harm import can_harm


@dataclass(frozen=True)
class Gate:
    """With nothing set, it stops nothing."""

    fail_on: Effect | None = None
    rules: Sequence[settings.Gate] = ()
    """From onchange.yaml."""
    accepted: Collection[str] = ()
    default: Catalog | None = None
    """Set for the default gate, which asks the catalog what each type holds."""
    accepted_by: str | None = None
    """Who gave the tokens, as the caller says."""

    @classmethod
    def of(
        cls,
        team: settings.Settings,
        fail_on: Sequence[Effect],
        no_gate: bool,
        tokens: Sequence[str],
        accepted_by: str | None = None,
    ) -> "Gate":
        """From the flags that `review` and `apply` share. No flag switches off a gate of onchange.yaml."""
        if no_gate and fail_on:
            raise ToolError("Give --fail-on or --no-gate, and not both.")
        if no_gate and tokens and not team.gate:
            raise ToolError("--no-gate lets every change through, whatever --accept names. Give one of the two.")
        strictest = min(fail_on, key=lambda effect: effect.rank, default=None)
        return cls(strictest, team.gate, tokens, None if no_gate or fail_on or team.gate else team.catalog, accepted_by)

    def threshold(self, change: Change) -> Effect | None:
        """The strictest that applies, so that neither a flag nor the order of the rules can loosen a gate."""
        stack = urns.parse(change.urn).stack
        # A component never changes by itself, so a rule for its type is meant for all that is below it.
        lineage = change.urn.split("::")[2].split("$")
        rules = (rule for rule in self.rules if any(rule.covers(token, stack) for token in lineage))
        asked = [self.fail_on, *(rule.fail_on for rule in rules)]
        return min((effect for effect in asked if effect), key=lambda effect: effect.rank, default=None)

    def is_reached_by(self, change: Change) -> bool:
        if self.default is not None:
            return can_harm(change, self.default)
        threshold = self.threshold(change)
        return threshold is not None and change.at_worst.rank >= threshold.rank

    def stops(self, change: Change) -> bool:
        """An update that fails halfway can leave anything undone, so every gate stops it."""
        return self.is_reached_by(change) or bool(change.fails and self.is_on)

    @property
    def is_on(self) -> bool:
        return bool(self.fail_on or self.rules) or self.default is not None
