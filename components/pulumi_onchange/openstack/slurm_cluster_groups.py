"""The ComputeGroups that a SlurmCluster is made of: what each inherits, and where its nodes may come from."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..common.problems import Problem, listed
from ..common.urns import COMPONENT_PREFIX
from ..component.shapes import members_of
from ..plan.lazy import present
from ..plan.planner import Plan
from ..plan.prior.state import Stack, Stored
from .compute_group_args import ComputeGroupArgs, NodeRole
from .slurm_cluster_args import CONTROL, SlurmClusterArgs, node_groups

CLUSTER, GROUP = f"{COMPONENT_PREFIX}SlurmCluster", f"{COMPONENT_PREFIX}ComputeGroup"
CLUSTER_NAME = ("inventory", "all", "vars", "openhpc_cluster_name")
"""Where the outputs of a group have it."""
_LIMITS = {"max_unavailable", "max_unavailable_percent"}


@dataclass(frozen=True)
class Group:
    cluster: Mapping[str, Any]
    where: str
    """Its path among the cluster's arguments."""
    role: NodeRole
    key: str
    own: Mapping[str, Any]

    @property
    def nodes(self) -> list[str]:
        return list(self.own.get("nodes", [CONTROL]))

    def arguments(self, name: str, known_keys: Collection[str]) -> dict[str, Any]:
        """For its ComputeGroup. `name` is the cluster component's, and `known_keys` are of groups past and present."""
        moves = self.own.get("moved_from", {})
        args = self._inherited() | dict(self.own)
        args |= {
            "nodes": self.nodes,
            "group_name": self.key,
            "role": self.role,
            "networks": self._networks(),
            "on_change": self._on_change(),
            "rollout": self._rollout(name),
            "moved_from": {node: f"{name}-{key}" if key in known_keys else key for node, key in moves.items()},
        }
        if self.role is NodeRole.CONTROL and "existing" in self.own:
            args["existing"] = {CONTROL: self.own["existing"]}
        return {key: value for key, value in args.items() if key in members_of(ComputeGroupArgs)}

    def moves(self, deployed: Mapping[str, Stored]) -> dict[str, str]:
        """A node's name is unique in its cluster, so it tells where the node is even if its hostname changes."""
        homes = {node: home for home in deployed.values() for node in home.record.members}
        here = deployed[self.key].record.members if self.key in deployed else ()
        return {node: homes[node].parts.name for node in self.nodes if node in homes and node not in here}

    def budget(self, name: str) -> str:
        """The groups share one budget, but for one that has a limit of its own."""
        return f"{name}-{self.key}" if _LIMITS & self.own.keys() else name

    @property
    def defers_user_data(self) -> bool:
        return self._on_change().get("user_data") == "ignore"

    def locate(self, argument: str) -> str:
        """The cluster's argument that a path among the ComputeGroup's arguments comes from."""
        head, shared = re.split(r"[.\[]", argument)[0], len(self.cluster["networks"])
        if (network := re.match(r"networks\[(\d+)\](.*)", argument)) and int(network[1]) >= shared:
            return f"{self.where}.extra_networks[{int(network[1]) - shared}]{network[2]}"
        if argument == "networks" and "extra_networks" in self.own:
            return f"networks and {self.where}.extra_networks"
        if head == "security_group_ids" and head not in self.own and self._has_login_security_groups:
            return f"login_{argument}"
        is_own = argument.partition(".")[2] in self.own.get(head, ()) if head == "on_change" else head in self.own
        if head == "opts" or (head in self.cluster and not is_own):
            return argument
        return re.sub(r"^(control\.\w+)\.control", r"\1", f"{self.where}.{argument}")

    @property
    def _has_login_security_groups(self) -> bool:
        return self.role is NodeRole.LOGIN and "login_security_group_ids" in self.cluster

    def _inherited(self) -> dict[str, Any]:
        """Without the settings that the group's own choices leave no use for."""
        unused = set(_LIMITS) if _LIMITS & self.own.keys() else set()
        if not self.own.get("volume_backed", self.cluster.get("volume_backed")):
            unused |= {"root_volume_size", "root_volume_type"}
        if self.own.get("user_data_exact"):
            unused.add("additional_cloud_config")
        inherited = {key: value for key, value in self.cluster.items() if key not in unused}
        if self._has_login_security_groups:
            inherited["security_group_ids"] = self.cluster["login_security_group_ids"]
        return inherited

    def _networks(self) -> list[dict[str, Any]]:
        nodes, networks = set(self.nodes), []
        for network in self.cluster["networks"]:
            addresses = {node: ip for node, ip in network.get("ip_addresses", {}).items() if node in nodes}
            networks.append(network | {"ip_addresses": addresses})
        types = self.cluster.get("vnic_types", {}) | self.own.get("vnic_types", {})
        networks += self.own.get("extra_networks", ())
        return [network | present(vnic_type=types.get(network["name"])) for network in networks]

    def _on_change(self) -> dict[str, Any]:
        inherited = dict(self.cluster.get("on_change", {}))
        ignores = self.own.get("ignore_image_changes")
        if ignores is not None and ignores != (inherited.get("image") == "ignore"):
            inherited.pop("image", None)
        return {**inherited, **self.own.get("on_change", {})}

    def _rollout(self, name: str) -> dict[str, Any] | None:
        shared = self.cluster.get("rollout", {})
        rollout = dict(self.own.get("rollout", shared))
        if not rollout and "rollout" in self.own:
            return rollout
        # Only through a hook can the control and login nodes outlast the jobs when the cluster is destroyed.
        has_jobs_to_outlast = any("rollout" in group for group in self.cluster.get("compute", {}).values())
        if not rollout and (self.role is NodeRole.COMPUTE or not has_jobs_to_outlast):
            return None
        if "rollout" not in self.own and self.role is not NodeRole.COMPUTE:
            rollout.pop("slurm", None)
        # A group that only adds a health check must not lose its jobs for it.
        if self.role is NodeRole.COMPUTE and "slurm" in shared and "drain" not in rollout:
            rollout.setdefault("slurm", shared["slurm"])
        budget = self.budget(name) if _LIMITS & self.own.keys() else shared.get("budget", name)
        return rollout | {"budget": self.own.get("rollout", {}).get("budget", budget)}


