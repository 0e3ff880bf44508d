"""The rules. Each yields what would happen to a resource, and the line that prevents it."""

import difflib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from ..catalog import paths
from ..catalog.intents import Options, option_for, options_for
from ..catalog.model import ResourceType
from ..catalog.paths import Path, show
from ..catalog.words import Effect, Intent
from .subject import Subject, line, options_line

Config = Mapping[str, Any]
Findings = Iterator[str]


@dataclass(frozen=True)
class Rule:
    name: str
    description: str
    level: str
    find: Callable[[Subject, Config], Findings]


RULES: list[Rule] = []


def _rule(
    name: str, description: str, level: str = "mandatory"
) -> Callable[[Callable[[Subject, Config], Findings]], None]:
    return lambda find: RULES.append(Rule(name, description, level, find))


def _catalog_rule(name: str, description: str) -> Callable[[Callable[[Subject, ResourceType], Findings]], None]:
    """A rule that has nothing to say about a type which the catalog lacks."""
    return lambda find: _rule(name, description)(lambda it, _: find(it, it.known) if it.known else iter(()))


def _choices(known: ResourceType, path: Path, *intents: Intent) -> str:
    """The line for each intent, but for a replacement that a hidden diff would keep from happening."""
    if known.hides_some(path):
        intents = tuple(intent for intent in intents if intent is not Intent.REPLACE)
    verbs = {Intent.REPLACE: "replace it", Intent.IN_PLACE: "allow that", Intent.IGNORE: "defer the change"}
    return " ".join(
        f"To {verbs[intent]}, add {options_line(option_for(known, show(path), intent), known.delete_first)}."
        for intent in intents
    )


@_catalog_rule("disk-wipe-needs-intent", "An input whose change wipes a disk must have an intent.")
def _disk_wipe(it: Subject, known: ResourceType) -> Findings:
    for _, path in it.carriers:
        if known.effect_at(path) is Effect.REBUILD and not it.intent(path):
            yield (
                f"a change to {show(path)} would wipe its disk, and the preview would call that an update. "
                + _choices(known, path, Intent.REPLACE, Intent.IGNORE, Intent.IN_PLACE)
            )


@_catalog_rule("dropped-change-needs-intent", "An aspect whose change the provider drops must have an intent.")
def _dropped(it: Subject, known: ResourceType) -> Findings:
    for _, path in it.carriers:
        intent = it.intent(path)
        if known.effect_at(path) is Effect.REBUILD or (intent and (it.is_ours or intent is not Intent.IN_PLACE)):
            continue
        if any(known.effect_at(leaf) is Effect.NONE and not it.options.ignores(leaf) for leaf in it.leaves(path)):
            fix = _choices(known, path, Intent.REPLACE, Intent.IGNORE)
            yield f"a change to {show(path)} would be silently dropped. {fix}"


def _deletes_first(it: Subject, known: ResourceType) -> bool:
    """Whether every replacement of the resource would delete first."""
    if it.delete_before_replace is not None:
        return it.delete_before_replace
    # The bridge asks for delete-first only when it finds a replacement itself.
    forced = any(
        leaf.effect is not Effect.REPLACE for path in it.options.replace for leaf in known.fields_at(paths.parse(path))
    )
    return known.named_deletes_first and it.has_fixed_name and not forced and not it.options.trigger


@_catalog_rule("replacement-collides", "A replacement that is created first must not need what the old one holds.")
def _collides(it: Subject, known: ResourceType) -> Findings:
    if _deletes_first(it, known):
        return
    held = [show(path) for selector in known.exclusive for path, _ in selector.find(it.inputs)]
    # A pool that was adopted or renamed has an old name now, and gets a fresh one when it is replaced.
    renamed = known.kind == "pool" and (it.is_ours or it.options.ignores(("name",)))
    if known.kind in ("machine", "pool") and known.unique_name and it.has_fixed_name and not renamed:
        held.append("name")
    if held:
        fix = "Remove name, so that Pulumi gives each pool a fresh one"
        fix = fix if known.kind == "pool" else f"Add {line(delete_before_replace=True)}"
        yield f"its replacement would be created first and fail, since the old one holds its {', '.join(held)}. {fix}."


