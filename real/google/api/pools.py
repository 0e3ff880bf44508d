"""Node pools. Each has an instance group manager in each of its zones, and only those know its size."""

import re
from collections.abc import Mapping

from . import pool_fields
from .messages import Json, already_exists, invalid, not_found, unsupported
from .operations import Call, Work
from .quota import Quota
from .store import Store, link, name_of, path_of


def zones_of(location: str) -> list[str]:
    return [location] if location.count("-") > 1 else [f"{location}-{letter}" for letter in "abc"]


class Pools:
    def __init__(self, store: Store, quota: Quota) -> None:
        self._store, self._quota = store, quota
        self.by_path: dict[str, Json] = {}

    def __getitem__(self, path: str) -> Json:
        if path not in self.by_path:
            raise not_found(path)
        return self.by_path[path]

    def accept(self, call: Call) -> Work:
        if call.verb == "insert":
            return self._insert(call.path, call.body["nodePool"])
        pool = self[call.path]
        match call.verb:
            case "delete":
                return Work(lambda: self._remove(call.path), _passing_through(pool, "STOPPING").abandon)
            case "setSize":
                size = call.body.get("nodeCount", 0)
                self._quota.check(sum(size - each["targetSize"] for each in self.managers(pool).values()))
                return self._reconciling(call.path, {}, size)
            case "update" | "setManagement":
                pool_fields.check_update(call.body)
                return self._reconciling(call.path, call.body, None)
        raise unsupported(f"nodePools.{call.verb}")

    def managers(self, pool: Json) -> dict[str, Json]:
        """By zone."""
        found = [self._store[path_of(url)] for url in pool["instanceGroupUrls"]]
        return {name_of(each["zone"]): each for each in found}

    def resize(self, pool: Json, sizes: Mapping[str, int]) -> None:
        for zone, size in sizes.items():
            self.managers(pool)[zone].update(targetSize=size, currentActions={"none": size})

    def _insert(self, path: str, asked: Json) -> Work:
        if path in self.by_path:
            raise already_exists(path)
        if not re.fullmatch(r"[a-z]([-a-z0-9]{0,38}[a-z0-9])?", asked["name"]):
            raise invalid("Node_pool.name must be up to 40 lowercase letters, digits and inner hyphens.")
        zones, size = asked.get("locations") or zones_of(path.split("/")[3]), asked.get("initialNodeCount", 0)
        self._quota.check(size * len(zones))
        own = {"selfLink": f"https://container.googleapis.com/v1/{path}", "status": "PROVISIONING"}
        pool = self.by_path[path] = pool_fields.filled(asked) | own | {"locations": zones, "instanceGroupUrls": []}
        self._spread(path, size)

        def finish() -> None:
            self.resize(pool, {zone: each["targetSize"] for zone, each in self.managers(pool).items()})
            pool["status"] = "RUNNING"

        # GKE keeps a pool whose nodes did not come up.
        return Work(finish, lambda: pool.update(status="ERROR", statusMessage="Not all instances are running."))

    def _reconciling(self, path: str, asked: Json, size: int | None) -> Work:
        pool = self[path]
        passing = _passing_through(pool, "RECONCILING")

        def finish() -> None:
            pool_fields.update(pool, asked)
            sizes = {zone: each["targetSize"] for zone, each in self.managers(pool).items()}
            self._spread(path, max(sizes.values()))
            self.resize(pool, dict.fromkeys(set(pool["locations"]) - set(sizes), max(sizes.values())))
            if size is not None:
                pool["initialNodeCount"] = size
                self.resize(pool, dict.fromkeys(pool["locations"], size))
            passing.finish()

        return Work(finish, passing.abandon)

    def _spread(self, path: str, size: int) -> None:
        """Gives the pool a manager in each of its zones, and in no other."""
        pool = self[path]
        had = self.managers(pool)
        for zone in set(had) - set(pool["locations"]):
            self._store.remove(path_of(had[zone]["selfLink"]))
        kept = [had.get(zone) or self._manager(path, zone, size) for zone in pool["locations"]]
        pool["instanceGroupUrls"] = [each["selfLink"] for each in kept]

    def _manager(self, pool: str, zone: str, size: int) -> Json:
        _, project, _, _, _, cluster, _, name = pool.split("/")
        base, scope = f"gke-{cluster[:16]}-{name[:16]}-{self._store.new_id()}", f"projects/{project}/zones/{zone}"
        template = link(f"projects/{project}/global/instanceTemplates/{base}")
        fields = {
            "baseInstanceName": base,
            "instanceGroup": link(f"{scope}/instanceGroups/{base}-grp"),
            "instanceTemplate": template,
            "versions": [{"instanceTemplate": template}],
            "targetSize": size,
            "currentActions": {"none": 0, "creating": size},
            "status": {"isStable": True, "versionTarget": {"isReached": True}, "stateful": {"perInstanceConfigs": {}}},
        }
        return self._store.add(f"{scope}/instanceGroupManagers/{base}-grp", fields)

    def _remove(self, path: str) -> None:
        for url in self.by_path.pop(path)["instanceGroupUrls"]:
            self._store.remove(path_of(url))


def _passing_through(pool: Json, meanwhile: str) -> Work:
    """A pool in ERROR is not mended by an update."""
    before, pool["status"] = pool["status"], meanwhile
    return Work(lambda: pool.update(status=before), lambda: pool.update(status=before))
