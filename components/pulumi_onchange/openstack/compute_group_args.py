"""The arguments of ComputeGroup, and what makes them valid."""

from collections.abc import Iterator
from enum import StrEnum
from string import Template
from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypedDict

from pulumi import Input

from .. import catalog
from ..common.problems import Problem, check_addresses, check_keys, check_members, check_names, check_range
from ..common.words import Intent, IntentOrWord
from ..component import user_data
from ..component.arguments import Check
from ..plan import instance_args
from ..plan.lazy import derive, holds_lazy
from ..rollout.args import Rollout
from . import cloud_config

_LABEL = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"
_LABEL_RULE = "up to 63 lowercase letters, digits and inner hyphens"
_ANY_CASE = f"(?i:{_LABEL})"
_ANY_CASE_RULE = _LABEL_RULE.replace("lowercase ", "")
_NAME_TEMPLATE = "${cluster_name}-${node}.${cluster_name}.${cluster_domain_suffix}"
DOMAIN_SUFFIX = "internal"
_OWNED: dict[str, str | None] = {
    "name": "nodename_template",
    **dict.fromkeys(("imageId", "imageName"), "image_id"),
    **dict.fromkeys(("flavorId", "flavorName"), "flavor"),
    **dict.fromkeys(("networks", "networkMode"), "networks"),
    "keyPair": "key_pair",
    "configDrive": "config_drive",
    "metadata": "metadata",
    "userData": "user_data",
    "schedulerHints[0].group": "server_group_id",
    "availabilityZone": "availability_zone",
    "availabilityZoneHints": "pin_to",
    "blockDevices": "volume_backed and extra_volumes",
    "vendorOptions.detachPortsBeforeDestroy": None,
    "powerState": None,
}
VOLUME = "openstack:blockstorage/volume:Volume"
_OWNED_BY_VOLUMES = {
    "name": "names",
    "size": "size",
    "volumeType": "volume_type",
    "metadata": None,
    "enableOnlineResize": None,
}


class NodeRole(StrEnum):
    """The inventory group that holds a node group."""

    COMPUTE = "compute"
    LOGIN = "login"
    ADDITIONAL = "additional"
    CONTROL = "control"


if TYPE_CHECKING:
    RoleOrWord = NodeRole | Literal["compute", "login", "additional", "control"]
else:
    RoleOrWord = NodeRole


class ComputeGroupOnChange(TypedDict):
    """What a change to each aspect does to a node."""

    image: NotRequired[IntentOrWord]
    """replace (default), in_place (a rebuild, which wipes the root disk) or ignore."""
    user_data: NotRequired[IntentOrWord]
    """replace (default) or ignore."""
    flavor: NotRequired[IntentOrWord]
    """in_place (default; a resize, which restarts), replace or ignore."""
    key_pair: NotRequired[IntentOrWord]
    """replace (default) or ignore."""


class NodeNetwork(TypedDict):
    """A network on which each node gets a port."""

    name: str
    """Its key in port names and in the inventory. Under a new name it keeps its ports."""
    network_id: Input[str]
    """The Neutron network."""
    subnet_id: NotRequired[Input[str]]
    """The subnet to take addresses from."""
    vnic_type: NotRequired[Input[str]]
    """Such as direct or baremetal. Default: normal."""
    no_security_groups: NotRequired[bool]
    """Give these ports no security groups."""
    ip_addresses: NotRequired[dict[str, Input[str]]]
    """Fixed addresses by node. A node without one gets any."""
    own_port: NotRequired[bool]
    """False leaves the port to Nova, which deletes it with the server. It is for servers that were made that way."""


class ExtraVolume(TypedDict):
    """A volume for each node, named `<cluster>-<node>-<key>`."""

    size: NotRequired[Input[int]]
    """In GB. Without it, an existing volume of that name is attached."""
    volume_type: NotRequired[Input[str]]
    """The Cinder volume type."""
    retain: NotRequired[bool]
    """In place of `retain_volumes`. Set it to false for scratch."""
    volume_args: NotRequired[dict[str, Any]]
    """More inputs of the provider's volume, such as `volume_retype_policy` or `availability_zone`."""


