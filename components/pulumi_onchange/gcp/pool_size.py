"""How many nodes a new pool starts with. GKE takes one number for all its zones."""

import math
from collections.abc import Mapping, Sequence

from ..catalog.pools import Nodes

Limits = Mapping[str, int]


def of_a_first_pool(nodes: Nodes, limits: Limits, location: str, zones: Sequence[str] | None) -> int | None:
    if not (total := limits.get("total_min_node_count")):
        return limits.get("min_node_count")
    return math.ceil(total / len(nodes.zones_of({nodes.location: location, nodes.zones: zones})))


def of_a_successor(
    old: Mapping[str, int],
    default_zones: Sequence[str],
    limits: Limits | None,
    own_zones: Sequence[str] | None,
    declared: int | None,
) -> int | None:
    """No zone gets fewer nodes than it had, nor the pool as a whole, unless the new limits say so.

    A pod whose disk is in one zone cannot move to another.
    """
    if not old:
        return declared
    limits, zones = limits or {}, own_zones or default_zones
    count = len(zones)
    in_zones_that_stay = [size for zone, size in old.items() if zone in zones]
    wanted = max([*in_zones_that_stay, math.ceil(sum(old.values()) / count)])
    if most := limits.get("max_node_count"):
        wanted = min(wanted, most)
    elif most := limits.get("total_max_node_count"):
        wanted = min(wanted, max(1, most // count))
    return max(wanted, declared or 0) or declared
