"""IBM Cloud VPC, as terraform-provider-ibm presents it."""

import re
from typing import Any

from ....catalog.model import Outcome
from ....common import paths
from ....common.paths import Path
from ....common.words import Effect
from ... import offers
from ...behaviour import Behaviour, Effects, finder, in_use, named, private_address, public_address, values
from ...providers import Lookup
from ...store import CloudError, Record, State, Store
from .bridge import Bridged

_VOLUME = "ibm:index/isVolume:IsVolume"
_INTERFACE = "primaryNetworkAttachment.virtualNetworkInterface"
_OF_AN_INTERFACE = (
    *("allowIpSpoofing", "autoDelete", "enableInfrastructureNat", "ips", "name"),
    *("primaryIp", "resourceGroup", "securityGroups", "subnet"),
)
_OF_AN_ADDRESS = ("address", "autoDelete", "name")


class Named(Bridged):
    """A VPC resource whose name is unique, and which cannot be deleted while something holds it."""

    modelled = True

    def complete(self, record: Record, serial: int, store: Store) -> None:
        if not re.fullmatch(r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?", record.state["name"]):
            raise CloudError(f"invalid name {record.state['name']}")
        record.state.setdefault("resourceGroup", "default-group")

    def claims(self, record: Record) -> dict[str, str]:
        return named("name", record.type, record.state["name"])

    def view(self, record: Record, held: State, store: Store) -> State:
        crn = f"crn:v1:sandbox:public:is::::{record.id}"
        return super().view(record, held, store) | {"crn": crn, "status": "failed" if record.failed else "available"}

    def before_delete(self, record: Record, store: Store) -> None:
        if store.is_claimed(record.state.get("reservedIp", record.id)):
            raise CloudError(f"{record.state['name']} is still in use")


class Instance(Named):
    never_read = ("userData",)
    computed = tuple(f"{_INTERFACE}.{key}" for key in _OF_AN_INTERFACE)
    conflicts = (
        ("primaryNetworkInterface", "primaryNetworkAttachment"),
        *((f"{_INTERFACE}.{key}", f"{_INTERFACE}.id") for key in _OF_AN_INTERFACE),
    )

    def complete(self, record: Record, serial: int, store: Store) -> None:
        super().complete(record, serial, store)
        record.state.setdefault("bootVolume", {}).setdefault("size", 100.0)

    def claims(self, record: Record) -> dict[str, str]:
        held = in_use("network interface", values(record.state, f"{_INTERFACE}.id"))
        held |= in_use("network interface", values(record.state, "networkAttachments[*].virtualNetworkInterface.id"))
        held |= in_use("reserved IP", values(record.state, "primaryNetworkInterface.primaryIp.reservedIp"))
        return super().claims(record) | held | in_use("volume", values(record.state, "volumes[*]"))

    def view(self, record: Record, held: State, store: Store) -> State:
        seen = super().view(record, held, store)
        for own in values(seen, _INTERFACE):
            if interface := store.get(own.get("id", "")):
                read = NetworkInterface().view(interface, {}, store)
                own |= {key: read[key] for key in _OF_AN_INTERFACE if key in read}
        return seen

    def check_update(self, record: Record, changes: Effects, news: State, store: Store) -> None:
        if ("bootVolume", "size") in changes and news["bootVolume"]["size"] < record.state["bootVolume"]["size"]:
            raise CloudError("the boot volume's size cannot be reduced")

    def before_delete(self, record: Record, store: Store) -> None:
        if record.state.get("autoDeleteVolume"):
            for volume in filter(None, map(store.get, values(record.state, "volumes[*]"))):
                store.remove(volume)


class Volume(Named):
    def plan(self, path: Path, old: Any, new: Any, olds: State, news: State) -> Outcome | None:
        if path == ("capacity",) and isinstance(new, float) and new < (old or 0):
            raise CloudError("the capacity of a volume cannot be reduced")
        return Outcome(Effect.REPLACE) if path == ("profile",) and "custom" in (old, new) else None


class VolumeAttachment(Bridged):
    defaults = {"deleteVolumeOnAttachmentDelete": True}

    def claims(self, record: Record) -> dict[str, str]:
        return in_use("volume", values(record.state, "volume"))

    def before_delete(self, record: Record, store: Store) -> None:
        volume = store.get(record.state.get("volume", ""))
        if volume and record.state.get("deleteVolumeOnAttachmentDelete"):
            store.remove(volume)


class ReservedIp(Named):
    def identify(self, state: State, serial: int) -> str:
        return f"{state['subnet']}/ip-{serial}"

    def complete(self, record: Record, serial: int, store: Store) -> None:
        record.state.setdefault("address", private_address(serial))
        record.state["reservedIp"] = record.id.rpartition("/")[2]

    def claims(self, record: Record) -> dict[str, str]:
        subnet = record.state["subnet"]
        address = in_use("address", [f"{subnet}/{record.state['address']}"])
        return named("reserved IP", subnet, record.state["name"]) | address


class NetworkInterface(Named):
    computed = ("primaryIp.name",)
    conflicts = tuple((f"primaryIp.{key}", "primaryIp.reservedIp") for key in _OF_AN_ADDRESS)

    def view(self, record: Record, held: State, store: Store) -> State:
        seen = super().view(record, held, store)
        for own in values(seen, "primaryIp"):
            if reserved := store.get(f"{seen.get('subnet')}/{own.get('reservedIp')}"):
                own |= {key: reserved.state[key] for key in ("address", "name")}
        return seen

    def claims(self, record: Record) -> dict[str, str]:
        return super().claims(record) | in_use("reserved IP", values(record.state, "primaryIp.reservedIp"))


class FloatingIp(Named):
    def complete(self, record: Record, serial: int, store: Store) -> None:
        super().complete(record, serial, store)
        record.state.setdefault("address", public_address(serial))

    def plan(self, path: Path, old: Any, new: Any, olds: State, news: State) -> Outcome | None:
        return Outcome(Effect.REPLACE) if path == ("target",) and paths.is_unknown(new) else None


class Pool(Bridged):
    def identify(self, state: State, serial: int) -> str:
        return f"{state['lb']}/pool-{serial}"

    def complete(self, record: Record, serial: int, store: Store) -> None:
        record.state["poolId"] = record.id.rpartition("/")[2]


class PoolMember(Bridged):
    def claims(self, record: Record) -> dict[str, str]:
        state = record.state
        return in_use("target", [f"{state['pool']}/{state.get('targetId') or state['targetAddress']}:{state['port']}"])


def _find_volume(args: State, store: Store) -> State:
    for volume in store.find("type", _VOLUME):
        if volume.state["name"] == args.get("name"):
            attachment = "attached" if store.is_claimed(volume.id) else "unattached"
            return Volume().view(volume, {}, store) | {"id": volume.id, "attachmentState": attachment}
    raise CloudError(f"No Volume found with name {args.get('name')}")


def _list_reserved_ips(args: State, store: Store) -> State:
    reserved = (one.state for one in store.find("type", "ibm:index/isSubnetReservedIp:IsSubnetReservedIp"))
    return {"reservedIps": [one for one in reserved if one["subnet"] == args["subnet"]]}


def _list_interfaces(args: State, store: Store) -> State:
    interfaces = store.find("type", "ibm:index/isVirtualNetworkInterface:IsVirtualNetworkInterface")
    return {"virtualNetworkInterfaces": [{"id": one.id, "name": one.state["name"]} for one in interfaces]}


LOOKUPS: dict[str, Lookup] = {
    "ibm:index/getIsImage:getIsImage": offers.finder("image", "identifier", "GetImageWithContext failed: not found"),
    "ibm:index/getIsInstanceProfile:getIsInstanceProfile": offers.finder(
        "flavor", "name", "GetInstanceProfileWithContext failed: not found"
    ),
    "ibm:index/getIsSshKey:getIsSshKey": offers.finder("key", "id", "GetKeyWithContext failed: not found"),
    "ibm:index/getIsSubnet:getIsSubnet": offers.finder(
        "network", "identifier", "GetSubnetWithContext failed: not found"
    ),
    "ibm:index/getIsVolume:getIsVolume": _find_volume,
    "ibm:index/getIsInstance:getIsInstance": finder(
        "ibm:index/isInstance:IsInstance", not_found="No Instance found with name"
    ),
    "ibm:index/getIsFloatingIp:getIsFloatingIp": finder("ibm:index/isFloatingIp:IsFloatingIp"),
    "ibm:index/getIsSubnetReservedIps:getIsSubnetReservedIps": _list_reserved_ips,
    "ibm:index/getIsVirtualNetworkInterfaces:getIsVirtualNetworkInterfaces": _list_interfaces,
}
BEHAVIOURS: dict[str, Behaviour] = {
    "ibm:index/isInstance:IsInstance": Instance(),
    "ibm:index/isBareMetalServer:IsBareMetalServer": Instance(),
    _VOLUME: Volume(),
    "ibm:index/isInstanceVolumeAttachment:IsInstanceVolumeAttachment": VolumeAttachment(),
    "ibm:index/isSubnetReservedIp:IsSubnetReservedIp": ReservedIp(),
    "ibm:index/isVirtualNetworkInterface:IsVirtualNetworkInterface": NetworkInterface(),
    "ibm:index/isFloatingIp:IsFloatingIp": FloatingIp(),
    "ibm:index/isSecurityGroup:IsSecurityGroup": Named(),
    "ibm:index/isLb:IsLb": Named(),
    "ibm:index/isLbPool:IsLbPool": Pool(),
    "ibm:index/isLbPoolMember:IsLbPoolMember": PoolMember(),
}
