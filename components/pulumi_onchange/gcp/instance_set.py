"""GceInstanceSet: named Compute Engine instances whose addresses and data disks outlive them."""

from collections.abc import Iterator, Mapping
from functools import partial

import pulumi

from ..catalog.intents import Options
from ..common import paths
from ..common.words import Intent
from ..component import formats
from ..component.base import Component
from ..component.definition import ComponentDefinition
from ..plan.inputs import plain_at
from ..plan.layout import Child, Layout, Member, Site, importable, provenance, retained, retention
from ..plan.lazy import Lazy, derive, peek, present
from . import instance_groups, metadata
from .instance_set_args import CHECKS, OWNED, GceInstanceSetArgs, instance_name, zone_of

DISK = "gcp:compute/disk:Disk"
ADDRESS = "gcp:compute/address:Address"


def _layout(site: Site, args: GceInstanceSetArgs) -> Layout:
    entries = _metadata(args)
    members = [_member(f"{site.name}-{node}", args, node, entries) for node in args["nodes"]]
    return Layout(
        members,
        {
            "instance_ids": {member.key: _instance_of(member).output("instanceId") for member in members},
            "internal_ips": {member.key: member.address for member in members},
        },
        **retention(args, "data_disks"),
        **provenance(args),
    )


def _instance_of(member: Member) -> Child:
    return next(child for child in member.children if child.type == metadata.INSTANCE)


def _member(name: str, args: GceInstanceSetArgs, node: str, entries: object) -> Member:
    member, image = Member(node), args.get("images", {}).get(node, args["image"])
    external_ip: object = args.get("external_ips", {}).get(node)
    if args.get("reserve_external_ip"):
        external_ip = member.add(_address(name, args, node, "external"))
    internal_ip: object = args.get("internal_ips", {}).get(node)
    if args.get("reserve_internal_ip"):
        internal_ip = member.add(_address(name, args, node, "internal"))
    interface = present(
        network=args["network"],
        subnetwork=args.get("subnetwork"),
        network_ip=_value_of(internal_ip),
        access_configs=None if external_ip is None else [{"nat_ip": _value_of(external_ip)}],
    )
    disks = [
        {"source": member.add(disk).output("selfLink"), "device_name": key} for key, disk in _disks(name, args, node)
    ]
    boot = present(image=image, size=args.get("boot_disk_size"), type=args.get("boot_disk_type"))
    account = args.get("service_account")
    inputs = {
        "name": instance_name(args, node),
        # The provider keeps only the image that a family resolved to, so the description has it as written.
        "description": image,
        "zone": zone_of(args, node),
        "project": args.get("project"),
        "machine_type": args["machine_type"],
        "allow_stopping_for_update": True,
        "boot_disk": {"initialize_params": boot},
        "attached_disks": disks or None,
        "network_interfaces": [interface],
        "metadata": entries,
        "service_account": {"scopes": ["cloud-platform"], **account} if account else None,
        "labels": args.get("labels"),
        "tags": args.get("tags"),
        "scheduling": _scheduling(args.get("spot", False)),
    }
    doubts = [
        doubt
        for argument, key in (("startup_script", metadata.SCRIPT), ("metadata", metadata.USER_DATA))
        for doubt in formats.doubts(argument, plain_at(inputs, ("metadata", key)), f"metadata.{key}")
    ]
    own_id = importable(args, node, "instance")
    options = partial(_options, image, "metadata" in args)
    groups = args.get("instance_groups", {})
    marker = member.add(instance_groups.restart_marker(name)) if groups else None
    after = [marker.key] if marker else []
    instance = member.add(Child(metadata.INSTANCE, name, inputs, extra=options, doubts=doubts, after=after, **own_id))
    if marker:
        member.add(instance_groups.membership(instance, marker, groups))
    member.hostname = instance.output("name")
    member.address = derive(_first_address, instance.output("networkInterfaces"))
    return member


def _value_of(address: object) -> object:
    return address.output("address") if isinstance(address, Child) else address


def _first_address(interfaces: list[dict[str, str]]) -> str | None:
    # The SDK's outputs have Python's names, and the state has the wire's.
    first = dict(interfaces[0])
    return first.get("network_ip", first.get("networkIp"))


