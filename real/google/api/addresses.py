"""Reserved addresses, and the ephemeral ones that instances get."""

from ipaddress import IPv4Address

from .disks import in_use
from .messages import Json, invalid, unsupported
from .operations import Call, Work
from .store import Store, link, path_of


def held_by(instance: Json) -> list[str]:
    interfaces = instance["networkInterfaces"]
    external = [config["natIP"] for each in interfaces for config in each.get("accessConfigs", [])]
    return [*(each["networkIP"] for each in interfaces), *external]


class Addresses:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._last = {"INTERNAL": IPv4Address("10.128.0.1"), "EXTERNAL": IPv4Address("198.18.0.0")}

    def accept(self, call: Call) -> Work:
        if call.verb == "insert":
            return self._insert(call.path, call.body)
        address = self._store[call.path]
        match call.verb:
            case "delete":
                if users := self._users(address["address"]):
                    raise in_use(address | {"users": users})
                return Work(lambda: self._store.remove(call.path))
            case "setLabels":
                return Work(lambda: address.update(labels=call.body.get("labels")))
        raise unsupported(f"addresses.{call.verb}")

    def take(self, side: str, wanted: str | None) -> str:
        """No ephemeral address is given twice, so that a test sees when one is lost."""
        if not wanted:
            self._last[side] += 1
            return str(self._last[side])
        if self._users(wanted):
            raise invalid(f"IP '{wanted}' is already being used by another resource.")
        return wanted

    def with_users(self, address: Json) -> Json:
        users = self._users(address["address"])
        return address | ({"users": users, "status": "IN_USE"} if users else {})

    def _users(self, address: str) -> list[str]:
        return [each["selfLink"] for each in self._store.of_kind("instances") if address in held_by(each)]

    def _insert(self, path: str, asked: Json) -> Work:
        side = asked.get("addressType", "EXTERNAL")
        filled = {
            "address": asked.get("address") or self.take(side, None),
            "addressType": side,
            "status": "RESERVING",
            "labelFingerprint": "42WmSpB8rSM=",
        }
        if side == "INTERNAL":
            filled |= {"purpose": "GCE_ENDPOINT", "subnetwork": link(path_of(asked["subnetwork"], path))}
        made = self._store.add(path, {"networkTier": "PREMIUM"} | asked | filled)
        return Work(lambda: made.update(status="RESERVED"), lambda: self._store.remove(path))
