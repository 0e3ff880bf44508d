"""What a cloud has before any stack does, such as its images and flavors. It has them all unless a test says which."""

from collections.abc import Callable, Mapping

from .store import CloudError, Record, State, Store

_TYPE = "sandbox:offers"
_UNLISTED = "403: the sandbox has every one, and cannot list them"


def limit_to(store: Store, kind: str, offers: Mapping[str, State]) -> None:
    """`offers` has the facts of each, by its id or name."""
    with store.transaction():
        store.save(Record(f"{_TYPE}/{kind}", _TYPE, "", dict(offers)))


def listed(store: Store, kind: str) -> Mapping[str, State]:
    if not (record := store.get(f"{_TYPE}/{kind}")):
        raise CloudError(_UNLISTED)
    return record.state


def finder(kind: str, key: str, not_found: str) -> Callable[[State, Store], State]:
    """`not_found` is the provider's error, with `{}` for what was asked."""

    def find(args: State, store: Store) -> State:
        record = store.get(f"{_TYPE}/{kind}")
        if record and key in args and args[key] not in record.state:
            raise CloudError(not_found.format(args[key]))
        return {"id": args[key], **record.state[args[key]]} if record and key in args else {}

    return find