def _address(name: str, args: GceInstanceSetArgs, node: str, side: str) -> Child:
    inputs = {
        "name": f"{instance_name(args, node)}-{side[:3]}",
        "project": args.get("project"),
        "region": derive(lambda zone: zone.rpartition("-")[0], zone_of(args, node)),
        "address_type": side.upper(),
        "subnetwork": args.get("subnetwork") if side == "internal" else None,
    }
    return Child(ADDRESS, f"{name}-{side}", inputs)


def _disks(name: str, args: GceInstanceSetArgs, node: str) -> Iterator[tuple[str, Child]]:
    for key, disk in sorted(args.get("data_disks", {}).items()):
        inputs = {
            "name": disk.get("names", {}).get(node, f"{instance_name(args, node)}-{key}"),
            "zone": zone_of(args, node),
            "project": args.get("project"),
            "size": disk["size"],
            "type": disk.get("type", "pd-balanced"),
            "labels": disk.get("labels", args.get("labels")),
        }
        retain = retained(args, "data_disks")[key]
        yield key, Child(DISK, f"{name}-{key}", inputs, retain=retain, **importable(args, node, "disks", key))


def _metadata(args: GceInstanceSetArgs) -> object:
    own, script, exact = args.get("metadata", {}), args.get("startup_script"), args.get("user_data_exact", False)
    if isinstance(own, Lazy):
        return derive(metadata.render, own, script, exact)
    # Key by key, so that one value which is unknown or secret does not hide the others from the review.
    entries = {metadata.SCRIPT: script, **paths.children(own)}
    return metadata.MARKER | present(**{key: derive(metadata.entry, key, entries[key], exact) for key in entries})


def _scheduling(spot: bool) -> dict[str, object]:
    """Spelt out for standard instances too: the provider takes an absent block for no change."""
    return present(
        provisioning_model="SPOT" if spot else "STANDARD",
        preemptible=spot,
        automatic_restart=not spot,
        instance_termination_action="STOP" if spot else None,
    )


def _options(image: object, has_metadata: bool, intents: Mapping[str, Intent]) -> Options:
    options = Options()
    if intents["image"] is Intent.IGNORE:
        options = Options(ignore=("description",))
    elif "family/" in str(peek(image)):
        # The provider would compare a family with the running image by name, and could differ for ever.
        options = Options(ignore=("bootDisk",), replace=("description",))
    # An old engine hands a replacement the old value of a nested ignore, but the new one of a whole input.
    is_all_ignored = intents["startup_script"] is Intent.IGNORE and not has_metadata
    return options | Options(ignore=("metadata",)) if is_all_ignored else options


def _decisive(args: GceInstanceSetArgs) -> list[str]:
    is_ignored = args.get("on_change", {}).get("image") is Intent.IGNORE
    shared = ["metadata.ssh-keys", "metadata.windows-keys"]
    return shared if is_ignored else [*shared, "image", "images[*]"]


class GceInstanceSet(Component):
    """Compute Engine instances that a changed startup script recreates, keeping addresses and data disks."""

    instance_ids: pulumi.Output[dict[str, str]]
    """Numeric ids by node. Unlike an instance's name and link, they change with each replacement."""
    internal_ips: pulumi.Output[dict[str, str]]
    """Internal addresses by node."""

    _definition = ComponentDefinition(
        metadata.INSTANCE,
        {
            "image": (Intent.REPLACE, Intent.IGNORE),
            "startup_script": (Intent.REPLACE, Intent.IN_PLACE, Intent.IGNORE),
            "user_data": (Intent.REPLACE, Intent.IN_PLACE, Intent.IGNORE),
            "machine_type": (Intent.IN_PLACE, Intent.REPLACE, Intent.IGNORE),
        },
        GceInstanceSetArgs,
        CHECKS,
        _layout,
        _decisive,
        lambda _: OWNED,
    )

    def __init__(self, name: str, args: GceInstanceSetArgs, opts: pulumi.ResourceOptions | None = None) -> None:
        self.instances = self._declare(name, args, opts)
        """The `gcp.compute.Instance` resources by node."""
