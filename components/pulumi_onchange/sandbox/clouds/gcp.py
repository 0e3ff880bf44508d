"""GKE node pools and Compute Engine, as terraform-provider-google presents them."""

import re
from typing import Any

from ...catalog.model import HIDDEN, Outcome
from ...catalog.paths import Path
from ...catalog.words import Effect
from ..behaviour import Behaviour, in_use, private_address, public_address, values
from ..store import CloudError, Record, State, Store

_SCRIPT_FIELD = ("metadataStartupScript",)


def _check_name(name: str, limit: int) -> None:
    if len(name) > limit or not re.fullmatch(r"[a-z]([-a-z0-9]*[a-z0-9])?", name):
        raise CloudError(f"invalid name {name}: use at most {limit} lowercase letters, digits and hyphens")


class NodePool(Behaviour):
    id_is_name = True

    def identify(self, state: State, serial: int) -> str:
        scope = f"projects/{state.get('project', 'sandbox')}/locations/{state.get('location')}"
        return f"{scope}/clusters/{state['cluster']}/nodePools/{state['name']}"

    def complete(self, record: Record, serial: int, store: Store) -> None:
        state = record.state
        _check_name(state["name"], 40)
        if state.get("namePrefix"):
            raise CloudError("cannot specify both name and name_prefix for a node pool")
        if "operation" not in state and state.get("nodeCount") and state.get("initialNodeCount"):
            raise CloudError("cannot set both initial_node_count and node_count on a node pool")
        state["operation"] = "done"
        state.setdefault("nodeCount", state.get("initialNodeCount", 0))
        state.setdefault("initialNodeCount", state["nodeCount"])
        state.setdefault("version", "1.33.2-gke.100")
        config = state.setdefault("nodeConfig", {})
        config.setdefault("machineType", "e2-medium")
        config.setdefault("metadata", {}).setdefault("disable-legacy-endpoints", "true")


def _resolve(image: str) -> str:
    """A family's newest image. A public one starts with the family's name; a private one need not."""
    project, is_family, family = image.partition("family/")
    if not is_family:
        return image
    return f"{project}{family}-v1" if "-cloud/" in project else f"{project}build-1234"


def _script(state: State) -> Any:
    return state.get("metadataStartupScript") or state.get("metadata", {}).get("startup-script")


class Zonal(Behaviour):
    id_is_name = True

    def __init__(self, collection: str, scope: str = "zone") -> None:
        self._collection, self._scope = collection, scope

    def identify(self, state: State, serial: int) -> str:
        place = f"{self._scope}s/{state.get(self._scope)}"
        return f"projects/{state.get('project', 'sandbox')}/{place}/{self._collection}/{state['name']}"

    def complete(self, record: Record, serial: int, store: Store) -> None:
        _check_name(record.state["name"], 63)
        record.state.setdefault("project", "sandbox")
        record.state["selfLink"] = record.id

    def before_delete(self, record: Record, store: Store) -> None:
        if store.is_claimed(record.state.get("address", record.id)):
            raise CloudError(f"{record.id} is already being used by an instance")


class Instance(Zonal):
    never_read = ("allowStoppingForUpdate",)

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
        state = record.state
        addresses = values(state, "networkInterfaces[*].networkIp")
        addresses += values(state, "networkInterfaces[*].accessConfigs[*].natIp")
        disks = (d["source"] for d in values(state, "attachedDisks[*]") if d.get("mode") != "READ_ONLY")
        return in_use("address", addresses) | in_use("disk", disks)

    def plan(self, path: Path, old: Any, new: Any, olds: State, news: State) -> Outcome | None:
        if path == _SCRIPT_FIELD and isinstance(news.get("metadata", {}), dict):
            return Outcome(Effect.UPDATE) if _script(olds) == _script(news) else None
        if path == ("bootDisk", "initializeParams", "image") and new and "family/" in new:
            family, running = new.rpartition("/")[2], old.rpartition("/")[2]
            return HIDDEN if running.startswith(f"{family}-") else None
        return None

    def check_update(self, record: Record, changes: dict[Path, Effect], news: State, store: Store) -> None:
        if Effect.RESTART in changes.values() and not news.get("allowStoppingForUpdate"):
            raise CloudError("this change needs the instance to stop: set allow_stopping_for_update")
        if "metadataStartupScript" not in news:
            record.state.pop("metadataStartupScript", None)

    def view(self, live: State, known: State) -> State:
        seen = super().view(live, known)
        if "metadataStartupScript" not in known and (script := seen.pop("metadataStartupScript", None)):
            seen["metadata"]["startup-script"] = script
        return seen


class Disk(Zonal):
    def plan(self, path: Path, old: Any, new: Any, olds: State, news: State) -> Outcome | None:
        shrinks = path == ("size",) and isinstance(new, float) and new < (old or 0)
        return Outcome(Effect.REPLACE) if shrinks else None


class Address(Zonal):
    def complete(self, record: Record, serial: int, store: Store) -> None:
        super().complete(record, serial, store)
        allocate = private_address if record.state.get("addressType") == "INTERNAL" else public_address
        record.state.setdefault("address", allocate(serial))


BEHAVIOURS: dict[str, Behaviour] = {
    "gcp:container/nodePool:NodePool": NodePool(),
    "gcp:compute/instance:Instance": Instance("instances"),
    "gcp:compute/disk:Disk": Disk("disks"),
    "gcp:compute/address:Address": Address("addresses", "region"),
}
