"""Every workaround for Pulumi's Python SDK, and every use of its private parts, each with its reason."""

import asyncio
import copy
import gc
import inspect
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import grpc
import pulumi
from google.protobuf.struct_pb2 import ListValue, Struct, Value
from pulumi.runtime import resource, rpc, settings, stack
from pulumi.runtime._callbacks import _CallbackServicer
from pulumi.runtime.mocks import MockMonitor
from pulumi.runtime.proto import resource_pb2, source_pb2
from pulumi.runtime.sync_await import _sync_await

from ...common.paths import Path
from ...plan.prior.state import State

Result = TypeVar("Result")
Amendment = Callable[[pulumi.ResourceOptions], Awaitable[None]]
_amendments: WeakKeyDictionary[pulumi.Resource, Amendment] = WeakKeyDictionary()


class EngineError(Exception):
    pass


def collect_garbage_less_often() -> None:
    """The SDK keeps hundreds of objects for each resource, and rescanning them is a third of a large preview."""
    young, *older = gc.get_threshold()
    if 0 < young < 100_000:
        gc.set_threshold(100_000, *older)


@contextmanager
def without_stack_traces() -> Iterator[None]:
    """A child's trace would only repeat its component's, and the engine copies each one whenever it saves the state."""
    usual = vars(resource).get("_get_stack_trace")
    if getattr(usual, "__annotations__", None) != {"return": source_pb2.StackTrace}:
        yield
        return
    vars(resource)["_get_stack_trace"] = source_pb2.StackTrace
    try:
        yield
    finally:
        vars(resource)["_get_stack_trace"] = usual


def wait(work: Awaitable[Result]) -> Result:
    """Blocks a constructor. Declaring a child later instead would hide it from `depends_on=[component]`."""
    return _sync_await(work)


def require_known(function: object, *parameters: str) -> None:
    """For a patch that safety rests on."""
    if not callable(function) or tuple(inspect.signature(function).parameters)[: len(parameters)] != parameters:
        raise pulumi.RunError(
            "This version of Pulumi's Python SDK differs from those that pulumi-onchange knows, in a part that keeps "
            "your machines and volumes safe. Upgrade pulumi-onchange, or install an older `pulumi` package."
        )


def amend_options(child: pulumi.Resource, amend: Amendment) -> None:
    """Lets options be set once the resource's inputs are known. The SDK takes only plain values for most."""
    _amend_before_registering()
    _amendments[child] = amend


@cache
def _amend_before_registering() -> None:
    prepare = vars(resource).get("prepare_resource")
    require_known(prepare, "res", "ty", "custom", "remote", "props", "opts")

    async def prepare_and_amend(res: pulumi.Resource, *more: Any, **named: Any) -> Any:
        prepared = await cast(Any, prepare)(res, *more, **named)
        if amend := _amendments.pop(res, None):
            await amend(more[4])
        return prepared

    vars(resource)["prepare_resource"] = prepare_and_amend


@cache
def at_end_of_program(judge: Callable[[], None]) -> None:
    """Runs when every resource is registered, before the engine is told that it may delete the rest."""
    signal_shutdown = vars(stack).get("_wait_for_shutdown")
    require_known(signal_shutdown)

    async def judge_first() -> None:
        judge()
        await cast(Any, signal_shutdown)()

    vars(stack)["_wait_for_shutdown"] = judge_first


def is_in_main_module() -> bool:
    """False in a callback, such as that of an `apply`, and in the plugin."""
    require_known(vars(stack).get("run_in_stack"))
    task = asyncio.current_task() if asyncio._get_running_loop() else None
    return getattr(task and task.get_coro(), "__name__", "") == "run_in_stack"


def end_of_main_module() -> asyncio.Future[None]:
    """It fails as the main module does. The SDK registers the stack's outputs then, whichever way it went."""
    root, ended = cast(Any, pulumi.runtime.get_root_resource()), asyncio.get_event_loop().create_future()
    register_outputs = root.register_outputs

    def note_the_end(outputs: object) -> None:
        if isinstance(error := sys.exception(), Exception):
            ended.set_exception(error)
            ended.exception()
        else:
            ended.set_result(None)
        register_outputs(outputs)

    root.register_outputs = note_the_end
    return ended


