"""Unpacks Debian's packages into the user's cache. It needs no root, and changes nothing in the system."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from pulumi_onchange.common.errors import ToolError
from pulumi_onchange.toolchain import cached

from .progress import step


def unpacked(*packages: str) -> Path:
    """The root of a tree that holds these packages, and those of their dependencies that the system lacks."""

    def unpack(root: Path) -> None:
        if not shutil.which("apt-get"):
            raise ToolError(f"This system has no apt-get, so install its equivalent of: {' '.join(packages)}")
        with step(f"Fetching {', '.join(packages)} from Debian"), tempfile.TemporaryDirectory() as scratch:
            for part in ("lists", "archives"):
                Path(scratch, part, "partial").mkdir(parents=True)
            private = [f"-oDir::State::lists={scratch}/lists", f"-oDir::Cache={scratch}", "-oDebug::NoLocking=true"]
            download = ["install", "--download-only", "--reinstall", "--no-install-recommends", *packages]
            for words in (["update"], download):
                done = subprocess.run(["apt-get", "-qq", *private, *words], capture_output=True, text=True)
                if done.returncode:
                    raise ToolError(f"apt-get {words[0]} failed:\n{done.stderr}")
            for archive in Path(scratch, "archives").glob("*.deb"):
                subprocess.run(["dpkg-deb", "--extract", archive, root], check=True)

    return cached(f"debian-{'-'.join(packages)}", unpack)


def library_path(root: Path) -> str:
    """LD_LIBRARY_PATH for the programs of an unpacked tree."""
    return os.pathsep.join(sorted({str(library.parent) for library in root.glob("**/lib/*/*.so*")}))
