"""The arguments of VsiSet, and what makes them valid."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NotRequired, TypedDict

from pulumi import Input

from ..catalog.fields import sha1
from ..common import paths
from ..common.problems import Problem, check_addresses, check_keys, check_members, check_names, check_range
from ..common.words import IntentOrWord
from ..component import user_data
from ..component.arguments import Check
from ..component.shapes import MAX_MEMBERS
from ..plan.lazy import peek
from ..rollout.args import Rollout
from . import agents
from .agents import VsiAgents
from .vsi_extras_args import (
    PART,
    PART_RULE,
    VsiCatalogOffering,
    VsiLoadBalancer,
    VsiSecondaryGroup,
    VsiSecurityGroup,
    check_balancer,
    check_group,
)

INSTANCE = "ibm:index/isInstance:IsInstance"
_NAME = r"(?!ibm-)[a-z]([a-z0-9-]{0,61}[a-z0-9])?"
_NAME_RULE = "up to 63 lowercase letters, digits and inner hyphens, starting with a letter but not with ibm-"
_MAX_NAME = 63
_MAX_VOLUMES = 12
_COLONS_IN_A_CRN = 9
_IMAGES = ("image_id", "catalog_offering", "boot_volume_snapshot_crn")
_NEED_A_VIRTUAL_INTERFACE = ("floating_ip", "secondary_subnets", "primary_vni_additional_ip_count")
OWNED: dict[str, str | None] = {
    **{key: paths.snake(key) for key in ("profile", "userData", "catalogOffering", "volumes", "tags", "accessTags")},
    **{key: f"{paths.snake(key)}_id" for key in ("vpc", "image", "resourceGroup", "placementGroup", "dedicatedHost")},
    **{f"bootVolume.{key}": f"boot_volume_{key}" for key in ("size", "profile", "iops", "bandwidth")},
    **dict.fromkeys(("zone", "primaryNetworkAttachment", "primaryNetworkInterface"), "subnets"),
    **dict.fromkeys(("bootVolume.snapshot", "bootVolume.snapshotCrn"), "boot_volume_snapshot_crn"),
    "name": "prefix",
    "keys": "ssh_key_ids",
    "networkAttachments": "secondary_subnets",
    "bootVolume.encryption": "boot_volume_encryption_key",
    "bootVolume.name": "use_static_boot_volume_name",
    "bootVolume.volumeId": "image_id",
}


class VsiSetOnChange(TypedDict):
    """What a change to each aspect does to an instance."""

    image: NotRequired[IntentOrWord]
    """replace (default) or ignore."""
    user_data: NotRequired[IntentOrWord]
    """replace (default) or ignore."""
    profile: NotRequired[IntentOrWord]
    """in_place (default; a restart, which wipes instance storage), replace or ignore."""
    ssh_keys: NotRequired[IntentOrWord]
    """ignore (default) or replace, which needs Pulumi CLI 3.260."""


class VsiSubnet(TypedDict):
    """A subnet that gets instances."""

    name: str
    """Its key in member names. A new name is refused, since it would make other members."""
    id: Input[str]
    """The subnet's id."""
    zone: Input[str]
    """The subnet's zone."""
    cidr: NotRequired[Input[str]]
    """Not used. It lets the subnets of IBM's VPC module pass as they are."""


class VsiVolume(TypedDict):
    """A data volume for each instance, named `<instance>-<key>`."""

    capacity: NotRequired[Input[int]]
    """In GB. It can only grow. It is needed unless there is a snapshot."""
    snapshot_crn: NotRequired[Input[str]]
    """A snapshot to start from. A change is refused, since it would replace the volume."""
    profile: NotRequired[Input[str]]
    """Default: general-purpose. A change is refused, since some replace the volume."""
    iops: NotRequired[Input[int]]
    """For the custom and sdp profiles."""
    encryption_key: NotRequired[Input[str]]
    """A root key's CRN."""
    bandwidth: NotRequired[Input[int]]
    """In Mbps, for the sdp profile."""
    resource_group_id: NotRequired[Input[str]]
    """In place of the set's."""
    tags: NotRequired[Input[list[Input[str]]]]
    """Added to the set's."""
    retain: NotRequired[bool]
    """In place of `retain_volumes`. Set it to false for scratch."""