class NodeImport(TypedDict):
    """The ids of a node that exists."""

    server: str
    """The server's id."""
    ports: dict[str, str]
    """Its ports' ids, by network name."""
    volumes: NotRequired[dict[str, str]]
    """Its extra volumes' ids, by key."""


class ComputeGroupArgs(TypedDict):
    cluster_name: str
    """The start of every cloud name."""
    nodes: list[str]
    """Short node names, in the order in which they change."""
    image_id: Input[str]
    """The target image."""
    flavor: Input[str]
    """The flavor's name."""
    networks: list[NodeNetwork]
    """In the order of the servers' interfaces. The first is the access network."""
    on_change: NotRequired[ComputeGroupOnChange]
    """The intent for each aspect."""
    ignore_image_changes: NotRequired[bool]
    """True means `on_change.image = ignore`."""
    max_unavailable: NotRequired[int]
    """The most nodes that an update takes out of service at once."""
    max_unavailable_percent: NotRequired[float]
    """The same as a share of them, rounded down, and at least one. Default: 10, or one node with `rollout`."""
    rollout: NotRequired[Rollout]
    """Drain each node before it is disturbed, and wait until it is ready afterwards."""
    images: NotRequired[dict[str, Input[str]]]
    """Another target image for some nodes, such as a canary."""
    flavors: NotRequired[dict[str, Input[str]]]
    """Another flavor for some nodes."""
    user_data: NotRequired[Input[str]]
    """Cloud-config, a script or a MIME message. Each node's `fqdn` is added to it."""
    user_data_exact: NotRequired[bool]
    """Send `user_data` byte for byte, with no `fqdn`."""
    node_user_data: NotRequired[dict[str, Input[str]]]
    """By node, in place of `user_data`."""
    additional_cloud_config: NotRequired[Input[str]]
    """More cloud-config settings, with or without the header line."""
    additional_cloud_config_vars: NotRequired[dict[str, Input[str]]]
    """Values for each `${name}` in `additional_cloud_config`."""
    key_pair: NotRequired[Input[str]]
    """The Nova key pair's name."""
    security_group_ids: NotRequired[Input[list[Input[str]]]]
    """For every port. Default: the project's default group."""
    floating_ips: NotRequired[dict[str, Input[str]]]
    """Addresses that are already allocated, by node."""
    floating_ip_network: NotRequired[str]
    """The network whose ports get them. Needed if there are several."""
    volume_backed: NotRequired[bool]
    """Put the root disk on a Cinder volume, which is deleted with the server."""
    root_volume_size: NotRequired[Input[int]]
    """In GB, if volume-backed. Default: 40. A new size is deferred until the server is replaced."""
    root_volume_type: NotRequired[Input[str]]
    """The root volume's type, if volume-backed."""
    extra_volumes: NotRequired[dict[str, ExtraVolume]]
    """Data volumes by key. They outlive a replaced server."""
    retain_volumes: NotRequired[bool]
    """Whether a data volume stays in the cloud when it leaves the program, or the stack is destroyed. Default: true."""
    server_group_id: NotRequired[Input[str]]
    """An existing server group."""
    availability_zone: NotRequired[Input[str]]
    """The zone. Default for pinned nodes: nova."""
    pin_to: NotRequired[dict[str, Input[str]]]
    """By node: a hypervisor's hostname or an Ironic node's UUID. Nova allows this to admins."""
    config_drive: NotRequired[Input[bool]]
    """Deliver metadata on a config drive."""
    nodename_template: NotRequired[str]
    """The FQDN. Default: `${cluster_name}-${node}.${cluster_name}.${cluster_domain_suffix}`."""
    cluster_domain_suffix: NotRequired[str]
    """Default: internal."""
    environment_root: NotRequired[str]
    """Metadata for compute-init. Its last part is `${environment_name}` in the template."""
    control_address: NotRequired[Input[str]]
    """Metadata for compute-init."""
    gateway_ip: NotRequired[Input[str]]
    """Metadata for compute-init."""
    compute_init_enable: NotRequired[list[str]]
    """Metadata keys to set to true."""
    metadata: NotRequired[dict[str, Input[str]]]
    """More metadata."""
    instance_args: NotRequired[dict[str, Any]]
    """Other inputs of `openstack.compute.Instance`, under the provider's names."""
    names: NotRequired[dict[str, str]]
    """Cloud names to use, each by the name that the component would give."""
    group_name: NotRequired[str]
    """The group in the inventory. Default: the component's name."""
    role: NotRequired[RoleOrWord]
    """The inventory's parent group: compute (default), login, additional or control."""
    moved_from: NotRequired[dict[str, str]]
    """By node: the URN of its raw server, or the ComputeGroup that has it under another name in the cloud."""
    existing: NotRequired[dict[str, NodeImport]]
    """By node: the ids of a server to take over in one update. They can stay."""