@_catalog_rule("node-pool-deletes-first", "A node pool must not be deleted before its replacement exists.")
def _pool_deletes_first(it: Subject, known: ResourceType) -> Findings:
    if known.kind == "pool" and it.has_fixed_name and _deletes_first(it, known) and not it.is_ours:
        yield (
            "with a fixed name, a replacement would delete all its nodes before it made new ones. "
            f"Remove name and add {line(ignore_changes=['name'], delete_before_replace=False)}: "
            "the pool then keeps its name until it is replaced."
        )


@_catalog_rule("cloud-owned-value", "A value that the cloud changes by itself must be ignored.")
def _cloud_owned(it: Subject, known: ResourceType) -> Findings:
    for selector in known.cloud_owned:
        for path, _ in selector.find(it.inputs):
            if it.intent(path) not in (Intent.IGNORE, Intent.IN_PLACE):
                yield f"the cloud owns {show(path)}: {selector.why}. Add {line(ignore_changes=[show(path)])}."


@_rule("ignore-path-matches-nothing", "Each path in ignoreChanges, and in a stamp, must name an input.")
def _matches_nothing(it: Subject, _: Config) -> Findings:
    if it.is_component or it.is_ours:
        return
    known = it.known if it.known and not it.known.partial else None
    for text in (*it.options.ignore, *it.options.replace, *it.options.in_place):
        path = paths.parse(text)
        respelt = tuple(paths.camel(step) if isinstance(step, str) else step for step in path)
        if _names_an_input(it, known, path):
            continue
        unindexed = tuple(step for step in respelt if not isinstance(step, int))
        if meant := next((other for other in (respelt, unindexed) if _names_an_input(it, known, other)), None):
            yield f"the path {text} matches no input, so it does nothing. Write {show(meant)!r}."
        elif known:
            valid = {show(field[:length]) for field in known.fields for length in range(1, len(field) + 1)}
            close = difflib.get_close_matches(show(respelt), valid, n=1)
            fix = f"Write {close[0]!r}" if close else "Remove it"
            yield f"the path {text} matches no input, so it does nothing. {fix}."


def _names_an_input(it: Subject, known: ResourceType | None, path: Path) -> bool:
    if any(paths.select(it.inputs, path)):
        return True
    return bool(known and any(all(map(_fits, field, path)) for field in known.fields))


def _fits(own: str | int, step: str | int) -> bool:
    """An index fits only a list. Terraform writes one on a single block too, where Pulumi has an object."""
    return step == "*" or own == ("*" if isinstance(step, int) else step)


@_catalog_rule("ignore-covers-part", "An ignored aspect must be ignored in every input that carries it.")
def _covers_part(it: Subject, known: ResourceType) -> Findings:
    for name, path in it.carriers:
        aspect = known.aspects[name]
        ignored = (
            carrier.path
            for carrier in aspect.carriers
            if not carrier.when and it.options.ignores(paths.parse(carrier.path))
        )
        also = (show(other) for other_name, other in it.carriers if other_name == name and it.options.ignores(other))
        if aspect.one_value and not it.options.ignores(path) and (first := next(ignored, None) or next(also, None)):
            yield (
                f"{first} is ignored, but {show(path)} holds its {name} too, and would still change it. "
                f"Add {line(ignore_changes=[show(path)])}."
            )


@_catalog_rule("replace-cannot-fire", "replaceOnChanges must not rely on a diff that the provider hides.")
def _cannot_fire(it: Subject, known: ResourceType) -> Findings:
    named = [paths.parse(text) for text in it.options.replace]
    hidden = [path for path in named if known.suppresses(path)]
    for _, path in it.carriers:
        covered = any(paths.contains(pattern, path) for pattern in named) and show(path) not in it.options.trigger
        if covered and any(known.suppresses(leaf) and not it.options.ignores(leaf) for leaf in it.leaves(path)):
            hidden.append(path)
    for path in dict.fromkeys(hidden):
        yield (
            f"the provider hides a diff in {show(path)}, so replaceOnChanges does not fire and the change is dropped. "
            f"To replace it, use {options_line(Options(trigger=(show(path),)), known.delete_first)}. "
            + _choices(known, path, Intent.IGNORE)
        )


