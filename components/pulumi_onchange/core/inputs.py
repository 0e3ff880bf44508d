"""Works with values that are plain where they can be, and outputs where they must be."""

from collections.abc import Awaitable, Callable
from typing import Any

import pulumi


def is_deferred(value: object) -> bool:
    return isinstance(value, pulumi.Output | Awaitable)


def holds_deferred(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(holds_deferred, value.values() if isinstance(value, dict) else value))
    return is_deferred(value)


def lift(function: Callable[..., Any], *values: Any) -> Any:
    """Calls the function now if the values are plain, or else once they are known."""
    if not any(map(holds_deferred, values)):
        return function(*values)
    return pulumi.Output.all(*values).apply(lambda known: function(*known))


def amend(value: Any, function: Callable[[Any], Any]) -> Any:
    """Changes a container without waiting for what is in it, so one secret does not taint the rest."""
    return pulumi.Output.from_input(value).apply(function) if is_deferred(value) else function(value)


def given(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}