def fqdns(args: ComputeGroupArgs) -> dict[str, str]:
    template = Template(args.get("nodename_template", _NAME_TEMPLATE))
    values = {
        "cluster_name": args["cluster_name"],
        "cluster_domain_suffix": args.get("cluster_domain_suffix", DOMAIN_SUFFIX),
    }
    if "environment_root" in args:
        values["environment_name"] = args["environment_root"].rstrip("/").rpartition("/")[2]
    return {node: template.safe_substitute(values, node=node) for node in args["nodes"]}


def has_own_port(network: NodeNetwork) -> bool:
    return network.get("own_port", True)


def owned(args: ComputeGroupArgs) -> dict[str, str | None]:
    has_ports = any(map(has_own_port, args["networks"]))
    return _OWNED | ({"securityGroups": "security_group_ids"} if has_ports else {})


def _nodes(args: ComputeGroupArgs) -> Iterator[Problem]:
    yield from check_names("nodes", args["nodes"], _LABEL, _LABEL_RULE)
    yield from check_members(args, args["nodes"], "flavors", "floating_ips", "pin_to", "node_user_data")


def _hostnames(args: ComputeGroupArgs) -> Iterator[Problem]:
    yield from (bad := list(check_names("cluster_name", [args["cluster_name"]], _ANY_CASE, _ANY_CASE_RULE)))
    if bad or any(check_names("nodes", args["nodes"], _LABEL, "")):
        return
    names = fqdns(args).values()
    rule = (
        f"labels of {_ANY_CASE_RULE}. The template knows node, cluster_name, cluster_domain_suffix "
        "and, with environment_root, environment_name"
    )
    yield from list(check_names("nodename_template", names, rf"{_ANY_CASE}(\.{_ANY_CASE})*", rule))[:1]
    if len({name.partition(".")[0] for name in names}) < len(names):
        yield Problem("nodename_template", "must have ${node} before the first dot, so that hostnames differ.")


def _networks(args: ComputeGroupArgs) -> Iterator[Problem]:
    names = [network["name"] for network in args["networks"]]
    if not names:
        yield Problem("networks", "is empty. Give at least the access network.")
    yield from check_names("networks", names, r"[\w][\w .-]*", "letters, digits, spaces and . _ -")
    for index, network in enumerate(args["networks"]):
        where, addresses = f"networks[{index}].ip_addresses", network.get("ip_addresses", {})
        yield from check_addresses(where, addresses)
        yield from check_keys(where, addresses, args["nodes"], "member")
        if not has_own_port(network):
            for key in sorted(network.keys() & {"subnet_id", "vnic_type", "no_security_groups"}):
                yield Problem(f"networks[{index}].{key}", "cannot be set while own_port is false. Remove one of them.")
            if args.get("floating_ips") and args.get("floating_ip_network", names[0]) == network["name"]:
                yield Problem(
                    "floating_ips", f"cannot be used while own_port is false on {network['name']}. Remove that."
                )
    if "security_group_ids" in args and not all(map(has_own_port, args["networks"])):
        yield Problem(
            "security_group_ids", "cannot be used while own_port is false. Use instance_args.security_groups."
        )
    yield from check_addresses("floating_ips", args.get("floating_ips", {}))
    if "floating_ip_network" in args:
        yield from check_keys("floating_ip_network", [args["floating_ip_network"]], names, "network")
    elif args.get("floating_ips") and len(names) > 1:
        yield Problem("floating_ip_network", f"is needed with several networks. Use one of: {', '.join(names)}.")


