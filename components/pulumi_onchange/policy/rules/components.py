"""Rules about options that do not reach a component's children."""

from collections.abc import Iterator

from ...catalog.model import ResourceType
from ...common import paths
from ..findings import Finding
from ..subject import Subject

_RESTORE = (
    "Remove the transform that drops the option, or have it return None for this resource.",
    "If you declared the resource yourself, give it a parent that is not a pulumi-onchange component.",
    "If the program has an older pulumi-onchange than the pack, upgrade it.",
)


def options_on_component(it: Subject) -> Iterator[Finding]:
    stated = {
        "ignoreChanges": it.options.ignore,
        "replaceOnChanges": it.options.replace,
        "deleteBeforeReplace": it.delete_before_replace,
    }
    if it.is_component and (names := [name for name, value in stated.items() if value]):
        yield Finding(
            f"its children would change as if {' and '.join(names)} were not set.",
            ["Move the option to each child, with transforms=[...] if the component is not yours."],
        )


def option_removed(it: Subject, facts: ResourceType) -> Iterator[Finding]:
    if not it.is_ours:
        return
    aspects = list(dict.fromkeys(aspect for aspect, path in it.carriers if not it.intent(path)))
    held = [*facts.always_ignore, *(facts.guarded if facts.kind != "machine" else ())]
    # A component lifts the ignore of an input that can show a failure, in order to replace a failed machine.
    held = [path for path in held if path not in {sign.path for sign in facts.failed}]
    others = [f"ignoreChanges on {path}" for path in held if not it.options.ignores(paths.parse(path))]
    if _has_lost_its_order(it, facts):
        others.append("its deleteBeforeReplace option")
    if lost := [f"the intent for {aspect}" for aspect in aspects] + others:
        text = f"it has lost {', '.join(lost)}, so the provider would decide what a change does."
        yield Finding(text, _RESTORE)


def _has_lost_its_order(it: Subject, facts: ResourceType) -> bool:
    if it.is_order_forced:
        return False
    if it.delete_before_replace is None and not facts.delete_first:
        # A transform in Python turns false into unset, which matters only where the name is fixed.
        return facts.kind == "pool" and it.options.ignores(paths.parse(facts.name_input))
    return it.delete_before_replace != facts.delete_first
