"""What a resource type does beyond what the catalog says. The defaults suit a bridged type that only stores."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from ipaddress import IPv4Address
from typing import Any, ClassVar

from ..catalog.model import Outcome
from ..common import paths
from ..common.paths import Path
from ..common.words import Effect
from .store import CloudError, Record, State, Store

Effects = Mapping[Path, Effect]


class Behaviour:
    modelled: ClassVar[bool] = False
    """It works out the inputs that the cloud fills in, and refuses updates itself. Otherwise the sandbox makes up
    those inputs, and refuses the updates that the catalog says will fail."""
    id_is_name: ClassVar[bool] = False
    id_prefix: ClassVar[str] = ""
    """Put before its id in the store, where the id could also be that of another type's resource."""
    never_read: ClassVar[tuple[str, ...]] = ()
    """Inputs that a refresh leaves alone and an import cannot fill."""
    computed: ClassVar[tuple[str, ...]] = ()
    """Paths that the provider fills in, so that leaving them out is no change."""
    defaults: ClassVar[State] = {}
    """Inputs that the provider fills in before it plans, beside the catalog's."""
    conflicts: ClassVar[Sequence[tuple[str, str]]] = ()
    """Pairs of paths that cannot both be set."""
    choices: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """For an input, the only values that the provider accepts."""
    only_read: ClassVar[tuple[str, ...]] = ()
    """Paths that the SDK lists among the inputs, but that an import leaves out of them."""
    mirrors: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """For an input, the outputs that the provider plans along with it."""

    def __init__(self, replaced_by: Sequence[str] = ()) -> None:
        self.replaced_by = replaced_by
        """The inputs that force a replacement, for a type that the catalog lacks. `*` is all of them."""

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

    def preview(self, planned: State) -> State:
        """The state that a preview shows after an update, where the provider foresees more than the inputs."""
        return planned

    def check_update(self, record: Record, changes: Effects, news: State, store: Store) -> None:
        """Refuses an update as the provider or the cloud would."""

    def fail_update(self, record: Record, changes: Effects) -> None:
        """Does the part of an update that comes before the call which fails."""

    def view(self, record: Record, held: State, store: Store) -> State:
        """What a read returns. The record is a copy. `held` is the state that Pulumi holds: nothing, on an import."""
        seen = {key: value for key, value in record.state.items() if key not in self.never_read}
        return seen | {key: held[key] for key in self.never_read if key in held}

    def discover(self, id: str, store: Store) -> None:
        """Before an import, stores a resource that came into being as a part of another."""

    def make_up(self, output: str, record: Record) -> Any:
        """The value of an output that nothing else gives, if a placeholder would not do."""
        return None

    def after_failed_create(self, asked: State, seen: State) -> State | None:
        """The state that Pulumi is given when the resource was made but did not become ready. None gives it none."""
        return asked

    def after_failed_update(self, olds: State, planned: State) -> State | None:
        """Terraform's SDK saves the planned values of a failed update, unless the resource tells it not to."""
        return planned

    def before_delete(self, record: Record, store: Store) -> None:
        """Refuses a delete, or does what else it does."""


def values(state: State, path: str) -> list[Any]:
    return [value for _, value in paths.select(state, paths.parse(path))]


def finder(token: str, key: str = "name", not_found: str = "") -> Callable[[State, Store], State]:
    """A function that finds a resource by its name. Without `not_found`, one that the sandbox lacks is made up."""

    def find(args: State, store: Store) -> State:
        found = [record.id for record in store.find("type", token) if record.state[key] == args.get(key)]
        if not found and not_found:
            raise CloudError(f"{not_found} {args.get(key)}")
        return {"id": found[-1]} if found else {}

    return find


def in_use(noun: str, things: Iterable[str]) -> dict[str, str]:
    return {thing: f"{noun} {thing} is already in use" for thing in things}


def named(noun: str, scope: str, name: str) -> dict[str, str]:
    return {f"{noun}/{scope}/{name}": f"{noun} {name} already exists"}


def private_address(serial: int) -> str:
    return str(IPv4Address("10.128.0.0") + serial)


def public_address(serial: int) -> str:
    return str(IPv4Address("198.18.0.0") + serial)
