"""Works with values that are plain where they can be, and outputs where they must be."""

from collections.abc import Awaitable, Callable, Iterator
from typing import Any

import pulumi

from ..catalog import paths


def is_deferred(value: object) -> bool:
    return isinstance(value, pulumi.Output | Awaitable)


def holds_deferred(value: object) -> bool:
    return any(is_deferred(leaf) for _, leaf in paths.leaves(value))


def lift(function: Callable[..., Any], *values: Any) -> Any:
    """Calls the function now if the values are plain, or else once they are known.

    It waits on the outputs alone. The SDK would wrap every key and plain value in an output too.
    """
    deferred = [leaf for _, leaf in paths.leaves(list(values)) if is_deferred(leaf)]
    if not deferred:
        return function(*values)
    return pulumi.Output.all(*deferred).apply(lambda known: function(*_filled(list(values), iter(known))))


def _filled(value: Any, known: Iterator[Any]) -> Any:
    if isinstance(value, dict):
        return {key: _filled(member, known) for key, member in value.items()}
    if isinstance(value, list):
        return [_filled(member, known) for member in value]
    return next(known) if is_deferred(value) else value


def amend(value: Any, function: Callable[[Any], Any]) -> Any:
    """Changes a container without waiting for what is in it, so one secret does not taint the rest."""
    return pulumi.Output.from_input(value).apply(function) if is_deferred(value) else function(value)


def given(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}
