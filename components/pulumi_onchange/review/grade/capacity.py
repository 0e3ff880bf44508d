"""How many nodes a pool has before and after a change, and in what order they come and go."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ...catalog import Catalog
from ...catalog.pools import Nodes
from ...common import node_counts, paths
from ...common.words import Effect
from ...pulumi_io import Preview, Resource, values
from ..wording import counted
from . import components
from .changes import Change

Counts = Mapping[str, int]
"""By zone."""


def described(changes: Sequence[Change], preview: Preview, catalog: Catalog) -> list[Change]:
    """The same changes, with a note first on each of a pool. Nodes that go from a pool which stays are an outage."""
    pools = {one.urn: nodes for one in changes if one.type in catalog and (nodes := catalog[one.type].nodes)}
    steps = [step for step in preview.steps if step.urn in pools and step.op != "refresh"] if pools else []
    old = {step.urn: step.old for step in steps if step.old and not step.old.condemned}
    condemned = {step.urn: step.old for step in steps if step.old and step.old.condemned}
    new = {step.urn: step.new for step in steps if step.new}
    told = {notice.urn: counts for notice in preview.notices if pools and (counts := node_counts.read(notice.message))}
    is_refreshed = bool(pools) and any(step.op == "refresh" for step in preview.steps)

    def with_its_note(change: Change) -> Change:
        before, live = old.get(change.urn), told.get(change.parent)
        if change.effect is Effect.DELETE and change.urn in condemned:
            before, live = condemned[change.urn], None
        rollout = components.rollout(preview, change.parent)
        pool = _Pool(pools[change.urn], change, before, new.get(change.urn), live, is_refreshed)
        note = " ".join(pool.sentences(bool(rollout and rollout.drains)))
        if pool.shrinks:
            change = replace(change, outage=True, nodes_deleted=pool.going)
        return replace(change, notes=(note, *change.notes), inherited=pool.inherited) if note else change

    return [with_its_note(change) if change.urn in pools else change for change in changes]


@dataclass(frozen=True)
class _Pool:
    nodes: Nodes
    change: Change
    old: Resource | None
    new: Resource | None
    live: node_counts.Counts | None
    """As its component has just counted them."""
    is_refreshed: bool

    def sentences(self, has_rollout: bool) -> Iterator[str]:
        effect, now = self.change.effect, sum(self._now.values())
        if effect is Effect.DELETE and self.old and not self.change.retained:
            yield f"It goes with {counted(now, 'node')}{self._as_of}."
            yield from ["Its pods are moved and checked first."] if has_rollout else ()
        elif effect is Effect.CREATE and self.live and self.new:
            yield f"It starts with {_amount(self._start)}, in place of a pool of {now}."
        elif effect is Effect.REPLACE and self.old and self.new:
            yield f"It has {counted(now, 'node')}{self._as_of}, and the new pool starts with {_amount(self._start)}."
            yield self._order_of_a_replacement(has_rollout)
        elif self.old and self.new and (effect is Effect.ROLL or self.change.outage or self._after != self._before):
            yield from self._in_place()

    @property
    def shrinks(self) -> bool:
        is_kept = self.old and self.new and self.change.effect not in (Effect.REPLACE, Effect.DELETE, Effect.CREATE)
        return bool(is_kept) and (self._after is None or self.going > 0)

    @property
    def inherited(self) -> tuple[str, ...]:
        """The autoscaler changes that size from one preview to the next."""
        key = self.nodes.first_count
        is_as_large = self.live and self.new and self.new.inputs.get(key) == max(self.live.by_zone.values(), default=0)
        return (key,) if is_as_large and self.change.effect in (Effect.REPLACE, Effect.CREATE) else ()

    @property
    def _state(self) -> Mapping[str, object]:
        return {**self.old.inputs, **self.old.outputs} if self.old else {}

    @property
    def _now(self) -> Counts:
        return self.live.by_zone if self.live else self.nodes.stored_counts(self._state)

    @property
    def _is_current(self) -> bool:
        """Whether the count is, which the autoscaler may have changed since the state was written."""
        is_scaled = any(_at(self._state, path) for path in (self.nodes.max_count, self.nodes.max_total))
        return bool(self.live) or self.is_refreshed or not is_scaled

    @property
    def _as_of(self) -> str:
        return "" if self._is_current else " as of the last refresh"

    @cached_property
    def _before(self) -> Counts:
        """Where a maximum changes and the count is old, the most that it could be."""
        most = _most(self.nodes, self._state, len(self._now))
        is_in_doubt = not self._is_current and self._changes(self.nodes.max_count, self.nodes.max_total)
        return dict.fromkeys(self._now, most) if is_in_doubt and most else self._now

    @cached_property
    def _after(self) -> Counts | None:
        """None where the preview hides a value that decides it."""
        nodes, before, inputs = self.nodes, self._before, self.new.inputs if self.new else {}
        changed = [path for path in (nodes.count, nodes.zones, nodes.max_count, nodes.max_total) if self._changes(path)]
        if any(values.is_hidden(leaf) for path in changed for _, leaf in paths.leaves(_at(inputs, path))):
            return None
        mean = sum(before.values()) // max(1, len(before))
        zones = nodes.zones_of(inputs) if nodes.zones in changed else list(before)
        after = {zone: before.get(zone, mean) for zone in zones}
        if nodes.count in changed:
            return dict.fromkeys(after, _number(_at(inputs, nodes.count)))
        total = _number(_at(inputs, nodes.max_total))
        is_capped = changed and (not total or sum(after.values()) > total)
        most = _most(nodes, inputs, len(after)) if is_capped else 0
        return {zone: min(count, most or count) for zone, count in after.items()}

    @property
    def going(self) -> int:
        after = self._after or {}
        return sum(max(0, count - after.get(zone, 0)) for zone, count in self._before.items())

    @property
    def _start(self) -> int | None:
        inputs = self.new.inputs if self.new else {}
        each = inputs.get(self.nodes.count) or inputs.get(self.nodes.first_count)
        if values.is_hidden(each) or values.is_hidden(inputs.get(self.nodes.zones)):
            return None
        if self.live and not inputs.get(self.nodes.zones):
            return _number(each) * self.live.default_zones
        has_named_zones = any(side and side.inputs.get(self.nodes.zones) for side in (self.old, self.new))
        is_placed_as_before = not (has_named_zones or self._changes(self.nodes.location))
        return _number(each) * len(self._now if is_placed_as_before else self.nodes.zones_of(inputs))

    def _order_of_a_replacement(self, has_rollout: bool) -> str:
        if self.change.order == "delete first":
            return "All its nodes are taken away first."
        if has_rollout:
            return "That is made first, and the old one is deleted once its pods have moved and passed the checks."
        return "That is made first, and nothing checks that the pods have moved before the old one is deleted."

    def _in_place(self) -> Iterator[str]:
        before, after = sum(self._before.values()), None if self._after is None else sum(self._after.values())
        if self._before != self._now and self.going:
            yield f"It may have up to {counted(before, 'node')}, and can have {after} afterwards."
            yield f"That deletes up to {self.going}, and evicts their pods."
        elif self._before == self._now or after is None or self.change.effect is Effect.ROLL:
            now = sum(self._now.values())
            kept = now if self._before != self._now and after is not None else after
            yield f"It has {counted(now, 'node')}{self._as_of}, and {_amount(kept)} afterwards."
            yield from (
                [f"That deletes {self.going}, and evicts their pods."] if after is not None and self.going else ()
            )
        if self.change.effect is Effect.ROLL:
            yield self._order_of_a_roll()

    def _order_of_a_roll(self) -> str:
        """The provider sends new upgrade settings last, so the old ones count."""
        upgrades, state = self.nodes.upgrades, self._state
        rolling = [one.at for one in self.change.properties if one.effect is Effect.ROLL]
        follows = [any(paths.overlap(paths.parse(own), at) for own in upgrades.blue_green_for) for at in rolling]
        if _at(state, upgrades.strategy) == upgrades.blue_green and all(follows):
            return "The upgrade is blue-green: as many new nodes are made before any old one is drained."
        surge, unavailable = (_number(_at(state, path)) for path in (upgrades.surge, upgrades.unavailable))
        if not unavailable:
            return f"The upgrade surges: it adds {counted(surge or 1, 'node')} at a time, and then drains as many."
        return f"The upgrade takes nodes away first, up to {unavailable} at a time" + (
            f", and surges by {surge}." if surge else "."
        )

    def _changes(self, *texts: str) -> bool:
        planned = [one.at for one in self.change.properties if not one.dropped]
        return any(paths.overlap(paths.parse(text), at) for text in texts for at in planned)


def _most(nodes: Nodes, pool: Mapping[str, object], zones: int) -> int:
    """In each zone, by the autoscaler's limits. 0 where there are none."""
    total = _number(_at(pool, nodes.max_total))
    return _number(_at(pool, nodes.max_count)) or (max(1, total // max(1, zones)) if total else 0)


def _at(pool: Mapping[str, object], text: str) -> object:
    return values.at(pool, paths.parse(text))


def _number(value: object) -> int:
    return int(value) if isinstance(value, int | float) else 0


def _amount(count: int | None) -> str:
    return "a number that the preview hides" if count is None else str(count)
