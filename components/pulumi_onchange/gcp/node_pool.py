"""GkeNodePool: a node pool that is replaced under a fresh name, new before old."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pulumi

from .. import catalog
from ..common import paths
from ..common.words import Intent
from ..component.base import Component
from ..component.definition import ComponentDefinition
from ..component.shapes import Hint, members_of
from ..plan.layout import Child, Layout, Member, Site, provenance_of_one
from ..plan.lazy import DefaultZones, NodeCounts, derive, peek, reshape
from ..runtime import sdks
from . import pool_refusals, pool_size
from .node_pool_args import CHECKS, GkeNodePoolArgs

POOL = "gcp:container/nodePool:NodePool"
_OWN_ARGUMENTS = ("on_change", "name", "name_prefix", "existing", "moved_from", "rollout")
_LONGEST_STEM = 32
"""GKE allows 40 characters, and Pulumi adds 8."""


def _layout(site: Site, args: GkeNodePoolArgs) -> Layout:
    # With no name of its own the pool is named by Pulumi, afresh for whatever replaces it.
    import_id, start = args.get("existing"), args.get("name") or args.get("name_prefix")
    former_names = rf"{re.sub('-+', '-', start).rstrip('-')}(-[0-9a-f]{{4}})?" if start else ""
    pool = Child(POOL, _stem(site.name, args), _inputs(args), import_id, former_names=former_names)
    pool = replace(
        pool, inherited=_inherited(pool.inputs), other_names=f"{re.escape(site.name)}|.*-{_suffix(site.name)}"
    )
    is_pinned = paths.children(peek(args.get("management"))).get("auto_upgrade") is False
    return Layout(
        [Member(site.name, [pool], hostname=pool.output("name"))],
        {"pool_name": pool.output("name"), "pool_id": pool.output()},
        intents={"version": Intent.IN_PLACE if is_pinned else Intent.IGNORE, "unsent": Intent.REPLACE},
        **provenance_of_one(site.name, args),
    )


def _stem(name: str, args: GkeNodePoolArgs) -> str:
    """A valid start for the pool's name, and no other component's. Stacks depend on it: it is in the URN."""
    wanted = args.get("name") or args.get("name_prefix") or name
    valid = re.sub(r"^[^a-z]+", "", re.sub(r"[^a-z0-9]+", "-", wanted.lower())) or "pool"
    if valid == name and len(name) <= _LONGEST_STEM:
        return name
    return f"{valid[: _LONGEST_STEM - 5].rstrip('-')}-{_suffix(name)}"


def _suffix(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:4]


def _inputs(args: GkeNodePoolArgs) -> dict[str, object]:
    inputs = {key: value for key, value in args.items() if key not in _OWN_ARGUMENTS}
    if (limits := args.get("autoscaling")) is not None:
        # Left out, not ignored: an ignored size would still be written back from stale state.
        start = inputs.pop("node_count", inputs.get("initial_node_count"))
        nodes = catalog.builtin()[POOL].nodes
        assert nodes
        least = derive(partial(pool_size.of_a_first_pool, nodes), limits, args["location"], args.get("node_locations"))
        inputs["initial_node_count"] = least if start is None else start
    # Always present, because old engines fail on an ignore path whose parent goes away.
    inputs["node_config"] = reshape(_with_legacy_endpoints_off, inputs.get("node_config", {}))
    inputs["node_drain_configs"] = reshape(_respecting_budgets, inputs.get("node_drain_configs", []))
    return inputs


def _inherited(inputs: Mapping[str, object]) -> dict[str, object]:
    """A new pool must be able to take the old one's pods at once, unless the program fixes its size."""
    if "node_count" in inputs:
        return {}
    given = (inputs.get(key) for key in ("autoscaling", "node_locations", "initial_node_count"))
    return {"initial_node_count": derive(pool_size.of_a_successor, NodeCounts(), DefaultZones(), *given)}


def _with_legacy_endpoints_off(config: dict[str, object]) -> dict[str, object]:
    """GKE reports this key, and metadata without it would replace the pool on every run."""
    if not config.get("metadata"):
        return config
    return config | {
        "metadata": reshape(lambda own: own and {"disable-legacy-endpoints": "true", **own}, config["metadata"])
    }


def _respecting_budgets(configs: list[object]) -> list[object]:
    return [reshape(lambda own: {"respect_pdb_during_node_pool_deletion": True} | own, one) for one in configs or [{}]]


def _block_types() -> dict[str, Hint]:
    """Blocks are untyped in our schema, and checked against the installed SDK's own types."""
    theirs = members_of(sdks.member_of(catalog.builtin()[POOL], "container.NodePoolArgs"))
    return {name: theirs[name].hint for name, key in members_of(GkeNodePoolArgs).items() if key.hint is Any}


class GkeNodePool(Component):
    """A GKE node pool whose replacements get a fresh name and are created before the old pool drains."""

    pool_name: pulumi.Output[str]
    """The pool's name in GKE, which changes with each replacement."""
    pool_id: pulumi.Output[str]
    """The pool's id."""

    _definition = ComponentDefinition(
        POOL,
        {"machine": (Intent.IN_PLACE, Intent.REPLACE, Intent.IGNORE), "version": (Intent.IN_PLACE, Intent.IGNORE)},
        GkeNodePoolArgs,
        CHECKS,
        _layout,
        decisive=lambda _: ["management.auto_upgrade"],
        narrower=_block_types,
        refusals=pool_refusals.problems,
    )

    def __init__(self, name: str, args: GkeNodePoolArgs, opts: pulumi.ResourceOptions | None = None) -> None:
        self.pool = self._declare(name, args, opts)[name]
        """The `gcp.container.NodePool` resource."""