class VsiImport(TypedDict):
    """The ids of an instance that exists."""

    instance: str
    """The instance's id."""
    network_interface: NotRequired[str]
    """Its virtual network interface's id. A legacy interface has none."""
    reserved_ip: str
    """Its reserved IP, as `<subnet id>/<IP id>`."""
    floating_ip: NotRequired[str]
    """Its floating IP's id."""
    volumes: NotRequired[dict[str, str]]
    """Its data volumes' ids, by key."""


class VsiSettings(VsiAgents):
    """What a set has in common with an entry of a landing zone."""

    image_id: NotRequired[Input[str]]
    """The target image. Give this, `catalog_offering` or `boot_volume_snapshot_crn`."""
    catalog_offering: NotRequired[VsiCatalogOffering]
    """An offering to boot from. It follows the intent for `image`."""
    boot_volume_snapshot_crn: NotRequired[Input[str]]
    """A snapshot to boot from. It follows the intent for `image`."""
    profile: Input[str]
    """The instance profile."""
    ssh_key_ids: Input[list[Input[str]]]
    """Keys for new instances."""
    on_change: NotRequired[VsiSetOnChange]
    """The intent for each aspect."""
    vsi_per_subnet: NotRequired[int]
    """Default: 1. Members are named `<subnet name>-001` and up."""
    max_unavailable: NotRequired[int]
    """The most instances that an update takes out of service at once."""
    max_unavailable_percent: NotRequired[float]
    """The same as a share of them, rounded down, and at least one. Default: 10, or one instance with `rollout`."""
    rollout: NotRequired[Rollout]
    """Drain each member before it is disturbed, and wait until it is ready afterwards."""
    images: NotRequired[dict[str, Input[str]]]
    """Another image for some members, such as a canary."""
    user_data: NotRequired[Input[str | None]]
    """Cloud-config, a script or a MIME message."""
    user_data_exact: NotRequired[bool]
    """Send `user_data` byte for byte."""
    security_group_ids: NotRequired[Input[list[Input[str]]]]
    """For the network interfaces. Default: the VPC's default group."""
    security_group: NotRequired[VsiSecurityGroup]
    """A group to make for the primary interfaces, beside `security_group_ids`."""
    create_security_group: NotRequired[bool]
    """If it is given, it must say whether there is a `security_group`."""
    load_balancers: NotRequired[list[VsiLoadBalancer]]
    """A member leaves their pools before its instance is deleted, and joins once the next one is made."""
    secondary_subnets: NotRequired[list[VsiSubnet]]
    """Each member gets an interface in each of these that is in its zone."""
    secondary_security_groups: NotRequired[list[VsiSecondaryGroup]]
    """For the secondary interfaces. Default: the VPC's default group."""
    secondary_use_vsi_security_group: NotRequired[bool]
    """Give them `security_group` too."""
    secondary_floating_ips: NotRequired[list[str]]
    """The secondary subnets whose interfaces get a floating IP."""
    secondary_allow_ip_spoofing: NotRequired[Input[bool]]
    """For the secondary interfaces."""
    primary_vni_additional_ip_count: NotRequired[int]
    """More reserved addresses on the primary interface."""
    use_legacy_network_interface: NotRequired[bool]
    """For instances that have no virtual network interface. Changing it replaces them."""
    placement_group_id: NotRequired[Input[str]]
    """Changing it replaces the instances."""
    dedicated_host_id: NotRequired[Input[str]]
    """Changing it restarts the instances."""
    enable_dedicated_host: NotRequired[bool]
    """If it is given, it must say whether there is a `dedicated_host_id`."""
    allow_ip_spoofing: NotRequired[Input[bool]]
    """For the network interfaces."""
    reserved_ips: NotRequired[dict[str, Input[str]]]
    """The address to reserve, by member. A member without one reserves any."""
    floating_ip: NotRequired[bool]
    """Give each member a floating IP."""
    boot_volume_size: NotRequired[Input[int]]
    """In GB. It can only grow."""
    boot_volume_encryption_key: NotRequired[Input[str]]
    """A root key's CRN. A new key waits in `pending` for the next replacement."""
    boot_volume_profile: NotRequired[Input[str]]
    """For new instances."""
    boot_volume_iops: NotRequired[Input[int]]
    """For the sdp profile."""
    boot_volume_bandwidth: NotRequired[Input[int]]
    """In Mbps, for the sdp profile."""
    use_static_boot_volume_name: NotRequired[bool]
    """Name each boot volume `<instance>-boot`."""
    use_boot_volume_key_as_default: NotRequired[bool]
    """Encrypt with the boot volume's key the data volumes that have none of their own."""
    kms_encryption_enabled: NotRequired[bool]
    """Make the IAM policy that lets block storage read the boot volume's key."""
    skip_iam_authorization_policy: NotRequired[bool]
    """Do not make it after all, because the account has it."""
    volumes: NotRequired[dict[str, VsiVolume]]
    """Data volumes by key. They outlive a replaced instance."""
    retain_volumes: NotRequired[bool]
    """Whether a data volume stays in the cloud when it leaves the program, or the stack is destroyed. Default: true."""
    resource_group_id: NotRequired[Input[str]]
    """Default: the account's default group."""
    tags: NotRequired[Input[list[Input[str]]]]
    """For instances, volumes and floating IPs."""
    access_tags: NotRequired[Input[list[Input[str]]]]
    """For instances, volumes and floating IPs."""
    instance_args: NotRequired[dict[str, Any]]
    """Other inputs of `ibm.IsInstance`, under the provider's names."""
    names: NotRequired[dict[str, str]]
    """Cloud names to use, each by the name that the component would give. An attachment's is `<instance>/<name>`."""
    custom_vsi_volume_names: NotRequired[dict[str, dict[str, list[str]]]]
    """By subnet: instance names, each with the names of its volumes. Both are matched in alphabetical order of keys."""
    moved_from: NotRequired[dict[str, str]]
    """By member: the URN of its raw instance, or the VsiSet that has it under another name in the cloud."""
    existing: NotRequired[dict[str, VsiImport]]
    """By member: the ids of an instance to take over in one update. They can stay."""
    existing_parts: NotRequired[dict[str, str]]
    """With `existing`: the ids of other children, such as a load balancer, by their name after the component's."""