@_rule("options-on-component", "Lifecycle options on a component do not reach its children.", "advisory")
def _on_component(it: Subject, _: Config) -> Findings:
    stated = {
        "ignoreChanges": it.options.ignore,
        "replaceOnChanges": it.options.replace,
        "deleteBeforeReplace": it.delete_before_replace,
    }
    if it.is_component and (names := [name for name, value in stated.items() if value]):
        yield (
            f"its children would change as if {' and '.join(names)} were not set. "
            "Move the option to each child, with transforms=[...] if the component is not yours."
        )


@_catalog_rule("startup-script-given-twice", "A startup script must be given one way only.")
def _script_twice(it: Subject, known: ResourceType) -> Findings:
    given = [show(path) for name, path in it.carriers if name == "startup_script"]
    if len(given) > 1:
        yield f"it has both {' and '.join(given)}, which previews cleanly and then fails. Remove {given[0]}."


@_catalog_rule("startup-script-needs-intent", "A startup script in metadata must have an intent.")
def _script_in_metadata(it: Subject, known: ResourceType) -> Findings:
    for _, path in it.carriers:
        if show(path) in known.next_boot and not it.intent(path):
            yield (
                f"a change to {show(path)} would not run until the next boot. "
                + _choices(known, path, Intent.REPLACE, Intent.IGNORE, Intent.IN_PLACE)
            )


@_catalog_rule("data-volume-deleted", "A data volume must outlive its machine.")
def _volume_deleted(it: Subject, known: ResourceType) -> Findings:
    for path in known.deleting_flags(it.inputs):
        yield f"replacing the machine would delete a volume that should outlive it. Set {show(path)} to false."


@_rule("required-intent", "On stacks that match a pattern, an aspect must have the intent that the config demands.")
def _required(it: Subject, config: Config) -> Findings:
    for demand in config.get("require", ()):
        aspect, wanted = demand["aspect"], Intent(demand["intent"])
        carriers = [path for name, path in it.carriers if name == aspect]
        if not (it.known and fnmatchcase(it.parts.stack, demand.get("stacks", "*"))):
            continue
        if not fnmatchcase(it.known.token, demand.get("types", "*")):
            continue
        if wrong := [path for path in carriers if (it.intent(path) or _by_default(it.known, path)) is not wanted]:
            if stuck := [show(path) for path in wrong if option_for(it.known, show(path), wanted) == Options()]:
                fix = f"Its provider cannot do that with {stuck[0]}, so use another input or add a waiver"
            elif it.is_ours:
                fix = f"Set on_change={{{aspect!r}: {wanted.value!r}}} on its component"
            else:
                fix = f"Use {options_line(options_for(it.known, {aspect: wanted}), it.known.delete_first)}"
            yield f"its {aspect} would not follow the intent {wanted}, which this stack requires. {fix}."


def _by_default(known: ResourceType, path: Path) -> Intent | None:
    """What the provider does unasked, where that is plain from a preview."""
    effect = known.effect_at(path)
    return {Effect.REPLACE: Intent.REPLACE, Effect.RESTART: Intent.IN_PLACE, Effect.ROLL: Intent.IN_PLACE}.get(effect)


@_catalog_rule("component-option-removed", "The children of our components must keep the options that they were given.")
def _option_removed(it: Subject, known: ResourceType) -> Findings:
    if not it.is_ours:
        return
    lost = [f"the intent for {name}" for name in dict.fromkeys(n for n, path in it.carriers if not it.intent(path))]
    held = [*known.always_ignore, *(known.guarded if known.kind != "machine" else ())]
    lost += [f"the ignore of {path}" for path in held if not it.options.ignores(paths.parse(path))]
    # A transform in Python turns false into unset, which matters only where the name is fixed.
    unset_is_safe = it.delete_before_replace is None and not (known.kind == "pool" and it.options.ignores(("name",)))
    if it.delete_before_replace != known.delete_first and (known.delete_first or not unset_is_safe):
        lost.append("the order of its replacement")
    if lost:
        yield (
            f"it has lost {', '.join(lost)}, so the provider would decide what a change does. Remove the "
            "transform that drops the option, or have it return None for this resource. If you declared "
            "the resource yourself, give it a parent that is not our component."
        )
