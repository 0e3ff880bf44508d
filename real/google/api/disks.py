"""Persistent disks."""

from . import contents
from .messages import ApiError, Json, invalid, unsupported
from .operations import Call, Work
from .store import Store, link, name_of, path_of, scope_of


def in_use(resource: Json) -> ApiError:
    message = f"The resource '{path_of(resource['selfLink'])}' is already being used by '{resource['users'][0]}'"
    return ApiError(400, "resourceInUseByAnotherResource", message)


class Disks:
    def __init__(self, store: Store) -> None:
        self._store = store

    def accept(self, call: Call) -> Work:
        if call.verb == "insert":
            made = self.make(call.path, call.body | {"status": "CREATING"})
            return Work(lambda: made.update(status="READY"), lambda: self._store.remove(call.path))
        disk = self._store[call.path]
        match call.verb:
            case "delete":
                if disk["users"]:
                    raise in_use(disk)
                return Work(lambda: self._store.remove(call.path))
            case "resize":
                if int(call.body["sizeGb"]) <= int(disk["sizeGb"]):
                    raise invalid(f"New disk size must be larger than existing size '{disk['sizeGb']}' GiB.")
                return Work(lambda: disk.update(sizeGb=str(call.body["sizeGb"])))
            case "setLabels":
                return Work(lambda: disk.update(labels=call.body.get("labels")))
        raise unsupported(f"disks.{call.verb}")

    def make(self, path: str, asked: Json) -> Json:
        source = asked.get("sourceImage")
        image = contents.image(self._store, path_of(source, path)) if source else {}
        filled: Json = {
            "sizeGb": str(asked.get("sizeGb") or image.get("diskSizeGb", 500)),
            "type": link(f"{scope_of(path)}/diskTypes/{name_of(asked.get('type') or 'pd-standard')}"),
            "sourceImage": image.get("selfLink"),
            "physicalBlockSizeBytes": "4096",
            "labelFingerprint": "42WmSpB8rSM=",
            "users": [],
        }
        return self._store.add(path, {"status": "READY"} | asked | filled)
