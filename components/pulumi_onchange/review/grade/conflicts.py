"""Steps that fail because of another resource: what they ask for is still taken, or what they delete is still used."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...catalog import Catalog, directions
from ...catalog.model import ResourceType
from ...common import paths, urns
from ...common.paths import Path
from ...common.words import Effect
from ...pulumi_io import Preview, Resource, values
from ...pulumi_io.model import Values
from .changes import Change, Failure
from .relations import Relations

_MAKING = ("create", "create-replacement", "update")


class _Claim(NamedTuple):
    """Something that only one resource of a type can have."""

    type: str
    what: str
    value: str
    scope: tuple[object, ...]


def foretold(changes: Sequence[Change], preview: Preview, catalog: Catalog, relations: Relations) -> list[Change]:
    if not changes:
        return []
    update = _Update(changes, preview, catalog, relations)
    return [_failing(change, list(update.failures(change))) for change in changes]


def _failing(change: Change, failures: Sequence[tuple[Failure, str]]) -> Change:
    if not failures:
        return change
    is_sure = "will" in (change.fails, *(fails for fails, _ in failures))
    notes = dict.fromkeys((*(note for _, note in failures), *change.notes))
    return replace(change, fails="will" if is_sure else "may", notes=tuple(notes))


class _Update:
    def __init__(self, changes: Sequence[Change], preview: Preview, catalog: Catalog, relations: Relations) -> None:
        self._catalog, self._relations = catalog, relations
        self._changes = {change.urn: change for change in changes}
        self._after = {step.urn: step.new for step in preview.steps if step.new and step.op in _MAKING}
        # A replacement that deletes first has no step for that where an earlier update has done it.
        gone = {urn for urn, old in relations.before.items() if old.pending_replacement or old.external}
        gone |= {change.urn for change in changes if change.effect is Effect.CREATE}
        self._cascading = {s.urn for s in preview.steps if s.op == "delete-replaced" and s.urn not in self._after}
        self._shared = {name for one in (relations.before | self._after).values() for name in self._shared_as(one)}
        self._holders: dict[_Claim, list[str]] = defaultdict(list)
        types = {resource.type for resource in self._after.values()}
        for urn, old in relations.before.items():
            if old.type in types and urn not in gone:
                for claim in self._claims(old, is_made=True):
                    self._holders[claim].append(urn)
        self._first_to_ask: dict[_Claim, str] = {}

    def failures(self, change: Change) -> Iterator[tuple[Failure, str]]:
        if not (facts := self._catalog.get(change.type)):
            return
        if new := self._after.get(change.urn):
            for claim, path in self._claims(new, is_made=False).items():
                yield from self._taken(change, claim, path, facts)
        if change.destroys:
            yield from self._still_used(change, facts)

    def _taken(self, change: Change, claim: _Claim, path: Path, facts: ResourceType) -> Iterator[tuple[Failure, str]]:
        asked, is_name = f"its `{paths.show(path)}`", claim.what == "name"
        holders = self._holders.get(claim, [])
        if change.urn in holders:
            # A provider's own settings can move a resource, with no input that says so.
            if any(
                found.at[0] == "provider" or (is_name and found.at[0] in facts.name_scope)
                for found in change.properties
            ):
                return
            if change.effect is Effect.REPLACE and change.retained:
                yield "will", f"The old {facts.noun} is retained, and so keeps {asked}. Give the new one another."
            elif change.effect is Effect.REPLACE and change.order == "create first":
                fix = "Add delete_before_replace=True"
                if is_name and facts.kind in ("pool", "template", "volume", "store"):
                    fix = f"Give it another, or remove `{paths.show(path)}` so that Pulumi picks one"
                yield "will", f"It is created first, while the old {facts.noun} still has {asked}. {fix}."
            return
        for urn in holders:
            other, theirs = f"`{urns.parse(urn).name}`", self._changes.get(urn)
            if theirs and theirs.effect is Effect.DELETE and urn in self._cascading:
                continue
            if theirs and (theirs.effect is Effect.DELETE or theirs.retained) and urn not in self._after:
                fix = f"If this is the same {facts.noun} under a new name, add the old name to its aliases."
                when = "is retained in the cloud" if theirs.retained else "is deleted only at the end of the update"
                yield "will", f"{other} still has {asked}, and {when}. {fix} Otherwise, free that in an earlier update."
            elif urn not in self._after or claim in self._claims(self._after[urn], is_made=False):
                yield "will", f"{other} has {asked} already."
            elif theirs and theirs.order == "create first":
                yield "will", f"The old {other} has {asked} until the end of the update. Free that in an earlier one."
            elif not self._waits_for(change.urn, urn):
                yield "may", f"{other} gives up {asked} in the same update, perhaps too late. Add that to depends_on."
        if not holders and (first := self._first_to_ask.setdefault(claim, change.urn)) != change.urn:
            yield "will", f"`{urns.parse(first).name}` asks for {asked} too."

    def _waits_for(self, urn: str, other: str) -> bool:
        """Our components order their own members."""
        new = self._after[urn]
        is_paced = urns.is_component(urns.parse(urn).parent_type) and new.parent == self._after[other].parent
        return is_paced or other in new.dependencies

    def _still_used(self, change: Change, facts: ResourceType) -> Iterator[tuple[Failure, str]]:
        for urn in self._relations.users(change.urn, facts.kept_by):
            theirs, user = self._changes.get(urn), f"`{urns.parse(urn).name}`"
            if change.order == "delete first" and not (
                theirs and (theirs.order == change.order or urn in self._cascading)
            ):
                fix = f"Remove `{facts.name_input}`, so that Pulumi picks one and creates the new {facts.noun} first."
                yield "will", f"It is deleted first, while {user} still uses it. {fix}"
            elif not theirs:
                yield "will", f"It cannot be deleted while {user} uses it."

    def _shared_as(self, volume: Resource) -> list[str]:
        """The names of a volume that several machines can hold at once."""
        old, facts = self._relations.before.get(volume.urn, volume), self._catalog.get(volume.type)
        state = {"id": old.id, **old.outputs, **volume.inputs}
        if not (facts and any(flag for selector in facts.multi_attach for _, flag in selector.find(state))):
            return []
        return [directions.last_name(state[key]) for key in facts.known_as if state.get(key)]

    def _claims(self, resource: Resource, is_made: bool) -> dict[_Claim, Path]:
        """What the preview hides is taken to be free."""
        if not (facts := self._catalog.get(resource.type)):
            return {}
        # Each release of a default provider has another name.
        provider = resource.provider.rpartition("::")[0]
        provider = "" if provider.rpartition("::")[2].startswith("default") else provider
        claims = {}
        for what, path, value, scope in _asked_for(facts, resource.inputs, resource.outputs if is_made else {}):
            if what == "held" and directions.last_name(value) in self._shared:
                continue
            if value and not any(map(values.is_hidden, (value, *scope))):
                where = tuple(directions.last_name(one) if one else "" for one in scope)
                claims[_Claim(resource.type, what, _short(value, what), (provider, *where))] = path
        return claims


def _asked_for(
    facts: ResourceType, inputs: Values, outputs: Values
) -> Iterator[tuple[str, Path, object, list[object]]]:
    def at(texts: Sequence[str], place: Path = ()) -> list[object]:
        return [values.at(inputs, paths.beside(paths.parse(text), place)) for text in texts]

    if facts.unique_name:
        name = outputs.get(facts.name_input) or inputs.get(facts.name_input)
        yield "name", (facts.name_input,), name, at(facts.name_scope)
    if facts.identity and all(identity := at(facts.identity)):
        yield "identity", paths.parse(facts.identity[-1]), identity[-1], identity[:-1]
    for selector in facts.exclusive:
        for place, held in selector.find(inputs):
            for _, value in paths.leaves(held):
                yield "held", place, value, at(selector.within, place)
        # An address that the cloud picked is as taken as one that was asked for.
        for place, held in selector.find(outputs):
            if isinstance(held, str) and not selector.when and paths.get(inputs, place[:-1]) is not None:
                yield "held", place, held, at(selector.within, place)


def _short(value: object, what: str) -> str:
    return str(value) if what == "name" else directions.last_name(value)
