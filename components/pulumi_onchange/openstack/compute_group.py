"""ComputeGroup: a Slurm node group on OpenStack."""

import hashlib
from collections.abc import Iterator
from typing import Any

import pulumi

from ..catalog.words import Intent
from ..core import sdk_internals, user_data
from ..core.arguments import ArgumentError, Problem
from ..core.component import Component, sdk
from ..core.fleet import Member
from ..core.inputs import given, holds_deferred, lift
from . import cloud_config
from .compute_group_args import CHECKS, DOMAIN_SUFFIX, ComputeGroupArgs, ExtraVolume, NodeRole, fqdns
from .inventory import group_inventory

_OWNER = "onchange_stack"
_WATCHED = {
    "user_data": "userData",
    "flavor": "flavorName",
    "server_group_id": "schedulerHints[0].group",
    "config_drive": "configDrive",
    "pin_to": "availabilityZoneHints",
}
_WATCHED_ROOT_VOLUME = {
    "image": "blockDevices[0].uuid",
    "root_volume_size": "blockDevices[0].volumeSize",
    "root_volume_type": "blockDevices[0].volumeType",
}


class ComputeGroup(Component):
    """A group of OpenStack servers whose ports and volumes outlive them, with its Ansible inventory."""

    inventory: pulumi.Output[dict[str, Any]]
    """The group's Ansible inventory. Its `image_id` is the target image, whatever the intent."""
    instance_ids: pulumi.Output[dict[str, str]]
    """Server ids by node."""

    _machine = cloud_config.SERVER
    _aspects = {
        "image": (Intent.REPLACE, Intent.IN_PLACE, Intent.IGNORE),
        "user_data": (Intent.REPLACE, Intent.IGNORE),
        "flavor": (Intent.IN_PLACE, Intent.REPLACE, Intent.IGNORE),
    }

    def __init__(self, name: str, args: ComputeGroupArgs, opts: pulumi.ResourceOptions | None = None) -> None:
        self._sdk = sdk("pulumi_openstack", "Install pulumi-onchange with its `openstack` extra.")
        checks = [*CHECKS, _check_user_data, lambda args: _check_group(name, args)]
        self._args = args = self._begin(name, ComputeGroupArgs, args, checks, opts)
        fleet = self._fleet(
            args, args.get("adopted", ()), image=Intent.IGNORE if args.get("ignore_image_changes") else Intent.REPLACE
        )
        self._added_config = user_data.rendered(
            self._subject, "additional_cloud_config", cloud_config.additional, *_additional(args)
        )
        self.servers: dict[str, Any] = {}
        """The `openstack.compute.Instance` resources by node."""
        nodes = [self._add_node(fleet.member(node), node, fqdn) for node, fqdn in fqdns(args).items()]
        inventory = lift(
            group_inventory,
            args["cluster_name"],
            args.get("cluster_domain_suffix", DOMAIN_SUFFIX),
            args.get("group_name", name),
            str(args.get("role", NodeRole.COMPUTE)),
            nodes,
            args["image_id"],
        )
        self._warn_while_importing("import_ids", args)
        self._finish(fleet, inventory=inventory, instance_ids={n: s.id for n, s in self.servers.items()})

    def _add_node(self, member: Member, node: str, fqdn: str) -> dict[str, Any]:
        """Declares the node, and gives what the inventory needs of it."""
        args = self._args
        ids: Any = args.get("import_ids", {}).get(node, {})
        volume_ids = ids.get("volumes", {})
        ports = self._add_ports(member, node, ids.get("ports", {}))
        volumes = {
            key: self._volume_id(member, node, key, volume, volume_ids.get(key))
            for key, volume in args.get("extra_volumes", {}).items()
        }
        server = self.servers[node] = self._add_server(member, node, fqdn, list(ports.values()), ids.get("server"))
        for key, volume_id in volumes.items():
            member.add(
                self._sdk.compute.VolumeAttach,
                f"{self._own_name}-{node}-{key}",
                {"instance_id": server.id, "volume_id": volume_id},
                import_id=f"{ids['server']}/{volume_ids[key]}" if key in volume_ids else None,
            )
        if (floating_ip := args.get("floating_ips", {}).get(node)) is not None:
            port = ports[args.get("floating_ip_network", args["networks"][0]["name"])]
            self._add_floating_ip(member, node, floating_ip, port)
        return given(
            node_fqdn=fqdn,
            instance_id=server.id,
            networks={network: port.all_fixed_ips for network, port in ports.items()},
            volumes=volumes,
            node_fip=floating_ip,
            image_id=args.get("images", {}).get(node),
        )

    def _add_ports(self, member: Member, node: str, import_ids: dict[str, str]) -> dict[str, Any]:
        args, ports = self._args, {}
        for network in args["networks"]:
            key, bare = network["name"], network.get("no_security_groups")
            fixed_ip = given(subnet_id=network.get("subnet_id"), ip_address=network.get("ip_addresses", {}).get(node))
            inputs = {
                "name": f"{args['cluster_name']}-{node}-{key}",
                "network_id": network["network_id"],
                "admin_state_up": True,
                "fixed_ips": [fixed_ip] if fixed_ip else None,
                "no_security_groups": bare or None,
                "security_group_ids": None if bare else args.get("security_group_ids"),
                "binding": {"vnic_type": network.get("vnic_type", "normal")},
            }
            ports[key] = member.add(
                self._sdk.networking.Port, f"{self._own_name}-{node}-{key}", inputs, import_id=import_ids.get(key)
            )
        return ports

    def _volume_id(self, member: Member, node: str, key: str, volume: ExtraVolume, import_id: str | None) -> Any:
        name = f"{self._args['cluster_name']}-{node}-{key}"
        owner = f"{pulumi.get_project()}/{pulumi.get_stack()}"
        if "size" in volume:
            return member.add(
                self._sdk.blockstorage.Volume,
                f"{self._own_name}-{node}-{key}",
                {"name": name, "enable_online_resize": True, "metadata": {_OWNER: owner}, **volume},
                import_id=import_id,
            ).id

        def checked_id(found: Any) -> Any:
            if found.metadata.get(_OWNER) == owner:
                reason = (
                    f"has no size, so this stack would delete {name}, which it made. Put the size back. "
                    f"If the stack has let go of the volume, remove its {_OWNER} metadata."
                )
                raise ArgumentError(self._subject, [Problem(f"extra_volumes.{key}", reason)])
            return found.id

        opts = pulumi.InvokeOutputOptions(parent=self)
        found_id = self._sdk.blockstorage.get_volume_v3_output(name=name, opts=opts).apply(checked_id)
        member.wait_for(found_id)
        return found_id

    def _add_server(self, member: Member, node: str, fqdn: str, ports: list[Any], import_id: str | None) -> Any:
        args = self._args
        image = args.get("images", {}).get(node, args["image_id"])
        metadata = given(
            access_ip=ports[0].all_fixed_ips.apply(lambda addresses: next(iter(addresses or ()), "")),
            environment_root=args.get("environment_root"),
            control_address=args.get("control_address"),
            gateway_ip=args.get("gateway_ip"),
        )
        inputs: dict[str, Any] = {
            "name": fqdn.partition(".")[0],
            "flavor_name": args["flavor"],
            "key_pair": args.get("key_pair"),
            "config_drive": args.get("config_drive"),
            "networks": [{"port": port.id, "access_network": port is ports[0]} for port in ports],
            "metadata": dict.fromkeys(args.get("compute_init_enable", ()), "true") | metadata,
            "user_data": user_data.rendered(
                self._subject, "user_data", cloud_config.render, *_node_data(args, node, fqdn, self._added_config)
            ),
            # Nova can be slow to free a port, and the replacement needs it at once.
            "vendor_options": {"detach_ports_before_destroy": True},
        }
        if "server_group_id" in args:
            inputs["scheduler_hints"] = [{"group": args["server_group_id"]}]
        if node in args.get("pin_to", {}):
            # In availability_zone, a new node would give no diff; hypervisor_hostname would drift.
            zone = args.get("availability_zone", "nova")
            inputs["availability_zone_hints"] = lift("{}::{}".format, zone, args["pin_to"][node])
        else:
            inputs["availability_zone"] = args.get("availability_zone")
        if args.get("volume_backed"):
            inputs["block_devices"], watched = [_root_volume(args, image)], _WATCHED_ROOT_VOLUME
        else:
            inputs["image_id"], watched = image, {"image": "imageId"}
        return member.add(
            self._sdk.compute.Instance,
            f"{self._own_name}-{node}",
            inputs,
            import_id=import_id,
            watch=_WATCHED | watched | {"networks": f"networks[{len(ports) - 1}].port"},
        )

    def _add_floating_ip(self, member: Member, node: str, address: pulumi.Input[str], port: Any) -> None:
        # Deleting an association frees its address from whichever port has it by then. Named for the
        # address, which may be a secret, a move between nodes is one update, with no delete to undo it.
        known = sdk_internals.value_now("floating_ips", address)
        key = hashlib.sha256(known.encode()).hexdigest()[:8] if known else node
        inputs = {"floating_ip": address, "port_id": port.id}
        member.add(self._sdk.networking.FloatingIpAssociate, f"{self._own_name}-floating-ip-{key}", inputs)


