"""The arguments that mean the same on every component, and go onto its children: `instance_args` and `names`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..catalog import Catalog
from ..catalog.model import ResourceType
from ..common import paths
from ..common.paths import Path
from ..common.problems import Problem, suggest
from .inputs import with_wire_names
from .layout import Child, Layout, Member
from .lazy import Lazy, peek

_ARGUMENT = "instance_args"
_MAX_DEPTH = 10


def problems(facts: ResourceType, owned: Mapping[str, str | None], spec: Mapping[str, object]) -> Iterator[Problem]:
    """`owned` has the inputs that the component sets, each with the argument that steers it, if any does."""
    return problems_in(facts, owned, spec.get(_ARGUMENT, {}), (_ARGUMENT,))


def problems_in(facts: ResourceType, owned: Mapping[str, str | None], inputs: object, at: Path) -> Iterator[Problem]:
    """For any argument that passes inputs on to a child."""
    given = with_wire_names(facts, inputs)
    for path, value in _entries(facts, given):
        where = paths.show((*at, *(paths.snake(step) if isinstance(step, str) else step for step in path)))
        taken = [argument for text, argument in owned.items() if paths.overlap(paths.parse(text), path)]
        if not facts.fields_at(path):
            yield Problem(where, _no_such_input(facts, path))
        elif not facts.field_at(path) and not isinstance(value, Lazy | dict | list):
            yield Problem(where, "is a block. Give it as plain dicts and lists, and not as a class of the SDK.")
        elif taken and not facts.field_at(path) and isinstance(value, Lazy):
            yield Problem(where, "cannot be one Output, because the component sets a part of it. Give a plain dict.")
        elif taken and value not in ({}, []):
            yield Problem(where, f"is set by the component. {f'Use {taken[0]}.' if taken[0] else 'Remove it.'}")
    for path in facts.deleting_flags(peek(given)):
        reason = f"would delete with the {facts.noun} a volume that should outlive it. Remove it."
        yield Problem(f"{paths.show(at)}.{paths.snake(paths.show(path))}", reason)


def applied(catalog: Catalog, machine_type: str, layout: Layout, spec: Mapping[str, object]) -> Layout:
    facts, names = catalog[machine_type], paths.children(spec.get("names"))
    given = with_wire_names(facts, spec.get(_ARGUMENT, {}))
    if not (given or names):
        return layout
    passed = [path for path, _ in _entries(facts, given)]

    def of_child(child: Child) -> Child:
        inputs, name_input = dict(child.inputs), catalog[child.type].name_input
        if (name := inputs.get(name_input)) in names:
            inputs[name_input] = names[name]
        if child.type != machine_type:
            return replace(child, inputs=inputs)
        return replace(child, inputs=paths.children(_merged(facts, inputs, given, ())), passed=passed)

    def of_member(member: Member) -> Member:
        return replace(member, children=list(map(of_child, member.children)))

    return replace(layout, members=list(map(of_member, layout.members)), shared=of_member(layout.shared))


def with_passed(facts: ResourceType, ours: Mapping[str, object], theirs: object) -> Mapping[str, object]:
    return paths.children(_merged(facts, ours, with_wire_names(facts, theirs), ()))


def named(catalog: Catalog, layout: Layout) -> set[str]:
    """The keys that `names` may have. It is for the layout as it is before they are applied."""
    children = (child for member in (layout.shared, *layout.members) for child in member.children)
    names = (child.inputs.get(catalog[child.type].name_input) for child in children)
    return {*(name for name in names if isinstance(name, str)), *layout.more_names}


def _entries(facts: ResourceType, value: object, at: Path = ()) -> Iterator[tuple[Path, object]]:
    """Down to each field, to an empty block, or to the first step that names no input."""
    is_block = not at or (facts.fields_at(at) and not facts.field_at(at))
    if is_block and paths.children(value) and len(at) < _MAX_DEPTH:
        for key, member in paths.children(value).items():
            yield from _entries(facts, member, (*at, key))
    elif at and value is not None:
        yield at, value


def _no_such_input(facts: ResourceType, path: Path) -> str:
    parent = paths.general(path[:-1])
    steps = {str(field[len(parent)]) for field in facts.fields if field[: len(parent)] == parent}
    if steps == {"*"}:
        return "is in a block that can repeat. Put the block in a list."
    if isinstance(path[-1], int):
        return "is in a block that cannot repeat. Give one dict, and not a list."
    return f"is no input of the {facts.noun}. {suggest(path[-1], sorted(map(paths.snake, steps)))}"


def _merged(facts: ResourceType, ours: object, theirs: object, at: Path) -> object:
    """Ours has Python's names, and so has the result."""
    if theirs is None:
        return ours
    if at and (facts.field_at(at) or isinstance(theirs, Lazy)):
        return theirs
    own, given = paths.children(ours), paths.children(theirs)
    if isinstance(theirs, list):
        return [_merged(facts, own.get(index), given.get(index), (*at, index)) for index in {**own, **given}]
    more = {paths.snake(key): _merged(facts, own.get(paths.snake(key)), given[key], (*at, key)) for key in given}
    return {**own, **more}