class VsiSetArgs(VsiSettings):
    prefix: str
    """The start of every cloud name."""
    vpc_id: Input[str]
    """The VPC."""
    subnets: list[VsiSubnet]
    """Their order sets only the order in which members change."""


def members(args: VsiSetArgs) -> dict[str, VsiSubnet]:
    """Across the subnets first, so that the members that change together do not empty one zone."""
    numbers = range(1, args.get("vsi_per_subnet", 1) + 1)
    return {f"{subnet['name']}-{number:03}": subnet for number in numbers for subnet in args["subnets"]}


def fitted(name: str) -> str:
    """Two of the user's names together can be too long for the cloud, as an instance's and a secondary subnet's."""
    return name if len(name) <= _MAX_NAME else f"{name[: _MAX_NAME - 9].rstrip('-')}-{sha1(name)[:8]}"


def makes_a_key_policy(args: VsiSetArgs) -> bool:
    return args.get("kms_encryption_enabled", False) and not args.get("skip_iam_authorization_policy")


def render_user_data(text: str | None, exact: bool, agent_settings: Mapping[str, object] = {}) -> str | None:
    limit = user_data.limit(INSTANCE, "userData")
    own = user_data.prepare(text, limit, exact)
    if not (scripts := agents.scripts(agent_settings)):
        return own
    whole = user_data.multipart([*filter(None, [own]), *scripts])
    user_data.check_size(whole, limit)
    return whole


