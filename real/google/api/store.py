"""Compute Engine's resources, by their paths."""

import itertools

from .messages import Json, already_exists, not_found

PROJECT = "trial-project"
REGION = "us-central1"
ZONES = tuple(f"{REGION}-{letter}" for letter in "abc")


def link(path: str) -> str:
    return f"https://www.googleapis.com/compute/v1/{path}"


def path_of(reference: str, beside: str = f"projects/{PROJECT}") -> str:
    """A reference is a whole link or the end of one. Without a project, it is in that of the path `beside`."""
    _, found, rest = reference.partition("projects/")
    return found + rest if found else f"projects/{beside.split('/')[1]}/{reference}"


def name_of(reference: str) -> str:
    return reference.rpartition("/")[2]


def scope_of(path: str) -> str:
    """The path of a resource's zone or region."""
    return "/".join(path.split("/")[:4])


def region_of(path: str) -> str:
    """The path of the region that a zonal resource is in."""
    return scope_of(path).replace("/zones/", "/regions/").rpartition("-")[0]


def located(path: str) -> Json:
    key = {"zones": "zone", "regions": "region"}.get(path.split("/")[2])
    return {key: link(scope_of(path))} if key and path != scope_of(path) else {}


class Store:
    def __init__(self) -> None:
        self._resources: dict[str, Json] = {}
        self._ids = itertools.count(1_000_001)

    def __contains__(self, path: str) -> bool:
        return path in self._resources

    def __getitem__(self, path: str) -> Json:
        if path not in self:
            raise not_found(path)
        return self._resources[path]

    def new_id(self) -> str:
        return str(next(self._ids))

    def check_free(self, path: str) -> None:
        if path in self:
            raise already_exists(path)

    def add(self, path: str, fields: Json) -> Json:
        self.check_free(path)
        own = {"id": self.new_id(), "name": name_of(path), "selfLink": link(path), **located(path)}
        self._resources[path] = fields | own | {"creationTimestamp": "2026-01-01T00:00:00.000-08:00"}
        return self._resources[path]

    def remove(self, path: str) -> None:
        del self._resources[path]

    def under(self, collection: str) -> list[Json]:
        return [each for path, each in self._resources.items() if path.rpartition("/")[0] == collection]

    def of_kind(self, kind: str) -> list[Json]:
        return [each for path, each in self._resources.items() if path.split("/")[-2] == kind]
