"""What one step of a preview changes, property by property."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..catalog import paths
from ..catalog.model import ResourceType
from ..catalog.paths import Path
from ..catalog.words import Effect

_SECRET = "[secret]"


class Property(NamedTuple):
    path: str
    effect: Effect
    dropped: bool = False
    values: tuple[Any, Any] | None = None
    """Old and new, only where the catalog says that they are safe to show."""


def _value(inputs: Any, path: Path) -> Any:
    for step in path:
        if inputs == _SECRET or paths.is_unknown(inputs):
            break
        inputs = paths.children(inputs).get(step)
    return inputs


def _is_secret(value: Any) -> bool:
    return any(leaf == _SECRET for _, leaf in paths.leaves(value))


class Edit:
    """One step's old and new inputs, and the diff that the provider reported for them."""

    def __init__(self, known: ResourceType | None, step: dict[str, Any]) -> None:
        self._known, self._op = known, step["op"]
        self.retains = bool(paths.get(step, ("oldState", "retainOnDelete")))
        self._old = (step.get("oldState") or {}).get("inputs") or {}
        self._live = (step.get("oldState") or {}).get("outputs") or {}
        self._new = (step.get("newState") or {}).get("inputs") or {}
        detailed, forcing = step.get("detailedDiff") or {}, step.get("replaceReasons") or []
        # Each path that the provider reported, and whether it forces the replacement.
        self._reported: dict[Path, bool] = {}
        for text, diff in detailed.items():
            path = self._outside_secrets(paths.parse(text))
            self._reported[path] = self._reported.get(path, False) or "replace" in diff["kind"]
        covered = {path[:1] for path in self._reported}
        for key in (*(step.get("diffReasons") or ()), *forcing):
            if (key,) not in covered:
                self._reported[(key,)] = key in forcing

    def _outside_secrets(self, path: Path) -> Path:
        """The keys of a secret map are secret too. The catalog's own words are not."""
        for length in range(1, len(path)):
            is_named = self._known and self._known.fields_at(path) and not self._known.field_at(path[:length])
            if not is_named and _SECRET in (_value(self._old, path[:length]), _value(self._new, path[:length])):
                return path[:length]
        return path

    def properties(self, replaced: bool) -> tuple[Property, ...]:
        edited = [path for path, *_ in paths.differences(self._old, self._new)]
        reported = self._reported or (dict.fromkeys(edited, False) if self._op != "same" else {})
        found = [found for path, forces in reported.items() for found in self._graded(path, forces)]
        unreported = (path for path in edited if not any(paths.overlap(path, seen) for seen in reported))
        if replaced:
            # A replacement also takes what was ignored until now.
            found += [self._property(path, Effect.REPLACE, False) for path in unreported if self._is_aspect(path)]
        else:
            # The engine's own plan stands: where it does not replace, the catalog's word is out of date.
            found = [p._replace(effect=Effect.UNCLASSIFIED) if p.effect is Effect.REPLACE else p for p in found]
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

    def _is_aspect(self, path: Path) -> bool:
        aspects = self._known.aspects.values() if self._known else ()
        return any(paths.contains(paths.parse(c.path), path) for aspect in aspects for c in aspect.carriers)

    def _property(self, path: Path, effect: Effect, dropped: bool) -> Property:
        field = self._known.field_at(path) if self._known else None
        values = _value(self._old, path), _value(self._new, path)
        is_wanted = self._is_aspect(path) or (self._known and path[0] in self._known.size)
        shown = field and is_wanted and not field.opaque and not _is_secret(list(values)) and values[0] != values[1]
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
        notable = (p for p in properties if p.dropped or p.effect is not Effect.NONE)
        fields = ((p, self._known.field_at(paths.parse(p.path))) for p in notable if self._known)
        return list(dict.fromkeys(f.note for p, f in fields if f and f.note and f.effect is p.effect))

    def starting_size(self) -> Iterator[str]:
        keys = self._known.size if self._known else ()
        now, start = (next((state[key] for key in keys if state.get(key)), 0) for state in (self._live, self._new))
        if isinstance(now, int | float) and isinstance(start, int | float) and start < now:
            yield f"The new pool starts with {start:g} nodes a zone, and the old one has {now:g}."


def _same_items(old: Any, new: Any) -> bool:
    return isinstance(old, list) and isinstance(new, list) and sorted(map(str, old)) == sorted(map(str, new))
