"""Turns the steps of a preview into what really happens to each resource."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from ...catalog import Catalog
from ...common import paths, urns
from ...common.paths import Path
from ...common.words import Effect, worst
from ...pulumi_io import SECRET, Preview, Resource, Step
from . import listed, remarks, secrets, unseen
from .changes import KEPT, Change, Property
from .edit import Edit
from .relations import Relations

Steps = Mapping[str, Step]
"""One resource's steps by operation, in the engine's order."""

_LEAVES_THE_CLOUD_ALONE = ("refresh", "read", "read-replacement", "discard", "discard-replaced", "diff")
_ALREADY_DELETED = "An earlier update deleted the old resource and stopped before creating its replacement."
_REPLACING = ("create-replacement", "replace", "import-replacement")
_MADE = {"create": "new", "create-replacement": "replaced", "update": "updated"}
_DELETING = ("delete", "delete-replaced")

# The engine only warns of these in a preview, and then stops the update.
_DOOMED = {
    "inputs to import do not match": "The import fails, because the program differs from what exists in these inputs.",
    "previously-imported resources that still specify an ID may not be replaced": (
        "Pulumi refuses to replace a resource that still has its import id. "
        "Make its inputs match the cloud, or remove the id in a separate update."
    ),
}
_RETRIED = (
    "It failed in an earlier update, and this retry may not fix it. "
    "The state can hold values that were never applied, so review with --refresh."
)
_UNDECIDED = "The provider for this resource has inputs that are not known"


def grade(preview: Preview, catalog: Catalog, relations: Relations) -> list[Change]:
    by_urn: dict[str, dict[str, Step]] = defaultdict(dict)
    for step in preview.steps:
        if _is_in_the_cloud(step) and step.op not in _LEAVES_THE_CLOUD_ALONE:
            by_urn[step.urn][step.op] = step
    grader = _Grader(preview, catalog, relations)
    changes = [change for steps in by_urn.values() for change in grader.changes(steps)]
    return grader.with_what_goes_along(unseen.marked(changes, preview))


class _Grader:
    def __init__(self, preview: Preview, catalog: Catalog, relations: Relations) -> None:
        self._catalog, self._relations, self._sees_all = catalog, relations, preview.detailed
        created = (step for step in preview.steps if step.op == "create")
        self._new_stores = {step.urn for step in created if catalog.holds(_type(step)) == "data"}
        self._made = {step.urn: _MADE[step.op] for step in preview.steps if step.op in _MADE}
        self._warnings: dict[str, str] = defaultdict(str)
        for notice in preview.notices:
            if notice.severity == "warning":
                self._warnings[notice.urn] += notice.message

    def changes(self, steps: Steps) -> Iterator[Change]:
        new = next((step.new for step in steps.values() if step.new), None)
        for change in self._planned(steps):
            if new and change.properties:
                sources = remarks.on_sources(new, (found.at for found in change.properties), self._made)
                change = replace(change, sources=tuple(sources))
            doom = [note for warning, note in _DOOMED.items() if warning in self._warnings.get(change.urn, "")]
            yield replace(change, fails="will", notes=(*doom, *change.notes)) if doom else change

    def _planned(self, steps: Steps) -> Iterator[Change]:
        first = next(iter(steps.values()))
        if len(steps) == 1 and first.op == "same" and first.old and first.new and first.old.inputs == first.new.inputs:
            return
        steps = {op: _without_bookkeeping(step) for op, step in steps.items()}
        facts = self._catalog.get(_type(first))
        # Making or removing one of our own actions does nothing; only its update acts.
        if facts and facts.kind == "action" and "update" not in steps:
            return
        # A replacement that deletes first has a step for that, unless an update that stopped halfway has done it.
        if list(steps) == ["replace", "create-replacement"]:
            yield replace(self._change(steps["create-replacement"], Effect.CREATE), notes=(_ALREADY_DELETED,))
            return
        if replacing := _first_of(steps, _REPLACING):
            yield self._replaced(replacing, steps)
            return
        if deleting := _first_of(steps, _DELETING):
            yield self._deleted(deleting)
        if "create" in steps:
            yield self._created(steps["create"])
        elif "import" in steps:
            yield self._imported(steps)
        elif kept := _first_of(steps, ("update", "same")):
            yield from self._updated(kept)
        elif not deleting and first.op != "remove-pending-replace":
            yield self._change(first, Effect.UNCLASSIFIED)

    def _created(self, step: Step) -> Change:
        new = step.new
        is_empty = not new or any(urn in self._new_stores for urn in new.dependencies)
        return self._change(step, Effect.CREATE, listed.created(self._catalog, new) if new and not is_empty else ())

    def _replaced(self, step: Step, steps: Steps) -> Change:
        change = self._change(step, Effect.REPLACE, self._properties(step, replaced=True, imported="import" in steps))
        facts, notes = self._catalog.get(change.type), list(change.notes)
        if step.old and step.new and step.op != "import-replacement":
            notes[:0] = remarks.on_replacement(facts, step.old, step.new, step.diff)
        ops = [op for op in steps if op in ("create-replacement", "replace", "delete-replaced")]
        order = "create first" if ops[:1] == ["create-replacement"] else "delete first"
        return self._leaving(
            replace(change, notes=tuple(notes), order=order if "create-replacement" in ops else None), step
        )

    def _deleted(self, step: Step) -> Change:
        change = self._change(step, Effect.DELETE)
        if step.old and step.old.condemned:
            change = replace(change, notes=("It was replaced in an earlier update, which stopped before deleting it.",))
        elif step.op == "delete-replaced":
            note = "It is deleted because one of its dependencies is replaced, and this update does not recreate it."
            change = replace(change, notes=(note,))
        return self._leaving(change, step)

    def _leaving(self, change: Change, step: Step) -> Change:
        """Adds what becomes of the old resource."""
        facts, old = self._catalog.get(change.type), step.old
        if old and old.retain_on_delete and change.holds_data and change.effect is Effect.DELETE:
            return replace(change, effect=Effect.NONE, verb=KEPT, retained=True, notes=remarks.on_keeping(facts, old))
        if old and old.retain_on_delete:
            note = "The old one is retained in the cloud, with all that it holds."
            return replace(change, retained=True, notes=(*change.notes, note))
        if not (old and facts):
            return change
        for selector in facts.protected_by:
            for path, flag in selector.find({**old.inputs, **old.outputs}):
                if flag or selector.why:
                    is_on = f"It cannot be deleted while {paths.show(path)} is on. Turn that off in an earlier update."
                    note = selector.why or is_on
                    return replace(change, fails="may" if flag == SECRET else "will", notes=(*change.notes, note))
        unseen = () if self._sees_all else dict.fromkeys(filter(None, (dependent.why for dependent in facts.takes)))
        return replace(change, notes=(*change.notes, *unseen))

    def _imported(self, steps: Steps) -> Change:
        """Older CLIs refuse an import that differs from the program. Newer ones go on to update the resource."""
        step = steps["import"]
        if "update" in steps:
            [change] = self._updated(steps["update"], imported=True)
            return replace(
                change,
                notes=(
                    "It is in the cloud already. The stack takes it over, and changes it to match the program.",
                    *change.notes,
                ),
            )
        differing = [Property(path, Effect.NONE) for path in secrets.public_diff(step, self._catalog.get(_type(step)))]
        return replace(self._change(step, Effect.NONE, differing), verb="imported")

    def _updated(self, step: Step, imported: bool = False) -> Iterator[Change]:
        properties = self._properties(step, imported=imported)
        change = self._change(step, worst(found.effect for found in properties), properties)
        if step.op == "update" and step.old and step.old.init_errors:
            yield replace(change, effect=worst([change.effect, Effect.UPDATE]), notes=(*change.notes, _RETRIED))
        elif properties:
            yield change
        elif step.op == "update":
            yield replace(change, effect=listed.usual_effect(self._catalog, change.type))

    def _properties(self, step: Step, replaced: bool = False, imported: bool = False) -> list[Property]:
        facts = self._catalog.get(_type(step))
        planned = secrets.public_diff(step, facts)
        if not (planned or step.op == "same") and step.old and step.new and not step.old.init_errors:
            planned = dict.fromkeys(_suspects(step.old, step.new, replaced), False)
        if not (step.old and step.new):
            return [
                Property(path, Effect.REPLACE if forces else listed.usual_effect(self._catalog, _type(step), path))
                for path, forces in planned.items()
            ]
        if not facts:
            return list(listed.edited(self._catalog, step.old, step.new, planned, replaced))
        asks_for_use = not replaced and any("in_use" in (*case.when, *case.unless) for case in facts.cases)
        return Edit(
            facts,
            step.old,
            step.new,
            planned,
            replaced,
            imported=imported or bool(step.old.import_id),
            in_use=asks_for_use and self._relations.is_in_use(step.urn, facts),
            undecided=_UNDECIDED in self._warnings.get(step.urn, ""),
        ).properties()

    def _change(self, step: Step, effect: Effect, properties: Iterable[Property] = ()) -> Change:
        resource = step.new or step.old
        return self._change_to(step.urn, resource.parent if resource else "", effect, properties)

    def _change_to(self, urn: str, parent: str, effect: Effect, properties: Iterable[Property] = ()) -> Change:
        parts, ranked = urns.parse(urn), tuple(sorted(properties, key=lambda found: (-found.effect.rank, found.path)))
        facts, holds = self._catalog.get(parts.type), self._catalog.holds(parts.type)
        failures = {found.fails for found in ranked}
        return Change(
            urn,
            parts.type,
            parts.name,
            parent,
            effect,
            noun=facts.noun if facts else None,
            properties=ranked,
            notes=tuple(dict.fromkeys(found.note for found in ranked if found.note)),
            fails="will" if "will" in failures else "may" if "may" in failures else None,
            outage=any(found.outage for found in ranked),
            is_machine=facts.kind in ("machine", "action") if facts else holds == "machine",
            holds_data=holds == "data",
        )

    def with_what_goes_along(self, changes: list[Change]) -> list[Change]:
        """Adds what the cloud deletes by itself, in place of whatever the engine plans for it."""
        going = [change.urn for change in changes if change.destroys]
        seen, taken = set(going), {}
        while going:
            for urn, why in self._relations.taken_with(going.pop()):
                if urn not in seen:
                    seen.add(urn)
                    going.append(urn)
                    change = self._change_to(urn, self._relations.before[urn].parent, Effect.DELETE)
                    taken[urn] = replace(change, notes=(why,))
        return [*taken.values(), *(change for change in changes if change.urn not in taken)]


def _is_in_the_cloud(step: Step) -> bool:
    """A file from which the states were taken out still says what is deleted."""
    sides = [side for side in (step.old, step.new) if side]
    return (not sides or any(side.custom for side in sides)) and not _type(step).startswith("pulumi:")


def _suspects(old: Resource, new: Resource, replaced: bool) -> Iterator[Path]:
    """For a provider that names no path: the inputs that differ, and each secret, since that may differ unseen."""
    for path, _, value in paths.differences(old.inputs, new.inputs):
        if not (replaced and new.is_auto_name(value)):
            yield path
    if not replaced:
        yield from (path for path, leaf in paths.leaves(new.inputs) if leaf == SECRET)


def _without_bookkeeping(step: Step) -> Step:
    old, new = (side and side.without_bookkeeping() for side in (step.old, step.new))
    diff = {path: forces for path, forces in step.diff.items() if not str(path[0]).startswith("__")}
    return step._replace(old=old, new=new, diff=diff)


def _type(step: Step) -> str:
    return urns.parse(step.urn).type


def _first_of(steps: Steps, ops: Iterable[str]) -> Step | None:
    return next((steps[op] for op in ops if op in steps), None)
