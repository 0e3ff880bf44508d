"""GkeNodePool: a node pool that is replaced under a fresh name, new before old."""

import hashlib
import math
import re
from collections.abc import Iterator
from typing import Any

import pulumi

from ..catalog import paths, urns
from ..catalog.words import Intent
from ..core import sdk_internals
from ..core.arguments import members_of
from ..core.component import Component
from ..core.inputs import amend, given, lift
from . import gcp_sdk
from .node_pool_args import CHECKS, GkeNodePoolArgs

_OWN_ARGUMENTS = ("on_change", "name", "name_prefix", "import_id", "adopted")
_LONGEST_STEM = 32
"""GKE allows 40 characters, and Pulumi adds 8."""
_ZONES_OF_A_REGION = 3
"""How many a regional cluster uses unless it is told otherwise."""
_WATCHED = {
    "machine": "nodeConfig.machineType",
    "image_type": "nodeConfig.imageType",
    "disk_size_gb": "nodeConfig.diskSizeGb",
    "disk_type": "nodeConfig.diskType",
    "boot_disk.size_gb": "nodeConfig.bootDisk.sizeGb",
    "boot_disk.disk_type": "nodeConfig.bootDisk.diskType",
    "boot_disk.provisioned_iops": "nodeConfig.bootDisk.provisionedIops",
    "boot_disk.provisioned_throughput": "nodeConfig.bootDisk.provisionedThroughput",
    "version": "version",
}


class GkeNodePool(Component):
    """A GKE node pool whose replacements get a fresh name and are created before the old pool drains."""

    pool_name: pulumi.Output[str]
    """The pool's name in GKE, which changes with each replacement."""
    pool_id: pulumi.Output[str]
    """The pool's id."""

    _machine = "gcp:container/nodePool:NodePool"
    _aspects = {
        "machine": (Intent.IN_PLACE, Intent.REPLACE, Intent.IGNORE),
        "version": (Intent.IN_PLACE, Intent.IGNORE),
    }

    def __init__(self, name: str, args: GkeNodePoolArgs, opts: pulumi.ResourceOptions | None = None) -> None:
        container = gcp_sdk().container
        # Blocks are untyped in our schema, and checked against the installed SDK's own types.
        theirs = members_of(container.NodePoolArgs)
        types = {key: theirs[key][0] for key, (hint, _) in members_of(GkeNodePoolArgs).items() if hint is Any}
        args = self._begin(name, GkeNodePoolArgs, args, CHECKS, opts, types)
        management = _settings(sdk_internals.value_now("management", args.get("management")) or {})
        is_pinned = sdk_internals.value_now("management", management.get("auto_upgrade")) is False
        fleet = self._fleet(
            args,
            [name] if args.get("adopted") else [],
            version=Intent.IN_PLACE if is_pinned else Intent.IGNORE,
            unsent=Intent.REPLACE,
        )
        # With no name of its own the pool is named by Pulumi, afresh for whatever replaces it.
        self.pool = fleet.member(name).add(
            container.NodePool,
            _stem(name, args),
            _inputs(args),
            import_id=args.get("import_id"),
            watch=_WATCHED,
            aliases=[pulumi.Alias(name=_stem(old, args)) for old in _former_names(self._opts) if old != name],
        )
        """The `gcp.container.NodePool` resource."""
        self._warn_while_importing("import_id", args)
        self._finish(fleet, pool_name=self.pool.name, pool_id=self.pool.id)


def _stem(name: str, args: GkeNodePoolArgs) -> str:
    """A valid start for the pool's name, and no other component's. Stacks depend on it: it is in the URN."""
    wanted = args.get("name") or args.get("name_prefix") or name
    valid = re.sub(r"^[^a-z]+", "", re.sub(r"[^a-z0-9]+", "-", wanted.lower())) or "pool"
    if valid == name and len(name) <= _LONGEST_STEM:
        return name
    return f"{valid[: _LONGEST_STEM - 5].rstrip('-')}-{hashlib.sha256(name.encode()).hexdigest()[:4]}"


def _former_names(opts: pulumi.ResourceOptions) -> Iterator[str]:
    """The engine passes an alias on only to a child whose name starts with the component's."""
    for alias in opts.aliases or ():
        if isinstance(alias, str):
            yield urns.parse(alias).name
        elif isinstance(alias, pulumi.Alias) and isinstance(alias.name, str):
            yield alias.name


def _inputs(args: GkeNodePoolArgs) -> dict[str, Any]:
    inputs: dict[str, Any] = {key: value for key, value in args.items() if key not in _OWN_ARGUMENTS}
    if "autoscaling" in inputs:
        # Left out, not ignored: an ignored size would still be written back from stale state.
        start = inputs.pop("node_count", inputs.get("initial_node_count"))
        least = lift(_least_in_each_zone, inputs["autoscaling"], args["location"], args.get("node_locations"))
        inputs["initial_node_count"] = least if start is None else start
    # Always present, because old engines fail on an ignore path whose parent goes away.
    inputs["node_config"] = amend(inputs.get("node_config", {}), _with_legacy_endpoints_off)
    inputs["node_drain_configs"] = amend(
        inputs.get("node_drain_configs") or [{}],
        lambda configs: [amend(config, _respecting_budgets) for config in configs],
    )
    return inputs


def _settings(block: Any) -> dict[str, Any]:
    """A block that came from an Output is still as the caller wrote it."""
    members = block if isinstance(block, dict) else vars(block)
    return given(**{paths.snake(key): value for key, value in members.items()})


def _least_in_each_zone(autoscaling: Any, location: str, zones: list[str] | None) -> int | None:
    limits = _settings(autoscaling)
    if not (total := limits.get("total_min_node_count")):
        return limits.get("min_node_count")
    is_zonal = location.count("-") > 1
    return math.ceil(float(total) / (len(zones) if zones else 1 if is_zonal else _ZONES_OF_A_REGION))


def _with_legacy_endpoints_off(block: Any) -> dict[str, Any]:
    """GKE reports this key, and metadata without it would replace the pool on every run."""
    config = _settings(block)
    if not config.get("metadata"):
        return config
    return config | {"metadata": amend(config["metadata"], lambda own: {"disable-legacy-endpoints": "true", **own})}


def _respecting_budgets(config: Any) -> dict[str, Any]:
    return {"respect_pdb_during_node_pool_deletion": True} | _settings(config)
