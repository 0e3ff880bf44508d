"""Compute Engine. Its API gives every link back as a URL, however it was written."""

from collections.abc import Sequence
from typing import Any

from ....catalog.model import HIDDEN, Outcome
from ....common import paths
from ....common.paths import Path
from ....common.words import Effect
from ... import offers
from ...behaviour import Effects, finder, in_use, private_address, public_address, values
from ...store import CloudError, Record, State, Store
from .common import PROJECT, REGION, ZONE, Google, check_name, relative, same_link, url

_SCRIPT_FIELD = ("metadataStartupScript",)
_IMAGE = ("bootDisk", "initializeParams", "image")
_BOOT_SIZE = ("bootDisk", "initializeParams", "size")
_IMAGE_GB = 10.0
_INSTANCE = "gcp:compute/instance:Instance"
MEMBERSHIP = "gcp:compute/instanceGroupMembership:InstanceGroupMembership"
_NETWORKS, _SUBNETWORKS = "{project}/global/networks", "{project}/regions/{region}/subnetworks"
_DISKS = "{project}/zones/{zone}/disks"


def _places(state: State) -> dict[str, str]:
    zone = state.get("zone", ZONE).rpartition("/")[2]
    region = state.get("region", zone.rpartition("-")[0] if "zone" in state else REGION).rpartition("/")[2]
    return {"project": f"projects/{state.get('project', PROJECT)}", "region": region, "zone": zone}


class Linked(Google):
    """A resource whose id is its link."""

    id_is_name = True
    links: dict[str, str] = {"network": _NETWORKS, "subnetwork": _SUBNETWORKS}
    """By path, the collection that a bare name is under."""

    def __init__(self, collection: str, replaced_by: Sequence[str] = ()) -> None:
        super().__init__(replaced_by)
        self._collection = collection

    def identify(self, state: State, serial: int) -> str:
        return f"{self._collection.format_map(_places(state))}/{state['name']}"

    def complete(self, record: Record, serial: int, store: Store) -> None:
        check_name(record.state["name"], 63)

    def plan(self, path: Path, old: Any, new: Any, olds: State, news: State) -> Outcome | None:
        is_link = paths.show(paths.general(path)) in self.links
        return HIDDEN if is_link and old and new and same_link(old, new) else None

    def view(self, record: Record, held: State, store: Store) -> State:
        seen, places = super().view(record, held, store), _places(record.state)
        for path, collection in self.links.items():
            *parent, key = paths.parse(path)
            for _, block in paths.select(seen, tuple(parent)):
                if block.get(key):
                    block[key] = url(block[key], collection.format_map(places))
        filled = {"project": PROJECT} | {key: places[key] for key in ("region", "zone") if f"{key}s/" in record.id}
        return filled | seen | {"selfLink": url(record.id, self._collection.format_map(places))}

    def after_failed_create(self, asked: State, seen: State) -> None:
        """The provider forgets the id when the operation fails."""
        return

    def before_delete(self, record: Record, store: Store) -> None:
        super().before_delete(record, store)
        if store.is_claimed(record.state.get("address", record.id)):
            raise CloudError(f"{record.id} is already being used by an instance")


def _resolve(image: str) -> str:
    """A family's newest image. A public one starts with the family's name; a private one need not."""
    project, is_family, family = image.partition("family/")
    if not is_family:
        return image
    return f"{project}{family}-v1" if "-cloud/" in project else f"{project}build-1234"


def _image_link(image: str) -> str:
    """An image can also be written PROJECT/NAME."""
    project, _, name = image.partition("/")
    return f"projects/{project}/global/images/{name}" if name and "/" not in name else image


def _script(state: State) -> Any:
    return state.get("metadataStartupScript") or state.get("metadata", {}).get("startup-script")