def _image(args: ComputeGroupArgs) -> Iterator[Problem]:
    intent = args.get("on_change", {}).get("image")
    if intent and args.get("ignore_image_changes", intent is Intent.IGNORE) != (intent is Intent.IGNORE):
        yield Problem("ignore_image_changes", f"contradicts on_change.image, which is {intent}. Give only one.")
    if intent is Intent.IN_PLACE and args.get("volume_backed"):
        reason = "cannot be in_place with volume_backed: the provider cannot rebuild such a server."
        yield Problem("on_change.image", f"{reason} Use replace or ignore.")


def _volumes(args: ComputeGroupArgs) -> Iterator[Problem]:
    for argument in ("root_volume_size", "root_volume_type"):
        if argument in args and not args.get("volume_backed"):
            yield Problem(argument, "does nothing without volume_backed. Set that too, or remove this.")
    yield from check_range("root_volume_size", args.get("root_volume_size"), 1)
    volumes = args.get("extra_volumes", {})
    yield from check_names("extra_volumes", volumes, r"[\w.-]+", "letters, digits and . _ -")
    for key, volume in volumes.items():
        yield from check_range(f"extra_volumes.{key}.size", volume.get("size"), 1)
        passed, at = volume.get("volume_args", {}), ("extra_volumes", key, "volume_args")
        yield from instance_args.problems_in(catalog.builtin()[VOLUME], _OWNED_BY_VOLUMES, passed, at)
        for setting in sorted(volume.keys() & {"volume_type", "retain", "volume_args"} if "size" not in volume else ()):
            yield Problem(f"extra_volumes.{key}", f"has a {setting} but no size. Add the size of the new volume.")


def _children(args: ComputeGroupArgs) -> Iterator[Problem]:
    keys = {
        "networks": {network["name"] for network in args["networks"]},
        "extra_volumes": args.get("extra_volumes", ()),
    }
    for argument, own in keys.items():
        yield from check_names(argument, (f"{node}-{key}" for node in set(args["nodes"]) for key in own), "(?s).*", "")


def _metadata(args: ComputeGroupArgs) -> Iterator[Problem]:
    keys, own = args.get("compute_init_enable", []), args.get("metadata", {})
    for argument, names in (("compute_init_enable", keys), ("metadata", list(own))):
        yield from check_names(argument, names, r"[\w .:-]{1,255}", "letters, digits, spaces and - _ : .")
    for key in sorted(
        own.keys() & {"access_ip", *keys, *args.keys() & {"environment_root", "control_address", "gateway_ip"}}
    ):
        yield Problem(f"metadata.{key}", "is set by the component. Remove it.")


def _user_data(args: ComputeGroupArgs) -> Iterator[Problem]:
    if args.get("user_data_exact") and "additional_cloud_config" in args:
        yield Problem("additional_cloud_config", "cannot be used with user_data_exact. Move it into user_data.")
    parts = args.get("additional_cloud_config"), args.get("additional_cloud_config_vars", {})
    yield from (bad := list(user_data.problems("additional_cloud_config", cloud_config.additional, *parts)))
    added = None if bad or holds_lazy(list(parts)) else derive(cloud_config.additional, *parts)
    names = fqdns(args) if "cluster_name" in args and "nodes" in args else {}
    longest, exact = max(names.values(), key=len, default="node"), args.get("user_data_exact", False)
    yield from user_data.problems("user_data", cloud_config.render, longest, args.get("user_data"), added, exact)
    for node, text in args.get("node_user_data", {}).items():
        fqdn = names.get(node, longest)
        yield from user_data.problems(f"node_user_data.{node}", cloud_config.render, fqdn, text, added, exact)


CHECKS: list[Check[ComputeGroupArgs]] = [
    _nodes,
    _hostnames,
    _networks,
    _image,
    _volumes,
    _children,
    _metadata,
    _user_data,
]
