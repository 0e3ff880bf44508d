"""The arguments of SlurmCluster, and the rules that no single group can check."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypedDict

from pulumi import Input

from ..common.problems import Problem, check_addresses, check_keys, check_names, check_range
from ..component.arguments import Check
from ..rollout.args import Rollout
from .compute_group_args import ComputeGroupOnChange, ExtraVolume, NodeImport, NodeNetwork, NodeRole, has_own_port

CONTROL = "control"
"""The name of the control node, and of its group."""
STATE_DIR = "/var/lib/state"


class Provisioning(StrEnum):
    """Where a volume of the control node comes from."""

    MANAGE = "manage"
    ATTACH = "attach"
    NONE = "none"


if TYPE_CHECKING:
    ProvisioningOrWord = Provisioning | Literal["manage", "attach", "none"]
else:
    ProvisioningOrWord = Provisioning


class NodeSettings(TypedDict):
    """What the cluster gives to every node, unless the node's group has its own."""

    on_change: NotRequired[ComputeGroupOnChange]
    """The intent for each aspect. A group's own are merged into the cluster's."""
    max_unavailable: NotRequired[int]
    """The most nodes of the cluster that an update takes out of service at once. A group can have its own limit."""
    max_unavailable_percent: NotRequired[float]
    """The same as a share of them, rounded down, and at least one. Default: 10, or one node with `rollout`."""
    rollout: NotRequired[Rollout]
    """Drain each node before it is disturbed, and wait until it is ready. Only compute groups inherit `slurm`."""
    security_group_ids: NotRequired[Input[list[Input[str]]]]
    """For every port. Default: the project's default group."""
    vnic_types: NotRequired[dict[str, Input[str]]]
    """By network, in place of its `vnic_type`."""
    volume_backed: NotRequired[bool]
    """As in ComputeGroup."""
    root_volume_size: NotRequired[Input[int]]
    """As in ComputeGroup."""
    root_volume_type: NotRequired[Input[str]]
    """As in ComputeGroup."""
    availability_zone: NotRequired[Input[str]]
    """As in ComputeGroup."""
    gateway_ip: NotRequired[Input[str]]
    """As in ComputeGroup."""
    nodename_template: NotRequired[str]
    """As in ComputeGroup."""
    additional_cloud_config: NotRequired[Input[str]]
    """As in ComputeGroup."""
    additional_cloud_config_vars: NotRequired[dict[str, Input[str]]]
    """As in ComputeGroup."""
    metadata: NotRequired[dict[str, Input[str]]]
    """As in ComputeGroup."""
    instance_args: NotRequired[dict[str, Any]]
    """As in ComputeGroup."""
    names: NotRequired[dict[str, str]]
    """As in ComputeGroup."""


class ControlNode(NodeSettings):
    """The control node. It can also override the cluster's settings."""

    flavor: Input[str]
    """The flavor's name."""
    image_id: NotRequired[Input[str]]
    """In place of the cluster's image."""
    server_group_id: NotRequired[Input[str]]
    """As in ComputeGroup."""
    existing: NotRequired[NodeImport]
    """The ids of a control node to take over in one update. Its `volumes` are state and home. They can stay."""


