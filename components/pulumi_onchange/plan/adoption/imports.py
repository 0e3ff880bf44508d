"""An import must never disturb a machine, though the engine follows it with an update in the same run."""

from collections.abc import Iterator, Mapping

from ...catalog.intents import Options
from ...catalog.model import ResourceType
from ...common import paths
from ...common.paths import Path
from ...common.words import Effect, Intent
from ..inputs import input_at, plain_at, with_wire_names
from ..lazy import peek
from ..safety import guards
from ..safety.guards import Guard
from ..watches import Watch

_IN_PLACE = (Effect.RESTART, Effect.ROLL, Effect.REBUILD)


def held_paths(facts: ResourceType, inputs: Mapping[str, object], usual: Options, is_whole: bool) -> tuple[str, ...]:
    """What the catalog holds back, what would disturb the machine in place, and plain inputs that would replace it.

    `is_whole` lets the harmless settings through, so that nothing is left for a second update.
    """
    harmless = (text for text in facts.held_on_import if facts.effect_at(paths.parse(text)).rank <= Effect.UPDATE.rank)
    quiet = [*facts.held_on_import] if not is_whole else sorted({*facts.held_on_import} - {*harmless})
    disturbing = (path for path, field in facts.fields.items() if field.effect in _IN_PLACE)
    declared = ((paths.camel(key),) for key in inputs)
    replacing = (path for path in declared if path in facts.fields and facts.fields[path].effect is Effect.REPLACE)
    listed = Options(ignore=(*quiet, *facts.checked_on_import))
    found = [*(_ignorable(path, inputs) for path in disturbing), *replacing]
    # A key of a harmless map can replace the machine too, as a startup script does.
    found += [path for path in map(paths.parse, usual.replace) if len(path) == 2 and _ignorable(path, inputs) == path]
    for aspect in facts.aspects.values():
        # The pack refuses an aspect that is held in only some of the inputs that carry it.
        carriers = [paths.parse(text) for text in aspect.ignore]
        if any(path in found for path in carriers):
            found += [path for path in carriers if input_at(inputs, path) is not None]
    more = (path for path in dict.fromkeys(found) if not (usual | listed).ignores(path))
    return (*listed.ignore, *map(paths.show, more))


def _ignorable(path: Path, inputs: Mapping[str, object]) -> Path:
    """The engine can ignore a key only where its parent is there, and the bridge takes no wildcard."""
    is_in_a_block = len(path) > 1 and path[1] != "*" and isinstance(input_at(inputs, path[:1]), dict)
    return path[:2] if is_in_a_block else path[:1]


def mismatch_guards(
    facts: ResourceType, inputs: Mapping[str, object], watches: list[Watch], usual: Options, now: Options
) -> Iterator[Guard]:
    """Refuses a difference that the import hides, and that would disturb the machine in the next update."""
    by_path = {watch.path: watch for watch in watches}
    quiet = Options(ignore=tuple(facts.held_on_import))
    for path in _declared_paths(facts, inputs):
        if not quiet.ignores(path):
            by_path.setdefault(path, Watch(paths.snake(paths.show(path)), facts, path))
    for path, watch in by_path.items():
        effect = Effect.REPLACE if usual.stamped(path) is Intent.REPLACE else watch.field.effect
        is_disturbing = effect in (*_IN_PLACE, Effect.REPLACE) and not watch.field.live
        if is_disturbing and now.ignores(path) and not usual.ignores(path):
            yield guards.against_mismatch(watch, effect)
    for text in facts.checked_on_import:
        if not usual.ignores(paths.parse(text)):
            yield guards.against_mismatch(Watch(paths.snake(text), facts, paths.parse(text)), Effect.UPDATE)


def _declared_paths(facts: ResourceType, inputs: Mapping[str, object]) -> Iterator[Path]:
    """Each field that the program sets, and each plain one that it leaves unset."""
    for path, _ in paths.leaves(with_wire_names(facts, peek(dict(inputs)))):
        if paths.general(path) in facts.fields:
            yield path
    for key in map(paths.camel, inputs):
        if (key,) in facts.fields and plain_at(inputs, (key,)) is None:
            yield (key,)
