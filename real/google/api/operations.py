"""Every write is an operation, which takes time and can be failed or held."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from .messages import ApiError, Json, not_found
from .store import name_of

_SECONDS = 0.25
"""Long enough for a provider that polls every 100 ms to see an operation running."""


@dataclass
class Call:
    """One write, whether or not it succeeded."""

    verb: str
    """The API's method. GKE's `create` is `insert` too, and an update of one pool through its cluster is the pool's."""
    path: str
    body: Json
    error: str = ""
    """Why it was refused, or why its operation failed."""

    @property
    def kind(self) -> str:
        """Such as `instances`, `disks`, `addresses`, `instanceGroups` or `nodePools`."""
        return self.path.split("/")[-2]

    @property
    def name(self) -> str:
        return name_of(self.path)

    @property
    def location(self) -> str:
        return self.path.split("/")[3]


@dataclass(frozen=True)
class Work:
    """What is left of a write once it has been accepted."""

    finish: Callable[[], object]
    """It fails the operation by raising an ApiError."""
    abandon: Callable[[], object] = lambda: None
    """Runs if the operation fails."""


@dataclass(eq=False)
class Fault:
    """Fails or holds each operation with this verb, on a resource whose name matches the shell pattern."""

    verb: str
    pattern: str
    holds: bool
    reached: threading.Event = field(default_factory=threading.Event)

    def matches(self, call: Call) -> bool:
        return call.verb == self.verb and fnmatchcase(call.name, self.pattern)


@dataclass
class Operation:
    name: str
    call: Call
    work: Work
    due: float
    faults: list[Fault]
    status: str = "RUNNING"
    error: ApiError | None = None


class Operations:
    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.faults: list[Fault] = []
        self._by_name: dict[str, Operation] = {}

    def __getitem__(self, path: str) -> Operation:
        if name_of(path) not in self._by_name:
            raise not_found(path)
        return self._by_name[name_of(path)]

    def running(self) -> list[Operation]:
        return [each for each in self._by_name.values() if each.status == "RUNNING"]

    def is_busy(self, path: str) -> bool:
        return any(each.call.path == path for each in self.running())

    def start(self, call: Call, accept: Callable[[], Work]) -> Operation:
        self.calls.append(call)
        try:
            work = accept()
        except ApiError as error:
            call.error = error.message
            raise
        faults = [fault for fault in self.faults if fault.matches(call)]
        operation = Operation(f"operation-{len(self.calls)}", call, work, time.monotonic() + _SECONDS, faults)
        self._by_name[operation.name] = operation
        for fault in faults:
            fault.reached.set()
        return operation

    def advance(self) -> None:
        """Ends the operations whose time has come."""
        for operation in self.running():
            is_held = any(fault.holds and fault in self.faults for fault in operation.faults)
            if operation.due <= time.monotonic() and not is_held:
                _end(operation)


def _end(operation: Operation) -> None:
    operation.status = "DONE"
    try:
        if any(not fault.holds for fault in operation.faults):
            raise ApiError(503, "ZONE_RESOURCE_POOL_EXHAUSTED", "The zone does not have enough resources available.")
        operation.work.finish()
    except ApiError as error:
        operation.error, operation.call.error = error, error.message
        operation.work.abandon()