class NodeGroup(NodeSettings):
    """A group of like nodes. It can also override the cluster's settings."""

    nodes: list[str]
    """Short node names, in the order in which they change. Each is unique in the cluster."""
    flavor: Input[str]
    """The flavor's name."""
    image_id: NotRequired[Input[str]]
    """In place of the cluster's image."""
    extra_networks: NotRequired[list[NodeNetwork]]
    """Networks after the cluster's."""
    moved_from: NotRequired[dict[str, str]]
    """By node: the URN of its raw server, or the ComputeGroup that has it under another name in the cloud."""
    flavors: NotRequired[dict[str, Input[str]]]
    """As in ComputeGroup."""
    images: NotRequired[dict[str, Input[str]]]
    """As in ComputeGroup."""
    ignore_image_changes: NotRequired[bool]
    """As in ComputeGroup."""
    extra_volumes: NotRequired[dict[str, ExtraVolume]]
    """As in ComputeGroup."""
    retain_volumes: NotRequired[bool]
    """For its extra volumes, in place of the cluster's."""
    floating_ips: NotRequired[dict[str, Input[str]]]
    """As in ComputeGroup."""
    floating_ip_network: NotRequired[str]
    """As in ComputeGroup."""
    server_group_id: NotRequired[Input[str]]
    """As in ComputeGroup."""
    pin_to: NotRequired[dict[str, Input[str]]]
    """As in ComputeGroup."""
    compute_init_enable: NotRequired[list[str]]
    """As in ComputeGroup."""
    user_data: NotRequired[Input[str]]
    """As in ComputeGroup."""
    user_data_exact: NotRequired[bool]
    """As in ComputeGroup."""
    node_user_data: NotRequired[dict[str, Input[str]]]
    """As in ComputeGroup."""
    existing: NotRequired[dict[str, NodeImport]]
    """As in ComputeGroup."""


class SlurmClusterArgs(NodeSettings):
    cluster_name: str
    """The start of every cloud name, and Slurm's name for the cluster. It cannot change."""
    image_id: Input[str]
    """The target image."""
    networks: list[NodeNetwork]
    """Every node is on these. The first is the access network. In `ip_addresses`, the control node is `control`."""
    control: ControlNode
    """The control node."""
    login: NotRequired[dict[str, NodeGroup]]
    """Groups of login nodes, with the same keys as those of `compute`."""
    compute: NotRequired[dict[str, NodeGroup]]
    """Groups of compute nodes, by their name in the inventory."""
    additional_nodegroups: NotRequired[dict[str, NodeGroup]]
    """Groups of nodes that do not run slurmd, with the same keys as those of `compute`."""
    login_security_group_ids: NotRequired[Input[list[Input[str]]]]
    """For login nodes, in place of `security_group_ids`."""
    state_dir: NotRequired[str]
    """Where the control node mounts the state volume. Default: /var/lib/state."""
    state_volume_provisioning: NotRequired[ProvisioningOrWord]
    """manage (default) makes the volume `<cluster>-state`, and attach finds it."""
    state_volume_size: NotRequired[Input[int]]
    """In GB, if managed. Default: 150."""
    state_volume_type: NotRequired[Input[str]]
    """The Cinder volume type, if managed."""
    home_volume_provisioning: NotRequired[ProvisioningOrWord]
    """manage (default) makes the volume `<cluster>-home`, attach finds it, and none does without."""
    home_volume_size: NotRequired[Input[int]]
    """In GB, if managed. Default: 100."""
    home_volume_type: NotRequired[Input[str]]
    """The Cinder volume type, if managed."""
    retain_volumes: NotRequired[bool]
    """Whether state, home and extra volumes stay in the cloud when they leave the program. Default: true."""
    key_pair: NotRequired[Input[str]]
    """As in ComputeGroup."""
    config_drive: NotRequired[Input[bool]]
    """As in ComputeGroup."""
    cluster_domain_suffix: NotRequired[str]
    """As in ComputeGroup."""
    environment_root: NotRequired[str]
    """As in ComputeGroup."""


def node_groups(args: SlurmClusterArgs) -> Iterator[tuple[str, NodeRole, str, NodeGroup]]:
    """The path, role, key and arguments of each group but the control node's."""
    for argument, role, groups in (
        ("login", NodeRole.LOGIN, args.get("login", {})),
        ("compute", NodeRole.COMPUTE, args.get("compute", {})),
        ("additional_nodegroups", NodeRole.ADDITIONAL, args.get("additional_nodegroups", {})),
    ):
        yield from ((f"{argument}.{key}", role, key, group) for key, group in groups.items())


def provisioning(args: SlurmClusterArgs) -> dict[str, Provisioning]:
    return {
        "state": Provisioning(args.get("state_volume_provisioning", Provisioning.MANAGE)),
        "home": Provisioning(args.get("home_volume_provisioning", Provisioning.MANAGE)),
    }


