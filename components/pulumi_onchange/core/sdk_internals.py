"""Every workaround for Pulumi's Python SDK, and every use of its private parts, each with its reason."""

import asyncio
import copy
import gc
from typing import Any, cast

import pulumi
from google.protobuf.struct_pb2 import Value
from pulumi.runtime._callbacks import _CallbackServicer
from pulumi.runtime.sync_await import _sync_await

_PATIENCE_SECONDS = 30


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


def value_now(argument: str, value: pulumi.Input[Any]) -> Any:
    """Waits for an input that decides a child's name or options, which cannot be outputs. None if it is unknown.

    Declaring the child later instead would hide it from `depends_on=[component]`.
    """
    if not isinstance(value, pulumi.Output):
        return value
    notice = f"Still waiting for {argument}. If it is a deferred Output, resolve it before declaring the component."
    reminder = asyncio.get_event_loop().call_later(_PATIENCE_SECONDS, pulumi.log.warn, notice)
    try:
        return _sync_await(value.future())
    finally:
        reminder.cancel()


async def has_output(resource: pulumi.Resource, key: str) -> bool:
    """During an update the SDK fills a missing output with the input, so the engine is asked."""
    found = await pulumi.runtime.invoke_async("pulumi:pulumi:getResource", {"urn": await resource.urn.future()})
    return found["state"].get(key) is not None


def engine_transform_count() -> int:
    """How many transforms this process has given to the engine so far."""
    return sum(len(servicer._transforms) for servicer in _CallbackServicer._servicers)


def has_transformations(resource: pulumi.Resource) -> bool:
    """Whether the older kind of transform, which runs in this process, applies to its children."""
    return bool(resource._transformations)


class _ExplicitFalse(int):
    def __bool__(self) -> bool:
        return True


def repaired(opts: pulumi.ResourceOptions) -> pulumi.ResourceOptions:
    """The options that an engine transform was given, fit to be read and returned.

    The SDK presents an absent trigger as an empty message, and drops a false `delete_before_replace`
    from the result, which would turn create-first off.
    """
    opts = copy.copy(opts)
    if isinstance(opts.replacement_trigger, Value) and opts.replacement_trigger.WhichOneof("kind") in (
        None,
        "null_value",
    ):
        opts.replacement_trigger = None
    if opts.delete_before_replace is False:
        opts.delete_before_replace = cast(bool, _ExplicitFalse(0))
    return opts
