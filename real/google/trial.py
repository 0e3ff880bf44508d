"""Puts edits to the real Google provider, and holds the review to the calls that the provider made."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ..stack import PACK, Stack
from .api.cloud import Google
from .api.operations import Call
from .api.store import REGION, ZONES

AT_ONCE = "--parallel=64"
"""The provider sleeps for five seconds after it makes an instance, and Pulumi's default depends on the cores."""
_KINDS = {
    "gcp:compute/address:Address": "addresses",
    "gcp:compute/disk:Disk": "disks",
    "gcp:compute/instance:Instance": "instances",
    "gcp:container/nodePool:NodePool": "nodePools",
}
# No call shows that GKE recreates nodes. Its documentation says so of a request with one of these.
_RECREATING = {
    "bootDisk",
    "desiredImageType",
    "diskSizeGb",
    "diskType",
    "kubeletConfig",
    "linuxNodeConfig",
    "machineType",
    "nodeVersion",
    "resourceLabels",
}


def stem(pool: str) -> str:
    """A pool's name, without the suffix that Pulumi gave it."""
    return re.sub("-[0-9a-f]{7}$", "", pool)


def effects(calls: Iterable[Call]) -> dict[str, str]:
    """The worst that was done to each resource, in the review's words. A boot disk has its instance's name."""
    by_name: dict[str, list[Call]] = defaultdict(list)
    for call in calls:
        by_name[stem(call.name)].append(call)
    return {name: _effect(own) for name, own in by_name.items()}


def _effect(calls: list[Call]) -> str:
    verbs = {call.verb for call in calls}
    if "insert" in verbs:
        return "replace" if "delete" in verbs else "create"
    if "delete" in verbs:
        return "delete"
    if "stop" in verbs:
        return "restart"
    return "roll" if any(call.kind == "nodePools" and _RECREATING & set(call.body) for call in calls) else "update"


class GoogleTrial:
    def __init__(self, stack: Stack, cloud: Google) -> None:
        self.stack, self.cloud = stack, cloud
        self.report: Any = None
        """The last review, as JSON."""

    def instances(self, name: str, nodes: tuple[str, ...] = ("0",), **args: object) -> str:
        """The line of a program that declares a GceInstanceSet. Its instances are named NAME-NODE."""
        plain = {
            "name_prefix": name,
            "nodes": list(nodes),
            "zone": ZONES[0],
            "machine_type": "e2-small",
            "image": "image-a",
            "network": "default",
        }
        return f"made[{name!r}] = onchange.GceInstanceSet({name!r}, {plain | args!r})"

    def pool(self, component: str, /, **args: object) -> str:
        """The line that declares a GkeNodePool, with one node in each of three zones unless it scales itself."""
        plain = {"cluster": "main", "location": REGION, **({} if "autoscaling" in args else {"node_count": 1})}
        return f"made[{component!r}] = onchange.GkeNodePool({component!r}, {plain | args!r})"

    def up(self, *flags: str, fails: bool = False) -> list[Call]:
        before = len(self.cloud.calls)
        self.stack.pulumi(
            "up", "--skip-preview", "--suppress-outputs", "--suppress-progress", AT_ONCE, *flags, fails=fails
        )
        return self.cloud.calls[before:]

    def deploy(self, *lines: str, flags: tuple[str, ...] = ()) -> dict[str, str]:
        """Reviews, and updates under the pack. Fails unless the review foretold the calls, and gives their effects."""
        if lines:
            self.stack.write(*lines)
        self.report = self.stack.review(*flags)
        changes = self.report["changes"]
        done = effects(self.up(PACK, *flags))
        foretold = {_cloud_name(change): change["effect"] for change in changes if change["type"] in _KINDS}
        # An update of a setting that only the provider keeps needs no call.
        silent = {name for name, effect in foretold.items() if effect in ("none", "update") and name not in done}
        assert {name: effect for name, effect in foretold.items() if name not in silent} == done
        return done

    def assert_settled(self) -> None:
        for flags in ((), ("--refresh",)):
            assert self.stack.review(*flags)["changes"] == [], f"The next preview is not empty, with the flags {flags}."

    def pending(self) -> dict[str, list[str]]:
        """The aspects that wait, by component."""
        waiting = self.stack.outputs()["pending"]
        return {name: sorted(set().union(*members.values())) for name, members in waiting.items() if members}

    def pools(self, name: str) -> list[dict[str, Any]]:
        """Those of one component, oldest first."""
        return [pool for key, pool in self.cloud.resources("nodePools").items() if stem(key) == name]


def _cloud_name(change: dict[str, str]) -> str:
    return re.sub("-(int|ext)ernal$", r"-\1", change["name"])
