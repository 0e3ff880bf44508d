"""Nova, Neutron and Cinder, as terraform-provider-openstack presents them to a project's member."""

import uuid
import zlib
from typing import Any

from ...catalog.fields import sha1
from ...catalog.model import HIDDEN, Outcome
from ...common import paths
from ...common.paths import Path
from ...common.words import Effect
from .. import offers
from ..behaviour import Behaviour, Effects, in_use, private_address, public_address, values
from ..providers import ProviderModel
from ..store import CloudError, Record, State, Store

_VOLUME = "openstack:blockstorage/volume:Volume"
_PORT = "openstack:networking/port:Port"
_ATTACH = "openstack:compute/volumeAttach:VolumeAttach"
_NO_IMAGE = "Attempt to boot from volume - no image supplied"
_TWINS = (("flavorId", "flavorName"), ("imageId", "imageName"))
_NO_RESULTS = "Your query returned no results. Please change your search criteria and try again."
_LOOKED_UP = "found-"
_LONG_AGO = "2020-01-01 00:00:00 +0000 UTC"
_UNBUILT: State = {"powerState": "error", "availabilityZone": "", "securityGroups": []}


def _id_of(name: str) -> str:
    """The id that a lookup by this name gives."""
    return name and _LOOKED_UP + name


def _name_of(id: str) -> str:
    return id.removeprefix(_LOOKED_UP)


def _mac(owner: str) -> str:
    return "fa:16:3e:" + zlib.crc32(owner.encode()).to_bytes(4)[1:].hex(":")


def _boots_from_volume(state: State) -> bool:
    devices = values(state, "blockDevices[*]")
    return bool(devices) and not any(device.get("destinationType") == "local" for device in devices)


class Regional(Behaviour):
    modelled = True

    def view(self, record: Record, held: State, store: Store) -> State:
        return {"region": "RegionOne"} | super().view(record, held, store)


class Server(Regional):
    never_read = (
        *("userData", "schedulerHints", "configDrive", "availabilityZoneHints", "networkMode", "personalities"),
        *("adminPass", "vendorOptions", "forceDelete", "stopBeforeDestroy", "metadata", "blockDevices"),
    )
    only_read = ("networks[*].mac",)
    defaults = {"powerState": "active", "forceDelete": False, "stopBeforeDestroy": False}
    choices = {"powerState": ("active", "shutoff", "shelved_offloaded", "paused")}

    def stored(self, inputs: State) -> State:
        text = inputs.get("userData")
        return inputs | {"userData": sha1(text)} if text and not paths.is_unknown(text) else inputs

    def complete(self, record: Record, serial: int, store: Store) -> None:
        state = record.state
        if _boots_from_volume(state):
            state["imageId"] = _NO_IMAGE
        zone = state.get("availabilityZone") or state.get("availabilityZoneHints") or "nova"
        state["availabilityZone"] = zone.partition(":")[0]
        for nic in values(state, "networks[*]"):
            port = store.get(nic.get("port", ""))
            nic.setdefault("fixedIpV4", port.state["allFixedIps"][0] if port else private_address(serial))
            nic.setdefault("uuid", port.state["networkId"] if port else _id_of(nic.get("name", "")))

    def claims(self, record: Record) -> dict[str, str]:
        devices, nics = values(record.state, "blockDevices[*]"), values(record.state, "networks[*]")
        held = in_use("volume", (device["uuid"] for device in devices if device.get("sourceType") == "volume"))
        if record.failed:
            # Nova unbinds the ports of a server that it could not build.
            return held
        own_addresses = (f"{nic['uuid']}/{nic['fixedIpV4']}" for nic in nics if not nic.get("port"))
        return held | in_use("port", values(record.state, "networks[*].port")) | in_use("address", own_addresses)

    def plan(self, path: Path, old: Any, new: Any, olds: State, news: State) -> Outcome | None:
        if path == ("availabilityZone",) and new and ":" in new and new.partition(":")[0] == old:
            return HIDDEN
        if path == ("powerState",) and old in ("error", "migrating"):
            return HIDDEN
        if path[0] in _TWINS[0] and old == "":
            # The flavor was deleted, and Nova cannot resize from it.
            return Outcome(Effect.REPLACE)
        return None

    def check_update(self, record: Record, changes: Effects, news: State, store: Store) -> None:
        changed = {path[0] for path in changes}
        if record.failed and changed & {"metadata", "tags", *_TWINS[0], *_TWINS[1]}:
            raise CloudError(f"409: cannot change instance {record.id} while it is in vm_state error")
        # The provider changes the power state first.
        power = (news if "powerState" in changed else record.state).get("powerState")
        if power == "shelved_offloaded" and changed & {"metadata", "tags", *_TWINS[0], *_TWINS[1]}:
            raise CloudError(f"409: cannot change instance {record.id} while it is in vm_state shelved_offloaded")
        if changed & set(_TWINS[1]) and _boots_from_volume(record.state):
            raise CloudError("a volume-backed server cannot be rebuilt with another image")
        for key in (key for twins in _TWINS if changed & set(twins) for key in twins):
            record.state.pop(key, None)

    def view(self, record: Record, held: State, store: Store) -> State:
        state, seen = record.state, super().view(record, held, store)
        for id, name in _TWINS:
            if id in seen and seen[id] != _NO_IMAGE:
                seen[name] = _name_of(seen[id])
            elif name in seen:
                seen.setdefault(id, _id_of(seen[name]))
        if not held:
            seen |= {"metadata": state.get("metadata", {}), "blockDevices": _imported_devices(state)}
        nics = [] if record.failed else _interfaces(record, held, store)
        addresses = [nic["fixedIpV4"] for nic in sorted(nics, key=lambda nic: not nic.get("accessNetwork"))]
        seen.setdefault("securityGroups", ["default"])
        seen |= {"networks": nics, "accessIpV4": next(iter(addresses), ""), "accessIpV6": ""}
        seen |= {"allMetadata": state.get("metadata", {}), "allTags": state.get("tags", [])}
        seen |= {"powerState": state.get("powerState", "active"), "created": _LONG_AGO, "updated": _LONG_AGO}
        return seen | (_UNBUILT if record.failed else {})

    def before_delete(self, record: Record, store: Store) -> None:
        for attachment in store.find("type", _ATTACH):
            if attachment.state["instanceId"] == record.id:
                store.remove(attachment)


