"""OpenStack servers, as nodes of ComputeGroups."""

import re
from collections.abc import Callable, Iterator
from typing import Any, cast

from ..common.words import Intent
from ..openstack.compute_group_args import VOLUME, ComputeGroupArgs, owned
from ..openstack.nodes import ATTACHMENT, PORT, SERVER
from ..plan.lazy import present
from . import drafts, floating_ips
from .drafts import Args, Association, ComponentDraft, Selection
from .source_state import Found, SourceState, Unfit

_NO_IMAGE = "Attempt to boot from volume - no image supplied"
_DIGEST = re.compile("[0-9a-f]{40}")
_PINNED = (
    "ip_addresses gives a replacement the same address. If the cloud chose them, and does not let you ask for an "
    "address on that network, remove them, or a replacement will fail after its delete."
)
_FOLLOWING = (
    "Nova made the ports, so an association after the component moves each floating IP to a replaced server's new "
    "port. Remove a node's association together with the node."
)
UNKNOWN_USER_DATA = (
    "The state has only a digest of the user data, so set it in the stack config. New servers will get it."
)


def take(selection: Selection) -> None:
    cluster = drafts.label(selection.project, 20)

    def read(server: Found) -> ComponentDraft:
        node = selection.unique("node", server.text("name"), 63)
        draft = Node(selection.source_state, server, cluster, node, _own_name).draft()
        draft.args = {"cluster_name": cluster, "nodename_template": "${node}", **draft.args, "user_data_exact": True}
        draft.by_member |= drafts.names([(node, server)])
        is_digest = _DIGEST.fullmatch(str(server.get("userData"))) or (
            selection.source_state.is_terraform and server.get("userData")
        )
        text = drafts.user_data(None if is_digest else server.get("userData"))
        usual = {
            "image": image_intent(draft.args),
            "user_data": Intent.IGNORE if is_digest else Intent.REPLACE,
            "flavor": Intent.IN_PLACE,
        }
        draft.args |= present(
            user_data=text,
            on_change=drafts.intents(server, selection.source_state.catalog[SERVER], usual, {"user_data": text}),
        )
        if is_digest:
            draft.by_member["node_user_data", node] = drafts.secret(server.get("userData"))
            draft.notes.append(UNKNOWN_USER_DATA)
        return draft

    for draft in drafts.grouped(selection.each(selection.source_state.managed(SERVER), read)):
        texts = {draft.args.get("node_user_data", {}).get(node) for node in draft.args["nodes"]}
        if len(texts) == 1 and None not in texts:
            draft.args["user_data"] = texts.pop()
            del draft.args["node_user_data"]
        # The inventory has groups of these names.
        draft.name += (
            "-nodes" if drafts.label(draft.name) in ("all", "ungrouped", "login", "additional", "control") else ""
        )
        selection.add(draft)


def image_intent(args: Args) -> Intent:
    return Intent.REPLACE if args.get("volume_backed") else Intent.IN_PLACE


def _own_name(volume: Found) -> str:
    return volume.name


