"""The provider protocol: one gRPC service that stands in for every provider's plugin."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import wraps
from typing import Any

import grpc
from google.protobuf.empty_pb2 import Empty
from google.protobuf.json_format import MessageToDict
from pulumi.runtime.proto import plugin_pb2, provider_pb2_grpc, status_pb2
from pulumi.runtime.proto import provider_pb2 as proto

from ..common import paths, urns
from ..common.words import Effect
from . import planning, providers, reading
from .cloud import Cloud, Unfinished
from .planning import Change
from .stand_in import StandIn
from .store import CloudError, State

Method = Callable[["Plugin", Any, Any], Any]


def _refusing(method: Method) -> Method:
    @wraps(method)
    def call(self: "Plugin", request: Any, context: Any) -> Any:
        try:
            return method(self, request, context)
        except CloudError as error:
            reason = str(error)
            if isinstance(error, Unfinished):
                reason = (
                    f"{'creating' if isinstance(request, proto.CreateRequest) else 'updating'} {request.urn}: {error}"
                )
                context.set_trailing_metadata([("grpc-status-details-bin", _init_failure(error, reason))])
            context.abort(grpc.StatusCode.UNKNOWN, reason)

    return call


def _init_failure(error: Unfinished, reason: str) -> bytes:
    detail = _with(proto.ErrorResourceInitFailed(id=error.id, reasons=[reason]), properties=error.state)
    status: Any = status_pb2.Status(code=grpc.StatusCode.UNKNOWN.value[0], message=reason)
    status.details.add().Pack(detail)
    return bytes(status.SerializeToString())


def _with(response: Any, **structs: State) -> Any:
    for name, value in structs.items():
        getattr(response, name).SetInParent()
        getattr(response, name).update(value)
    return response


def _diff_response(changes: Sequence[Change], detailed: bool) -> Any:
    response = proto.DiffResponse(
        changes=proto.DiffResponse.DIFF_SOME if changes else proto.DiffResponse.DIFF_NONE,
        diffs=sorted({str(change.path[0]) for change in changes}),
        replaces=sorted({str(change.path[0]) for change in changes if change.effect is Effect.REPLACE}),
        hasDetailedDiff=detailed,
    )
    for change in changes if detailed else []:
        kind = "ADD" if change.old is None else "DELETE" if change.new is None else "UPDATE"
        kind += "_REPLACE" if change.effect is Effect.REPLACE else ""
        response.detailedDiff[paths.show(change.path)].kind = proto.PropertyDiff.Kind.Value(kind)
    return response


class Plugin(provider_pb2_grpc.ResourceProviderServicer):
    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud

    def _stand_in(self, request: Any) -> StandIn:
        return self._cloud.stand_in(urns.parse(request.urn).type)

    def _stored_id(self, request: Any) -> str:
        return f"{self._stand_in(request).behaviour.id_prefix}{request.id}"

    def _changes(self, request: Any) -> list[Change]:
        olds, old_inputs, news = map(MessageToDict, (request.olds, request.old_inputs, request.news))
        return planning.diff(self._stand_in(request), olds, old_inputs, news, request.ignoreChanges)

    def Handshake(self, request: Any, context: Any) -> Any:
        # The engine does without it. The generated method would say so too, and log a traceback.
        context.abort(grpc.StatusCode.UNIMPLEMENTED, "There is no handshake.")

    def Attach(self, request: Any, context: Any) -> Any:
        return Empty()

    def Cancel(self, request: Any, context: Any) -> Any:
        return Empty()

    def GetPluginInfo(self, request: Any, context: Any) -> Any:
        # The engine warns about a plugin that is older than the SDK.
        return plugin_pb2.PluginInfo(version="1000.0.0")

    def CheckConfig(self, request: Any, context: Any) -> Any:
        return proto.CheckResponse(inputs=request.news)

    def DiffConfig(self, request: Any, context: Any) -> Any:
        """A changed setting is an update. Only a few replace, and then only if they were set before."""
        replacing = providers.of(urns.parse(request.urn).type).provider_replaced_by
        changes = [
            Change(path, old, new, Effect.REPLACE if path[0] in replacing and old else Effect.UPDATE)
            for path, old, new in paths.differences(MessageToDict(request.old_inputs), MessageToDict(request.news))
        ]
        return _diff_response(changes, detailed=True)

    def Configure(self, request: Any, context: Any) -> Any:
        # Without acceptSecrets the engine unwraps secrets for us and marks the matching outputs again.
        return proto.ConfigureResponse(supportsPreview=True)

    @_refusing
    def Invoke(self, request: Any, context: Any) -> Any:
        found = self._cloud.look_up(request.tok, MessageToDict(request.args))
        return _with(proto.InvokeResponse(), **{"return": found})

    def Check(self, request: Any, context: Any) -> Any:
        stand_in, olds, news = self._stand_in(request), MessageToDict(request.olds), MessageToDict(request.news)
        failures = [proto.CheckFailure(reason=reason) for reason in planning.problems(stand_in, news)]
        inputs = planning.check(stand_in, urns.parse(request.urn).name, olds, news, request.randomSeed)
        return _with(proto.CheckResponse(failures=failures), inputs=inputs)

    @_refusing
    def Diff(self, request: Any, context: Any) -> Any:
        stand_in, changes = self._stand_in(request), self._changes(request)
        nested = not stand_in.facts or stand_in.facts.nested_diffs
        response = _diff_response([*changes, *planning.mirrored(stand_in, changes)], detailed=nested)
        if response.replaces:
            response.deleteBeforeReplace = planning.deletes_first(stand_in, MessageToDict(request.news))
        return response

    @_refusing
    def Create(self, request: Any, context: Any) -> Any:
        urn, inputs = urns.parse(request.urn), MessageToDict(request.properties)
        if request.preview:
            return _with(proto.CreateResponse(), properties=planning.as_state(self._stand_in(request), inputs))
        id, state = self._cloud.create(urn.type, urn.name, inputs)
        return _with(proto.CreateResponse(id=id), properties=state)

    @_refusing
    def Update(self, request: Any, context: Any) -> Any:
        urn, olds, changes = urns.parse(request.urn), MessageToDict(request.olds), self._changes(request)
        if request.preview:
            planned = planning.apply(olds, ((change.path, change.new) for change in changes))
            state = self._stand_in(request).behaviour.preview(planned)
        else:
            state = self._cloud.update(urn.type, request.id, urn.name, olds, MessageToDict(request.news), changes)
        return _with(proto.UpdateResponse(), properties=state)

    def Read(self, request: Any, context: Any) -> Any:
        stand_in, inputs = self._stand_in(request), MessageToDict(request.inputs)
        if not inputs:
            self._cloud.discover(urns.parse(request.urn).type, self._stored_id(request))
        state = self._cloud.read(self._stored_id(request), MessageToDict(request.properties))
        if state is None:
            return proto.ReadResponse()
        inputs = (
            reading.refreshed_inputs(stand_in, inputs, state) if inputs else reading.imported_inputs(stand_in, state)
        )
        return _with(proto.ReadResponse(id=request.id), properties=state, inputs=inputs)

    @_refusing
    def Delete(self, request: Any, context: Any) -> Any:
        self._cloud.delete(self._stored_id(request), urns.parse(request.urn).name)
        return Empty()


@contextmanager
def serve(cloud: Cloud) -> Iterator[int]:
    """Serves on loopback and gives the port."""
    server = grpc.server(ThreadPoolExecutor(max_workers=64))
    provider_pb2_grpc.add_ResourceProviderServicer_to_server(Plugin(cloud), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield port
    finally:
        cloud.released.set()
        server.stop(grace=1).wait()
