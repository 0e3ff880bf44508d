"""Builds today's Pulumi CLI and the plugins for OpenStack and Google from pinned Go modules, into the user's cache.

`python -m real.toolchain` prints the folder to put first on PATH. With `--oldest`, it is that of CLI 3.125.
With `--recent`, it is that of the CLI on PATH if everything works there, and nothing is built then.
Go comes from conda-forge where PATH has none that is new enough.
"""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import semver

from pulumi_onchange.common.errors import ToolError
from pulumi_onchange.common.versions import RECENT_CLI
from pulumi_onchange.toolchain import cache_dir, cached, conda_prefix

from .progress import step

CLI_VERSION = "3.277.0"
OLDEST_CLI_VERSION = "3.125.0"
_MODULES = Path(__file__).parent / "go"
# The Go module of the Python host is not to be had everywhere, and the oldest host works with today's engine.
_PYTHON_HOST = (
    "pulumi-language-python",
    "pulumi-language-python-exec",
    "pulumi-analyzer-policy-python",
    "pulumi-resource-pulumi-python",
)


def digest(parts: Iterable[bytes]) -> str:
    """Names a cached folder after what it was made from."""
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


def _go_for(module: Path, name: str) -> tuple[str, dict[str, str]]:
    """A Go that satisfies the module's go.mod, and the environment to run it in."""
    needed = re.findall(r"^go ([\d.]+)", (module / "go.mod").read_text(), re.MULTILINE)[0]
    env = dict(os.environ)
    if found := shutil.which("go"):
        # In the module's folder, a Go that is set to fetch a newer toolchain does so.
        said = subprocess.run([found, "version"], cwd=module, capture_output=True, text=True).stdout
        version = re.search(r"go(\d[\d.]*\d)", said)
        if version and _numbers(version[1]) >= _numbers(needed):
            return found, env
    try:
        prefix = conda_prefix(f"go>={needed}", "go-nocgo")
    except ToolError as error:
        raise ToolError(f"Building {name} needs Go {needed} or newer on PATH. {error}") from None
    # A GOROOT would be that of another Go, and cgo would need a C compiler.
    env.pop("GOROOT", None)
    return str(prefix / "bin" / "go"), env | {"CGO_ENABLED": "0"}


def _numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]


def go_program(name: str, module: Path, package: str = ".", ldflags: str = "", takes: str = "some minutes") -> Path:
    """Builds a package as the module's go.mod pins it, once for each content of the module's folder."""

    def build(folder: Path) -> None:
        go, env = _go_for(module, name)
        command = [go, "build", "-trimpath", f"-ldflags=-s -w {ldflags}", "-o", str(folder / name), package]
        with step(f"Building {name}, which takes {takes} the first time"):
            done = subprocess.run(command, cwd=module, env=env, capture_output=True, text=True)
            if done.returncode:
                raise ToolError(f"Go could not build {name}:\n{done.stderr[-3000:]}")

    sources = [file.read_bytes() for file in sorted(module.iterdir()) if file.is_file()]
    cache_dir().mkdir(parents=True, exist_ok=True)
    # Parallel tests wait for one build, and do not each make their own.
    with (cache_dir() / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return cached(f"{name}-{digest([*sources, package.encode(), ldflags.encode()])}", build) / name


def cli() -> Path:
    version = f"-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v{CLI_VERSION}"
    package = "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi"
    return go_program("pulumi", _MODULES / "cli", package, version, takes="about five minutes on two cores")


def openstack_plugin() -> Path:
    return go_program("pulumi-resource-openstack", _MODULES / "openstack")


def google_plugin() -> Path:
    """It starts the provider that TF_PROVIDER_BINARY names."""
    return go_program("pulumi-resource-gcp", _MODULES / "google")


def terraform_openstack_provider() -> Path:
    """The provider that the plugin wraps, as Terraform runs it."""
    package = "github.com/terraform-provider-openstack/terraform-provider-openstack/v3"
    return go_program("terraform-provider-openstack", _MODULES / "openstack", package)


def oldest_bin_folder() -> Path:
    """The oldest supported CLI and its Python host."""
    return conda_prefix(f"pulumi-core={OLDEST_CLI_VERSION}", f"pulumi-sdk-python={OLDEST_CLI_VERSION}") / "bin"


def bin_folder() -> Path:
    """Today's CLI, a Python host and the OpenStack plugin, side by side."""
    return _with_a_python_host(cli(), openstack_plugin())


def recent_bin_folder() -> Path:
    if found := shutil.which("pulumi"):
        version = subprocess.run([found, "version"], capture_output=True, text=True, check=True).stdout
        if semver.Version.parse(version.strip().removeprefix("v")) >= RECENT_CLI:
            return Path(found).parent
    try:
        return _with_a_python_host(cli())
    except ToolError as error:
        sys.exit(f"error: {error}\nWith Pulumi CLI {RECENT_CLI} or newer on PATH, nothing has to be built.")


def _with_a_python_host(*built: Path) -> Path:
    programs = [*built, *(oldest_bin_folder() / name for name in _PYTHON_HOST)]

    def gather(folder: Path) -> None:
        for program in programs:
            # The CLI looks for its host beside its own real path, so a symbolic link would not do.
            (folder / program.name).hardlink_to(program)

    return cached(f"real-bin-{digest(map(bytes, programs))}", gather)


def _build_all() -> Path:
    google_plugin()
    return bin_folder()


if __name__ == "__main__":
    print({"": _build_all, "--oldest": oldest_bin_folder, "--recent": recent_bin_folder}[" ".join(sys.argv[1:])]())
