"""GKE's API: its paths, its clusters and the form of its operations. A cluster of any name exists."""

import re

from .messages import ApiError, Json, Request, not_found
from .operations import Call, Operation, Operations, Work
from .pool_fields import VERSION
from .pools import Pools, zones_of

_PATH = re.compile(
    r"(?P<cluster>projects/[^/]+/locations/[^/]+/clusters/[^/:]+)"
    r"(?P<pools>/nodePools(/(?P<name>[^/:]+)(:(?P<verb>\w+))?)?)?"
)
_VERBS = {"POST": "insert", "DELETE": "delete", "PUT": "update"}


class Container:
    def __init__(self, pools: Pools, operations: Operations) -> None:
        self._pools, self._operations = pools, operations

    def answer(self, request: Request) -> Json:
        if "/operations/" in request.path:
            return _described(self._operations[request.path])
        parts = _PATH.fullmatch(request.path)
        if not parts:
            raise not_found(request.path)
        if request.method == "GET":
            if parts["name"]:
                return self._pools[request.path]
            cluster = self._cluster(parts["cluster"])
            return {"nodePools": cluster["nodePools"]} if parts["pools"] else cluster
        body = request.body if parts["pools"] else request.body["update"]
        name = parts["name"] or body.get("desiredNodePoolId") or body["nodePool"]["name"]
        call = Call(parts["verb"] or _VERBS[request.method], f"{parts['cluster']}/nodePools/{name}", body)
        return _described(self._operations.start(call, lambda: self._accept(call)))

    def _accept(self, call: Call) -> Work:
        if call.verb != "insert" and self._operations.is_busy(call.path):
            raise ApiError(400, "failedPrecondition", "Cluster is running incompatible operation.")
        return self._pools.accept(call)

    def _cluster(self, path: str) -> Json:
        _, project, _, location, _, name = path.split("/")
        network = {"network": f"projects/{project}/global/networks/default"}
        return {
            "name": name,
            "selfLink": f"https://container.googleapis.com/v1/{path}",
            "status": "RUNNING",
            "location": location,
            "zone": location,
            "locations": zones_of(location),
            "endpoint": "127.0.0.1",
            "currentMasterVersion": VERSION,
            "currentNodeVersion": VERSION,
            "masterAuth": {},
            "legacyAbac": {},
            "addonsConfig": {},
            "network": "default",
            "networkConfig": network,
            "nodePools": [pool for key, pool in self._pools.by_path.items() if key.startswith(f"{path}/")],
        }


def _described(operation: Operation) -> Json:
    error = operation.error
    return {
        "name": operation.name,
        "status": operation.status,
        "location": operation.call.location,
        "targetLink": f"https://container.googleapis.com/v1/{operation.call.path}",
        "statusMessage": error and error.message,
        "error": error and {"code": 8, "message": error.message},
    }
