"""Unmanaged instance groups."""

from .messages import ApiError, Json, invalid, unsupported
from .operations import Call, Work
from .store import Store, link, path_of, scope_of


class Groups:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._members: dict[str, list[str]] = {}
        """The paths of instances, by that of their group."""

    def accept(self, call: Call) -> Work:
        if call.verb == "insert":
            self.make(call.path, call.body)
            return Work(lambda: None, lambda: self._store.remove(call.path))
        members = self.members(call.path)
        named = [path_of(each["instance"], call.path) for each in call.body.get("instances", [])]
        match call.verb:
            case "delete":
                return Work(lambda: self._store.remove(call.path))
            case "addInstances":
                self._check_new(call.path, named)
                return Work(lambda: self._set(call.path, [*members, *named]))
            case "removeInstances":
                for path in named:
                    if path not in members:
                        raise ApiError(
                            400, "memberNotFound", f"The resource '{path}' is not a member of '{call.path}'."
                        )
                return Work(lambda: self._set(call.path, [each for each in members if each not in named]))
            case "setNamedPorts":
                return Work(lambda: self._store[call.path].update(namedPorts=call.body.get("namedPorts")))
        raise unsupported(f"instanceGroups.{call.verb}")

    def make(self, path: str, asked: Json) -> Json:
        made = self._store.add(path, asked | {"size": 0})
        self._members[path] = []
        return made

    def members(self, path: str) -> list[str]:
        return self._members[path_of(self._store[path]["selfLink"])]

    def listed(self, path: str) -> Json:
        items = [{"instance": link(each), "status": self._store[each]["status"]} for each in self.members(path)]
        return {"kind": "compute#instanceGroupsListInstances", "items": items or None}

    def drop(self, instance: str) -> None:
        """A deleted instance leaves its groups."""
        for path, members in self._members.items():
            if path in self._store:
                self._set(path, [each for each in members if each != instance])

    def _check_new(self, group: str, instances: list[str]) -> None:
        for path in instances:
            if self._store[path]["zone"] != link(scope_of(group)):
                raise invalid(f"The instance '{path}' is not in the zone of '{group}'.")
            if path in self.members(group):
                raise ApiError(400, "memberAlreadyExists", f"The resource '{path}' is already a member of '{group}'.")

    def _set(self, path: str, members: list[str]) -> None:
        self._members[path][:] = [each for each in dict.fromkeys(members) if each in self._store]
        self._store[path]["size"] = len(self._members[path])
