"""A VsiSet's children: for each member its volumes, its addresses and interfaces, its instance and its pool members."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from ..catalog.intents import Options
from ..common import paths
from ..common.problems import Problem, Refusal
from ..common.words import Intent
from ..component import formats
from ..plan.layout import Child, Layout, Member, Site, importable, provenance, retained, retention
from ..plan.lazy import derive, peek, present
from ..plan.planner import Plan
from ..plan.safety.refusals import left_behind
from . import agents
from .vsi_set_args import INSTANCE, VsiSetArgs, VsiSubnet, fitted, members, render_user_data
from .vsi_shared import Shared

VOLUME = "ibm:index/isVolume:IsVolume"
RESERVED_IP = "ibm:index/isSubnetReservedIp:IsSubnetReservedIp"
INTERFACE = "ibm:index/isVirtualNetworkInterface:IsVirtualNetworkInterface"
FLOATING_IP = "ibm:index/isFloatingIp:IsFloatingIp"


def layout(site: Site, args: VsiSetArgs) -> Layout:
    text = derive(render_user_data, args.get("user_data"), args.get("user_data_exact", False), agents.settings(args))
    shared = Shared(site, args)
    made = [_Vsi(shared, key, subnet, text) for key, subnet in members(args).items()]
    outputs = {
        "instance_ids": {vsi.key: vsi.instance.output() for vsi in made},
        "private_ips": {vsi.key: vsi.member.address for vsi in made},
        "floating_ips": {vsi.key: vsi.floating_ip.output("address") for vsi in made if vsi.floating_ip},
        "secondary_ips": {vsi.key: vsi.secondary_ips for vsi in made if vsi.secondary_ips},
        "secondary_floating_ips": {vsi.key: vsi.secondary_floating_ips for vsi in made if vsi.secondary_floating_ips},
        "load_balancer_hostnames": shared.hostnames,
    }
    return Layout(
        [vsi.member for vsi in made],
        outputs,
        shared=shared.member,
        more_names=[key for vsi in made for key in vsi.attachment_keys],
        **retention(args, "volumes"),
        **provenance(args),
    )


def renamed_subnets(args: VsiSetArgs, plan: Plan) -> Iterator[Problem]:
    """A subnet's name is in the name of each of its members, so under another they would all be made anew."""
    names = {subnet["name"] for subnet in args["subnets"]}
    had = {
        stored.state.at(("subnet",)): key.rpartition("-")[0]
        for stored, key in left_behind(plan).items()
        if stored.parts.type == RESERVED_IP and stored.parts.name.endswith(f"-{key}-ip")
    }
    new = {member.member.key.rpartition("-")[0] for member in plan.members if not member.machine.deployed}
    for subnet in args["subnets"]:
        if subnet["name"] in new and (old := had.get(peek(subnet["id"]))) and old not in names:
            yield Problem(
                "subnets",
                f"renames the subnet {old!r} to {subnet['name']!r}, which would delete its instances and make others. "
                "Put the old name back. To start afresh, remove the subnet in an update of its own.",
            )