def _interfaces(server: Record, held: State, store: Store) -> list[State]:
    """The provider learns a NIC's port from its own state, never from Nova."""
    nics = []
    for index, nic in enumerate(values(server.state, "networks[*]")):
        port = store.get(nic.get("port", ""))
        if nic.get("port", "").startswith("sbx-") and not port:
            continue
        seen = {
            "name": nic.get("name") or _name_of(nic["uuid"]),
            "uuid": nic["uuid"],
            "fixedIpV4": port.state["allFixedIps"][0] if port else nic["fixedIpV4"],
            "mac": _mac(port.id if port else f"{server.id}/{index}"),
        }
        nics.append({key: value for key, value in nic.items() if values(held, f"networks[*].{key}")} | seen)
    return nics


def _imported_devices(state: State) -> list[State]:
    """An import takes each bootable volume for one that Nova made from an image, and loses its type."""
    devices = [device for device in values(state, "blockDevices[*]") if device.get("destinationType") == "volume"]
    fixed = {"sourceType": "image", "destinationType": "volume", "deleteOnTermination": True}
    return [
        fixed | {"bootIndex": index} | {key: device[key] for key in ("uuid", "volumeSize") if key in device}
        for index, device in enumerate(devices)
        if device.get("sourceType") != "blank" and not device.get("bootIndex")
    ]


class Port(Regional):
    never_read = ("fixedIps", "securityGroupIds", "noSecurityGroups", "noFixedIp", "valueSpecs")
    defaults = {"binding.vnicType": "normal"}

    def complete(self, record: Record, serial: int, store: Store) -> None:
        state = record.state
        asked = values(state, "fixedIps[*].ipAddress")
        state["allFixedIps"] = asked or state.get("allFixedIps") or [private_address(serial)]

    def claims(self, record: Record) -> dict[str, str]:
        return in_use("address", (f"{record.state['networkId']}/{ip}" for ip in record.state["allFixedIps"]))

    def check_update(self, record: Record, changes: Effects, news: State, store: Store) -> None:
        if ("binding", "vnicType") in changes and store.is_claimed(record.id):
            raise CloudError(f"port {record.id} is bound, so its vNIC type cannot change")

    def view(self, record: Record, held: State, store: Store) -> State:
        state, server = record.state, store.holder(record.id)
        filled = {
            "adminStateUp": True,
            "portSecurityEnabled": True,
            "macAddress": _mac(record.id),
            "tenantId": "sandbox",
            "deviceId": server or "",
            "deviceOwner": "compute:nova" if server else "",
            "allSecurityGroupIds": [] if state.get("noSecurityGroups") else state.get("securityGroupIds", ["default"]),
            "allTags": state.get("tags", []),
        }
        return (
            filled | super().view(record, held, store) | {"binding": {"vnicType": "normal"} | state.get("binding", {})}
        )


class Volume(Regional):
    never_read = ("enableOnlineResize", "imageId", "schedulerHints", "volumeRetypePolicy")

    def check_update(self, record: Record, changes: Effects, news: State, store: Store) -> None:
        if ("size",) not in changes or news["size"] == record.state["size"]:
            return
        if news["size"] < record.state["size"]:
            raise CloudError("a volume cannot shrink")
        if store.is_claimed(record.id) and not news.get("enableOnlineResize"):
            raise CloudError("an attached volume grows only with enable_online_resize")

    def view(self, record: Record, held: State, store: Store) -> State:
        server = (store.holder(record.id) or "").partition("/")[0]
        attachments = [{"id": record.id, "instanceId": server, "device": "/dev/sdb"}] if server else []
        filled = {"availabilityZone": "nova", "volumeType": "__DEFAULT__", "attachments": attachments}
        return filled | super().view(record, held, store)


