"""What the operator wants of each aspect: in the program, and for the members that `onchange roll` names."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..common.problems import Problem, Refusal
from ..common.words import Intent
from .layout import Layout


@dataclass(frozen=True)
class ResolvedIntents:
    intents: Mapping[str, Intent]
    released: Mapping[str, Mapping[str, Intent]] = field(default_factory=dict)
    """By the name of a machine that is being given its deferred changes: the intents in place of ignore."""
    imports_can_differ: bool = False
    """Whether the engine follows an import with an update. An older one refuses an import that differs."""
    retain_all: bool = False
    """Whether the component has `retain_on_delete`."""


class Roll(NamedTuple):
    """What `onchange roll` releases for one run."""

    machines: Collection[str] = ()
    """By their resource names."""
    intents: Mapping[str, Intent] = {}
    replaced: Collection[str] = ()
    """Those of them that Pulumi is told to replace, which a program cannot see."""
    drained: Collection[str] = ()
    """Those that the roll has drained within the limit, and will put back in service."""
    keeps_old_pools: bool = False
    """Whether the update is only to make the new pools."""

    def targets(self, machine: str) -> bool:
        """An update that is no roll's may change any machine."""
        return not self.machines or machine in self.machines


def of(
    aspects: Mapping[str, tuple[Intent, ...]], layout: Layout, on_change: Mapping[str, Intent], roll: Roll
) -> ResolvedIntents:
    intents = {**{aspect: allowed[0] for aspect, allowed in aspects.items()}, **layout.intents, **on_change}
    ours = {child.name for member in layout.members for child in member.children} & set(roll.machines)
    instead = {}
    for aspect, allowed in aspects.items():
        if ours and intents[aspect] is Intent.IGNORE and roll.intents.get(aspect) != Intent.IGNORE:
            choices = [intent for intent in allowed if intent is not Intent.IGNORE]
            instead[aspect] = Intent(roll.intents.get(aspect, choices[0]))
            if instead[aspect] not in choices:
                raise Refusal(Problem(aspect, f"cannot be rolled as {instead[aspect]}. Use: {', '.join(choices)}."))
    return ResolvedIntents(intents, dict.fromkeys(ours, instead))
