"""Replacements of a pool that could not work."""

from collections.abc import Iterator, Mapping
from ipaddress import ip_network

from ..common import paths
from ..common.problems import Problem
from ..plan import expected, pools
from ..plan.inputs import plain_at
from ..plan.planner import Plan
from ..plan.prior.state import State
from .node_pool_args import GkeNodePoolArgs


def problems(args: GkeNodePoolArgs, plan: Plan) -> Iterator[Problem]:
    [member] = plan.members
    pool = member.machine
    if pool.deployed and not expected.is_about_to_be_replaced(member):
        return
    for old in pools.predecessors(plan.prior, member.member.key, pool.child, pool.deployed):
        yield from _same_pod_range(pool.child.inputs, old.state)
        yield from _other_cluster(pool.child.inputs, old.state) if "rollout" in args else ()


def _same_pod_range(inputs: Mapping[str, object], old: State) -> Iterator[Problem]:
    """A subnetwork's ranges cannot share a name or overlap, and the old pool has its range until it is deleted."""
    wanted = paths.children(plain_at(inputs, ("networkConfig",)))
    name, block = (old.at(("networkConfig", key)) for key in ("podRange", "podIpv4CidrBlock"))
    is_taken = (name and wanted.get("pod_range") == name) or _overlap(wanted.get("pod_ipv4_cidr_block"), block)
    if wanted.get("create_pod_range") is True and is_taken:
        yield Problem(
            "network_config.create_pod_range",
            "would have the new pool create the pod range that the old one still has, which GKE refuses. Give it "
            "another pod_range and pod_ipv4_cidr_block, or leave out the name and give only a size, such as /20.",
        )


def _overlap(one: object, other: object) -> bool:
    """A block can also be a bare size, for which GKE picks the addresses."""
    try:
        return ip_network(str(one), strict=False).overlaps(ip_network(str(other), strict=False))
    except ValueError:
        return False


def _other_cluster(inputs: Mapping[str, object], old: State) -> Iterator[Problem]:
    for key in ("cluster", "location", "project"):
        new = plain_at(inputs, (key,))
        is_known = isinstance(new, str) and not paths.is_unknown(new)
        if is_known and str(new).rpartition("/")[2] != str(old.at((key,))).rpartition("/")[2]:
            reason = "puts the pool in another cluster, where its pods cannot follow. Remove rollout for that update."
            yield Problem(key, reason)
