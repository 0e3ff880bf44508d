"""A ComputeGroup's children: for each node its ports, its volumes, its server and what joins them."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from .. import catalog
from ..catalog.intents import Options
from ..common import paths
from ..common.problems import Problem, Refusal
from ..common.words import Intent
from ..component import formats
from ..plan import instance_args
from ..plan.layout import (
    Child,
    Claim,
    Doubt,
    Layout,
    Member,
    Site,
    ids_at,
    importable,
    provenance,
    retained,
    retention,
)
from ..plan.lazy import Lookup, derive, holds_lazy, is_secret, peek, present
from . import cloud_config
from .compute_group_args import (
    DOMAIN_SUFFIX,
    VOLUME,
    ComputeGroupArgs,
    ExtraVolume,
    NodeNetwork,
    NodeRole,
    fqdns,
    has_own_port,
)
from .inventory import access_address, group_inventory

SERVER = cloud_config.SERVER
PORT = "openstack:networking/port:Port"
ATTACHMENT = "openstack:compute/volumeAttach:VolumeAttach"
ASSOCIATION = "openstack:networking/floatingIpAssociate:FloatingIpAssociate"
OWNER = "onchange_stack"


def layout(site: Site, args: ComputeGroupArgs, kind: "type[Node] | None" = None) -> Layout:
    cluster, group, role = args["cluster_name"], args.get("group_name", site.name), args.get("role", NodeRole.COMPUTE)
    if group != role and group in ("all", "ungrouped", *NodeRole):
        raise Refusal(Problem("group_name", f"cannot be {group}, which the inventory uses. Set another, or the role."))
    parts = args.get("additional_cloud_config"), args.get("additional_cloud_config_vars", {})
    added = derive(cloud_config.additional, *parts)
    nodes = [(kind or Node)(site, args, node, fqdn, added) for node, fqdn in fqdns(args).items()]
    suffix, hosts = args.get("cluster_domain_suffix", DOMAIN_SUFFIX), [node.host() for node in nodes]
    return Layout(
        [node.member() for node in nodes],
        {
            "inventory": derive(group_inventory, cluster, suffix, group, str(role), hosts, args["image_id"]),
            "instance_ids": {node.key: node.server.output() for node in nodes},
        },
        # Personality files come only through instance_args, and the provider would wipe the disk to change them.
        intents={
            "image": Intent.IGNORE if args.get("ignore_image_changes") else Intent.REPLACE,
            "personalities": Intent.IGNORE,
        },
        more_names=[node.cloud_name(key) for node in nodes for key in args.get("extra_volumes", ())],
        **retention(args, "extra_volumes"),
        groups=sorted({f"{cluster}_{group}", group, str(role)}),
        **provenance(args),
    )


@dataclass
class Node:
    site: Site
    args: ComputeGroupArgs
    key: str
    fqdn: str
    added_config: object

    def member(self) -> Member:
        made = [volume for volume in self.volumes.values() if isinstance(volume, Child)]
        address = self.args.get("floating_ips", {}).get(self.key)
        return Member(
            self.key,
            [*self.ports.values(), *made, self.server, *self._attachments(), *self._association(address)],
            hostname=self.server.output("name"),
            address=derive(access_address, next(iter(self._addresses.values()))),
            claims=[
                Claim("nodes", "hostname", f"{self.args['cluster_name']} {self._hostname}".lower(), is_tolerated=True),
                Claim("floating_ips", "floating IP", address),
            ],
            looked_up={
                (VOLUME, self._name(key)): volume for key, volume in self.volumes.items() if isinstance(volume, Lookup)
            },
        )

    def host(self) -> dict[str, object]:
        """What the inventory needs of the node."""
        return present(
            node_fqdn=self.fqdn,
            instance_id=self.server.output(),
            networks=self._addresses,
            volumes=self._volume_ids,
            node_fip=self.args.get("floating_ips", {}).get(self.key),
            image_id=self.args.get("images", {}).get(self.key),
        )

    @cached_property
    def ports(self) -> dict[str, Child]:
        return {network["name"]: self._port(network) for network in self.args["networks"] if has_own_port(network)}

    @cached_property
    def volumes(self) -> dict[str, Child | Lookup]:
        return {key: self._volume(key, volume) for key, volume in self.args.get("extra_volumes", {}).items()}

    @cached_property
    def server(self) -> Child:
        args, access = self.args, self.ports.get(self.args["networks"][0]["name"])
        image, pin = args.get("images", {}).get(self.key, args["image_id"]), args.get("pin_to", {}).get(self.key)
        zone, server_group = args.get("availability_zone"), args.get("server_group_id")
        metadata = present(
            access_ip=access
            and derive(lambda addresses: next(iter(addresses or ()), ""), access.output("allFixedIps")),
            environment_root=args.get("environment_root"),
            control_address=args.get("control_address"),
            gateway_ip=args.get("gateway_ip"),
        )
        exact = args.get("user_data_exact", False)
        inputs = {
            "name": self._hostname,
            "flavor_name": args.get("flavors", {}).get(self.key, args["flavor"]),
            "key_pair": args.get("key_pair"),
            "config_drive": args.get("config_drive"),
            # The default, and ignored. Left out, the next update would save the whole state once for each server.
            "power_state": "active",
            "networks": [
                self._interface(one) | {"access_network": not index} for index, one in enumerate(args["networks"])
            ],
            "metadata": dict.fromkeys(args.get("compute_init_enable", ()), "true")
            | metadata
            | args.get("metadata", {}),
            "user_data": derive(cloud_config.render, self.fqdn, self._user_data[1], self.added_config, exact),
            # Nova can be slow to free a port, and the replacement needs it at once.
            "vendor_options": {"detach_ports_before_destroy": True} if self.ports else None,
            "scheduler_hints": None if server_group is None else [{"group": server_group}],
            # In availability_zone, a new node would give no diff; hypervisor_hostname would drift.
            "availability_zone_hints": None if pin is None else derive("{}::{}".format, zone or "nova", pin),
            "availability_zone": zone and derive(lambda zone, pin: None if pin else zone, zone, pin),
            "block_devices": [self._root_volume(image)] if args.get("volume_backed") else None,
            "image_id": None if args.get("volume_backed") else image,
        }
        own_id, extra = importable(args, self.key, "server"), _root_size_deferred if args.get("volume_backed") else None
        return Child(SERVER, self._name(), inputs, extra=extra, doubts=list(self._doubts()), **own_id)

    def _doubts(self) -> Iterator[Doubt]:
        argument, text = self._user_data[0], peek(self._user_data[1])
        yield from formats.doubts(argument, text, "userData")
        if isinstance(text, str) and not paths.is_unknown(text) and not self.args.get("user_data_exact"):
            yield from (Doubt("userData", Problem(argument, reason)) for reason in self._unread_parts(text))

    def _unread_parts(self, text: str) -> Iterator[str]:
        if name := formats.foreign(text):
            yield f"is {name}, which its guest cannot read once the node's fqdn is added. Set user_data_exact."
        elif text.strip() and not formats.is_for_cloud_init(text):
            yield (
                "has no first line that cloud-init knows, so it would be skipped. Add one, such as #!/bin/sh, or set "
                "user_data_exact if something else reads it."
            )
        for key in cloud_config.overlaps(text, peek(self.added_config)):
            other = "each node's own cloud-config" if key == "fqdn" else "additional_cloud_config"
            yield f"sets {key}, and so does {other}. cloud-init keeps only one, so give it once."

    def _interface(self, network: NodeNetwork) -> dict[str, object]:
        if port := self.ports.get(network["name"]):
            return {"port": port.output()}
        return present(uuid=network["network_id"], fixed_ip_v4=network.get("ip_addresses", {}).get(self.key))

    def _port(self, network: NodeNetwork) -> Child:
        key, is_bare = network["name"], network.get("no_security_groups")
        fixed_ip = present(subnet_id=network.get("subnet_id"), ip_address=network.get("ip_addresses", {}).get(self.key))
        inputs = {
            "name": self.cloud_name(key),
            "network_id": network["network_id"],
            "admin_state_up": True,
            "fixed_ips": [fixed_ip] if fixed_ip else None,
            "no_security_groups": is_bare or None,
            "security_group_ids": None if is_bare else self.args.get("security_group_ids"),
            "binding": {"vnic_type": network.get("vnic_type", "normal")},
        }
        return Child(PORT, self._name(key), inputs, **importable(self.args, self.key, "ports", key))

    def _volume(self, key: str, volume: ExtraVolume) -> Child | Lookup:
        name = self.cloud_name(key)
        if "size" not in volume:
            return Lookup(VOLUME, self.args.get("names", {}).get(name, name), f"extra_volumes.{key}")
        own = volume_inputs(name, self.site, volume["size"], volume.get("volume_type"))
        inputs = instance_args.with_passed(catalog.builtin()[VOLUME], own, volume.get("volume_args", {}))
        retain = retained(self.args, "extra_volumes")[key]
        return Child(VOLUME, self._name(key), inputs, **importable(self.args, self.key, "volumes", key), retain=retain)

    def _root_volume(self, image: object) -> dict[str, object]:
        return present(
            uuid=image,
            source_type="image",
            destination_type="volume",
            volume_size=self.args.get("root_volume_size", 40),
            volume_type=self.args.get("root_volume_type"),
            boot_index=0,
            delete_on_termination=True,
        )

    def _attachments(self) -> Iterator[Child]:
        for key, volume_id in self._volume_ids.items():
            imported = self._imported("volumes", key)
            inputs = {"instance_id": self.server.output(), "volume_id": volume_id}
            yield Child(ATTACHMENT, self._name(key), inputs, imported and f"{self._imported('server')}/{imported}")

    def _association(self, address: object) -> Iterator[Child]:
        if address is None:
            return
        # Deleting an association frees its address from whichever port has it by then. Named for the
        # address, a move between nodes is one update, with no delete to undo it. A digest would give a secret away.
        plain = peek(address)
        key = (
            self.key
            if paths.is_unknown(plain) or is_secret(address)
            else hashlib.sha256(str(plain).encode()).hexdigest()[:8]
        )
        port = self.ports[self.args.get("floating_ip_network", self.args["networks"][0]["name"])]
        inputs = {"floating_ip": address, "port_id": port.output()}
        stem = f"{self.site.name}-floating-ip"
        first_name = f"{stem}-{self.key}" if holds_lazy(address) else ""
        yield Child(ASSOCIATION, f"{stem}-{key}", inputs, first_name=first_name)

    @property
    def _hostname(self) -> str:
        return self.fqdn.partition(".")[0]

    @cached_property
    def _addresses(self) -> dict[str, object]:
        """Lists of them, by network."""
        return {
            name: self.ports[name].output("allFixedIps")
            if name in self.ports
            else derive(_of_an_interface, self.server.output("networks"), index)
            for index, name in enumerate(network["name"] for network in self.args["networks"])
        }

    @property
    def _volume_ids(self) -> dict[str, object]:
        return {key: one.output() if isinstance(one, Child) else one for key, one in self.volumes.items()}

    @property
    def _user_data(self) -> tuple[str, object]:
        """The argument that gives the node its user data, and its value."""
        if self.key in self.args.get("node_user_data", {}):
            return f"node_user_data.{self.key}", self.args["node_user_data"][self.key]
        return "user_data", self.args.get("user_data")

    def _name(self, *suffix: str) -> str:
        return "-".join((self.site.name, self.key, *suffix))

    def cloud_name(self, key: str) -> str:
        return f"{self.args['cluster_name']}-{self.key}-{key}"

    def _imported(self, *path: str) -> str | None:
        return ids_at(self.args, self.key, *path)


def volume_inputs(name: str, site: Site, size: object, volume_type: object) -> dict[str, object]:
    own = {"name": name, "enable_online_resize": True, "metadata": {OWNER: site.stack}}
    return own | present(size=size, volume_type=volume_type)


def _root_size_deferred(intents: Mapping[str, Intent]) -> Options:
    """The provider cannot grow a root volume, and would replace the server. An ignored image holds it back already."""
    return Options(ignore=() if intents["image"] is Intent.IGNORE else ("blockDevices[0].volumeSize",))


def _of_an_interface(interfaces: list[dict[str, str]] | None, index: int) -> list[str]:
    # The SDK's outputs have Python's names, and the state has the wire's.
    interface = {paths.snake(key): value for key, value in dict(paths.children(interfaces).get(index, {})).items()}
    return [address.strip("[]") for key in ("fixed_ip_v4", "fixed_ip_v6") if (address := interface.get(key))]
