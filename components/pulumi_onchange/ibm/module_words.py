"""Reads an override file that was written for terraform-ibm-landing-zone."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from ..common import paths
from ..common.problems import Problem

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
_PROTOCOLS = ("tcp", "udp", "icmp")
_UNREAD = ("vpc_name", "source_type", "destination_type")
"""People write these in a security group or a rule, and Terraform drops them, since the module's type lacks them."""
_IGNORED = {"image": "ignore", "user_data": "ignore"}
"""The module ignores both, so whoever edits its file expects no instance to be replaced."""


def not_ours(override: Mapping[str, Any], ours: Collection[str]) -> list[str]:
    """Every section but ours. One that differs from ours only in case, hyphens or a plural is ours, misspelt.

    The module's `vpcs` say how to build networks, where ours name networks that exist.
    """
    vpcs = list(map(paths.children, paths.children(override.get("vpcs")).values()))
    builds_vpcs = bool(vpcs) and all("prefix" in vpc and "id" not in vpc for vpc in vpcs)
    stems = set(map(_stem, ours))
    return [key for key in override if _stem(key) not in stems or (key == "vpcs" and builds_vpcs)]


def _stem(key: object) -> str:
    return re.sub(r"[\s_-]", "", str(key)).lower().removesuffix("s")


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
        if isinstance(balancers := ours.get("load_balancers"), list):
            ours["load_balancers"] = [
                self._with_group(f"{where}.load_balancers[{index}]", one) for index, one in enumerate(balancers)
            ]
        return self._with_group(where, ours)

    def _with_group(self, where: str, owner: object) -> object:
        if not (isinstance(owner, Mapping) and isinstance(given := owner.get("security_group"), Mapping)):
            return owner
        group = {key: value for key, value in given.items() if key not in _UNREAD}
        if isinstance(rules := group.get("rules"), list):
            group["rules"] = [self._rule(f"{where}.security_group.rules[{at}]", one) for at, one in enumerate(rules)]
        return {**owner, "security_group": group}

    def _rule(self, where: str, rule: object) -> object:
        """The module's older versions have a block for each protocol, and take one that is all nulls for none."""
        if not isinstance(rule, Mapping):
            return rule
        blocks = {key: rule[key] for key in _PROTOCOLS if key in rule and isinstance(rule[key], Mapping | None)}
        ours = {key: value for key, value in rule.items() if key not in (*blocks, *_UNREAD)}
        for protocol, block in blocks.items():
            if given := {key: value for key, value in (block or {}).items() if value is not None}:
                if any(ours.get(key) not in (None, value) for key, value in {"protocol": protocol, **given}.items()):
                    reason = "differs from the rule's other protocol or ports. Keep one, or write two rules."
                    self._clashes.append(Problem(f"{where}.{protocol}", reason))
                ours |= {"protocol": protocol, **given}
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