class Attachment(Regional):
    id_is_name = True

    def identify(self, state: State, serial: int) -> str:
        return f"{state['instanceId']}/{state['volumeId']}"

    def complete(self, record: Record, serial: int, store: Store) -> None:
        if (server := store.get(record.state["instanceId"])) and server.failed:
            raise CloudError(f"409: cannot attach a volume to instance {server.id} while it is in vm_state error")
        record.state.setdefault("device", "/dev/sdb")

    def claims(self, record: Record) -> dict[str, str]:
        return {} if record.state.get("multiattach") else in_use("volume", [record.state["volumeId"]])

    def discover(self, id: str, store: Store) -> None:
        """Nova also has an attachment for each volume that a server was booted with."""
        server_id, _, volume_id = id.partition("/")
        if (server := store.get(server_id)) and store.holder(volume_id) == server_id:
            server.state["blockDevices"] = [one for one in server.state["blockDevices"] if one.get("uuid") != volume_id]
            attachment = Record(id, _ATTACH, "", {"instanceId": server_id, "volumeId": volume_id, "device": "/dev/sdb"})
            for record, behaviour in ((server, Server()), (attachment, self)):
                store.claim(record.id, behaviour.claims(record))
                store.save(record)


class Association(Regional):
    """The record is the floating IP itself: associating moves it, and any delete frees it."""

    def identify(self, state: State, serial: int) -> str:
        return str(uuid.uuid5(uuid.NAMESPACE_URL, state["floatingIp"]))

    def claims(self, record: Record) -> dict[str, str]:
        port = record.state["portId"]
        return {f"floating-ip-of/{port}": f"port {port} already has a floating IP"}


class FloatingIp(Behaviour):
    def complete(self, record: Record, serial: int, store: Store) -> None:
        record.state.setdefault("address", public_address(serial))


def _find_volume(args: State, store: Store) -> State:
    found = [volume for volume in store.find("type", _VOLUME) if volume.state["name"] == args.get("name")]
    if len(found) != 1:
        raise CloudError(
            f"Your openstack_blockstorage_volume_v3 query returned {'multiple' if found else 'no'} results"
        )
    return {"metadata": {}} | Volume().view(found[0], {}, store) | {"id": found[0].id}


def _find_port(args: State, store: Store) -> State:
    for port in store.find("type", _PORT):
        has = port.state | {"portId": port.id}
        if all(has.get(key) == value for key, value in args.items()):
            return Port().view(port, {}, store) | {"id": port.id}
    server = store.get(args.get("deviceId", ""))
    for index, nic in enumerate(values(server.state, "networks[*]")) if server else ():
        if not nic.get("port") and args.get("networkId") in (None, nic["uuid"]):
            # Nova made it, and it goes with its server.
            return args | {"id": f"{args['deviceId']}-port-{index}", "allFixedIps": [nic["fixedIpV4"]]}
    return {}


def _find_server(args: State, store: Store) -> State:
    if not (server := store.get(args["id"])):
        # The provider gives an empty answer for one that is gone. One that was never in the sandbox is made up.
        return {"id": ""} if args["id"].startswith("sbx-") else {}
    seen = Server().view(server, {}, store)
    return {key: seen[key] for key in ("name", "powerState", *_TWINS[0], *_TWINS[1]) if key in seen}


PROVIDER = ProviderModel(
    credentials=("OS_",),
    behaviours={
        "openstack:compute/instance:Instance": Server(),
        _PORT: Port(),
        _VOLUME: Volume(),
        _ATTACH: Attachment(),
        "openstack:networking/floatingIpAssociate:FloatingIpAssociate": Association(),
        "openstack:networking/floatingIp:FloatingIp": FloatingIp(replaced_by=("pool", "address", "region")),
        "openstack:networking/subnet:Subnet": Behaviour(replaced_by=("networkId", "cidr", "ipVersion", "region")),
        "openstack:networking/secGroupRule:SecGroupRule": Behaviour(replaced_by=("*",)),
        "openstack:compute/keypair:Keypair": Behaviour(replaced_by=("*",)),
        "openstack:compute/serverGroup:ServerGroup": Behaviour(replaced_by=("*",)),
        "openstack:images/image:Image": Behaviour(
            replaced_by=("imageSourceUrl", "localFilePath", "containerFormat", "diskFormat", "imageId", "region")
        ),
    },
    lookups={
        "openstack:blockstorage/getVolumeV3:getVolumeV3": _find_volume,
        "openstack:networking/getPort:getPort": _find_port,
        "openstack:compute/getInstanceV2:getInstanceV2": _find_server,
        "openstack:images/getImageIds:getImageIds": lambda _, store: {"ids": list(offers.listed(store, "image"))},
        "openstack:compute/getFlavor:getFlavor": offers.finder("flavor", "name", _NO_RESULTS),
        "openstack:compute/getKeypair:getKeypair": offers.finder("key", "name", 'got 404: "itemNotFound" for {}'),
        "openstack:networking/getNetwork:getNetwork": offers.finder("network", "networkId", _NO_RESULTS),
        "openstack:compute/getLimitsV2:getLimitsV2": lambda _, store: dict(offers.listed(store, "quota")["compute"]),
    },
)
