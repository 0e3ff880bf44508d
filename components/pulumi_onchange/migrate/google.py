"""Compute Engine instances as GceInstanceSets, and node pools as GkeNodePools."""

from functools import partial

from ..common import paths
from ..common.paths import Path
from ..common.words import Intent
from ..component.shapes import members_of
from ..gcp.instance_set import ADDRESS, DISK
from ..gcp.instance_set_args import OWNED
from ..gcp.metadata import INSTANCE, MARKER, SCRIPT, USER_DATA
from ..gcp.node_pool import POOL
from ..gcp.node_pool_args import GkeNodePoolArgs
from ..plan.lazy import present
from ..pulumi_io import SECRET
from . import drafts
from .drafts import Args, ComponentDraft, Selection
from .source_state import Found, SourceState, Unfit

_ATTACHED_DISK = "gcp:compute/attachedDisk:AttachedDisk"
_USUAL = {
    "bootDisk.autoDelete": True,
    "bootDisk.mode": "READ_WRITE",
    "deletionPolicy": "DELETE",
    "keyRevocationActionType": "NONE",
    "networkInterfaces[*].stackType": "IPV4_ONLY",
    "networkInterfaces[*].accessConfigs[*].networkTier": "PREMIUM",
}
_CHOSEN = (
    *("minCpuPlatform", "bootDisk.kmsKeySelfLink", "instanceEncryptionKey.kmsKeySelfLink"),
    *("networkInterfaces[*].network", "networkInterfaces[*].subnetwork"),
)
_SHIELDED = {"enableIntegrityMonitoring": True, "enableSecureBoot": False, "enableVtpm": True}
_CLOUDS_OWN = ("name", "namePrefix", "nodeConfig.bootDisk.diskType", "nodeConfig.bootDisk.sizeGb")
_WHERE_ZERO_IS_UNSET = ("", "autoscaling", "networkConfig", "nodeConfig")
_TUNING = ("kubeletConfig", "linuxNodeConfig", "blueGreenSettings")


def take(selection: Selection) -> None:
    source_state = selection.source_state
    instances = selection.each(source_state.managed(INSTANCE), partial(_instance, source_state))
    for draft in (
        *drafts.grouped(instances),
        *selection.each(source_state.managed(POOL), partial(_pool, source_state)),
    ):
        selection.add(draft)


def _id(found: Found) -> str:
    """It spells out these inputs, also where they are secrets that the state has only as ciphertext."""
    for part in ("project", "zone", "location", "cluster", "name"):
        found.text(part)
    return found.id


def _instance(source_state: SourceState, found: Found) -> ComponentDraft:
    node, facts, boot = found.text("name"), source_state.catalog[INSTANCE], "bootDisk.initializeParams"
    if not found.get(f"{boot}.image") or source_state.one(DISK, "selfLink", found.get("bootDisk.source")):
        raise Unfit("it boots from an existing disk, and not from an image")
    disks = (found.entries("bootDisk"), *found.entries("attachedDisks").values())
    if any(disk.get(f"diskEncryptionKey{form}") for disk in disks for form in ("Raw", "Rsa", "Sha256")):
        raise Unfit("a disk has a customer-supplied encryption key, which is not copied")
    entries = {key: value for key, value in found.entries("metadata").items() if key not in MARKER}
    # The provider copies the script from one to the other, without the mark of a secret.
    twins = (entries.pop(SCRIPT, None), found.get("metadataStartupScript"))
    script = drafts.user_data(max(twins, key=lambda text: (text == SECRET, bool(text))))
    cloud_config = drafts.user_data(entries.pop(USER_DATA, None))
    usual = {
        "image": Intent.REPLACE,
        "startup_script": Intent.REPLACE if found.get("metadataStartupScript") else Intent.IN_PLACE,
        "user_data": Intent.IN_PLACE,
        "machine_type": Intent.IN_PLACE,
    }
    is_spot = bool(found.get("scheduling.preemptible"))
    account = present(
        email=found.get("serviceAccount.email"), scopes=list(found.entries("serviceAccount.scopes").values())
    )
    args: Args = present(
        nodes=[],
        **{paths.snake(key): found.get(key) for key in ("project", "zone", "machineType", "labels", "tags")},
        image=found.get(f"{boot}.image"),
        boot_disk_size=found.get(f"{boot}.size"),
        boot_disk_type=found.get(f"{boot}.type"),
        network=found.get("networkInterfaces[0].network"),
        subnetwork=found.get("networkInterfaces[0].subnetwork"),
        service_account=account if "email" in account else None,
        spot=is_spot or None,
        startup_script=script,
        metadata=drafts.metadata(entries) | present(**{USER_DATA: cloud_config}) or None,
        user_data_exact=True,
        on_change=drafts.intents(found, facts, usual, {"startup_script": script, "user_data": cloud_config}),
    )
    if args["on_change"]["startup_script"] == Intent.IGNORE:
        # With no `metadata` the component would defer all of it, and list its own key as pending for good.
        args.setdefault("metadata", {})
    ids: Args = {"instance": _id(found)}
    draft = ComponentDraft("GceInstanceSet", drafts.group_name(found), args, [found])
    draft.by_member = {("existing", node): ids}
    draft.additions = {"nodes": [node]}
    draft.by_member["internal_ips", node] = found.get("networkInterfaces[0].networkIp")
    passed = drafts.leftovers(found, facts, OWNED, _usual(found, is_spot), _CHOSEN)
    if found.entries("networkInterfaces[0].accessConfigs"):
        address = found.get("networkInterfaces[0].accessConfigs[0].natIp")
        if source_state.one(ADDRESS, "address", address):
            draft.by_member["external_ips", node] = address
        else:
            passed.setdefault("network_interfaces", [{}])[0].setdefault("access_configs", [{}])
            draft.notes.append(
                "Its external IP address is assumed to be ephemeral. If you reserved it, give it in external_ips."
            )
    args |= present(data_disks=_disks(source_state, draft, ids) or None, instance_args=passed or None)
    return draft


