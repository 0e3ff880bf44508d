"""The resource that reloads a classic server's OS when its reference code changes, and at no other time."""

import sys
from typing import Any

import pulumi
from pulumi import dynamic

from ..common.paths import camel

Properties = dict[str, Any]
_SETTINGS = ("osReferenceCode", "timeoutMinutes", "sshKeyIds")


class ReloadProvider(dynamic.ResourceProvider):
    """State holds this class by module and name, so it must keep both. It holds no credentials."""

    serialize_as_secret_always = False
    _config: dynamic.Config | None = None

    def configure(self, req: dynamic.ConfigureRequest) -> None:
        self._config = req.config

    def create(self, props: Properties) -> dynamic.CreateResult:
        outs = self._observed(props)
        if outs["runningOs"] != props["osReferenceCode"]:
            print(
                f"warning: server {props['hardwareId']} runs {outs['runningOs']}, which is not the OS that the program "
                "declares. Nothing was wiped. To reload it, declare the OS that it "
                "runs and update, then declare the one that you want.",
                file=sys.stderr,
            )
        return dynamic.CreateResult(props["hardwareId"], outs)

    def diff(self, _id: str, _olds: Properties, _news: Properties) -> dynamic.DiffResult:
        # Other hardware comes with its OS installed, so it starts afresh, and a create never reloads.
        replaces = ["hardwareId"] if _olds["hardwareId"] != _news["hardwareId"] else []
        changed = any(_olds.get(key) != _news.get(key) for key in _SETTINGS)
        # With None the engine compares the inputs itself, and names those that differ, even if they are secret.
        return dynamic.DiffResult(changes=True if replaces else None if changed else False, replaces=replaces)

    def update(self, _id: str, _olds: Properties, _news: Properties) -> dynamic.UpdateResult:
        if _olds["osReferenceCode"] != _news["osReferenceCode"]:
            self._server(_news).ensure_os(
                _news["osReferenceCode"],
                known_reload=int(_olds["lastReloadId"]),
                ssh_key_ids=[int(key) for key in _news.get("sshKeyIds") or ()],
                timeout_minutes=_news["timeoutMinutes"],
            )
        return dynamic.UpdateResult(self._observed(_news))

    def read(self, id_: str, props: Properties) -> dynamic.ReadResult:
        return dynamic.ReadResult(id_, self._observed(props))

    def _observed(self, props: Properties) -> Properties:
        status = self._server(props).status()
        return props | {"runningOs": status.running_os, "lastReloadId": status.last_reload}

    def _server(self, props: Properties) -> Any:
        from .softlayer import Server, connect

        return Server(connect(self._config), int(props["hardwareId"]))


class OsReload(dynamic.Resource, module="onchange", name="OsReload"):
    running_os: pulumi.Output[str]

    def __init__(self, name: str, opts: pulumi.ResourceOptions, **inputs: Any) -> None:
        props = {camel(key): value for key, value in inputs.items()}
        super().__init__(ReloadProvider(), name, props | {"runningOs": None}, opts)
        self.running_os = vars(self)["runningOs"]
