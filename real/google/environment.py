"""A stack that has the real Google provider, which can reach nothing but the stand-in."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from conformance.providers.google import PROVIDER

from .. import toolchain
from ..stack import Stack
from .api.cloud import Google
from .api.store import PROJECT


def stack_on(google: Google, folder: Path, pulumi_env: Mapping[str, str]) -> Stack:
    url = f"http://{google.address}"
    env = {
        **pulumi_env,
        "PATH": os.pathsep.join([str(toolchain.google_plugin().parent), pulumi_env["PATH"]]),
        "TF_PROVIDER_BINARY": str(_provider(Path(pulumi_env["HOME"]))),
        "TF_LOG_SDK": "off",
        # The provider caches pools and their sizes for 30 seconds, which a real operation outlasts and ours do not.
        # With both of these set, as in its own recorded tests, it caches nothing.
        "VCR_PATH": "unused",
        "VCR_MODE": "unused",
        "GOOGLE_PROJECT": PROJECT,
        "GOOGLE_OAUTH_ACCESS_TOKEN": "dummy",
        "GOOGLE_COMPUTE_CUSTOM_ENDPOINT": f"{url}/compute/v1/",
        "GOOGLE_CONTAINER_CUSTOM_ENDPOINT": f"{url}/container/v1/",
        "GCE_METADATA_HOST": google.address,
        "HTTP_PROXY": url,
        "HTTPS_PROXY": url,
        "NO_PROXY": "127.0.0.1,localhost",
    }
    return Stack(folder, env, sdk="gcp", config={"gcp:pollInterval": "100ms"})


def _provider(folder: Path) -> Path:
    """The engine kills the plugin, which would leave the provider behind."""
    script = folder / "terraform-provider-google"
    script.write_text(f"#!/bin/sh\nexec setpriv --pdeathsig KILL {shlex.quote(str(PROVIDER.program()))}\n")
    script.chmod(0o755)
    return script
