"""Finds the Pulumi CLI, or installs conda-forge's build of a program into the user's cache."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs

from .common.errors import ToolError


def cache_dir() -> Path:
    return Path(os.environ.get("ONCHANGE_CACHE") or platformdirs.user_cache_dir("pulumi-onchange", appauthor=False))


def cached(name: str, build: Callable[[Path], None]) -> Path:
    """A folder that is built once. It appears whole or not at all, so racing processes are safe."""
    folder = cache_dir() / name
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            built = Path(scratch) / name
            built.mkdir()
            build(built)
            try:
                built.rename(folder)
            except OSError:
                if not folder.exists():
                    raise
    return folder


def conda_prefix(*packages: str, with_dependencies: bool = False) -> Path:
    """Installs programs, given as `name=version` or `name>=version`. Most need none of their dependencies."""
    names = [re.split(">?=", package)[0] for package in packages]

    def install(prefix: Path) -> None:
        import asyncio

        try:
            import rattler
            from rattler.exceptions import SolverError
        except ImportError:
            program = names[0].removesuffix("-core")
            raise ToolError(
                f"{program} is not installed. Put it on PATH, or install pulumi-onchange with "
                "its `sandbox` extra, which fetches it from conda-forge."
            ) from None
        print(f"Installing {', '.join(packages)} from conda-forge into {cache_dir()}", file=sys.stderr)

        async def fetch() -> None:
            system = rattler.VirtualPackage.detect()
            records = await rattler.solve(["conda-forge"], packages, virtual_packages=system)
            await rattler.install([r for r in records if with_dependencies or r.name.normalized in names], prefix)

        try:
            asyncio.run(fetch())
        except SolverError as error:
            raise ToolError(f"conda-forge has no {packages[0]} for this machine. {str(error).strip()}") from None

    return cached(re.sub(">?=", "-", packages[0]), install)


def pulumi() -> Path:
    if found := shutil.which("pulumi"):
        return Path(found)
    return conda_prefix("pulumi-core=3.125.0", "pulumi-sdk-python=3.125.0") / "bin" / "pulumi"


def users_pulumi() -> Path:
    """The same, for a command that reaches a real backend, where an old CLI should not come as a surprise."""
    found = pulumi()
    if not shutil.which("pulumi"):
        print(f"warning: pulumi is not on PATH, so {found} is used.", file=sys.stderr)
    return found
