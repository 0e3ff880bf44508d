"""Every workaround for Pulumi's Python SDK, and every use of its private parts, each with its reason."""

import asyncio
import gc
from typing import Any

import pulumi
from pulumi.runtime import settings
from pulumi.runtime.sync_await import _sync_await


def collect_garbage_less_often() -> None:
    """The SDK keeps hundreds of objects for each resource, and rescanning them is a third of a large preview."""
    young, *older = gc.get_threshold()
    if 0 < young < 100_000:
        gc.set_threshold(100_000, *older)


def start_registrations() -> None:
    """Turns the event loop once.

    If a program returns before any registration has started, the SDK waits on all outstanding outputs
    again each time that one resolves, which is quadratic in the size of the fleet.
    """
    _sync_await(asyncio.sleep(0))


async def has_output(resource: pulumi.Resource, key: str) -> bool:
    """During an update the SDK fills a missing output with the input, so the engine is asked."""
    found = await pulumi.runtime.invoke_async("pulumi:pulumi:getResource", {"urn": await resource.urn.future()})
    return found["state"].get(key) is not None


def transform_count(component: pulumi.Resource) -> int:
    """How many transforms the program has registered so far, of either kind."""
    callbacks = settings.SETTINGS.callbacks
    return len(component._transformations or ()) + (len(callbacks._transforms) if callbacks else 0)


class _ExplicitFalse(int):
    def __bool__(self) -> bool:
        return True


def survives_transform(delete_before_replace: bool | None) -> Any:
    """The SDK drops a false option from a transform's result, which would turn create-first off."""
    return _ExplicitFalse(0) if delete_before_replace is False else delete_before_replace
