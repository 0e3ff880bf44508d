"""How much of each component is down during the update."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...catalog import Catalog
from ...common import urns
from ...common.words import Effect
from ...pulumi_io import Preview
from . import components
from .changes import Change
from .components import Rollout
from .relations import Relations


@dataclass(frozen=True)
class Outage:
    urn: str
    members: int | None
    """How many the component has now. None where the preview lacks its unchanged members."""
    down: int
    removed: int
    rollout: Rollout | None
    cascades: bool
    """The engine deletes members itself, ahead of the component's pacing, to replace something that they depend on."""
    is_forced: bool = False
    """Members go down for no edit of the program, beside a harmless edit for which the component lets them all go."""
    detaches_at_once: bool = False
    """Members lose volumes after the program's end, when only a drain can hold the engine back."""

    @property
    def name(self) -> str:
        return urns.parse(self.urn).name

    @property
    def at_once(self) -> int:
        is_paced = not (self.cascades or self.is_forced or self.detaches_at_once)
        limit = self.rollout.limit if self.rollout and is_paced else None
        return min(self.down, limit or self.down)


def outages(preview: Preview, changes: Sequence[Change], catalog: Catalog, relations: Relations) -> Iterator[Outage]:
    down: dict[str, set[str]] = defaultdict(set)
    removed: dict[str, set[str]] = defaultdict(set)
    for change in changes:
        for machine in _machines_disturbed(change, catalog, relations):
            component = change.parent if machine == change.urn else relations.before[machine].parent
            if urns.is_component(urns.parse(machine).parent_type):
                (removed if change.effect is Effect.DELETE and change.is_machine else down)[component].add(machine)
    in_turn = (one for one in changes if one.effect is not Effect.DELETE)
    disturbed_in_turn = {machine for one in in_turn for machine in _machines_disturbed(one, catalog, relations)}
    if not (down or removed):
        return
    parents = {step.urn: step.new.parent for step in preview.steps if step.new}
    sizes = Counter(
        parents.get(urn, old.parent) for urn, old in relations.before.items() if _is_machine(old.type, catalog)
    )
    deleted_first = {change.urn: change.parent for change in changes if change.order == "delete first"}
    for urn in sorted({*down, *removed}):
        size = sizes[urn] if preview.detailed and sizes[urn] else None
        # A bare metal server and its reload are one member.
        count = min(len(down[urn] - removed[urn]), size or len(down[urn]))
        cascades = any(_is_deleted_by_a_cascade(machine, deleted_first, relations) for machine in down[urn])
        is_forced = not components.has_hooks(preview, urn) and _is_forced_beside_an_edit(urn, changes, preview)
        rollout = components.rollout(preview, urn)
        detaches_at_once = not (rollout and rollout.drains) and bool(down[urn] - removed[urn] - disturbed_in_turn)
        yield Outage(urn, size, count, len(removed[urn]), rollout, cascades, is_forced, detaches_at_once)


def _is_forced_beside_an_edit(component: str, changes: Sequence[Change], preview: Preview) -> bool:
    """A program is not told of `--replace`, so a member that seems to get only a harmless edit takes no turn."""
    own = [change for change in changes if change.parent == component]
    forced = {
        change.urn
        for change in own
        if change.is_machine and change.effect is Effect.REPLACE
        if all(found.at == ("id",) or found.effect.rank <= Effect.UPDATE.rank for found in change.properties)
    }
    sides = ((step.old, step.new) for step in (preview.steps if forced else ()) if step.urn in forced)
    is_edited = any(
        old and new and old.without_bookkeeping().inputs != new.without_bookkeeping().inputs for old, new in sides
    )
    return is_edited or (bool(forced) and any(change.effect in (Effect.CREATE, Effect.UPDATE) for change in own))


def _machines_disturbed(change: Change, catalog: Catalog, relations: Relations) -> list[str]:
    if change.is_machine:
        return [change.urn] if change.at_worst.rank >= Effect.RESTART.rank else []
    holders = relations.holders(change.urn) if change.outage else []
    if change.destroys and change.type in catalog and catalog[change.type].attaches_volume:
        holders = list(relations.before[change.urn].dependencies) if change.urn in relations.before else []
    return [urn for urn in holders if urn in relations.before and _is_machine(relations.before[urn].type, catalog)]


def _is_machine(token: str, catalog: Catalog) -> bool:
    return token in catalog and catalog[token].kind == "machine"


def _is_deleted_by_a_cascade(machine: str, deleted_first: dict[str, str], relations: Relations) -> bool:
    """Whether a chain of delete-first replacements leads from the machine to something outside its component."""
    chain, seen = [machine] if machine in deleted_first else [], {machine}
    while chain:
        urn = chain.pop()
        if deleted_first[urn] != deleted_first[machine]:
            return True
        resource = relations.before.get(urn)
        further = {used for used in (resource.dependencies if resource else ()) if used in deleted_first} - seen
        chain += further
        seen |= further
    return False
