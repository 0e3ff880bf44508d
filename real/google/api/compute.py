"""Compute Engine's API: its paths, its lists and the form of its operations."""

import re

from . import contents
from .addresses import Addresses
from .disks import Disks
from .groups import Groups
from .instances import Instances
from .messages import ApiError, Json, Request, unsupported
from .operations import Call, Operation, Operations, Work
from .quota import Quota
from .store import Store, link, located, scope_of

_PATH = re.compile(
    r"(?P<collection>projects/[^/]+/(global|(zones|regions)/[^/]+)/(?P<kind>\w+))(/(?P<name>[^/]+)(/(?P<verb>[^/]+))?)?"
)
_VERBS = {"POST": "insert", "DELETE": "delete", "PUT": "update", "PATCH": "patch"}


class Compute:
    def __init__(self, store: Store, operations: Operations, quota: Quota) -> None:
        self._store, self._operations = store, operations
        self.groups, self._addresses, disks = Groups(store), Addresses(store), Disks(store)
        self._writers = {
            "addresses": self._addresses.accept,
            "disks": disks.accept,
            "instanceGroups": self.groups.accept,
            "instances": Instances(store, quota, disks, self._addresses, self.groups).accept,
        }

    def answer(self, request: Request) -> Json:
        parts = _PATH.fullmatch(request.path)
        if not parts:
            return self._store[request.path]
        if request.method == "GET":
            return self._get(parts["kind"], request.path) if parts["name"] else self._list(request)
        path = f"{parts['collection']}/{parts['name'] or request.body['name']}"
        if parts["verb"] == "listInstances":
            return self.groups.listed(path)
        parameters = {key: value for key, value in request.query.items() if key not in ("alt", "prettyPrint")}
        call = Call(parts["verb"] or _VERBS[request.method], path, request.body | parameters)
        return _described(self._operations.start(call, lambda: self._accept(call)))

    def _accept(self, call: Call) -> Work:
        if call.kind not in self._writers:
            raise unsupported(f"{call.kind}.{call.verb}")
        if call.kind != "instanceGroups" and call.verb != "insert" and self._operations.is_busy(call.path):
            raise ApiError(400, "resourceNotReady", f"The resource '{call.path}' is not ready")
        return self._writers[call.kind](call)

    def _get(self, kind: str, path: str) -> Json:
        match kind:
            case "operations":
                return _described(self._operations[path])
            case "images":
                return contents.image(self._store, path)
            case "addresses":
                return self._addresses.with_users(self._store[path])
        return self._store[path]

    def _list(self, request: Request) -> Json:
        items = self._store.under(request.path)
        if wanted := request.query.get("filter"):
            name = re.fullmatch(r'name ?= ?"?([^"]*)"?', wanted)
            if not name:
                raise unsupported(f"the filter {wanted}")
            items = [each for each in items if each["name"] == name[1]]
        return {"items": items or None}


def _described(operation: Operation) -> Json:
    call, error = operation.call, operation.error
    return {
        "kind": "compute#operation",
        "name": operation.name,
        "operationType": call.verb,
        "status": operation.status,
        "targetLink": link(call.path),
        "selfLink": link(f"{scope_of(call.path)}/operations/{operation.name}"),
        "httpErrorStatusCode": error and error.code,
        "error": error and {"errors": [{"code": error.reason, "message": error.message}]},
        **located(call.path),
    }
