"""VsiSet: IBM Cloud virtual servers across subnets."""

from typing import Any

import pulumi

from ..catalog.words import Intent
from ..core import user_data
from ..core.component import Component
from ..core.fleet import Member
from ..core.inputs import given
from . import ibm_sdk
from .vsi_set_args import CHECKS, INSTANCE, VsiSetArgs, VsiSubnet, members, render_user_data

_WATCHED = {
    "image": "image",
    "user_data": "userData",
    "profile": "profile",
    "ssh_keys": "keys",
    "boot_volume_encryption_key": "bootVolume.encryption",
}


class VsiSet(Component):
    """IBM Cloud VPC instances whose addresses and data volumes outlive them."""

    instance_ids: pulumi.Output[dict[str, str]]
    """Instance ids by member."""
    private_ips: pulumi.Output[dict[str, str]]
    """Reserved addresses by member."""
    floating_ips: pulumi.Output[dict[str, str]]
    """Floating addresses by member."""

    _machine = INSTANCE
    _aspects = {
        "image": (Intent.REPLACE, Intent.IGNORE),
        "user_data": (Intent.REPLACE, Intent.IGNORE),
        "profile": (Intent.IN_PLACE, Intent.REPLACE, Intent.IGNORE),
        "ssh_keys": (Intent.IGNORE, Intent.REPLACE),
    }

    def __init__(self, name: str, args: VsiSetArgs, opts: pulumi.ResourceOptions | None = None) -> None:
        self._ibm = ibm_sdk()
        self._args = args = self._begin(name, VsiSetArgs, args, CHECKS, opts)
        fleet = self._fleet(args, args.get("adopted", ()))
        values = args.get("user_data"), args.get("user_data_exact", False)
        self._user_data = user_data.rendered(self._subject, "user_data", render_user_data, *values)
        self.instances: dict[str, Any] = {}
        """The `ibm.IsInstance` resources by member."""
        self._private_ips: dict[str, Any] = {}
        self._floating_ips: dict[str, Any] = {}
        for key, subnet in members(args).items():
            self._add_member(fleet.member(key), key, subnet)
        self._warn_while_importing("import_ids", args)
        self._finish(
            fleet,
            instance_ids={key: instance.id for key, instance in self.instances.items()},
            private_ips=self._private_ips,
            floating_ips=self._floating_ips,
        )

    def _add_member(self, member: Member, key: str, subnet: VsiSubnet) -> None:
        args, ibm = self._args, self._ibm
        ids: Any = args.get("import_ids", {}).get(key, {})
        logical, name = f"{self._own_name}-{key}", f"{args['prefix']}-{key}"
        grouped = {"resource_group": args.get("resource_group_id")}
        tagged = {**grouped, "tags": args.get("tags"), "access_tags": args.get("access_tags")}
        volumes = [
            member.add(
                ibm.IsVolume,
                f"{logical}-{suffix}",
                {"name": f"{name}-{suffix}", "zone": subnet["zone"], "profile": "general-purpose", **tagged, **volume},
                import_id=ids.get("volumes", {}).get(suffix),
            )
            for suffix, volume in sorted(args.get("volumes", {}).items())
        ]
        address = {
            "name": f"{name}-ip",
            "subnet": subnet["id"],
            "address": args.get("reserved_ips", {}).get(key),
            "auto_delete": False,
        }
        reserved = member.add(ibm.IsSubnetReservedIp, f"{logical}-ip", address, import_id=ids.get("reserved_ip"))
        self._private_ips[key] = reserved.address
        # Standalone, so that security groups change in place and its id outlives the instance.
        nic = {
            "name": f"{name}-vni",
            "subnet": subnet["id"],
            "auto_delete": False,
            "primary_ip": {"reserved_ip": reserved.reserved_ip},
            "security_groups": args.get("security_group_ids"),
            "allow_ip_spoofing": args.get("allow_ip_spoofing"),
            **grouped,
        }
        interface = member.add(
            ibm.IsVirtualNetworkInterface, f"{logical}-vni", nic, import_id=ids.get("network_interface")
        )
        if args.get("floating_ip"):
            public = {"name": f"{name}-fip", "target": interface.id, **tagged}
            floating = member.add(ibm.IsFloatingIp, f"{logical}-fip", public, import_id=ids.get("floating_ip"))
            self._floating_ips[key] = floating.address
        boot = given(size=args.get("boot_volume_size"), encryption=args.get("boot_volume_encryption_key"))
        inputs = {
            "name": name,
            "vpc": args["vpc_id"],
            "zone": subnet["zone"],
            "image": args.get("images", {}).get(key, args["image_id"]),
            "profile": args["profile"],
            "keys": args["ssh_key_ids"],
            "user_data": self._user_data,
            "boot_volume": boot or None,
            "primary_network_attachment": {"name": "primary", "virtual_network_interface": {"id": interface.id}},
            # Not attachment resources: by default one of those deletes its volume when it is replaced.
            "volumes": [volume.id for volume in volumes] or None,
            **tagged,
        }
        self.instances[key] = member.add(ibm.IsInstance, logical, inputs, import_id=ids.get("instance"), watch=_WATCHED)
