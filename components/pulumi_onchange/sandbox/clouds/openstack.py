"""Nova, Neutron and Cinder, as terraform-provider-openstack presents them."""

import hashlib
from typing import Any

from ...catalog import paths
from ...catalog.model import HIDDEN, Outcome
from ...catalog.paths import Path
from ...catalog.words import Effect
from ..behaviour import Behaviour, in_use, private_address, values
from ..store import CloudError, Record, State, Store

_VOLUME = "openstack:blockstorage/volume:Volume"
_ATTACH = "openstack:compute/volumeAttach:VolumeAttach"
_ASSOCIATE = "openstack:networking/floatingIpAssociate:FloatingIpAssociate"
_NO_IMAGE = "Attempt to boot from volume - no image supplied"


def _boots_from_volume(state: State) -> bool:
    devices = values(state, "blockDevices[*]")
    return bool(devices) and not any(device.get("destinationType") == "local" for device in devices)


class Server(Behaviour):
    never_read = ("userData", "schedulerHints", "configDrive", "availabilityZoneHints", "vendorOptions")
    defaults = {"powerState": "active"}

    def stored(self, inputs: State) -> State:
        text = inputs.get("userData")
        if not text or paths.is_unknown(text):
            return inputs
        return inputs | {"userData": hashlib.sha1(text.encode(), usedforsecurity=False).hexdigest()}

    def complete(self, record: Record, serial: int, store: Store) -> None:
        state = record.state
        if _boots_from_volume(state):
            state["imageId"] = _NO_IMAGE
        zone = state.get("availabilityZone") or state.get("availabilityZoneHints") or "nova"
        state["availabilityZone"] = zone.partition(":")[0]
        for nic in values(state, "networks[*]"):
            port = store.get(nic.get("port", ""))
            nic.setdefault("fixedIpV4", port.state["allFixedIps"][0] if port else private_address(serial))
            nic.setdefault("uuid", port.state["networkId"] if port else "")
        state["accessIpV4"] = next(iter(values(state, "networks[*].fixedIpV4")), "")

    def claims(self, record: Record) -> dict[str, str]:
        devices = values(record.state, "blockDevices[*]")
        volumes = (device["uuid"] for device in devices if device.get("sourceType") == "volume")
        return in_use("port", values(record.state, "networks[*].port")) | in_use("volume", volumes)

    def plan(self, path: Path, old: Any, new: Any, olds: State, news: State) -> Outcome | None:
        if path == ("availabilityZone",) and new and ":" in new and new.partition(":")[0] == old:
            return HIDDEN
        return None

    def check_update(self, record: Record, changes: dict[Path, Effect], news: State, store: Store) -> None:
        if ("imageId",) in changes and _boots_from_volume(record.state):
            raise CloudError("a volume-backed server cannot be rebuilt with another image")

    def view(self, live: State, known: State) -> State:
        seen = super().view(live, known)
        # The provider learns a NIC's port from its own state, never from Nova.
        if not values(known, "networks[*].port"):
            for nic in values(seen, "networks[*]"):
                nic.pop("port", None)
        return seen

    def before_delete(self, record: Record, store: Store) -> None:
        for attachment in store.find("type", _ATTACH):
            if attachment.state["instanceId"] == record.id:
                store.remove(attachment)


class Port(Behaviour):
    never_read = ("fixedIps", "securityGroupIds", "noSecurityGroups")

    def complete(self, record: Record, serial: int, store: Store) -> None:
        state = record.state
        asked = values(state, "fixedIps[*].ipAddress")
        state["allFixedIps"] = asked or state.get("allFixedIps") or [private_address(serial)]

    def claims(self, record: Record) -> dict[str, str]:
        return in_use("address", (f"{record.state['networkId']}/{ip}" for ip in record.state["allFixedIps"]))

    def check_update(self, record: Record, changes: dict[Path, Effect], news: State, store: Store) -> None:
        if ("binding", "vnicType") in changes and store.is_claimed(record.id):
            raise CloudError(f"port {record.id} is bound, so its vNIC type cannot change")


class Volume(Behaviour):
    never_read = ("enableOnlineResize",)

    def check_update(self, record: Record, changes: dict[Path, Effect], news: State, store: Store) -> None:
        if ("size",) not in changes:
            return
        if news["size"] < record.state["size"]:
            raise CloudError("a volume cannot shrink")
        if store.is_claimed(record.id) and not news.get("enableOnlineResize"):
            raise CloudError("an attached volume grows only with enable_online_resize")


class Attachment(Behaviour):
    def identify(self, state: State, serial: int) -> str:
        return f"{state['instanceId']}/{state['volumeId']}"

    def claims(self, record: Record) -> dict[str, str]:
        return {} if record.state.get("multiattach") else in_use("volume", [record.state["volumeId"]])


class Association(Behaviour):
    """The record is the floating IP itself: associating moves it, and any delete frees it."""

    def identify(self, state: State, serial: int) -> str:
        return f"floating-ip/{state['floatingIp']}"

    def claims(self, record: Record) -> dict[str, str]:
        port = record.state["portId"]
        return {f"floating-ip-of/{port}": f"port {port} already has a floating IP"}


def _find_volume(args: State, store: Store) -> State:
    found = [volume for volume in store.find("type", _VOLUME) if volume.state["name"] == args.get("name")]
    if len(found) != 1:
        raise CloudError(f"the query for volume {args.get('name')} returned {len(found)} results")
    return {"id": found[0].id, "name": args["name"], "metadata": found[0].state.get("metadata", {})}


BEHAVIOURS: dict[str, Behaviour] = {
    "openstack:compute/instance:Instance": Server(),
    "openstack:networking/port:Port": Port(),
    _VOLUME: Volume(),
    _ATTACH: Attachment(),
    _ASSOCIATE: Association(),
}
LOOKUPS = {"openstack:blockstorage/getVolumeV3:getVolumeV3": _find_volume}