class Instance(Linked):
    modelled = True
    never_read = ("allowStoppingForUpdate",)
    computed = ("bootDisk.autoDelete", "scheduling.automaticRestart")
    links = {
        "networkInterfaces[*].network": _NETWORKS,
        "networkInterfaces[*].subnetwork": _SUBNETWORKS,
        "attachedDisks[*].source": _DISKS,
        "bootDisk.source": _DISKS,
        paths.show(_IMAGE): "{project}/global/images",
    }

    def complete(self, record: Record, serial: int, store: Store) -> None:
        super().complete(record, serial, store)
        state = record.state
        if state.setdefault("metadata", {}).get("startup-script", _script(state)) != _script(state):
            raise CloudError("cannot provide both metadata_startup_script and metadata.startup-script")
        state.setdefault("instanceId", str(serial))
        for params in values(state, "bootDisk.initializeParams"):
            params["image"] = _resolve(params.get("image", ""))
        for nic in values(state, "networkInterfaces[*]"):
            nic.setdefault("networkIp", private_address(serial))
            for access in nic.get("accessConfigs", []):
                access.setdefault("natIp", public_address(serial))

    def claims(self, record: Record) -> dict[str, str]:
        state, collection = record.state, _DISKS.format_map(_places(record.state))
        addresses = values(state, "networkInterfaces[*].networkIp")
        addresses += values(state, "networkInterfaces[*].accessConfigs[*].natIp")
        disks = (d["source"] for d in values(state, "attachedDisks[*]") if d.get("mode") != "READ_ONLY")
        return in_use("address", addresses) | in_use("disk", (relative(url(disk, collection)) for disk in disks))

    def plan(self, path: Path, old: Any, new: Any, olds: State, news: State) -> Outcome | None:
        if path == _SCRIPT_FIELD and isinstance(news.get("metadata", {}), dict):
            return Outcome(Effect.UPDATE) if _script(olds) == _script(news) else None
        if path == _IMAGE and old and new:
            family, running = new.rpartition("/")[2], old.rpartition("/")[2]
            is_same = running.startswith(f"{family}-") if "family/" in new else same_link(old, _image_link(new))
            return HIDDEN if is_same else Outcome(Effect.REPLACE)
        return super().plan(path, old, new, olds, news)

    def check_update(self, record: Record, changes: Effects, news: State, store: Store) -> None:
        if Effect.RESTART in changes.values() and not news.get("allowStoppingForUpdate"):
            raise CloudError("this change needs the instance to stop: set allow_stopping_for_update")
        if Effect.RESTART in changes.values() and record.state.get("scratchDisks"):
            raise CloudError("VM has a Local SSD attached but an undefined value for `discard-local-ssd`")
        if _BOOT_SIZE in changes and paths.get(news, _BOOT_SIZE) < (paths.get(record.state, _BOOT_SIZE) or _IMAGE_GB):
            raise CloudError("a boot disk cannot shrink")
        if "metadataStartupScript" not in news and (script := record.state.pop("metadataStartupScript", None)):
            # The cloud has it in the metadata either way, and an update that leaves that alone keeps it.
            record.state.setdefault("metadata", {})["startup-script"] = script
        # The provider starts only an instance that it has stopped itself, unless it is asked to.
        if Effect.RESTART in changes.values() and news.get("desiredStatus") == "RUNNING":
            record.mend()

    def fail_update(self, record: Record, changes: Effects) -> None:
        if Effect.RESTART in changes.values():
            record.fail()

    def view(self, record: Record, held: State, store: Store) -> State:
        state = record.state
        for params in values(state, "bootDisk.initializeParams"):
            params |= {"size": _IMAGE_GB, "type": "pd-standard"} | params | {"image": _image_link(params["image"])}
        state["bootDisk"] = {"autoDelete": True, "source": state["name"]} | state.get("bootDisk", {})
        state["scheduling"] = _scheduling(state.get("scheduling", {}))
        state["currentStatus"] = "TERMINATED" if record.failed else "RUNNING"
        if held.get("desiredStatus") and record.failed:
            state["desiredStatus"] = state["currentStatus"]
        if "metadataStartupScript" not in held and (script := state.pop("metadataStartupScript", None)):
            state["metadata"]["startup-script"] = script
        return super().view(record, held, store)


def _scheduling(asked: State) -> State:
    """The API gives the whole block, whether or not one was sent."""
    is_spot = asked.get("provisioningModel") == "SPOT" or bool(asked.get("preemptible"))
    return {
        "automaticRestart": not is_spot,
        "onHostMaintenance": "TERMINATE" if is_spot else "MIGRATE",
        "preemptible": False,
        "provisioningModel": "STANDARD",
    } | asked


class Disk(Linked):
    modelled = True

    def plan(self, path: Path, old: Any, new: Any, olds: State, news: State) -> Outcome | None:
        shrinks = path == ("size",) and isinstance(new, float) and new < (old or 0)
        return Outcome(Effect.REPLACE) if shrinks else None


class Address(Linked):
    modelled = True

    def complete(self, record: Record, serial: int, store: Store) -> None:
        super().complete(record, serial, store)
        allocate = private_address if record.state.get("addressType") == "INTERNAL" else public_address
        record.state.setdefault("address", allocate(serial))


class GroupMembership(Google):
    id_is_name = True

    def identify(self, state: State, serial: int) -> str:
        group = state["instanceGroup"].rpartition("/")[2]
        return f"{state.get('project', PROJECT)}/{state.get('zone', ZONE)}/{group}/{relative(state['instance'])}"


def find_group(args: State, store: Store) -> State:
    start = f"{args.get('project', PROJECT)}/{args.get('zone', ZONE)}/{args.get('name')}/"
    members = (one.id.removeprefix(start) for one in store.find("type", MEMBERSHIP) if one.id.startswith(start))
    return {"project": args.get("project", PROJECT), "instances": [url(one, "") for one in members]}


def find_instance(args: State, store: Store) -> State:
    found = finder(_INSTANCE, not_found="No instance named")(args, store)
    record = store.get(found["id"])
    return found | {"currentStatus": "TERMINATED" if record and record.failed else "RUNNING"}


def find_image(args: State, store: Store) -> State:
    for key in ("name", "family"):
        offers.finder("image", key, "googleapi: Error 404: The resource {} was not found, notFound")(args, store)
    name = args.get("name") or f"{args.get('family', 'found')}-v1"
    link = f"projects/{args.get('project', PROJECT)}/global/images/{name}"
    return {"id": link, "name": name, "selfLink": url(link, "")}


def find_disk(args: State, store: Store) -> State:
    behaviour = Disk(_DISKS)
    if not (disk := store.get(id := behaviour.identify(args, 0))):
        raise CloudError(f"{id} not found")
    users = [url(holder, "")] if (holder := store.holder(id)) else []
    return behaviour.view(disk, {}, store) | {"id": id, "users": users}


BEHAVIOURS = {
    _INSTANCE: Instance("{project}/zones/{zone}/instances"),
    MEMBERSHIP: GroupMembership(),
    "gcp:compute/disk:Disk": Disk(_DISKS),
    "gcp:compute/address:Address": Address("{project}/regions/{region}/addresses"),
    "gcp:compute/network:Network": Linked(_NETWORKS, ("name", "project", "description", "autoCreateSubnetworks")),
    "gcp:compute/subnetwork:Subnetwork": Linked(_SUBNETWORKS, ("name", "project", "description", "network", "region")),
}
