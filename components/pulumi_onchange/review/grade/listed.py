"""Grades the inputs of a type that the catalog does not describe, by what it holds and by the cases that it has."""

from collections.abc import Iterator, Mapping

from ...catalog import Catalog, diff
from ...catalog.conditions import Sides
from ...catalog.diff import Difference
from ...common import paths
from ...common.paths import Path
from ...common.words import Effect
from ...pulumi_io import Resource, values
from . import shown
from .changes import Property
from .outcomes import by_cases


def usual_effect(catalog: Catalog, token: str, path: Path = ()) -> Effect:
    return Effect.UPDATE if catalog.is_plain_update(token, path) else Effect.UNCLASSIFIED


def edited(
    catalog: Catalog, old: Resource, new: Resource, planned: Mapping[Path, bool], replaced: bool
) -> Iterator[Property]:
    cases = () if replaced else catalog.cases(new.type)
    sides = Sides(old.inputs, new.inputs, old.outputs)
    for path, forces in planned.items():
        whole = Difference(path, values.at(old.inputs, path), values.at(new.inputs, path))
        usual = Effect.REPLACE if forces else usual_effect(catalog, new.type, path)
        own = [case for case in cases if case.is_about(path, usual)]
        for edit in (diff.between(whole.old, whole.new, path) if own else None) or [whole]:
            graded = by_cases(own, edit, usual, sides, may_replace=True)
            yield graded._replace(values=shown.values_of(edit, None))


def created(catalog: Catalog, new: Resource) -> Iterator[Property]:
    """A new resource can act on an old one, as a lifecycle configuration does on its bucket."""
    cases = [case for case in catalog.cases(new.type) if case.on_create]
    for path in dict.fromkeys(paths.parse(own) for case in cases for own in case.paths):
        edit = Difference(path, None, values.at(new.inputs, path))
        graded = by_cases(cases, edit, Effect.CREATE, Sides({}, new.inputs, {}), may_replace=True)
        if edit.new is not None and (graded.loses_data or graded.outage):
            yield graded._replace(effect=Effect.CREATE)
