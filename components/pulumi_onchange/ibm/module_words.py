"""Reads an override file that was written for terraform-ibm-landing-zone."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..common import paths
from ..common.problems import Problem

OTHER_SECTIONS = (
    *("appid", "atracker", "clusters", "cos", "enable_transit_gateway", "existing_vpc_cbr_zone_id"),
    *("f5_template_data", "f5_vsi", "key_management", "network_cidr", "resource_groups", "security_groups"),
    *("service_endpoints", "skip_all_s2s_auth_policies", "skip_kms_block_storage_s2s_auth_policy"),
    *("skip_kms_kube_s2s_auth_policy", "ssh_keys", "teleport_config", "teleport_config_data", "teleport_vsi"),
    *("transit_gateway_connections", "transit_gateway_global", "transit_gateway_resource_group"),
    *("virtual_private_endpoints", "vpc_placement_groups", "vpn_gateways", "wait_till"),
)
"""The module's sections that describe no VSI of a `vsi` entry."""
OUR_WORDS = {
    "machine_type": "profile",
    "enable_floating_ip": "floating_ip",
    "block_storage_volumes": "volumes",
    "image_name": "image_id",
    "ssh_keys": "ssh_key_ids",
    "resource_group": "resource_group_id",
    "security_groups": "security_group_ids",
    "boot_volume_encryption_key_name": "boot_volume_encryption_key",
}
_NAMED = ("image_name", "ssh_keys", "resource_group", "security_groups", "boot_volume_encryption_key_name")
_IGNORED = {"image": "ignore", "user_data": "ignore"}
"""The module ignores both, so whoever edits its file expects no instance to be replaced."""


def not_ours(override: Mapping[str, Any]) -> list[str]:
    """The module's `vpcs` say how to build networks, where ours name networks that exist."""
    vpcs = list(map(paths.children, paths.children(override.get("vpcs")).values()))
    builds_vpcs = bool(vpcs) and all("prefix" in vpc and "id" not in vpc for vpc in vpcs)
    return sorted(key for key in override if key in OTHER_SECTIONS or (key == "vpcs" and builds_vpcs))


class Translation:
    """Puts entries into our words. The module finds things by name, and `ids` has the id for each name."""

    def __init__(self, ids: Mapping[str, object]) -> None:
        self._ids = ids
        self._missing: dict[str, None] = {}
        self._clashes: list[Problem] = []

    def entry(self, where: str, entry: object) -> object:
        if not isinstance(entry, Mapping):
            return entry
        ours = {key: value for key, value in entry.items() if key not in OUR_WORDS}
        for word in (word for word in OUR_WORDS if entry.get(word) not in (None, "")):
            if OUR_WORDS[word] in entry:
                self._clashes.append(Problem(f"{where}.{word}", f"is given as {OUR_WORDS[word]} too. Keep one."))
            ours[OUR_WORDS[word]] = self._reader(word)(entry[word])
        own = ours.get("on_change") or {}
        if entry.keys() & OUR_WORDS and isinstance(own, Mapping):
            ours["on_change"] = {**_IGNORED, **own}
        if isinstance(group := ours.get("security_group"), Mapping):
            ours["security_group"] = {key: value for key, value in group.items() if key != "vpc_name"}
        return ours

    def problems(self) -> Iterator[Problem]:
        yield from self._clashes
        if self._missing:
            names = ", ".join(map(repr, self._missing))
            yield Problem(
                "ids", f"lacks {names}. Give the id of each image, SSH key or group, and each root key's CRN."
            )

    def _reader(self, word: str) -> Callable[[Any], object]:
        if word == "block_storage_volumes":
            return self._volumes
        return self._id if word in _NAMED else lambda value: value

    def _id(self, name: object) -> object:
        if isinstance(name, list):
            return list(map(self._id, name))
        if isinstance(name, str) and name not in self._ids:
            self._missing[name] = None
        return self._ids.get(name, name) if isinstance(name, str) else name

    def _volumes(self, volumes: object) -> object:
        if not isinstance(volumes, list) or not all(isinstance(one, dict) and "name" in one for one in volumes):
            return volumes
        by_name = {str(volume["name"]): {key: volume[key] for key in volume if key != "name"} for volume in volumes}
        if len(by_name) < len(volumes):
            self._clashes.append(Problem("block_storage_volumes", "has a name twice. Give each volume its own."))
        for volume in by_name.values():
            volume["encryption_key"] = self._id(volume.get("encryption_key"))
            # The module leaves this to the provider.
            volume["capacity"] = volume.get("capacity") or 100
        return by_name