def is_mocked() -> bool:
    return isinstance(settings.get_monitor(), MockMonitor | None)


async def ask(function: str, **arguments: object) -> Struct:
    """Calls one of the engine's own functions. The SDK's invoke would decode the whole answer, and lose its secrets."""
    monitor: Any = settings.get_monitor()
    request = resource_pb2.ResourceInvokeRequest(tok=f"pulumi:pulumi:{function}", args=Struct())
    request.args.update(arguments)
    try:
        response = await asyncio.to_thread(monitor.Invoke, request)
    except grpc.RpcError as error:
        raise EngineError(error.details()) from None
    return getattr(response, "return")


def state_in(holder: Struct, key: str) -> State:
    secrets: list[Path] = []

    def decoded(value: object, at: Path) -> object:
        if isinstance(value, ListValue):
            return [decoded(member, (*at, index)) for index, member in enumerate(value.items())]
        if not isinstance(value, Struct):
            return int(value) if isinstance(value, float) and value.is_integer() else value
        members = dict(value.items())
        if members.get(rpc._special_sig_key) == rpc._special_secret_sig:
            secrets.append(at)
            return decoded(members.get("value"), at)
        return {name: decoded(member, (*at, name)) for name, member in members.items()}

    return State(cast(dict[str, object], decoded(holder[key], ()) if key in holder else {}), secrets)


def parent_type(opts: pulumi.ResourceOptions) -> str | None:
    """As a URN has it. None for a parent that another process made, whose type is not known here."""
    if opts.parent is None or opts.parent is pulumi.runtime.get_root_resource():
        return ""
    return getattr(opts.parent, "_type", None) or None


def engine_transform_count() -> int:
    """How many transforms this process has given to the engine so far."""
    return sum(len(servicer._transforms) for servicer in _CallbackServicer._servicers)


def has_transformations(resource: pulumi.Resource) -> bool:
    """Whether the older kind of transform, which runs in this process, applies to its children."""
    return bool(resource._transformations)


@cache
def keep_options_through_transforms() -> None:
    """Mends the round trip of options through any engine transform of this process, the caller's own included.

    The SDK drops a false `delete_before_replace`, so a transform that changes nothing would make a disk or a port be
    deleted before its successor is made. It also drops `replace_with`, and cannot send back a replacement trigger.
    """
    require_known(vars(_CallbackServicer).get("_resource_options"), "self", "request")
    require_known(vars(_CallbackServicer).get("_transformation_resource_options"), "self", "opts", "resource_name")
    read, write = _CallbackServicer._resource_options, _CallbackServicer._transformation_resource_options

    def read_whole(servicer: _CallbackServicer, request: resource_pb2.TransformRequest) -> pulumi.ResourceOptions:
        opts = read(servicer, request)
        trigger = request.options.replacement_trigger
        opts.replacement_trigger = None if trigger.WhichOneof("kind") in (None, "null_value") else trigger
        opts.replace_with = [pulumi.resource.DependencyResource(urn) for urn in request.options.replace_with] or None
        return opts

    async def write_whole(servicer: _CallbackServicer, opts: pulumi.ResourceOptions, name: str) -> Any:
        trigger, plain = opts.replacement_trigger, copy.copy(opts)
        plain.replacement_trigger = None
        written = await write(servicer, plain, name)
        if trigger is not None and not isinstance(trigger, Value):
            trigger = (await rpc.serialize_properties({"trigger": trigger}, {})).fields.get("trigger")
        if trigger is not None:
            written.replacement_trigger.CopyFrom(trigger)
        if opts.delete_before_replace is not None:
            written.delete_before_replace = opts.delete_before_replace
        return written

    _CallbackServicer._resource_options = read_whole  # type: ignore[assignment]
    _CallbackServicer._transformation_resource_options = write_whole  # type: ignore[assignment]


def config_secrets() -> list[str]:
    config = pulumi.runtime.config
    return [str(value) for key, value in config.CONFIG.get().items() if config.is_config_secret(key)]
