"""How the nodes of a pool are counted, and how the cloud recreates them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..common import paths
from .fields import Entry


@dataclass(frozen=True)
class NodeGroups(Entry):
    """The pool's group of machines in each zone."""

    output: str
    """Has their links."""
    pattern: str
    """Takes the arguments of `function` from a link. One of them is `zone`."""
    function: str
    size: str
    """In the function's answer."""
    not_found: str

    def links(self, state: Mapping[str, object]) -> list[str]:
        found = (link for _, link in paths.leaves(state.get(self.output)))
        return [link for link in found if isinstance(link, str) and self.arguments(link)]

    def arguments(self, link: str) -> dict[str, str]:
        found = re.search(self.pattern, link)
        return found.groupdict() if found else {}


@dataclass(frozen=True)
class Cluster(Entry):
    function: str
    arguments: Mapping[str, str]
    """For each, the pool's input that gives it."""
    pools: str
    """In the answer. That has the cluster's zones where a pool has its own."""


@dataclass(frozen=True)
class Upgrades(Entry):
    """The paths of the settings by which the cloud recreates nodes."""

    strategy: str
    surge: str
    unavailable: str
    blue_green: str
    """The value of `strategy` that asks for it."""
    blue_green_for: Sequence[str]
    """The inputs whose change follows that strategy. Any other surges."""


@dataclass(frozen=True)
class Nodes(Entry):
    label: str
    """The Kubernetes label that has the name of a node's pool."""
    groups: NodeGroups
    cluster: Cluster
    upgrades: Upgrades
    abandoned_if: Mapping[str, str]
    """The values in its state with which the provider leaves it in the cloud, where it would delete it."""
    zones_of_a_region: int
    """How many a regional pool has, unless it or its cluster says otherwise."""
    # The rest are paths. Counts are of the nodes in each zone.
    location: str
    zones: str
    count: str
    first_count: str
    max_count: str
    max_total: str

    def zones_of(self, pool: Mapping[str, object]) -> Sequence[str]:
        """By its inputs or its state. Where those name none, the names are only good for counting."""
        if isinstance(named := pool.get(self.zones), list) and named:
            return [f"zone {at + 1}" if paths.is_unknown(zone) else str(zone) for at, zone in enumerate(named)]
        if links := self.groups.links(pool):
            return list(dict.fromkeys(self.groups.arguments(link)["zone"] for link in links))
        return self._own_zone(pool) or [f"zone {at + 1}" for at in range(self.zones_of_a_region)]

    def cluster_zones(self, cluster: Mapping[str, object]) -> Sequence[str]:
        """A zonal cluster lists only the zones beside its own."""
        named = (str(zone) for _, zone in paths.leaves(cluster.get(self.zones)) if zone)
        return list(dict.fromkeys([*self._own_zone(cluster), *named]))

    def _own_zone(self, placed: Mapping[str, object]) -> list[str]:
        location = str(placed.get(self.location))
        return [location] if location.count("-") > 1 and not paths.is_unknown(location) else []

    def stored_counts(self, state: Mapping[str, object]) -> dict[str, int]:
        """By zone. A state has only their mean, as of the last update or refresh."""
        counts = (state.get(key) for key in (self.count, self.first_count))
        each = next((int(count) for count in counts if isinstance(count, int | float)), 0)
        return dict.fromkeys(self.zones_of(state), each)
