"""Values that a preview or a state does not show: secrets, and what only an update can know."""

from ..common import paths
from ..common.paths import Path

SECRET = paths.SECRET


def is_hidden(value: object) -> bool:
    return value == SECRET or paths.is_unknown(value)


def holds_secret(value: object) -> bool:
    return any(leaf == SECRET for _, leaf in paths.leaves(value))


def at(values: object, path: Path) -> object:
    """The value at a path. Every part of a secret is secret, and every part of an unknown is unknown."""
    for step in path:
        if is_hidden(values):
            break
        values = paths.children(values).get(step)
    return values
