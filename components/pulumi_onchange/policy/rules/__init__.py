"""The rules. Each finds what would happen to a resource, and offers the line that prevents it."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from ...catalog.model import ResourceType
from ..findings import Finding
from ..subject import Subject
from . import components, intents, option_paths, replacement, values

Level = Literal["disabled", "advisory", "mandatory"]
REQUIRED_INTENT = "required-intent"


class Rule(NamedTuple):
    name: str
    description: str
    find: Callable[[Subject], Iterable[Finding]]
    level: Level = "mandatory"


def _if_catalogued(
    find: Callable[[Subject, ResourceType], Iterable[Finding]],
) -> Callable[[Subject], Iterable[Finding]]:
    return lambda it: find(it, it.facts) if it.facts else ()


RULES = [
    Rule(
        "disk-wipe-needs-intent",
        "An input whose change wipes a disk must have an intent.",
        _if_catalogued(intents.disk_wipe),
    ),
    Rule(
        "dropped-change-needs-intent",
        "An aspect whose change the provider drops must have an intent.",
        _if_catalogued(intents.dropped_change),
    ),
    Rule(
        "replacement-collides",
        "A replacement that is created first must not need what the old one holds.",
        _if_catalogued(replacement.collides),
    ),
    Rule(
        "node-pool-deletes-first",
        "A node pool must not be deleted before its replacement exists.",
        _if_catalogued(replacement.pool_deletes_first),
    ),
    Rule(
        "cloud-owned-value",
        "A value that the cloud changes by itself must be ignored.",
        _if_catalogued(values.cloud_owned),
    ),
    Rule(
        "ignore-path-matches-nothing",
        "Each path in ignoreChanges, and in a stamp, must name an input.",
        option_paths.matches_nothing,
    ),
    Rule(
        "ignore-path-not-portable",
        "A path in ignoreChanges should mean the same to every CLI and to the provider.",
        option_paths.not_portable,
        "advisory",
    ),
    Rule(
        "ignore-covers-part",
        "An ignored aspect must be ignored in every input that carries it.",
        _if_catalogued(intents.ignore_covers_part),
    ),
    Rule(
        "replace-cannot-fire",
        "replaceOnChanges must not rely on a diff that the provider hides.",
        _if_catalogued(intents.replace_cannot_fire),
    ),
    Rule(
        "options-on-component",
        "Lifecycle options on a component do not reach its children.",
        components.options_on_component,
        "advisory",
    ),
    Rule(
        "startup-script-given-twice",
        "A startup script must be given one way only.",
        _if_catalogued(values.script_given_twice),
    ),
    Rule(
        "startup-script-needs-intent",
        "A startup script in metadata must have an intent.",
        _if_catalogued(intents.script_without_intent),
    ),
    Rule(
        "data-volume-deleted",
        "A data volume must outlive its machine.",
        _if_catalogued(replacement.volume_deleted),
    ),
    Rule(
        REQUIRED_INTENT,
        "On stacks that match a pattern, an aspect must have the intent that the config demands.",
        _if_catalogued(intents.required_intent),
    ),
    Rule(
        "component-option-removed",
        "The children of a pulumi-onchange component must keep the options that they were given.",
        _if_catalogued(components.option_removed),
    ),
]