class Node:
    """One server with what is attached to it."""

    def __init__(
        self, source_state: SourceState, server: Found, cluster: str, key: str, volume_key: Callable[[Found], str]
    ) -> None:
        self._source_state, self._server, self._key, self._volume_key = source_state, server, key, volume_key
        self._prefix = f"{cluster}-{key}"
        self._ids: dict[str, Any] = {"server": server.id, "ports": {}}
        self._piece = ComponentDraft("ComputeGroup", drafts.group_name(server), {"nodes": []}, [server])
        self._piece.by_member = {("existing", key): self._ids}
        self._piece.additions = {"nodes": [key]}

    def draft(self) -> ComponentDraft:
        server, args = self._server, self._piece.args
        if not server.get("flavorName"):
            raise Unfit("its flavor no longer exists")
        if server.get("personalities"):
            raise Unfit("it has personality files, which cannot be imported, so a replacement would lack them")
        zone = server.text("availabilityZoneHints") or server.text("availabilityZone")
        args |= self._root() | {"flavor": server.get("flavorName"), "networks": list(self._networks())}
        args |= present(
            key_pair=server.get("keyPair"),
            config_drive=server.get("configDrive") or None,
            availability_zone=None if zone.partition(":")[0] in ("", "nova") else zone.partition(":")[0],
            server_group_id=server.get("schedulerHints[0].group"),
            extra_volumes=dict(self._volumes()) or None,
            metadata=drafts.metadata({k: v for k, v in server.entries("metadata").items() if k != "access_ip"}) or None,
        )
        self._floating_ips(args["networks"])
        self._piece.by_member["pin_to", self._key] = zone.rpartition(":")[2] if ":" in zone else None
        facts, taken = self._source_state.catalog[SERVER], owned(cast(ComputeGroupArgs, args))
        args |= present(instance_args=drafts.leftovers(server, facts, taken, {"securityGroups": ["default"]}) or None)
        if server.get("adminPass"):
            self._piece.notes.append("admin_pass is not copied. Set it in instance_args if new servers need it.")
        if server.get("powerState") not in (None, "active"):
            self._piece.notes.append(f"{self._key} is not running. It stays off, but a replacement will be started.")
        return self._piece

    def _devices(self) -> tuple[Args, list[Args]]:
        """The root disk, and the others. A state has an unset boot index as 0 too."""
        devices = list(self._server.entries("blockDevices").values())
        root: Args = next((device for device in devices if not device.get("bootIndex")), {})
        return root, [device for device in devices if device is not root]

    def _root(self) -> Args:
        root, others = self._devices()
        if any(device.get("sourceType") != "volume" for device in others):
            raise Unfit("it has block devices that are neither its root disk nor a volume")
        if root and root.get("sourceType") != "image":
            raise Unfit("it boots from a volume or a snapshot, and not from an image")
        if root.get("destinationType") != "volume":
            if self._server.get("imageId") in (None, _NO_IMAGE):
                raise Unfit("the state does not say which image it runs")
            return {"image_id": self._server.get("imageId")}
        if not root.get("deleteOnTermination"):
            raise Unfit("its root volume has delete_on_termination off, which ComputeGroup does not support")
        if root.get("volumeType"):
            self._piece.notes.append(
                f"An import cannot read the root volume's type, {root['volumeType']!r}. "
                "Add it as root_volume_type when the servers are to be replaced."
            )
        return {"image_id": root["uuid"], "volume_backed": True, "root_volume_size": root.get("volumeSize")}

    def _networks(self) -> Iterator[Args]:
        interfaces = list(self._server.entries("networks").values())
        if not interfaces:
            raise Unfit("it is on no network")
        names: list[str] = []
        groups = set()
        for index, interface in enumerate(interfaces):
            name = re.sub(r"[^\w .-]+", "-", interface.get("name") or "net").strip(" .-") or "net"
            names.append(f"{name}-{index}" if name in names else name)
            if not interface.get("port"):
                self._piece.by_member["networks", index, "ip_addresses", self._key] = interface.get("fixedIpV4") or None
                self._piece.notes.append(_PINNED)
                yield {"name": names[-1], "network_id": interface["uuid"], "own_port": False}
                continue
            port = self._source_state.owned(PORT, "id", interface["port"])
            if not port.get("noSecurityGroups"):
                groups.add(tuple(sorted(port.entries("securityGroupIds").values())))
            yield self._network(index, names[-1], port)
        if len(groups) > 1 or (any(groups) and not all(interface.get("port") for interface in interfaces)):
            raise Unfit("its interfaces are in different security groups")
        self._piece.args |= present(security_group_ids=list(next(iter(groups), ())) or None)

    def _network(self, index: int, name: str, port: Found) -> Args:
        if port.get("adminStateUp") is False:
            raise Unfit("one of its ports has admin_state_up off")
        self._keep(port, name, "ports")
        fixed = list(port.entries("fixedIps").values())
        # Several addresses cannot be declared, and stay as they are if none is.
        asked = fixed[0] if len(fixed) == 1 else {}
        self._piece.by_member["networks", index, "ip_addresses", self._key] = asked.get("ipAddress") or None
        vnic_type = port.get("binding.vnicType")
        return present(
            name=name,
            network_id=port.get("networkId"),
            subnet_id=asked.get("subnetId") or None,
            vnic_type=None if vnic_type == "normal" else vnic_type,
            no_security_groups=port.get("noSecurityGroups") or None,
        )

    def _floating_ips(self, networks: list[Args]) -> None:
        """A port of its own outlives the server, and keeps its floating IPs. One that Nova made does not."""
        for address, index, association in floating_ips.of_server(self._source_state, self._server):
            network, piece = networks[index], self._piece
            if network.get("own_port", True):
                if ("floating_ips", self._key) in piece.by_member:
                    continue
                piece.by_member["floating_ips", self._key] = address
                piece.by_member[("floating_ip_network",)] = network["name"] if len(networks) > 1 else None
            else:
                if sum(other["network_id"] == network["network_id"] for other in networks) > 1:
                    raise Unfit("it has a floating IP on one of several ports that Nova made in the same network")
                piece.associations.append(Association(self._key, address, network["network_id"]))
                piece.notes.append(_FOLLOWING)
            if association:
                piece.taken.append(association)
            else:
                piece.notes.append(f"Remove port_id from the floating IP {address} in the old program.")

    def _volumes(self) -> Iterator[tuple[str, Args]]:
        attachments = self._source_state.having(ATTACHMENT, "instanceId", self._server.id)
        _, devices = self._devices()
        if any(device.get("deleteOnTermination") for device in devices):
            raise Unfit("one of its data volumes has delete_on_termination on")
        if any(one.get("multiattach") for one in (*(link.values for link in attachments), *devices)):
            raise Unfit("it shares a volume with other servers")
        self._piece.taken += attachments
        for volume_id in [*(device["uuid"] for device in devices), *(one.text("volumeId") for one in attachments)]:
            if not (volume := self._source_state.one(VOLUME, "id", volume_id)) or not (
                volume.is_managed or volume.get("name")
            ):
                raise Unfit(f"its volume {volume_id} is not in this state")
            key = re.sub(r"[^\w.-]+", "-", self._volume_key(volume))
            key += f"-{len(self._ids['volumes']) + 1}" if key in self._ids.setdefault("volumes", {}) else ""
            self._keep(volume, key, "volumes")
            kind = None if volume.get("volumeType") == "__DEFAULT__" else volume.get("volumeType")
            yield key, present(size=volume.get("size"), volume_type=kind) if volume.is_managed else {}

    def _keep(self, part: Found, key: str, among: str) -> None:
        self._ids[among][key] = part.id
        self._piece.by_member |= drafts.names([(f"{self._prefix}-{key}", part)])
        self._piece.taken += [part] if part.is_managed else []
