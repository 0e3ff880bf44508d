"""Runs commands with a private Pulumi home and backend, attached to the stand-in clouds."""

import json
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from .. import toolchain
from ..catalog import Catalog, builtin
from ..common.errors import ToolError
from . import generated_sdk, outlines, plugin, providers, stack_files
from .cloud import FAULTS, Cloud
from .store import CloudError

_WITHHELD = ("PULUMI_", "ESC_", "XDG_", "KUBECONFIG", "VAULT_", "ARM_", "AZURE_")
"""Beside each cloud's own: Pulumi's settings, and the keys to the secrets of real stacks."""
_GUESSED = (
    "note: the sandbox can only guess at these types. It shows every edit to them as an update, "
    "where the real provider may replace them:"
)


@dataclass(frozen=True)
class Sandbox:
    cloud: Cloud
    env: dict[str, str]

    def arrange(self, faults: Sequence[str], drifts: Sequence[str], delays: Sequence[str] = ()) -> None:
        """Takes requests as the command line has them: FAULT:NAME, NAME:PATH=VALUE and NAME:SECONDS."""
        for request in faults:
            fault, _, name = request.partition(":")
            if fault not in FAULTS or not name:
                raise ToolError(f"--fail takes FAULT:NAME, where FAULT is one of: {', '.join(FAULTS)}.")
            self.cloud.faults.add((fault, name))
        for request in delays:
            if not (parts := re.fullmatch(r"(.+):(\d{1,4}(?:\.\d+)?)", request)):
                raise ToolError("--delay takes NAME:SECONDS, such as compute-0:2.5, with fewer than 10,000 seconds.")
            self.cloud.delays[parts[1]] = float(parts[2])
        for request in drifts:
            if not (parts := re.fullmatch(r"(.+?):([^=]+)=(.*)", request, re.DOTALL)):
                raise ToolError("--drift takes NAME:PATH=VALUE, such as web:name=renamed.")
            name, path, value = parts.groups()
            with suppress(ValueError):
                value = json.loads(value)
            try:
                self.cloud.drift(name, path, value)
            except (CloudError, LookupError, TypeError, AttributeError) as error:
                raise ToolError(f"--drift cannot set {path} on {name}: {error}") from None

    def run(self, command: Sequence[str]) -> int:
        """Passes on the command's output, and gives its exit status as a shell would."""
        with stack_files.kept(Path.cwd()):
            try:
                process = subprocess.Popen(command, env=self.env)
            except OSError as error:
                raise ToolError(f"Cannot run {command[0]}: {error.strerror}.") from None
            # The terminal sends Ctrl-C to the command too, which needs the clouds while it winds down.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, lambda *_: process.terminate())
            status = process.wait()
        if guessed := self.cloud.guessed_types():
            print(_GUESSED, *guessed, sep="\n  ", file=sys.stderr)
        return 128 - status if status < 0 else status


@contextmanager
def open_sandbox(folder: Path, catalog: Catalog | None = None) -> Iterator[Sandbox]:
    folder, catalog = folder.resolve(), builtin() if catalog is None else catalog
    if not folder.exists():
        folder.mkdir(parents=True, exist_ok=True)
        # It is usually inside a project, and holds a state whose passphrase is empty.
        (folder / ".gitignore").write_text("*\n")
    for part in ("home", "state"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    pulumi, cloud = toolchain.pulumi(), Cloud(folder, catalog)
    with closing(cloud.store), plugin.serve(cloud) as port, ExitStack() as services:
        env = _private_environment(folder, pulumi)
        env["PULUMI_DEBUG_PROVIDERS"] = ",".join(f"{package}:{port}" for package in _packages(catalog))
        # `pulumi package add` downloads whatever the other settings say. Here it finds nothing.
        env["PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES"] = f".*=http://127.0.0.1:{port}"
        for own in providers.by_package().values():
            env |= own.environment
            if own.service:
                env |= services.enter_context(own.service(cloud.store, cloud.is_asked))
        env["PYTHONPATH"] = _joined(generated_sdk.import_path(catalog, pulumi, env), env.get("PYTHONPATH"))
        yield Sandbox(cloud, env)


def _packages(catalog: Catalog) -> list[str]:
    """Those with a model, with types in the catalog or with an installed SDK. Dynamic providers run for real."""
    found = {*providers.by_package(), *map(providers.package_of, catalog), *outlines.installed()}
    return sorted(package for package in found if not package.startswith("pulumi-"))


def _private_environment(folder: Path, pulumi: Path) -> dict[str, str]:
    withheld = (*_WITHHELD, *(prefix for cloud in providers.by_package().values() for prefix in cloud.credentials))
    env = {name: value for name, value in os.environ.items() if not name.startswith(withheld)}
    return env | {
        "HOME": str(folder / "home"),
        "PATH": _joined(Path(sys.executable).parent, pulumi.parent, env.get("PATH")),
        "ONCHANGE_CACHE": str(toolchain.cache_dir()),
        "PULUMI_HOME": str(folder / "home" / ".pulumi"),
        "PULUMI_BACKEND_URL": f"file://{folder / 'state'}",
        "PULUMI_CONFIG_PASSPHRASE": "",
        "PULUMI_SKIP_UPDATE_CHECK": "true",
        "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
        "PULUMI_IGNORE_AMBIENT_PLUGINS": "true",
        "no_proxy": ",".join(filter(None, ["127.0.0.1", env.get("no_proxy") or env.get("NO_PROXY")])),
    }


def _joined(*folders: Path | str | None) -> str:
    return os.pathsep.join(str(folder) for folder in folders if folder)
