"""Rules about what a change would do where no intent, or the wrong one, is stated."""

from collections.abc import Iterator, Sequence

from ...catalog.intents import Options, option_for, options_for
from ...catalog.model import ResourceType
from ...common import paths
from ...common.paths import Path, show
from ...common.words import Effect, Intent
from ..findings import Finding, choices, fix, ignoring
from ..subject import Subject

_ANY_INTENT = (Intent.REPLACE, Intent.IGNORE, Intent.IN_PLACE)
_NO_LATER_BOOT = (Effect.REPLACE, Effect.REBUILD, None)
_PLAIN_IN_A_PREVIEW = {Effect.REPLACE: Intent.REPLACE, Effect.RESTART: Intent.IN_PLACE, Effect.ROLL: Intent.IN_PLACE}


def disk_wipe(it: Subject, facts: ResourceType) -> Iterator[Finding]:
    for _, path in it.carriers:
        if it.effect_at(path) is Effect.REBUILD and not it.intent(path):
            text = f"a change to {show(path)} would wipe its disk, and the preview would call that an update."
            yield Finding(text, choices(facts, path, *_ANY_INTENT))


def dropped_change(it: Subject, facts: ResourceType) -> Iterator[Finding]:
    for _, path in it.carriers:
        intent = it.intent(path)
        if _is_among(path, facts.first_boot) and not intent and it.effect_at(path) not in _NO_LATER_BOOT:
            text = f"a change to {show(path)} would be silently dropped, since it runs only at the first boot."
            yield Finding(text, choices(facts, path, *_ANY_INTENT))
        if facts.effect_at(path) is Effect.REBUILD or (intent and (it.is_ours or intent is not Intent.IN_PLACE)):
            continue
        if any(facts.effect_at(leaf) is Effect.NONE for leaf in it.open_leaves(path)):
            text = f"a change to {show(path)} would be silently dropped."
            yield Finding(text, choices(facts, path, Intent.REPLACE, Intent.IGNORE))


def script_without_intent(it: Subject, facts: ResourceType) -> Iterator[Finding]:
    for _, path in it.carriers:
        if _is_among(path, facts.next_boot) and not it.intent(path):
            text = f"a change to {show(path)} would not run until the next boot."
            yield Finding(text, choices(facts, path, *_ANY_INTENT))


def ignore_covers_part(it: Subject, facts: ResourceType) -> Iterator[Finding]:
    for name, path in it.carriers:
        aspect = facts.aspects[name]
        if not aspect.one_value or it.options.ignores(path):
            continue
        others = [paths.parse(carrier.path) for carrier in aspect.carriers if not carrier.when]
        others += [other for other_name, other in it.carriers if other_name == name]
        if ignored := next(filter(it.options.ignores, others), None):
            text = f"{show(ignored)} is ignored, but {show(path)} also sets its {name}, and is not ignored."
            yield Finding(text, [f"Add {ignoring(path)}"])


def replace_cannot_fire(it: Subject, facts: ResourceType) -> Iterator[Finding]:
    named = [paths.parse(text) for text in it.options.replace]
    hidden = [path for path in named if facts.suppresses(path)]
    for _, path in it.carriers:
        relies_on_it = any(paths.contains(own, path) for own in named) and not _is_among(path, it.options.trigger)
        if relies_on_it and any(map(facts.suppresses, it.open_leaves(path))):
            hidden.append(path)
    for path in dict.fromkeys(hidden):
        yield Finding(
            f"the provider hides a diff in {show(path)}, so replaceOnChanges does not fire and the change is dropped.",
            [fix("replace it", Options(trigger=(show(path),)), facts), *choices(facts, path, Intent.IGNORE)],
        )
    for path in () if facts.nested_diffs or it.is_ours else named:
        needs_the_option = any(leaf.effect is not Effect.REPLACE for leaf in facts.fields_at(path))
        if len(path) > 1 and needs_the_option and path not in hidden and path[:1] not in named:
            yield Finding(
                f"the provider reports changes by top-level input, so replaceOnChanges on {show(path)} does not fire.",
                [fix("replace it", Options(replace=(show(path[:1]),)), facts)],
            )


def required_intent(it: Subject, facts: ResourceType) -> Iterator[Finding]:
    for aspect, wanted in it.requirements:
        wrong = [path for name, path in it.carriers if name == aspect and not _follows(it, path, wanted)]
        if not wrong:
            continue
        if stuck := [path for path in wrong if option_for(facts, show(path), wanted) == Options()]:
            remedy = f"Its provider cannot do that with {show(stuck[0])}, so use another input or add a waiver."
        elif it.is_ours:
            remedy = f"Set on_change={{{aspect!r}: {wanted.value!r}}} on its component."
        else:
            remedy = fix("meet that", options_for(facts, {aspect: wanted}), facts)
        text = f"its {aspect} would not follow the intent {wanted}, which this stack requires."
        yield Finding(text, [remedy])


def _follows(it: Subject, path: Path, wanted: Intent) -> bool:
    if it.is_released(path):
        return wanted is Intent.IGNORE
    if stated := it.intent(path):
        return stated is wanted
    effect = it.effect_at(path)
    return _PLAIN_IN_A_PREVIEW.get(effect) is wanted if effect else wanted is not Intent.IGNORE


def _is_among(path: Path, texts: Sequence[str]) -> bool:
    return any(paths.contains(paths.parse(text), path) for text in texts)
