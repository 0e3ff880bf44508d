"""Runs commands with a private Pulumi home and backend, attached to the stand-in clouds."""

import json
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from .. import toolchain
from ..errors import ToolError
from . import ibm_sdk, plugin, softlayer, stack_files
from .cloud import FAULTS, Cloud
from .store import CloudError

_WITHHELD = (
    *("PULUMI_", "ESC_", "XDG_", "KUBECONFIG", "VAULT_", "AWS_", "ARM_", "AZURE_"),
    *("OS_", "GOOGLE_", "GCLOUD_", "CLOUDSDK_", "GCE_"),
    *("IC_", "IBMCLOUD_", "IBM_", "BM_", "BLUEMIX_", "SL_", "SOFTLAYER_", "IAAS_"),
)


@dataclass(frozen=True)
class Sandbox:
    cloud: Cloud
    env: dict[str, str]

    def arrange(self, faults: Sequence[str], drifts: Sequence[str]) -> None:
        """Takes requests as the command line has them: FAULT:NAME and NAME:PATH=VALUE."""
        for request in faults:
            fault, _, name = request.partition(":")
            if fault not in FAULTS or not name:
                raise ToolError(f"--fail takes FAULT:NAME, where FAULT is one of: {', '.join(FAULTS)}.")
            self.cloud.faults.add((fault, name))
        for request in drifts:
            if not (parts := re.fullmatch(r"(.+?):([^=]+)=(.*)", request, re.DOTALL)):
                raise ToolError("--drift takes NAME:PATH=VALUE, such as compute-0:imageId=rocky-9.6.")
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
        return 128 - status if status < 0 else status


@contextmanager
def open_sandbox(folder: Path) -> Iterator[Sandbox]:
    folder = folder.resolve()
    for part in ("home", "state"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    pulumi, cloud = toolchain.pulumi(), Cloud(folder)
    with closing(cloud.store), plugin.serve(cloud) as port, softlayer.serve(cloud) as endpoint:
        env = {name: value for name, value in os.environ.items() if not name.startswith(_WITHHELD)}
        env |= {
            "HOME": str(folder / "home"),
            "PATH": _joined(Path(sys.executable).parent, pulumi.parent, env.get("PATH")),
            "ONCHANGE_CACHE": str(toolchain.cache_dir()),
            "PULUMI_HOME": str(folder / "home" / ".pulumi"),
            "PULUMI_BACKEND_URL": f"file://{folder / 'state'}",
            "PULUMI_CONFIG_PASSPHRASE": "",
            "PULUMI_DEBUG_PROVIDERS": ",".join(f"{package}:{port}" for package in plugin.PACKAGES),
            "PULUMI_SKIP_UPDATE_CHECK": "true",
            "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
            "PULUMI_IGNORE_AMBIENT_PLUGINS": "true",
            "IAAS_CLASSIC_ENDPOINT_URL": endpoint,
            "IAAS_CLASSIC_USERNAME": "sandbox",
            "IAAS_CLASSIC_API_KEY": softlayer.API_KEY,
            "no_proxy": ",".join(filter(None, ["127.0.0.1", env.get("no_proxy") or env.get("NO_PROXY")])),
        }
        env["PYTHONPATH"] = _joined(ibm_sdk.import_path(pulumi, env), env.get("PYTHONPATH"))
        yield Sandbox(cloud, env)


def _joined(*folders: Path | str | None) -> str:
    return os.pathsep.join(str(folder) for folder in folders if folder)
