"""Grades the steps of a preview by what they really do."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from .. import catalog
from ..catalog import paths
from ..catalog.model import ResourceType
from ..catalog.paths import Path
from ..catalog.words import Effect, worst

_SECRET = "[secret]"
_NOT_OURS_TO_CHANGE = ("refresh", "read", "read-replacement", "discard", "discard-replaced")


class Property(NamedTuple):
    path: str
    effect: Effect
    dropped: bool = False
    values: tuple[Any, Any] | None = None
    """Old and new, only where the catalog says that they are safe to show."""


@dataclass(frozen=True)
class Change:
    urn: str
    type: str
    name: str
    effect: Effect
    properties: tuple[Property, ...] = ()
    order: str | None = None
    notes: tuple[str, ...] = ()
    parent: str = ""
    target: Any = None
    """The new inputs. They are never shown; an acceptance is tied to their digest."""

    @property
    def noun(self) -> str:
        known = catalog.types().get(self.type)
        return known.noun if known else "resource"

    @property
    def is_machine(self) -> bool:
        known = catalog.types().get(self.type)
        return bool(known and known.kind == "machine")


def grade(steps: list[dict[str, Any]]) -> list[Change]:
    by_urn: dict[str, dict[str, Any]] = {}
    for step in steps:
        if step["op"] not in _NOT_OURS_TO_CHANGE:
            by_urn.setdefault(step["urn"], {})[step["op"]] = step
    changes = (change for ops in by_urn.values() for change in _changes(ops))
    return sorted(changes, key=lambda change: (-change.effect.rank, change.urn))


def _changes(ops: dict[str, Any]) -> Iterator[Change]:
    """The changes to one resource, from its steps by operation."""
    replacing = ops.get("create-replacement") or ops.get("replace") or ops.get("import-replacement")
    step = replacing or ops.get("update") or ops.get("same") or next(iter(ops.values()))
    state = step.get("newState") or step.get("oldState") or {}
    _, _, types, name = step["urn"].split("::", 3)
    token = types.rpartition("$")[2]
    known = catalog.types().get(token)
    if not state.get("custom", True) or token.startswith("pulumi:"):
        return
    # Making or removing one of our own actions does nothing; only its update acts.
    if known and known.kind == "action" and step["op"] != "update":
        return

    def change(effect: Effect, *notes: str, **more: Any) -> Change:
        parent, target = state.get("parent", ""), state.get("inputs")
        return Change(step["urn"], token, name, effect, notes=notes, parent=parent, target=target, **more)

    if replacing:
        edit = _Edit(known, replacing)
        properties = edit.properties(replaced=True)
        notes = [*edit.oddities(), *edit.catalog_notes(properties), *edit.starting_size()]
        yield change(Effect.REPLACE, *notes, properties=properties, order=_order(list(ops)))
        return
    if "delete" in ops or "delete-replaced" in ops:
        yield change(Effect.DELETE, *(["It is retained in the cloud."] if state.get("retainOnDelete") else []))
    if "create" in ops:
        yield change(Effect.CREATE)
    elif step["op"] == "import":
        yield change(Effect.NONE, "It is imported as it is.")
    elif step["op"] in ("update", "same"):
        edit = _Edit(known, step)
        properties = edit.properties(replaced=False)
        if properties:
            effect = worst(found.effect for found in properties)
            yield change(effect, *edit.catalog_notes(properties), properties=properties)
        elif step["op"] == "update":
            yield change(Effect.UNCLASSIFIED)
    elif step["op"] not in ("delete", "delete-replaced", "remove-pending-replace"):
        yield change(Effect.UNCLASSIFIED)


def _order(ops: list[str]) -> str | None:
    if "create-replacement" not in ops:
        return None
    return "create first" if ops[0] == "create-replacement" else "delete first"


def _value(inputs: Any, path: Path) -> Any:
    for step in path:
        if inputs == _SECRET or paths.is_unknown(inputs):
            break
        inputs = paths.children(inputs).get(step)
    return inputs


def _is_secret(value: Any) -> bool:
    return any(leaf == _SECRET for _, leaf in paths.leaves(value))


class _Edit:
    """One step's old and new inputs, and the diff that the provider reported for them."""

    def __init__(self, known: ResourceType | None, step: dict[str, Any]) -> None:
        self._known, self._op = known, step["op"]
        self._old = (step.get("oldState") or {}).get("inputs") or {}
        self._live = (step.get("oldState") or {}).get("outputs") or {}
        self._new = (step.get("newState") or {}).get("inputs") or {}
        detailed, forcing = step.get("detailedDiff") or {}, step.get("replaceReasons") or []
        # Each path that the provider reported, and whether it forces the replacement.
        self._reported = {paths.parse(text): "replace" in diff["kind"] for text, diff in detailed.items()}
        covered = {path[:1] for path in self._reported}
        for key in (*(step.get("diffReasons") or ()), *forcing):
            if (key,) not in covered:
                self._reported[(key,)] = key in forcing

    def properties(self, replaced: bool) -> tuple[Property, ...]:
        edited = [path for path, *_ in paths.differences(self._old, self._new)]
        reported = self._reported or (dict.fromkeys(edited, False) if self._op != "same" else {})
        found = [found for path, forces in reported.items() for found in self._graded(path, forces)]
        if not replaced:
            # The engine's own plan stands: where it does not replace, the catalog's word is out of date.
            found = [p._replace(effect=Effect.UNCLASSIFIED) if p.effect is Effect.REPLACE else p for p in found]
            unreported = (path for path in edited if not any(paths.overlap(path, seen) for seen in reported))
            found += [self._property(path, Effect.NONE, True) for path in unreported if self._is_lost(path)]
        return tuple(sorted(found, key=lambda p: (-p.effect.rank, p.path)))

    def _graded(self, path: Path, forces: bool) -> Iterator[Property]:
        known = self._known
        if not known:
            yield Property(paths.show(path), Effect.REPLACE if forces else Effect.UNCLASSIFIED)
            return
        effects = {path: known.effect_at(path)}
        old, new = _value(self._old, path), _value(self._new, path)
        if not known.field_at(path) and _SECRET not in (old, new):
            # Some providers report only the top-level key.
            old = _value(self._live, path) if old == new else old
            edits = (edit for edit in paths.differences(old, new, path) if edit[2] or _value(self._old, edit[0]))
            effects = {edit[0]: known.outcome(*edit).effect for edit in edits} or effects
        if forces and Effect.REPLACE not in effects.values():
            effects = dict.fromkeys(effects, Effect.REPLACE)
        for at, effect in effects.items():
            field = known.field_at(at)
            if field and field.live and self._live.get(field.live) == new != _SECRET:
                yield self._property(at, Effect.NONE, False)
            else:
                local = all(leaf.dropped == "local" for leaf in known.fields_at(at))
                yield self._property(at, effect, effect is Effect.NONE and not local)

    def _is_lost(self, path: Path) -> bool:
        """Whether an edit with no diff leaves the machine other than the program now says."""
        old, new, live = (_value(inputs, path) for inputs in (self._old, self._new, self._live))
        reordered = isinstance(path[-1], int) and _same_items(*(_value(i, path[:-1]) for i in (self._old, self._new)))
        return bool(self._known and self._known.fields_at(path)) and not (
            reordered or new == live or _SECRET in (old, new) or not (new or live)
        )

    def _property(self, path: Path, effect: Effect, dropped: bool) -> Property:
        field = self._known.field_at(path) if self._known else None
        values = _value(self._old, path), _value(self._new, path)
        aspects = self._known.aspects.values() if self._known else ()
        carried = any(paths.contains(paths.parse(c.path), path) for aspect in aspects for c in aspect.carriers)
        shown = field and carried and not field.opaque and not _is_secret(list(values)) and values[0] != values[1]
        return Property(paths.show(path), effect, dropped, values if shown else None)

    def oddities(self) -> Iterator[str]:
        if ("provider",) in self._reported:
            yield "Its provider has changed."
            return
        causes = [path for path, forces in self._reported.items() if forces and path != ("id",)]
        pairs = [(_value(self._old, path), _value(self._new, path)) for path in causes or [()]]
        if any(_is_secret(list(pair)) for pair in pairs):
            return
        generated = [(key,) for key in self._new.get("__defaults", ["name"])] if not causes else []
        edits = [edit[1:] for pair in pairs for edit in paths.differences(*pair) if edit[0] not in generated]
        if not edits:
            yield "No input changed: look for drift, a trigger, a provider upgrade or --replace."
        elif all(isinstance(a, str) and isinstance(b, str) and a.split() == b.split() for a, b in edits):
            yield "Only whitespace changed."

    def catalog_notes(self, properties: tuple[Property, ...]) -> list[str]:
        notable = (p for p in properties if p.dropped or p.effect.rank >= Effect.RESTART.rank)
        fields = ((p, self._known.field_at(paths.parse(p.path))) for p in notable if self._known)
        return list(dict.fromkeys(f.note for p, f in fields if f and f.note and f.effect is p.effect))

    def starting_size(self) -> Iterator[str]:
        keys = self._known.size if self._known else ()
        now, start = (next((state[key] for key in keys if state.get(key)), 0) for state in (self._live, self._new))
        if isinstance(now, int | float) and isinstance(start, int | float) and start < now:
            yield f"The new pool starts with {start:g} nodes a zone, and the old one has {now:g}."


def _same_items(old: Any, new: Any) -> bool:
    return isinstance(old, list) and isinstance(new, list) and sorted(map(str, old)) == sorted(map(str, new))
