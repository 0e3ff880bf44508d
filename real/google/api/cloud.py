"""The running stand-in, and what a test can ask of it or do to it. Any thread may."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

from . import contents
from .compute import Compute
from .container import Container
from .messages import Json, Request, without_nulls
from .operations import Call, Fault, Operations
from .pools import Pools
from .quota import Quota
from .server import serving
from .store import PROJECT, Store, name_of


class Google:
    def __init__(self) -> None:
        self.address = ""
        """`host:port`, once it is served."""
        self._lock = threading.RLock()
        self._store, self._operations = Store(), Operations()
        self._quota = Quota(self._store)
        self._pools = Pools(self._store, self._quota)
        self._compute = Compute(self._store, self._operations, self._quota)
        self._container = Container(self._pools, self._operations)
        contents.fill(self._store)

    def answer(self, api: str, request: Request) -> Json:
        with self._now():
            return _copy((self._compute if api == "compute" else self._container).answer(request))

    @property
    def calls(self) -> list[Call]:
        """The writes so far, in order. One that was refused or that failed has an `error`."""
        with self._now():
            return list(self._operations.calls)

    def is_idle(self) -> bool:
        with self._now():
            return not self._operations.running()

    def resources(self, kind: str) -> dict[str, Json]:
        """All `instances`, `disks`, `addresses`, `instanceGroups` or `nodePools` by name, as the API gives them."""
        with self._now():
            found = self._pools.by_path.values() if kind == "nodePools" else self._store.of_kind(kind)
            return {each["name"]: _copy(each) for each in found}

    def pool_sizes(self) -> dict[str, dict[str, int]]:
        """The nodes that run, by pool and zone. A pool has none while it is made, or if that ended in ERROR."""
        with self._now():
            managers = {pool["name"]: self._pools.managers(pool) for pool in self._pools.by_path.values()}
            return {
                name: {zone: each["currentActions"]["none"] for zone, each in by_zone.items()}
                for name, by_zone in managers.items()
            }

    def resize(self, pool: str, sizes: Mapping[str, int]) -> None:
        """Sets the nodes in these zones, as the autoscaler does."""
        with self._now():
            self._pools.resize(self.resources("nodePools")[pool], sizes)

    def add_image(self, name: str, family: str) -> None:
        """It becomes the newest of its family."""
        with self._now():
            contents.add_image(self._store, PROJECT, name, family)

    def add_group(self, zone: str, name: str) -> str:
        """Makes an unmanaged instance group, and gives its link."""
        with self._now():
            return str(self._compute.groups.make(_group(zone, name), {})["selfLink"])

    def group_members(self, zone: str, name: str) -> list[str]:
        with self._now():
            return [name_of(path) for path in self._compute.groups.members(_group(zone, name))]

    def failing(self, verb: str, name: str) -> AbstractContextManager[threading.Event]:
        """Such operations fail if they start within the block. A new pool then stays, in ERROR.

        The name is a shell pattern. The event is set when the first has started.
        """
        return self._fault(Fault(verb, name, holds=False))

    def holding(self, verb: str, name: str) -> AbstractContextManager[threading.Event]:
        """Like `failing`, but such operations keep running until the block ends."""
        return self._fault(Fault(verb, name, holds=True))

    @contextmanager
    def quota(self, spare: int) -> Iterator[None]:
        """Within the block the project may have this many more instances and nodes than it has now, or fewer."""
        with self._now():
            before, self._quota.limit = self._quota.limit, self._quota.used() + spare
        try:
            yield
        finally:
            with self._now():
                self._quota.limit = before

    @contextmanager
    def _fault(self, fault: Fault) -> Iterator[threading.Event]:
        with self._now():
            self._operations.faults.append(fault)
        try:
            yield fault.reached
        finally:
            with self._now():
                self._operations.faults.remove(fault)

    @contextmanager
    def _now(self) -> Iterator[None]:
        with self._lock:
            self._operations.advance()
            yield


def _group(zone: str, name: str) -> str:
    return f"projects/{PROJECT}/zones/{zone}/instanceGroups/{name}"


def _copy(resource: Json) -> Json:
    return dict(without_nulls(resource))


@contextmanager
def open_google() -> Iterator[Google]:
    google = Google()
    with serving(google.answer) as google.address:
        yield google
