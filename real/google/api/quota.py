"""The project's quota of VM instances, which a pool's nodes count against too."""

from .messages import ApiError
from .store import REGION, Store


class Quota:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.limit = 1000

    def used(self) -> int:
        made = [each for each in self._store.of_kind("instances") if each["status"] != "PROVISIONING"]
        return len(made) + sum(int(each["targetSize"]) for each in self._store.of_kind("instanceGroupManagers"))

    def check(self, more: int) -> None:
        if more > 0 and self.used() + more > self.limit:
            message = f"Quota 'INSTANCES' exceeded. Limit: {self.limit}.0 in region {REGION}."
            raise ApiError(403, "QUOTA_EXCEEDED", message)
