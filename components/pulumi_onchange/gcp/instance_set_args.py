"""The arguments of GceInstanceSet, and what makes them valid."""

from collections.abc import Iterator
from typing import Any, NotRequired, TypedDict

from pulumi import Input

from ..common import paths
from ..common.problems import Problem, check_addresses, check_keys, check_members, check_names, check_range, listed
from ..common.words import IntentOrWord
from ..component import user_data
from ..component.arguments import Check
from ..plan.lazy import Lazy, peek
from ..rollout.args import Rollout
from ..runtime import engine
from . import instance_groups, metadata

_NAME = r"[a-z]([a-z0-9-]{0,61}[a-z0-9])?"
_NAME_RULE = "up to 63 lowercase letters, digits and inner hyphens, starting with a letter"
OWNED: dict[str, str | None] = {
    **{key: paths.snake(key) for key in ("zone", "project", "machineType", "metadata", "labels", "tags")},
    "name": "nodes",
    "description": None,
    "allowStoppingForUpdate": None,
    "serviceAccount": "service_account",
    "metadataStartupScript": "startup_script",
    "bootDisk.source": "image",
    "bootDisk.initializeParams.image": "image",
    "bootDisk.initializeParams.size": "boot_disk_size",
    "bootDisk.initializeParams.type": "boot_disk_type",
    "attachedDisks": "data_disks",
    "networkInterfaces[0].network": "network",
    "networkInterfaces[0].subnetwork": "subnetwork",
    "networkInterfaces[0].networkIp": "internal_ips",
    "networkInterfaces[0].accessConfigs[0].natIp": "external_ips",
    "scheduling.preemptible": "spot",
}


class GceInstanceSetOnChange(TypedDict):
    """What a change to each aspect does to an instance."""

    image: NotRequired[IntentOrWord]
    """replace (default) or ignore."""
    startup_script: NotRequired[IntentOrWord]
    """replace (default), in_place (it runs at the next boot) or ignore."""
    user_data: NotRequired[IntentOrWord]
    """For the metadata key `user-data`, which runs only once: replace (default), in_place or ignore."""
    machine_type: NotRequired[IntentOrWord]
    """in_place (default; a restart), replace or ignore."""


class DataDisk(TypedDict):
    """A persistent disk for each instance, named `<instance>-<key>`."""

    size: Input[int]
    """In GB. It can only grow."""
    type: NotRequired[Input[str]]
    """Default: pd-balanced."""
    labels: NotRequired[dict[str, Input[str]]]
    """Default: those of the instances."""
    names: NotRequired[dict[str, str]]
    """By node: the name of an adopted disk, where it is another."""
    retain: NotRequired[bool]
    """In place of `retain_volumes`. Set it to false for scratch."""


class ServiceAccount(TypedDict):
    """The identity that the instances run as."""

    email: Input[str]
    """The account's address."""
    scopes: NotRequired[Input[list[Input[str]]]]
    """Default: cloud-platform."""


class InstanceImport(TypedDict):
    """The ids of an instance that exists."""

    instance: str
    """The instance's id."""
    disks: NotRequired[dict[str, str]]
    """Its data disks' ids, by key."""


class GceInstanceSetArgs(TypedDict):
    nodes: list[str]
    """Instance names, in the order in which they change."""
    zone: NotRequired[Input[str]]
    """The zone. It is required unless `zones` has every node."""
    machine_type: Input[str]
    """The machine type."""
    image: Input[str]
    """An image, or a family written with `family/`."""
    network: Input[str]
    """The VPC network."""
    on_change: NotRequired[GceInstanceSetOnChange]
    """The intent for each aspect."""
    max_unavailable: NotRequired[int]
    """The most instances that an update takes out of service at once."""
    max_unavailable_percent: NotRequired[float]
    """The same as a share of them, rounded down, and at least one. Default: 10, or one instance with `rollout`."""
    rollout: NotRequired[Rollout]
    """Drain each node before it is disturbed, and wait until it is ready afterwards."""
    zones: NotRequired[dict[str, Input[str]]]
    """By node, its zone in place of `zone`."""
    instance_groups: NotRequired[dict[str, Input[str]]]
    """By zone, the name or link of the unmanaged group that instances leave before a change, and join after it."""
    images: NotRequired[dict[str, Input[str]]]
    """Another image for some nodes, such as a canary."""
    startup_script: NotRequired[Input[str]]
    """Runs at each boot."""
    metadata: NotRequired[Input[dict[str, Input[str]]]]
    """Other metadata. Its `user-data` is checked as cloud-config."""
    user_data_exact: NotRequired[bool]
    """Send the script and `user-data` byte for byte."""
    name_prefix: NotRequired[str]
    """Put before each node's name, with a hyphen."""
    project: NotRequired[Input[str]]
    """Default: the provider's."""
    subnetwork: NotRequired[Input[str]]
    """The subnetwork."""
    boot_disk_size: NotRequired[Input[int]]
    """In GB. Growing it is an update."""
    boot_disk_type: NotRequired[Input[str]]
    """Changing it replaces the instance."""
    data_disks: NotRequired[dict[str, DataDisk]]
    """By key, which is also the device name. They outlive a replaced instance."""
    retain_volumes: NotRequired[bool]
    """Whether a data disk stays in the cloud when it leaves the program, or the stack is destroyed. Default: true."""
    reserve_internal_ip: NotRequired[bool]
    """Reserve an internal address for each node. Needs `subnetwork`."""
    reserve_external_ip: NotRequired[bool]
    """Reserve an external address for each node."""
    internal_ips: NotRequired[dict[str, Input[str]]]
    """Internal addresses that you have reserved, by node."""
    external_ips: NotRequired[dict[str, Input[str]]]
    """External addresses that you have reserved, by node."""
    service_account: NotRequired[ServiceAccount]
    """Changing it restarts the instances."""
    labels: NotRequired[Input[dict[str, Input[str]]]]
    """For the instances and their data disks."""
    tags: NotRequired[Input[list[Input[str]]]]
    """Network tags."""
    spot: NotRequired[bool]
    """Spot instances, which stop when preempted. Changing it replaces them."""
    instance_args: NotRequired[dict[str, Any]]
    """Other inputs of `gcp.compute.Instance`, under the provider's names."""
    names: NotRequired[dict[str, str]]
    """Cloud names to use, each by the name that the component would give."""
    moved_from: NotRequired[dict[str, str]]
    """By node: the URN of its raw instance, or the GceInstanceSet that has it under another name in the cloud."""
    existing: NotRequired[dict[str, InstanceImport]]
    """By node: the ids of an instance to take over in one update. They can stay."""


