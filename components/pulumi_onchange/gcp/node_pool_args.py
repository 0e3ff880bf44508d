"""The arguments of GkeNodePool, and what makes them valid."""

from collections.abc import Iterator
from typing import Any, NotRequired, TypedDict

from pulumi import Input

from ..common import paths
from ..common.problems import Problem, check_names, check_one_source, check_range
from ..common.words import Intent, IntentOrWord
from ..component.arguments import Check
from ..plan.lazy import Lazy
from ..rollout.args import PoolRollout


class GkeNodePoolOnChange(TypedDict):
    """What a change to each aspect does to the pool."""

    machine: NotRequired[IntentOrWord]
    """Machine type, image type and boot disk: in_place (default; GKE recreates the nodes), replace or ignore."""
    version: NotRequired[IntentOrWord]
    """ignore (default under auto-upgrade) or in_place (default otherwise)."""


class GkeNodePoolArgs(TypedDict):
    cluster: Input[str]
    """The cluster's name or id. Changing from one to the other replaces the pool."""
    location: Input[str]
    """The cluster's region or zone."""
    on_change: NotRequired[GkeNodePoolOnChange]
    """The intent for each aspect."""
    rollout: NotRequired[PoolRollout]
    """Move the pods to a new pool, and check them there, before the old pool is deleted."""
    name: NotRequired[str]
    """The start of the pool's name, which always gets a suffix. Default: the component's name."""
    name_prefix: NotRequired[str]
    """The same as `name`."""
    node_count: NotRequired[Input[int]]
    """Nodes in each zone. With `autoscaling`, only the least that a new pool starts with."""
    initial_node_count: NotRequired[Input[int]]
    """The least that a new pool starts with, in each zone. Default: the autoscaler's minimum."""
    node_config: NotRequired[Any]
    """As in NodePool. `metadata` gets `disable-legacy-endpoints` unless it has it."""
    node_drain_configs: NotRequired[Any]
    """As in NodePool. Disruption budgets are respected unless this says otherwise."""
    autoscaling: NotRequired[Any]
    """As in NodePool."""
    best_effort_provisioning: NotRequired[Any]
    """As in NodePool."""
    deletion_policy: NotRequired[Input[str]]
    """As in NodePool."""
    ignore_node_count_changes: NotRequired[Input[bool]]
    """As in NodePool."""
    maintenance_policies: NotRequired[Any]
    """As in NodePool."""
    management: NotRequired[Any]
    """As in NodePool."""
    max_pods_per_node: NotRequired[Input[int]]
    """As in NodePool."""
    network_config: NotRequired[Any]
    """As in NodePool."""
    node_locations: NotRequired[Input[list[Input[str]]]]
    """As in NodePool."""
    placement_policy: NotRequired[Any]
    """As in NodePool."""
    project: NotRequired[Input[str]]
    """As in NodePool."""
    queued_provisioning: NotRequired[Any]
    """As in NodePool."""
    upgrade_settings: NotRequired[Any]
    """As in NodePool."""
    version: NotRequired[Input[str]]
    """As in NodePool."""
    moved_from: NotRequired[str]
    """The URN of a raw pool of this stack to take over. It keeps its name until it is replaced."""
    existing: NotRequired[str]
    """The id of a pool to take over in one update. It can stay."""


def _name(args: GkeNodePoolArgs) -> Iterator[Problem]:
    if "name" in args and "name_prefix" in args:
        yield Problem("name_prefix", "means the same as name. Give only one.")
    for argument, stem in (("name", args.get("name")), ("name_prefix", args.get("name_prefix"))):
        if stem is not None:
            rule = "up to 27 lowercase letters, digits and hyphens, starting with a letter"
            yield from check_names(argument, [stem], r"[a-z][a-z0-9-]{0,26}", rule)


def _size(args: GkeNodePoolArgs) -> Iterator[Problem]:
    if "node_count" in args and "initial_node_count" in args:
        yield Problem("initial_node_count", "cannot be given with node_count: GKE refuses both. Remove one.")
    yield from check_range("node_count", args.get("node_count"), 0)
    yield from check_range("initial_node_count", args.get("initial_node_count"), 0)
    limits = paths.children(args.get("autoscaling"))
    for scope in ("", "total_"):
        least, most = limits.get(f"{scope}min_node_count"), limits.get(f"{scope}max_node_count")
        if isinstance(least, int):
            yield from check_range(f"autoscaling.{scope}max_node_count", most, least)


def _ignored_machine(args: GkeNodePoolArgs) -> Iterator[Problem]:
    if args.get("on_change", {}).get("machine") is Intent.IGNORE and isinstance(args.get("node_config"), Lazy):
        reason = "cannot be one Output while machine is ignored: the engine cannot ignore a part of that."
        yield Problem("node_config", f"{reason} Make it a dict whose values are Outputs.")


CHECKS: list[Check[GkeNodePoolArgs]] = [_name, _size, _ignored_machine, check_one_source]
