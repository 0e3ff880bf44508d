"""Watches the SDK's calls to the engine, for three things that a drain needs and that the SDK does not offer.

After one Ctrl-C the engine waits for a running hook, and then runs its step. It no longer answers the program, though,
so a call that it always answers at once shows whether it still runs. The stack's outputs are that call: they can be
sent any number of times, and the engine saves the last ones even if the update fails.
"""

import asyncio
import copy
import time
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import grpc
import pulumi
from pulumi.runtime import settings
from pulumi.runtime.proto import resource_pb2

from . import sdk_internals

_PATIENCE_SECONDS = 15


class Monitor:
    def __init__(self) -> None:
        stub: Any = settings.get_monitor()
        self._register, self._send_outputs = stub.RegisterResource, stub.RegisterResourceOutputs
        sdk_internals.require_known(getattr(self._register, "future", None), "request")
        stub.RegisterResource, stub.RegisterResourceOutputs = self._watch_registration, self._watch_outputs
        self._unanswered: dict[Any, resource_pb2.RegisterResourceRequest] = {}
        self._abandoned: dict[tuple[str, str], Exception] = {}
        self._answered_at = time.monotonic()
        # Anywhere else the program may have sent its outputs already, and ours would take their place.
        self._root = pulumi.runtime.get_root_resource() if sdk_internals.is_in_main_module() else None
        self._own_outputs = resource_pb2.RegisterResourceOutputsRequest()
        self._added_outputs: Mapping[str, object] = {}
        self._in_order = ThreadPoolExecutor(1)
        self._last_asked: Future[Any] | None = None

    async def is_engine_running(self) -> bool:
        """True also where that cannot be told."""
        if not self._root:
            return True
        ahead, asked_at = set(self._unanswered), time.monotonic()
        answer = asyncio.wrap_future(self._ask(await self._root.urn.future()))
        while (left := max(asked_at, self._answered_at) + _PATIENCE_SECONDS - time.monotonic()) > 0:
            if (await asyncio.wait([answer], timeout=left))[0]:
                return not answer.exception()
        # It also answers nothing while it waits for a free worker, and a remote component's steps are not seen here.
        busy = [request for call, request in list(self._unanswered.items()) if call in ahead]
        return len(busy) >= (settings.SETTINGS.parallel or 1) or any(request.remote for request in busy)

    def _ask(self, urn: str | None) -> Future[Any]:
        """Members share a call that has not begun, since the engine saves the whole state for each."""
        if not self._last_asked or self._last_asked.running() or self._last_asked.done():
            self._last_asked = self._in_order.submit(self._send_stack_outputs, urn)
        return self._last_asked

    async def add_outputs(self, outputs: Mapping[str, object]) -> None:
        """Sends these with the stack's own, in place of any that were added before."""
        self._added_outputs = outputs
        await self.is_engine_running()

    def abandon(self, token: str, name: str, error: Exception) -> None:
        """Under --continue-on-error the engine never answers for a resource whose delete hook has failed."""
        self._abandoned[token, name] = error
        for call, request in list(self._unanswered.items()):
            if (request.type, request.name) == (token, name):
                call.cancel()

    def _watch_registration(self, request: resource_pb2.RegisterResourceRequest) -> Any:
        call = self._register.future(request)
        self._unanswered[call] = request
        try:
            return call.result()
        except grpc.FutureCancelledError:
            raise self._abandoned[request.type, request.name] from None
        finally:
            del self._unanswered[call]
            self._answered_at = time.monotonic()

    def _watch_outputs(self, request: resource_pb2.RegisterResourceOutputsRequest) -> Any:
        if request.urn.split("::")[2] != "pulumi:pulumi:Stack":
            return self._send_outputs(request)
        self._own_outputs = request
        return self._in_order.submit(self._send_stack_outputs, request.urn).result()

    def _send_stack_outputs(self, urn: str | None) -> Any:
        request = copy.deepcopy(self._own_outputs)
        request.urn = urn or ""
        request.outputs.update(self._added_outputs)
        return self._send_outputs(request)
