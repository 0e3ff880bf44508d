"""An instance's place in the unmanaged instance group of its zone."""

import re
from collections.abc import Iterator, Mapping

from ..catalog.intents import Options
from ..common import paths
from ..common.problems import Problem, listed
from ..plan import restarts
from ..plan.layout import Child
from ..plan.lazy import derive, peek

MEMBERSHIP = "gcp:compute/instanceGroupMembership:InstanceGroupMembership"


def restart_marker(name: str) -> Child:
    """Comes before the instance. plan/restarts.py gives it its value."""
    options = Options(replace=(restarts.INPUT,))
    return Child(restarts.TYPE, f"{name}-restart", {restarts.INPUT: None}, extra=lambda _: options, way_out=None)


def membership(instance: Child, marker: Child, groups: Mapping[str, object]) -> Child:
    """A preview may not know the zone, and then does not know the group either."""
    zone = instance.inputs["zone"]
    group = groups.get(str(peek(zone))) or derive(lambda known, all: all[known], zone, dict(groups))
    inputs = {
        # The engine deletes it ahead of whichever of these two is replaced.
        "instance": derive(lambda link, _: link, instance.output(), marker.output("output")),
        "instance_group": derive(lambda text: text.rpartition("/")[2], group),
        "zone": zone,
        "project": instance.inputs["project"],
    }
    return Child(MEMBERSHIP, f"{instance.name}-group", inputs, way_out=None)


def problems(groups: Mapping[str, object], zones: Mapping[str, object]) -> Iterator[Problem]:
    """`zones` has each node's."""
    known = {node: zone for node, zone in zones.items() if not paths.is_unknown(peek(zone))}
    if lacking := [node for node, zone in known.items() if peek(zone) not in groups]:
        yield Problem(
            "instance_groups", f"has no group for the zone of {listed(lacking)}. Add one under that zone's name."
        )
    for zone, group in groups.items():
        text = peek(group)
        if isinstance(text, str) and not text.strip():
            yield Problem(f"instance_groups.{zone}", "is empty. Give the group's name or link.")
        elif isinstance(text, str) and (other := re.search("zones/([^/]+)/", text)) and other[1] != zone:
            yield Problem(f"instance_groups.{zone}", "is a group of another zone, and can hold only instances of that.")