def _members(args: VsiSetArgs) -> Iterator[Problem]:
    subnets = [subnet["name"] for subnet in args["subnets"]]
    if not subnets:
        yield Problem("subnets", "is empty, which would delete every member. Set vsi_per_subnet to 0 for that.")
        return
    bad = list(check_names("subnets", subnets, PART, PART_RULE))
    bad += check_range("vsi_per_subnet", args.get("vsi_per_subnet"), 0, MAX_MEMBERS // len(subnets))
    yield from bad
    if not bad:
        yield from check_members(args, members(args), "reserved_ips")
        yield from check_addresses("reserved_ips", args.get("reserved_ips", {}))
        suffixes = {"vni", *(key for key in args.get("volumes", ()) if re.fullmatch(PART, key))}
        custom = args.get("custom_vsi_volume_names", {})
        usual = (
            key for key, own in members(args).items() if int(key.rpartition("-")[2]) > len(custom.get(own["name"], ()))
        )
        names = (f"{args['prefix']}-{member}-{suffix}" for member in usual for suffix in sorted(suffixes))
        names = (args.get("names", {}).get(name, name) for name in names)
        yield from list(check_names("prefix", names, _NAME, _NAME_RULE))[:1]


def _volumes(args: VsiSetArgs) -> Iterator[Problem]:
    volumes = args.get("volumes", {})
    if len(volumes) > _MAX_VOLUMES:
        yield Problem("volumes", f"has {len(volumes)} entries, and an instance takes {_MAX_VOLUMES}.")
    yield from check_names("volumes", volumes, PART, PART_RULE)
    for key, volume in volumes.items():
        yield from check_range(f"volumes.{key}.capacity", volume.get("capacity"), 1)
        if not volume.keys() & {"capacity", "snapshot_crn"}:
            yield Problem(f"volumes.{key}.capacity", "is required.")
    yield from check_range("boot_volume_size", args.get("boot_volume_size"), 1)


def _image(args: VsiSetArgs) -> Iterator[Problem]:
    given = [argument for argument in _IMAGES if argument in args]
    if not given or args.get("image_id") == "":
        yield Problem("image_id", "is required." if not given else "is empty. Give it a value.")
    if len(given) > 1 or (given and args.get("images") and "image_id" not in args):
        yield Problem(given[-1], f"cannot be given with {given[0] if len(given) > 1 else 'images'}. Keep one.")
    if "catalog_offering" in args and len(args["catalog_offering"].keys() & {"offering_crn", "version_crn"}) != 1:
        yield Problem("catalog_offering", "needs either offering_crn or version_crn.")


def _switches(args: VsiSetArgs) -> Iterator[Problem]:
    for switch, argument in (
        ("create_security_group", "security_group"),
        ("enable_dedicated_host", "dedicated_host_id"),
    ):
        if args.get(switch, argument in args) != (argument in args):
            yield Problem(switch, f"contradicts {argument}, which is {'' if argument in args else 'not '}given.")
    if "placement_group_id" in args and "dedicated_host_id" in args:
        yield Problem("dedicated_host_id", "cannot be given with placement_group_id. Keep one.")
    key = peek(args.get("boot_volume_encryption_key"))
    if makes_a_key_policy(args) and not paths.is_unknown(key) and str(key).count(":") != _COLONS_IN_A_CRN:
        yield Problem("boot_volume_encryption_key", "must be a root key's CRN, for kms_encryption_enabled.")
    for argument in filter(args.get, _NEED_A_VIRTUAL_INTERFACE if args.get("use_legacy_network_interface") else ()):
        yield Problem(argument, "could not outlive an instance with a legacy interface. Remove one of the two.")


def _networking(args: VsiSetArgs) -> Iterator[Problem]:
    secondary = [subnet["name"] for subnet in args.get("secondary_subnets", ())]
    yield from check_names("secondary_subnets", secondary, f"(?!primary$){_NAME}", f"{_NAME_RULE}, and not primary")
    yield from check_keys("secondary_floating_ips", args.get("secondary_floating_ips", ()), secondary, "subnet")
    interfaces = (group["interface_name"] for group in args.get("secondary_security_groups", ()))
    yield from check_keys("secondary_security_groups", interfaces, secondary, "subnet")
    yield from check_range("primary_vni_additional_ip_count", args.get("primary_vni_additional_ip_count"), 0, 100)
    balancers = args.get("load_balancers", [])
    yield from check_names("load_balancers", (one["name"] for one in balancers), PART, PART_RULE)
    for index, balancer in enumerate(balancers):
        yield from check_balancer(f"load_balancers[{index}]", balancer)
    if "security_group" in args:
        yield from check_group("security_group", args["security_group"])
    groups = (holder.get("security_group") for holder in (args, *balancers))
    yield from check_names("security_group", (group["name"] for group in groups if group), ".*", "")
    subnets = [subnet["name"] for subnet in args["subnets"]]
    yield from check_keys("custom_vsi_volume_names", args.get("custom_vsi_volume_names", ()), subnets, "subnet")
    custom = [
        name for own in args.get("custom_vsi_volume_names", {}).values() for vsi in own for name in (vsi, *own[vsi])
    ]
    yield from check_names("custom_vsi_volume_names", custom, _NAME, _NAME_RULE)


def _user_data(args: VsiSetArgs) -> Iterator[Problem]:
    values = args.get("user_data"), args.get("user_data_exact", False), agents.settings(args)
    return user_data.problems("user_data", render_user_data, *values)


CHECKS: list[Check[VsiSetArgs]] = [_members, _image, _switches, _volumes, _networking, agents.check, _user_data]
