"""What a resource type does beyond what the catalog says. The defaults suit a type that only stores."""

from collections.abc import Iterable
from ipaddress import IPv4Address
from typing import Any, ClassVar

from ..catalog import paths
from ..catalog.model import Outcome
from ..catalog.paths import Path
from ..catalog.words import Effect
from .store import Record, State, Store


class Behaviour:
    id_is_name: ClassVar[bool] = False
    never_read: ClassVar[tuple[str, ...]] = ()
    """Inputs that a refresh leaves alone and an import cannot fill."""
    defaults: ClassVar[State] = {}
    """Inputs that the provider fills in before it plans."""

    def identify(self, state: State, serial: int) -> str:
        return f"sbx-{serial:06}"

    def stored(self, inputs: State) -> State:
        """The inputs in the form that the provider keeps in state."""
        return inputs

    def complete(self, record: Record, serial: int, store: Store) -> None:
        """Checks a request as the cloud would, and adds what the cloud works out."""

    def claims(self, record: Record) -> dict[str, str]:
        """The things that only one resource can hold, each with the error for a second taker."""
        return {}

    def plan(self, path: Path, old: Any, new: Any, olds: State, news: State) -> Outcome | None:
        """A provider's own diff logic, where it overrules the catalog."""
        return None

    def check_update(self, record: Record, changes: dict[Path, Effect], news: State, store: Store) -> None:
        """Refuses an update as the provider or the cloud would."""

    def view(self, live: State, known: State) -> State:
        """What a read returns. `known` is the state that Pulumi holds: nothing, on an import."""
        seen = {key: value for key, value in live.items() if key not in self.never_read}
        return seen | {key: known[key] for key in self.never_read if key in known}

    def before_delete(self, record: Record, store: Store) -> None:
        """Refuses a delete, or does what else it does."""


def values(state: State, path: str) -> list[Any]:
    return [value for _, value in paths.select(state, paths.parse(path))]


def in_use(noun: str, things: Iterable[str]) -> dict[str, str]:
    return {thing: f"{noun} {thing} is already in use" for thing in things}


def named(noun: str, scope: str, name: str) -> dict[str, str]:
    return {f"{noun}/{scope}/{name}": f"{noun} {name} already exists"}


def private_address(serial: int) -> str:
    return str(IPv4Address("10.128.0.0") + serial)


def public_address(serial: int) -> str:
    return str(IPv4Address("198.18.0.0") + serial)
