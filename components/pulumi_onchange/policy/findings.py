"""What a rule finds, and the lines that it offers as fixes."""

from collections.abc import Sequence
from typing import NamedTuple

from ..catalog.intents import Options, option_for, stamp
from ..catalog.model import ResourceType
from ..common import paths
from ..common.paths import Path
from ..common.versions import RECENT_CLI
from ..common.words import Intent

_WIDTH = 100
_PURPOSES = {Intent.REPLACE: "replace it", Intent.IN_PLACE: "accept it in place", Intent.IGNORE: "defer the change"}


class Finding(NamedTuple):
    text: str
    """What would happen. It ends with the fix, where that is one short sentence."""
    fixes: Sequence[str] = ()
    rests_on_order: bool = False
    """It would not be found with another `deleteBeforeReplace`."""
    unless_machine_deletes_first: bool = False
    """It does not hold if the machine that the resource depends on deletes first."""


def choices(facts: ResourceType, path: Path, *intents: Intent) -> list[str]:
    """The fix for each intent, but for a replacement that a hidden diff would keep from happening."""
    possible = (intent for intent in intents if not (intent is Intent.REPLACE and facts.hides_some(path)))
    return [fix(_PURPOSES[intent], option_for(facts, paths.show(path), intent), facts) for intent in possible]


def fix(purpose: str, options: Options, facts: ResourceType) -> str:
    """Resource options as Python has them, broken between options where the line would be long."""
    stamps = [stamp(kind, path) for kind in ("replace", "in_place", "trigger") for path in getattr(options, kind)]
    parts = [f"replace_on_changes={_portable(options.replace)}"] if options.replace else []
    if (options.replace or options.trigger) and facts.delete_first:
        parts.append("delete_before_replace=True")
    parts.append(f"ignore_changes={_portable(options.ignore) + stamps}")
    lines = [f"To {purpose}, add {parts[0]}"]
    for part in parts[1:]:
        if len(lines[-1]) + len(part) < _WIDTH:
            lines[-1] += f", {part}"
        else:
            lines[-1] += ","
            lines.append(f"  {part}")
    if options.trigger:
        values = " and ".join(options.trigger)
        lines.append(f"  and set replacementTrigger to the value of {values}, which needs Pulumi CLI {RECENT_CLI}")
    return "\n".join(lines)


def ignoring(path: Path) -> str:
    return f"ignore_changes={[paths.portable(path)]}"


def _portable(texts: Sequence[str]) -> list[str]:
    return [paths.portable(paths.parse(text)) for text in texts]