def groups_of(args: SlurmClusterArgs) -> list[Group]:
    """The control node's comes first."""
    control = Group(args, CONTROL, NodeRole.CONTROL, CONTROL, args["control"])
    return [control, *(Group(args, *group) for group in node_groups(args))]


def deployed_groups(plan: Plan, cluster_name: str) -> dict[str, Stored]:
    """By key, from the cluster's own plan. After a rename they are under the component that had it."""
    stack, own = plan.prior.stack, plan.prior.component
    holders = (stack.parent_of(volume) for volume in plan.prior.children.values())
    namesakes = (one for one in stack.of_type(CLUSTER) if one.state.at(CLUSTER_NAME) == cluster_name)
    found: dict[str, Stored] = {}
    for cluster in filter(None, (own, *holders, *filter(plan.prior.may_be_ours, namesakes))):
        found = _groups_under(stack, cluster) | found
    return found


def _groups_under(stack: Stack, cluster: Stored) -> dict[str, Stored]:
    """A cluster's name can be the start of another's, so a group that says whose it is must agree."""
    name = cluster.parts.name
    others = (one.parts.name for one in stack.of_type(cluster.parts.type))
    longer = [other for other in others if other.startswith(f"{name}-")]
    found = {}
    for group in (one for one in stack.named_after(cluster, name) if one.parts.type == GROUP):
        key, named = group.parts.name.removeprefix(f"{name}-"), group.record.groups
        is_ours = key in named if named else not any(group.parts.name.startswith(f"{other}-") for other in longer)
        if is_ours and group.record.version:
            found[key] = group
    return found


def undrained(groups: list[Group], deployed: Mapping[str, Stored]) -> Iterator[Problem]:
    kept, nodes = {group.key for group in groups}, {node for group in groups for node in group.nodes}
    for key, home in deployed.items():
        leaving = sorted(home.record.members.keys() - nodes)
        if key not in kept and leaving and home.record.has_hooks:
            reason = (
                f"cannot drain {listed(leaving)}, because the group {key!r} has been removed. Put it back with an "
                "empty `nodes`, run `pulumi up`, and then remove it."
            )
            yield Problem("rollout", reason)
