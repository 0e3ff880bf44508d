"""Finds the Pulumi CLI, or installs conda-forge's build of a program into the user's cache."""

import os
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
    """Installs programs, given as `name=version`. Most are self-contained, and need none of their dependencies."""

    def install(prefix: Path) -> None:
        import asyncio

        try:
            import rattler
        except ImportError:
            program = packages[0].partition("=")[0].removesuffix("-core")
            raise ToolError(
                f"{program} is not installed. Put it on PATH, or install pulumi-onchange with "
                "its `sandbox` extra, which fetches it from conda-forge."
            ) from None
        print(f"Installing {', '.join(packages)} from conda-forge into {cache_dir()}", file=sys.stderr)
        names = {package.partition("=")[0] for package in packages}

        async def fetch() -> None:
            system = rattler.VirtualPackage.detect()
            records = await rattler.solve(["conda-forge"], packages, virtual_packages=system)
            await rattler.install([r for r in records if with_dependencies or r.name.normalized in names], prefix)

        asyncio.run(fetch())

    return cached(packages[0].replace("=", "-"), install)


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
