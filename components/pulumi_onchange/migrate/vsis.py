"""IBM VPC instances as VsiSets. Those of one call of IBM's VSI module stay together, with what they share."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from ..catalog.model import ResourceType
from ..common import paths
from ..common.words import Intent
from ..ibm.vsi_members import FLOATING_IP, INTERFACE, RESERVED_IP, VOLUME, attachment_key
from ..ibm.vsi_set_args import INSTANCE, OWNED, fitted
from ..plan.lazy import present
from . import drafts, vsi_services
from .drafts import Args, ComponentDraft, Selection
from .source_state import Found, Unfit

_PASSED_ON = (
    *("metadataService", "defaultTrustedProfileTarget", "defaultTrustedProfileAutoLink", "dedicatedHostGroup"),
    *("enableSecureBoot", "confidentialComputeMode", "availabilityPolicyHostFailure"),
    *("bootVolume.autoDeleteVolume", "bootVolume.tags"),
)
"""The provider reads a value back for nearly every input, so only these are taken for choices."""
_USUAL = {
    "metadataService.protocol": "http",
    "metadataService.responseHopLimit": 1,
    "confidentialComputeMode": "disabled",
    "availabilityPolicyHostFailure": "restart",
    "bootVolume.autoDeleteVolume": True,
}
_TUNABLE = ("custom", "sdp")
"""The volume profiles whose IOPS are chosen, and do not follow from the size."""
_IDS = {"resourceGroup": "resource_group", "placementGroup": "placement_group", "dedicatedHost": "dedicated_host"}
_MODULE_KEY = re.compile(r"([a-z0-9-]+)-(\d+)")


def take(selection: Selection) -> None:
    blocks: dict[object, list[Found]] = defaultdict(list)
    for found in selection.source_state.managed(INSTANCE):
        blocks[found.module, found.name, found.provider].append(found)
    for block in blocks.values():
        prefix = selection.unique("prefix", _prefix(block), 30)
        singles = (
            selection.each(block, _Reader(selection, prefix, _is_of_the_module(block)).draft)
            if _is_a_grid(block)
            else []
        )
        if len(singles) != len(block) or len({drafts.signature(single.args) for single in singles}) > 1:
            # Each stands in a subnet entry of its own, so that any of them can share a set.
            singles = selection.each(block, _Reader(selection, prefix, _is_of_the_module(block), is_alone=True).draft)
        for draft in drafts.grouped(singles):
            if (count := len(draft.args["existing"]) // len(draft.args["subnets"])) > 1:
                draft.args["vsi_per_subnet"] = count
            try:
                if _is_of_the_module(block) and sum(one.type == INSTANCE for one in draft.taken) == len(block):
                    vsi_services.add(selection.source_state, draft)
                selection.add(draft)
            except Unfit as reason:
                selection.reasons |= dict.fromkeys(
                    draft.taken, f"a load balancer or group cannot be migrated: {reason}"
                )


def _is_of_the_module(block: list[Found]) -> bool:
    return all(found.module and found.name == "vsi" and _MODULE_KEY.fullmatch(found.key) for found in block)


def _is_a_grid(block: list[Found]) -> bool:
    """Whether each subnet has the same number of instances, counted from 0."""
    if not _is_of_the_module(block):
        return False
    counts = Counter(found.key.rpartition("-")[0] for found in block)
    most = max(counts.values())
    return {found.key for found in block} == {f"{subnet}-{index}" for subnet in counts for index in range(most)}


def _prefix(block: list[Found]) -> str:
    named = re.fullmatch(r"(.+)-\w{4}-\d{3}", str(block[0].get("name")))
    return named[1] if named else drafts.group_name(block[0])


@cache
def _not_passed_on(facts: ResourceType) -> list[str]:
    inputs = (path[: 2 if path[0] == "bootVolume" else 1] for path in facts.fields)
    return sorted(set(map(paths.show, inputs)) - {*_PASSED_ON})


class _Reader:
    def __init__(self, selection: Selection, prefix: str, is_module: bool, is_alone: bool = False) -> None:
        self._harvest, self._source_state, self._prefix = selection, selection.source_state, prefix
        self._is_module, self._is_alone = is_module, is_alone

    def draft(self, found: Found) -> ComponentDraft:
        subnet, _, index = found.key.rpartition("-")
        if self._is_alone:
            subnet, index = self._harvest.unique(self._prefix, found.text("name"), 20), "0"
        self._key = f"{subnet}-{int(index) + 1:03}"
        self._ids: Args = {"instance": found.id}
        self._piece = ComponentDraft("VsiSet", self._prefix, self._settings(found), [found])
        self._piece.by_member = {("existing", self._key): self._ids} | drafts.names([(self._name(), found)])
        interface = self._primary(found)
        self._piece.additions["subnets"] = [{"name": subnet, "id": interface["subnet"], "zone": found.get("zone")}]
        self._piece.args |= present(
            security_group_ids=sorted(interface.get("securityGroups") or ()) or None,
            allow_ip_spoofing=interface.get("allowIpSpoofing") or None,
            volumes=self._volumes(found) or None,
        )
        for attachment in found.entries("networkAttachments").values():
            secondary = self._source_state.owned(INTERFACE, "id", attachment["virtualNetworkInterface"]["id"])
            self._keep_attachment(self._secondary(secondary, found), attachment)
        self._keep_attachment("primary", found.entries("primaryNetworkAttachment"))
        return self._piece

    def _name(self, *suffix: str) -> str:
        return fitted("-".join((self._prefix, self._key, *suffix)))

    def _settings(self, found: Found) -> Args:
        facts, text = self._source_state.catalog[INSTANCE], drafts.user_data(found.get("userData"))
        replacing = Intent.IGNORE if self._is_module else Intent.REPLACE
        usual = {"image": replacing, "user_data": replacing, "profile": Intent.IN_PLACE}
        offering = present(
            version_crn=found.get("catalogOffering.versionCrn"), plan_crn=found.get("catalogOffering.planCrn")
        )
        snapshot = found.get("bootVolume.snapshotCrn")
        sources = {"catalog_offering": offering, "boot_volume_snapshot_crn": snapshot, "image_id": found.get("image")}
        if not (image := next(({argument: value} for argument, value in sources.items() if value), None)):
            raise Unfit("it boots from a volume, and not from an image")
        boot_profile = found.get("bootVolume.profile")
        return present(
            prefix=self._prefix,
            vpc_id=found.get("vpc"),
            subnets=[],
            **image,
            profile=found.get("profile"),
            ssh_key_ids=sorted(found.entries("keys").values()),
            user_data=text,
            user_data_exact=True,
            on_change=drafts.intents(found, facts, usual, {"user_data": text}),
            boot_volume_size=found.get("bootVolume.size"),
            boot_volume_profile=None if boot_profile == "general-purpose" else boot_profile,
            boot_volume_iops=found.get("bootVolume.iops") if boot_profile in _TUNABLE else None,
            boot_volume_encryption_key=found.get("bootVolume.encryption"),
            **{f"{word}_id": found.get(key) for key, word in _IDS.items()},
            tags=found.get("tags"),
            access_tags=found.get("accessTags"),
            instance_args=drafts.leftovers(found, facts, [*OWNED, *_not_passed_on(facts)], _USUAL) or None,
        )

    def _primary(self, found: Found) -> Mapping[str, Any]:
        if not (interface_id := found.get("primaryNetworkAttachment.virtualNetworkInterface.id")):
            if found.entries("networkInterfaces"):
                raise Unfit("it has secondary legacy interfaces")
            legacy = found.entries("primaryNetworkInterface")
            self._ids["reserved_ip"] = self._address(legacy, legacy.get("primaryIp"), "ip")
            self._piece.args["use_legacy_network_interface"] = True
            return legacy
        interface = self._source_state.owned(INTERFACE, "id", interface_id)
        self._ids["network_interface"] = self._keep(interface, "vni")
        self._ids["reserved_ip"] = self._address(interface.values, interface.get("primaryIp"), "ip")
        primary = interface.get("primaryIp.reservedIp")
        more = [one for one in interface.entries("ips").values() if one.get("reservedIp") != primary]
        for number, address in enumerate(more, 1):
            self._part(f"ip-{number}", self._address(interface.values, address, f"ip-{number}"))
        self._piece.args |= present(primary_vni_additional_ip_count=len(more) or None)
        if floating := self._floating(interface):
            self._ids["floating_ip"] = self._keep(floating, "fip")
            self._piece.args["floating_ip"] = True
        return interface.values

    def _secondary(self, interface: Found, instance: Found) -> str:
        """Gives the name of its subnet's entry."""
        named = _MODULE_KEY.fullmatch(interface.key) if self._is_module and not self._is_alone else None
        name = drafts.label(named[1] if named else f"{interface.name}-{interface.text('subnet')[-4:]}", 30)
        subnet = {"name": name, "id": interface.get("subnet"), "zone": instance.get("zone")}
        groups = [
            {"security_group_id": one, "interface_name": name} for one in interface.entries("securityGroups").values()
        ]
        floating = self._floating(interface)
        lists: dict[str, Sequence[object]] = {
            "secondary_subnets": [subnet],
            "secondary_security_groups": groups,
            "secondary_floating_ips": [name] if floating else [],
        }
        for argument, entries in lists.items():
            # In the module, the members of a zone all have the same. Elsewhere each must, to share a set.
            holder = self._piece.args if self._is_alone else self._piece.additions
            if entries:
                holder.setdefault(argument, []).extend(entries)
        self._piece.args |= present(secondary_allow_ip_spoofing=interface.get("allowIpSpoofing") or None)
        self._part(f"{name}-vni", self._keep(interface, f"{name}-vni"))
        self._part(f"{name}-ip", self._address(interface.values, interface.get("primaryIp"), f"{name}-ip"))
        if floating:
            self._part(f"{name}-fip", self._keep(floating, f"{name}-fip"))
        return name

    def _keep_attachment(self, key: str, attachment: Mapping[str, Any]) -> None:
        if (name := attachment.get("name")) and name != key:
            self._piece.by_member["names", attachment_key(self._name(), key)] = name

    def _floating(self, interface: Found) -> Found | None:
        found = self._source_state.one(FLOATING_IP, "target", interface.id)
        return found if found and found.is_managed else None

    def _address(self, interface: Mapping[str, Any], address: Mapping[str, Any] | None, suffix: str) -> str:
        """The cloud has a reserved IP for each address, also where the state has none."""
        if not address or not address.get("reservedIp"):
            raise Unfit("the state does not name its reserved IP. Refresh it with a current provider")
        id = f"{interface['subnet']}/{address['reservedIp']}"
        if reserved := self._source_state.one(RESERVED_IP, "id", id):
            self._keep(reserved, suffix)
        elif address.get("name"):
            self._piece.by_member["names", self._name(suffix)] = address["name"]
        return id

    def _volumes(self, found: Found) -> Args:
        volumes: Args = {}
        if len(found.entries("volumeAttachments")) > len(found.entries("volumes")) + 1:
            raise Unfit("it has attached volumes that its `volumes` argument does not list")
        for volume in (self._source_state.owned(VOLUME, "id", id) for id in found.entries("volumes").values()):
            key = drafts.label(volume.key.removeprefix(f"{found.key}-") if self._is_module else volume.name, 20)
            key += f"-{len(volumes) + 1}" if key in volumes else ""
            self._ids.setdefault("volumes", {})[key] = self._keep(volume, key)
            profile, group = volume.get("profile"), volume.get("resourceGroup")
            volumes[key] = present(
                capacity=volume.get("capacity"),
                profile=profile,
                iops=volume.get("iops") if profile in _TUNABLE else None,
                encryption_key=volume.get("encryptionKey"),
                resource_group_id=None if group == found.get("resourceGroup") else group,
                tags=sorted({*volume.entries("tags").values()} - {*found.entries("tags").values()}) or None,
            )
        return volumes

    def _keep(self, part: Found, suffix: str) -> str:
        self._piece.taken.append(part)
        self._piece.by_member |= drafts.names([(self._name(suffix), part)])
        return part.id

    def _part(self, suffix: str, id: str) -> None:
        self._piece.by_member["existing_parts", f"{self._key}-{suffix}"] = id
