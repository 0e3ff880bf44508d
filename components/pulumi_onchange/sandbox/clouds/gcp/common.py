"""What terraform-provider-google does for every type: labels, links and deletion protection."""

import re
from collections.abc import Sequence
from typing import Any

from ...behaviour import Behaviour
from ...store import CloudError, Record, State, Store

PROJECT, REGION, ZONE = "sandbox", "us-central1", "us-central1-a"
_API = "https://www.googleapis.com/compute/v1/"
_LABELS = ("effectiveLabels", "pulumiLabels")


def relative(link: str) -> str:
    """A link from `projects/` on."""
    return link.removeprefix(_API)


def url(link: str, collection: str) -> str:
    """The form in which the API gives back a name or a link. `collection` is the link that a bare name is under."""
    link = relative(link)
    if link.startswith(("global/", "regions/", "zones/")):
        link = f"{'/'.join(collection.split('/')[:2])}/{link}"
    return _API + (link if link.startswith("projects/") else f"{collection}/{link}")


def same_link(stored: str, declared: str) -> bool:
    return f"/{relative(stored)}".endswith(f"/{relative(declared)}")


def check_name(name: str, limit: int) -> None:
    if len(name) > limit or not re.fullmatch(r"[a-z]([-a-z0-9]*[a-z0-9])?", name):
        raise CloudError(f"invalid name {name}: use at most {limit} lowercase letters, digits and hyphens")


class Google(Behaviour):
    mirrors = {"labels": _LABELS, "resourceLabels": _LABELS}

    def make_up(self, output: str, record: Record) -> Any:
        if output in _LABELS:
            return {"goog-pulumi-provisioned": "true"}
        return {"project": PROJECT, "region": REGION, "zone": ZONE, "location": ZONE}.get(output)

    def after_failed_update(self, olds: State, planned: State) -> State:
        return olds

    def before_delete(self, record: Record, store: Store) -> None:
        if record.state.get("deletionProtection") or record.state.get("deletionPolicy") == "PREVENT":
            raise CloudError(f"cannot delete {record.name}: deletion protection is enabled")


class Bucket(Google):
    id_is_name = True

    def identify(self, state: State, serial: int) -> str:
        return str(state["name"])


class Holder(Google):
    """A cluster or a database server. It is protected unless told otherwise, and what it holds goes with it."""

    defaults = {"deletionProtection": True}

    def __init__(self, held_types: Sequence[str], named_by: str) -> None:
        super().__init__()
        self._held_types, self._named_by = held_types, named_by

    def before_delete(self, record: Record, store: Store) -> None:
        super().before_delete(record, store)
        for held in (held for token in self._held_types for held in store.find("type", token)):
            if held.state.get(self._named_by, "").rpartition("/")[2] in (record.id, record.state["name"]):
                store.remove(held)