def instance_name(args: GceInstanceSetArgs, node: str) -> str:
    return f"{args['name_prefix']}-{node}" if "name_prefix" in args else node


def zone_of(args: GceInstanceSetArgs, node: str) -> object:
    return args.get("zones", {}).get(node, args.get("zone"))


def _zones(args: GceInstanceSetArgs) -> Iterator[Problem]:
    zones = {node: zone_of(args, node) for node in args["nodes"]}
    if "zone" not in args and "zones" not in args:
        yield Problem("zone", "is required.")
    elif isinstance(zone := args.get("zone"), str) and not zone.strip():
        yield Problem("zone", "is empty. Give it a value.")
    elif lacking := [node for node in zones if zones[node] is None]:
        yield Problem("zones", f"has no zone for {listed(lacking)}. Add it, or give `zone` for the rest.")
    elif groups := args.get("instance_groups"):
        yield from instance_groups.problems(groups, zones)
        reason = "to take an instance out of its group for a restart. Upgrade the CLI."
        yield from engine.current().needs_recent("instance_groups", reason)


def _names(args: GceInstanceSetArgs) -> Iterator[Problem]:
    names = [instance_name(args, node) for node in args["nodes"]]
    yield from (bad := list(check_names("nodes", names, _NAME, _NAME_RULE)))
    yield from check_members(args, args["nodes"], "internal_ips", "external_ips", "zones")
    if not bad:
        disks = (f"{name}-{key}" for name in names for key in args.get("data_disks", ()))
        yield from list(check_names("data_disks", disks, _NAME, _NAME_RULE))[:1]
        if args.get("reserve_internal_ip") or args.get("reserve_external_ip"):
            rule = "a shorter node name, to leave room for the address's suffix"
            yield from check_names("nodes", (f"{name}-ext" for name in names), _NAME, rule)


def _disks(args: GceInstanceSetArgs) -> Iterator[Problem]:
    yield from check_range("boot_disk_size", args.get("boot_disk_size"), 1)
    for key, disk in args.get("data_disks", {}).items():
        yield from check_range(f"data_disks.{key}.size", disk["size"], 1)
        yield from check_keys(f"data_disks.{key}.names", disk.get("names", ()), args["nodes"], "member")


def _addresses(args: GceInstanceSetArgs) -> Iterator[Problem]:
    if args.get("reserve_internal_ip") and "subnetwork" not in args:
        yield Problem("subnetwork", "is needed to reserve internal addresses.")
    yield from check_addresses("internal_ips", args.get("internal_ips", {}))
    yield from check_addresses("external_ips", args.get("external_ips", {}))
    for side in ("internal", "external"):
        if args.get(f"reserve_{side}_ip") and args.get(f"{side}_ips"):
            yield Problem(f"{side}_ips", f"cannot be given with reserve_{side}_ip. Remove one.")


def _metadata(args: GceInstanceSetArgs) -> Iterator[Problem]:
    own, script, exact = peek(args.get("metadata", {})), args.get("startup_script"), args.get("user_data_exact", False)
    yield from (bad := list(user_data.problems("startup_script", metadata.script, script, exact)))
    # What is not known yet stands in as empty text, so that a script given both ways is refused even then.
    plain = {key: "" if paths.is_unknown(value) else value for key, value in paths.children(own).items()}
    plain_script = "" if bad or isinstance(script, Lazy) else script
    yield from user_data.problems("metadata", metadata.render, plain, plain_script, exact)


CHECKS: list[Check[GceInstanceSetArgs]] = [_names, _zones, _disks, _addresses, _metadata]