def _usual(found: Found, is_spot: bool) -> dict[str, object]:
    """The values that the component and the cloud give without being told."""
    scheduling = {
        "automaticRestart": not is_spot,
        "onHostMaintenance": "TERMINATE" if is_spot else "MIGRATE",
        "provisioningModel": "SPOT" if is_spot else "STANDARD",
        "instanceTerminationAction": "STOP" if is_spot else None,
    }
    is_plain = found.get("shieldedInstanceConfig") == _SHIELDED
    shielded = {f"shieldedInstanceConfig.{key}": value if is_plain else None for key, value in _SHIELDED.items()}
    return _USUAL | shielded | {f"scheduling.{key}": value for key, value in scheduling.items()}


def _disks(source_state: SourceState, draft: ComponentDraft, ids: Args) -> Args:
    found, disks = draft.taken[0], {}
    node, spellings = found.text("name"), (found.id, found.get("selfLink"), found.text("name"))
    links = [link for spelling in spellings for link in source_state.having(_ATTACHED_DISK, "instance", spelling)]
    draft.taken += links
    attached = [
        *found.entries("attachedDisks").values(),
        *({**link.values, "source": link.get("disk")} for link in links),
    ]
    for index, entry in enumerate(attached, 1):
        source, key = entry.get("source"), entry.get("deviceName") or f"persistent-disk-{index}"
        if entry.get("mode") == "READ_ONLY":
            raise Unfit("it shares a disk with other instances")
        disk = (
            source_state.one(DISK, "id", source)
            or source_state.one(DISK, "name", source)
            or source_state.owned(DISK, "selfLink", source)
        )
        if disk not in draft.taken:
            labels = None if disk.get("labels") == found.get("labels") else dict(disk.entries("labels"))
            disks[key] = present(size=disk.get("size"), type=disk.get("type"), labels=labels)
            ids.setdefault("disks", {})[key] = _id(disk)
            draft.taken.append(disk)
            draft.by_member |= drafts.names([(f"{node}-{key}", disk)])
    return disks


def _pool(source_state: SourceState, found: Found) -> ComponentDraft:
    facts, is_scaled = source_state.catalog[POOL], bool(found.entries("autoscaling"))
    is_pinned = found.get("management.autoUpgrade") is False
    skipped = {*_CLOUDS_OWN, "nodeCount" if is_scaled else "initialNodeCount", *(() if is_pinned else ("version",))}
    if not found.get("networkConfig.createPodRange"):
        skipped.add("networkConfig.podIpv4CidrBlock")

    def is_wanted(path: Path, value: object) -> bool:
        is_unset = not value and (
            paths.show(path[:-1]) in _WHERE_ZERO_IS_UNSET or any(step in _TUNING for step in path)
        )
        is_argument = paths.snake(str(path[0])) in members_of(GkeNodePoolArgs)
        return is_argument and paths.show(path) not in skipped and (not is_unset or path == ("nodeCount",))

    # The module's update variants put a random suffix in the name, which changes with these keepers.
    suffixes = [one for one in source_state.beside(found, "random_id") if one.get("hex") == found.get("name")]
    replaces = any("machine_type" in one.entries("keepers") for one in suffixes)
    usual = {"machine": Intent.REPLACE if replaces else Intent.IN_PLACE}
    args: Args = drafts.inputs(found, facts, is_wanted) | {"cluster": found.text("cluster").rpartition("/")[2]}
    if entries := found.entries("nodeConfig.metadata"):
        args["node_config"]["metadata"] = drafts.metadata(entries)
    args |= {"on_change": drafts.intents(found, facts, usual, {}), "existing": _id(found)}
    name = found.key if found.key and not found.key.isdigit() else found.text("name")
    return ComponentDraft("GkeNodePool", drafts.label(name, 27), args, [found, *suffixes])