class _Vsi:
    def __init__(self, shared: Shared, key: str, subnet: VsiSubnet, user_data: object) -> None:
        self._shared, self._args, self._subnet, self.key = shared, shared.args, subnet, key
        self.member = Member(key)
        self.floating_ip: Child | None = None
        self.attachment_keys: list[str] = []
        self.secondary_ips: dict[str, object] = {}
        self.secondary_floating_ips: dict[str, object] = {}
        self._name, self._volume_names = self._names()
        volumes = list(self._volumes())
        reserved = self._reserved_ip("ip", subnet, self._args.get("reserved_ips", {}).get(key), "reserved_ip")
        interfaces = (
            self._legacy(reserved) if self._args.get("use_legacy_network_interface") else self._attached(reserved)
        )
        self.instance = self.member.add(self._instance(user_data, volumes, interfaces))
        self.member.hostname, self.member.address = self.instance.output("name"), reserved.output("address")
        self.member.children += shared.pool_members(key, self.instance, self.member.address)

    def _names(self) -> tuple[str, dict[str, str]]:
        custom = self._args.get("custom_vsi_volume_names", {}).get(self._subnet["name"], {})
        index = int(self.key.rpartition("-")[2]) - 1
        if index >= len(custom):
            return f"{self._args['prefix']}-{self.key}", {}
        name = sorted(custom)[index]
        return name, dict(zip(sorted(self._args.get("volumes", ())), custom[name], strict=False))

    def _add(self, token: str, suffix: str, inputs: dict[str, object], *id_at: str) -> Child:
        child = self._shared.child(token, f"{self.key}-{suffix}", {"name": fitted(f"{self._name}-{suffix}"), **inputs})
        own_id = importable(self._args, self.key, *id_at) if id_at else {}
        after = self._shared.key_policies if token == VOLUME else ()
        retain = token == VOLUME and retained(self._args, "volumes")[suffix]
        return self.member.add(replace(child, after=after, retain=retain, **own_id))

    def _volumes(self) -> Iterator[Child]:
        is_inherited = self._args.get("use_boot_volume_key_as_default")
        default_key = self._args.get("boot_volume_encryption_key") if is_inherited else None
        for suffix, own in sorted(self._args.get("volumes", {}).items()):
            inputs = {"zone": self._subnet["zone"], "profile": "general-purpose", **self._shared.tagged}
            inputs |= present(
                **{key: own.get(key) for key in ("capacity", "profile", "iops", "bandwidth")},
                name=self._volume_names.get(suffix),
                encryption_key=own.get("encryption_key", None if "snapshot_crn" in own else default_key),
                source_snapshot_crn=own.get("snapshot_crn"),
                resource_group=own.get("resource_group_id"),
                tags=_joined(inputs["tags"], own["tags"]) if "tags" in own else None,
            )
            yield self._add(VOLUME, suffix, inputs, "volumes", suffix)

    def _reserved_ip(self, suffix: str, subnet: VsiSubnet, address: object = None, *id_at: str) -> Child:
        return self._add(
            RESERVED_IP, suffix, {"subnet": subnet["id"], "address": address, "auto_delete": False}, *id_at
        )

    def _nic(self, subnet: VsiSubnet, reserved: Child, groups: object, may_spoof: object) -> dict[str, object]:
        primary_ip = {"reserved_ip": reserved.output("reservedIp")}
        return {
            "subnet": subnet["id"],
            "primary_ip": primary_ip,
            "security_groups": groups,
            "allow_ip_spoofing": may_spoof,
        }

    def _primary_nic(self, reserved: Child) -> dict[str, object]:
        own, given = self._shared.group_ids, self._args.get("security_group_ids")
        return self._nic(
            self._subnet, reserved, _joined(own, given) if own else given, self._args.get("allow_ip_spoofing")
        )

    def _legacy(self, reserved: Child) -> dict[str, object]:
        return {"primary_network_interface": present(**self._primary_nic(reserved))}

    def _attached(self, reserved: Child) -> dict[str, object]:
        """The interfaces stand alone, so that security groups change in place and their ids outlive the instance."""
        numbers = range(1, self._args.get("primary_vni_additional_ip_count", 0) + 1)
        more = [self._reserved_ip(f"ip-{number}", self._subnet).output("reservedIp") for number in numbers]
        inputs = self._primary_nic(reserved) | {"auto_delete": False, **self._shared.grouped}
        inputs["ips"] = [{"reserved_ip": one} for one in more] or None
        interface = self._add(INTERFACE, "vni", inputs, "network_interface")
        if self._args.get("floating_ip"):
            target = {"target": interface.output(), **self._shared.tagged}
            self.floating_ip = self._add(FLOATING_IP, "fip", target, "floating_ip")
        secondary = [self._attachment(subnet["name"], self._secondary(subnet)) for subnet in self._secondary_subnets()]
        return {
            "primary_network_attachment": self._attachment("primary", interface),
            "network_attachments": secondary or None,
        }

    def _attachment(self, key: str, interface: Child) -> dict[str, object]:
        self.attachment_keys.append(attachment_key(self._name, key))
        name = self._args.get("names", {}).get(self.attachment_keys[-1], key)
        return {"name": name, "virtual_network_interface": {"id": interface.output()}}

    def _secondary_subnets(self) -> list[VsiSubnet]:
        subnets = self._args.get("secondary_subnets", [])
        if subnets and paths.holds_unknown(peek([subnet["zone"] for subnet in (self._subnet, *subnets)])):
            reason = "are matched to instances by zone, so a preview must know each subnet's zone. Give it as text."
            raise Refusal(Problem("secondary_subnets", reason))
        return [subnet for subnet in subnets if peek(subnet["zone"]) == peek(self._subnet["zone"])]

    def _secondary(self, subnet: VsiSubnet) -> Child:
        args, name = self._args, subnet["name"]
        groups = [*self._shared.group_ids] if args.get("secondary_use_vsi_security_group") else []
        groups += [
            one["security_group_id"]
            for one in args.get("secondary_security_groups", ())
            if one["interface_name"] == name
        ]
        reserved = self._reserved_ip(f"{name}-ip", subnet)
        inputs = self._nic(subnet, reserved, groups or None, args.get("secondary_allow_ip_spoofing"))
        interface = self._add(INTERFACE, f"{name}-vni", inputs | {"auto_delete": False, **self._shared.grouped})
        self.secondary_ips[name] = reserved.output("address")
        if name in args.get("secondary_floating_ips", ()):
            floating = self._add(FLOATING_IP, f"{name}-fip", {"target": interface.output(), **self._shared.tagged})
            self.secondary_floating_ips[name] = floating.output("address")
        return interface

    def _instance(self, user_data: object, volumes: list[Child], interfaces: dict[str, object]) -> Child:
        args = self._args
        boot = present(
            **{key: args.get(f"boot_volume_{key}") for key in ("size", "profile", "iops", "bandwidth", "snapshot_crn")},
            encryption=args.get("boot_volume_encryption_key"),
            name=f"{self._name}-boot" if args.get("use_static_boot_volume_name") else None,
        )
        inputs = {
            "name": self._name,
            "vpc": args["vpc_id"],
            "zone": self._subnet["zone"],
            "image": args.get("images", {}).get(self.key, args.get("image_id")),
            "catalog_offering": args.get("catalog_offering"),
            "profile": args["profile"],
            "keys": args["ssh_key_ids"],
            "user_data": user_data,
            "boot_volume": boot or None,
            "placement_group": args.get("placement_group_id"),
            "dedicated_host": args.get("dedicated_host_id"),
            **interfaces,
            # Not attachment resources: by default one of those deletes its volume when it is replaced.
            "volumes": [volume.output() for volume in volumes] or None,
            **self._shared.tagged,
        }
        doubts = list(formats.doubts("user_data", args.get("user_data"), "userData"))
        name, own_id = f"{self._shared.site.name}-{self.key}", importable(args, self.key, "instance")
        extra = partial(_other_images, args)
        return Child(INSTANCE, name, inputs, extra=extra, doubts=doubts, after=self._shared.key_policies, **own_id)


def attachment_key(instance_name: str, key: str) -> str:
    """For `names`. A network attachment's own name, such as `primary`, is the same on every instance."""
    return f"{instance_name}/{key}"


def _joined(one: object, other: object) -> object:
    return derive(lambda first, second: list(dict.fromkeys([*(first or ()), *(second or ())])), one, other)


def _other_images(args: VsiSetArgs, intents: Mapping[str, Intent]) -> Options:
    """An offering or a snapshot stands for the image, and follows its intent."""
    carriers = {"catalog_offering": "catalogOffering", "boot_volume_snapshot_crn": "bootVolume.snapshotCrn"}
    is_ignored = intents["image"] is Intent.IGNORE
    return Options(ignore=tuple(path for argument, path in carriers.items() if is_ignored and argument in args))