def _group_names(args: SlurmClusterArgs) -> Iterator[Problem]:
    keys = Counter(key for _, _, key, _ in node_groups(args))
    taken = {"all", "ungrouped", *NodeRole, *(f"{args['cluster_name']}_{key}" for key in (*keys, CONTROL))}
    for where, role, key, _ in node_groups(args):
        yield from check_names(where, [key], r"[A-Za-z0-9_][A-Za-z0-9_-]*", "letters, digits, _ and -")
        if key in taken or (role is NodeRole.COMPUTE and key == "default"):
            yield Problem(where, "has a name that the inventory or Slurm uses already. Give the group another.")
        if keys[key] > 1:
            yield Problem(where, "has the same name as another group. Give each its own.")


def _node_names(args: SlurmClusterArgs) -> Iterator[Problem]:
    homes, resources = {CONTROL: CONTROL}, {f"{CONTROL}-{CONTROL}": CONTROL}
    for where, _, key, group in node_groups(args):
        for node in group["nodes"]:
            if (other := homes.setdefault(node, where)) != where:
                yield Problem(f"{where}.nodes", f"{node!r} is in {other} too. A node can be in only one group.")
            elif (other := resources.setdefault(f"{key}-{node}", where)) != where:
                yield Problem(f"{where}.nodes", f"{node!r} would have the resource name of a node of {other}.")
    for index, network in enumerate(args["networks"]):
        where, addresses = f"networks[{index}].ip_addresses", network.get("ip_addresses", {})
        yield from check_keys(where, addresses, homes, "node")
        yield from check_addresses(where, addresses)


def _settings_have_a_use(args: SlurmClusterArgs) -> Iterator[Problem]:
    shared = [network["name"] for network in args["networks"]]
    everywhere = list(shared)
    for where, _, _, group in node_groups(args):
        own = [network["name"] for network in group.get("extra_networks", ())]
        yield from check_keys(f"{where}.vnic_types", group.get("vnic_types", ()), shared + own, "network")
        everywhere += own
    yield from check_keys("vnic_types", args.get("vnic_types", ()), everywhere, "network")
    yield from check_keys("control.vnic_types", args["control"].get("vnic_types", ()), shared, "network")
    every: list[NodeSettings] = [args, args["control"], *(group for *_, group in node_groups(args))]
    for argument in ("root_volume_size", "root_volume_type"):
        if argument in args and not any(settings.get("volume_backed") for settings in every):
            yield Problem(argument, "does nothing without volume_backed. Set that too, or remove this.")


def _control(args: SlurmClusterArgs) -> Iterator[Problem]:
    if "slurm" in args["control"].get("rollout", {}):
        yield Problem(
            "control.rollout.slurm", "cannot drain the control node, which runs no jobs. Use drain and ready."
        )
    if not re.fullmatch(r"(/[\w.+-]+)+/?", args.get("state_dir", STATE_DIR), re.ASCII):
        yield Problem("state_dir", "must be an absolute path of letters, digits and . _ + -, such as /var/lib/state.")


def _volumes(args: SlurmClusterArgs) -> Iterator[Problem]:
    ways = provisioning(args)
    if ways["state"] is Provisioning.NONE:
        yield Problem("state_volume_provisioning", "cannot be none: Slurm keeps its state there. Use manage or attach.")
    for key, way in ways.items():
        if way is Provisioning.MANAGE:
            yield from check_range(f"{key}_volume_size", args.get(f"{key}_volume_size"), 1)


def _networks(args: SlurmClusterArgs) -> Iterator[Problem]:
    if args["networks"] and not has_own_port(args["networks"][0]):
        yield Problem("networks[0].own_port", "cannot be false: the control node's address must outlive its server.")


CHECKS: list[Check[SlurmClusterArgs]] = [_group_names, _node_names, _settings_have_a_use, _control, _volumes, _networks]
