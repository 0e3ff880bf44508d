"""Starts a real Terraform provider and speaks to it as Pulumi's bridge does. Its cloud is a server on loopback."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import grpc
import msgpack

from pulumi_onchange.common.errors import ToolError
from pulumi_onchange.toolchain import conda_prefix

from . import protocol, schema
from .loopback import refusing_server
from .protocol import MESSAGES
from .schema import Block, Values

# Every provider has the same one. It only tells the program that it was not started by hand.
_HANDSHAKE = {
    "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    "PLUGIN_PROTOCOL_VERSIONS": "5",
}


@dataclass(frozen=True)
class Provider:
    name: str
    version: str
    settings: Callable[[str], Values]
    """The provider's configuration, given the URL that stands in for the cloud."""
    build: Callable[[], Path] | None = None
    """Gives its program, where conda-forge lacks this version."""

    def program(self) -> Path:
        if self.build:
            return self.build()
        prefix = conda_prefix(f"terraform-provider-{self.name}={self.version}")
        [found] = prefix.glob(f"plugins/*/*/{self.name}/{self.version}/*/terraform-provider-*")
        return found


class Refused(ToolError):
    """The provider answered with an error."""


class Planned(NamedTuple):
    state: Values
    replaces: bool


@dataclass(frozen=True)
class Plugin:
    channel: grpc.Channel
    requests: list[str]
    """What it has asked of the cloud."""

    @cached_property
    def _schemas(self) -> Any:
        return self._call("GetSchema", MESSAGES["Nothing"](), "Schemas")

    def configure(self, settings: Values) -> None:
        config = _packed(schema.read(self._schemas.provider.block), settings)
        _check(self._call("Configure", MESSAGES["Configure"](terraform_version="1.11.0", config=config), "Diagnostics"))

    def resource(self, kind: str) -> "Resource":
        [found] = [named.schema for named in self._schemas.resources if named.name == kind]
        return Resource(self, kind, schema.read(found.block))

    def _call(self, method: str, request: Any, answer: str) -> Any:
        call = self.channel.unary_unary(f"/tfplugin5.Provider/{method}")
        return MESSAGES[answer].FromString(call(request.SerializeToString(), timeout=120))


@dataclass(frozen=True)
class Resource:
    """One resource type of a running provider."""

    plugin: Plugin
    kind: str
    block: Block

    def complaints(self, program: Values) -> Iterator[tuple[str, str]]:
        """What validation says, by path. A plan does not validate."""
        request = MESSAGES["Validate"](kind=self.kind, config=_packed(self.block, program))
        for each in self.plugin._call("ValidateResourceTypeConfig", request, "Diagnostics").diagnostics:
            if each.severity == protocol.ERROR:
                yield ".".join(step.name for step in each.path.steps if step.name), f"{each.summary} {each.detail}"

    def plan(self, prior: Values | None, program: Values) -> Planned:
        proposed = self.block.proposed(prior, program) if prior else program
        answer = _check(self.plugin._call("PlanResourceChange", self._change(prior, proposed, program), "Planned"))
        return Planned(msgpack.unpackb(answer.state.msgpack), bool(answer.requires_replace))

    def first_requests(self, prior: Values, program: Values) -> list[str]:
        """What an update asks of the cloud until it gives up. Only one may run at a time."""
        self._apply(prior, program)
        return list(self.plugin.requests)

    def update(self, prior: Values, program: Values) -> None:
        _check(self._apply(prior, program))

    def _apply(self, prior: Values, program: Values) -> Any:
        change = self._change(prior, self.plan(prior, program).state, program)
        self.plugin.requests.clear()
        return self.plugin._call("ApplyResourceChange", change, "Applied")

    def _change(self, prior: Values | None, after: Values, program: Values) -> Any:
        before, asked, config = (_packed(self.block, values) for values in (prior, after, program))
        return MESSAGES["Change"](kind=self.kind, prior=before, after=asked, config=config)


def _packed(block: Block, values: Values | None) -> Any:
    return MESSAGES["Value"](msgpack=msgpack.packb(None if values is None else block.whole(values)))


def _check(answer: Any) -> Any:
    if errors := [f"{each.summary} {each.detail}" for each in answer.diagnostics if each.severity == protocol.ERROR]:
        raise Refused("; ".join(errors))
    return answer


@contextmanager
def running(provider: Provider, server: AbstractContextManager[str] | None = None) -> Iterator[Plugin]:
    """The server gives its `host:port`. By default it is one that refuses all."""
    program = provider.program()
    requests: list[str] = []
    with tempfile.TemporaryDirectory() as home, server or refusing_server(requests.append) as cloud:
        environment = _environment(home, cloud)
        with subprocess.Popen([program], env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            try:
                assert process.stdout
                socket = process.stdout.readline().decode().split("|")[3]
                options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
                with grpc.insecure_channel(f"unix:{socket}", options) as channel:
                    plugin = Plugin(channel, requests)
                    plugin.configure(provider.settings(f"http://{cloud}"))
                    yield plugin
            finally:
                process.kill()


def _environment(home: str, cloud: str) -> dict[str, str]:
    """Nothing is inherited, so neither credentials nor a real proxy reach the provider."""
    return {
        **_HANDSHAKE,
        "HOME": home,
        "TMPDIR": home,
        "CHECKPOINT_DISABLE": "1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": f"http://{cloud}",
        "GCE_METADATA_HOST": cloud,
        "HTTP_PROXY": f"http://{cloud}",
        "HTTPS_PROXY": f"http://{cloud}",
        # Logging and collecting garbage otherwise take most of the time.
        "TF_LOG_SDK": "off",
        "GOGC": "400",
    }
