"""Gives a component in the plugin's process what it has in a Python program, which the SDK's servicer does not."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
import pulumi
from google.protobuf.empty_pb2 import Empty
from pulumi.provider import ConstructResult, Provider
from pulumi.provider.server import ComponentInitError, ProviderServicer
from pulumi.runtime.proto import ConstructRequest, ConstructResponse, provider_pb2_grpc
from pulumi.runtime.stack import wait_for_rpcs

from .runtime import engine
from .runtime.sdk_patches.sdk_internals import require_known

_THREADS = 1024


async def listen(provider: Provider, engine_address: str, respelt: Callable[[str], str]) -> None:
    """Serves until the engine ends the process, which is after the last delete, so hooks stay within its reach."""
    # Each registration holds a thread until its step is done, and a hook needs one meanwhile. The default pool has
    # only a few, so they could all wait for each other. A thread starts only when it is needed.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
    server = grpc.aio.server(options=[("grpc.max_receive_message_length", -1)])
    provider_pb2_grpc.add_ResourceProviderServicer_to_server(_Servicer(provider, engine_address, respelt), server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(port, flush=True)
    await server.wait_for_termination()


class _Servicer(ProviderServicer):
    def __init__(self, provider: Provider, engine_address: str, respelt: Callable[[str], str]) -> None:
        # An override that the SDK no longer calls would let a failed check go unseen.
        require_known(vars(ProviderServicer).get("_construct"), "self", "request", "context")
        require_known(vars(ProviderServicer).get("_construct_response"), "self", "result")
        require_known(vars(ProviderServicer).get("_construct_options"), "request")
        super().__init__(provider, [], engine_address)
        self._respelt = respelt
        self._constructor = asyncio.Lock()
        self._declared: asyncio.Future[None]

    async def Construct(self, request: ConstructRequest, context: Any) -> ConstructResponse:
        try:
            return await super().Construct(request, context)
        except pulumi.RunError as refusal:
            # Raising it would print a traceback and the exception's class.
            await context.abort(grpc.StatusCode.UNKNOWN, self._respelt(str(refusal)))
            raise

    async def Cancel(self, request: Any, context: Any) -> Empty:
        engine.current().is_cancelled = True
        return Empty()

    async def _construct(self, request: ConstructRequest, context: Any) -> ConstructResponse:
        """Runs one constructor at a time, and then lets the components deploy side by side.

        A constructor turns the event loop, so the next would start inside it, until the stack overflowed.
        """
        async with self._constructor:
            self._declared = asyncio.get_running_loop().create_future()
            deployed = asyncio.create_task(self._deploy(request, context))
            either: list[asyncio.Future[Any]] = [deployed, self._declared]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        return await deployed

    async def _deploy(self, request: ConstructRequest, context: Any) -> ConstructResponse:
        try:
            response = await super()._construct(request, context)
        except ComponentInitError as error:
            raise error.inner if isinstance(error.inner, pulumi.RunError) else error from None
        # The SDK waits only for the outputs that it returns, so a check that failed in any other would go unseen.
        await wait_for_rpcs()
        return response

    async def _construct_response(self, result: ConstructResult) -> ConstructResponse:
        self._declared.set_result(None)
        return await super()._construct_response(result)

    @staticmethod
    def _construct_options(request: ConstructRequest) -> pulumi.ResourceOptions:
        options, timeouts = ProviderServicer._construct_options(request), request.customTimeouts
        # The SDK reads these and then forgets them.
        if timeouts.create or timeouts.update or timeouts.delete:
            given = (timeouts.create or None, timeouts.update or None, timeouts.delete or None)
            options.custom_timeouts = pulumi.CustomTimeouts(*given)
        return options