def _root_volume(args: ComputeGroupArgs, image: pulumi.Input[str]) -> dict[str, Any]:
    return given(
        uuid=image,
        source_type="image",
        destination_type="volume",
        volume_size=args.get("root_volume_size", 40),
        volume_type=args.get("root_volume_type"),
        boot_index=0,
        delete_on_termination=True,
    )


def _additional(args: ComputeGroupArgs) -> tuple[Any, Any]:
    return args.get("additional_cloud_config"), args.get("additional_cloud_config_vars", {})


def _node_data(args: ComputeGroupArgs, node: str, fqdn: str, added: Any) -> tuple[Any, ...]:
    text = args.get("node_user_data", {}).get(node, args.get("user_data"))
    return fqdn, text, added, args.get("user_data_exact", False)


def _check_user_data(args: ComputeGroupArgs) -> Iterator[Problem]:
    if args.get("user_data_exact") and "additional_cloud_config" in args:
        yield Problem("additional_cloud_config", "cannot join exact user data. Move it into user_data.")
    bad = list(user_data.problems("additional_cloud_config", cloud_config.additional, *_additional(args)))
    yield from bad
    added = None if bad or holds_deferred(list(_additional(args))) else cloud_config.additional(*_additional(args))
    names = fqdns(args) if "cluster_name" in args and "nodes" in args else {}
    longest = max(names.values(), key=len, default="node")
    yield from user_data.problems("user_data", cloud_config.render, *_node_data(args, "", longest, added))
    for node in args.get("node_user_data", {}):
        values = _node_data(args, node, names.get(node, longest), added)
        yield from user_data.problems(f"node_user_data.{node}", cloud_config.render, *values)


def _check_group(name: str, args: ComputeGroupArgs) -> Iterator[Problem]:
    group, role = args.get("group_name", name), args.get("role", NodeRole.COMPUTE)
    if group != role and group in ("all", "ungrouped", "control", *NodeRole):
        yield Problem("group_name", f"cannot be {group}, which the inventory uses. Set another, or the role.")
