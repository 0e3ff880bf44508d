"""The floating IPs of an OpenStack server, in each of the ways that a program can attach one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..common import paths
from ..openstack.nodes import ASSOCIATION, PORT
from .source_state import Found, SourceState, Unfit

# The catalog has neither type, so each has Terraform's name and Pulumi's, and its inputs in that tool's spelling.
_THROUGH_NOVA: dict[str, Callable[[str], str]] = {
    "openstack_compute_floatingip_associate_v2": paths.snake,
    "openstack:compute/floatingIpAssociate:FloatingIpAssociate": str,
}
_ADDRESSES: dict[str, Callable[[str], str]] = {
    "openstack_networking_floatingip_v2": paths.snake,
    "openstack:networking/floatingIp:FloatingIp": str,
}


class Attached(NamedTuple):
    address: str
    interface: int
    association: Found | None
    """None where the floating IP itself names the port."""


def of_server(source_state: SourceState, server: Found) -> list[Attached]:
    interfaces = list(server.entries("networks").values())
    found: dict[str, Attached] = {}
    for one in (*_through_nova(source_state, server, interfaces), *_through_neutron(source_state, server, interfaces)):
        found.setdefault(one.address, one)
    return sorted(found.values(), key=lambda one: one.interface)


def _through_nova(
    source_state: SourceState, server: Found, interfaces: Sequence[Mapping[str, Any]]
) -> Iterator[Attached]:
    for token, spelt in _THROUGH_NOVA.items():
        for association in source_state.having(token, spelt("instanceId"), server.id):
            address = association.text(spelt("floatingIp"))
            # Where the association names no fixed address, Nova chose one, which the floating IP may show.
            fixed = association.text(spelt("fixedIp")) or _fixed_address_of(source_state, address)
            yield Attached(address, _interface_with([fixed], interfaces) if fixed else 0, association)


def _through_neutron(
    source_state: SourceState, server: Found, interfaces: Sequence[Mapping[str, Any]]
) -> Iterator[Attached]:
    own = {interface["port"]: index for index, interface in enumerate(interfaces) if interface.get("port")}
    for port_id, index in own.items():
        yield from (Attached(one.text("floatingIp"), index, one) for one in _associations(source_state, port_id))
    # A program finds a port that Nova made through a data source.
    for port in source_state.having(PORT, "deviceId", server.id):
        if port.is_managed or port.id in own:
            continue
        addresses = [(one.text("floatingIp"), one) for one in _associations(source_state, port.id)]
        direct = (
            one for token, spelt in _ADDRESSES.items() for one in source_state.having(token, spelt("portId"), port.id)
        )
        for address, association in (*addresses, *((one.text("address"), None) for one in direct)):
            yield Attached(
                address, _interface_with(list(port.entries("allFixedIps").values()), interfaces), association
            )


def _associations(source_state: SourceState, port_id: str) -> Sequence[Found]:
    return source_state.having(ASSOCIATION, "portId", port_id)


def _fixed_address_of(source_state: SourceState, address: str) -> str:
    found = ((source_state.one(token, "address", address), spelt) for token, spelt in _ADDRESSES.items())
    return next((one.text(spelt("fixedIp")) for one, spelt in found if one), "")


def _interface_with(addresses: Sequence[str], interfaces: Sequence[Mapping[str, Any]]) -> int:
    for index, interface in enumerate(interfaces):
        if interface.get("fixedIpV4") in addresses:
            return index
    raise Unfit("it has a floating IP on an address that none of its own networks gives it")
