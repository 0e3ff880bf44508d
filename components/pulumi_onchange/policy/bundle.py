"""Writes the pack as a folder that stands alone, since `pulumi policy publish` uploads only that folder."""

import re
import shutil
import site
import subprocess
import sysconfig
import tempfile
import venv
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from .. import __version__, toolchain
from ..common.errors import ToolError
from . import page, team_catalog

_PACKAGE = Path(__file__).parent.parent
_MODULES = ("__init__.py", "settings.py")
FILES = {
    "PulumiPolicy.yaml": f"""\
description: Every machine states what a changed image, user data or shape does to it.
version: {__version__}
runtime:
  name: python
  options:
    toolchain: pip
    virtualenv: venv
""",
    "__main__.py": "from pulumi_onchange.policy.pack import serve\n\nserve()\n",
    "requirements.txt": "pulumi-policy==1.21.0\npsutil>=6\npydantic>=2.10,<3\nPyYAML>=6\n",
    ".gitignore": "venv/\n__pycache__/\n",
}


def export(
    folder: Path, catalogs: Mapping[str, object], is_published: bool = False, docs_url: str | None = None
) -> None:
    """Writes the pack and a team's catalogs. Its virtualenv borrows this one's packages, and is never uploaded."""
    if not (find_spec("pulumi_policy") and find_spec("psutil")):
        raise ToolError("The pack needs pulumi-policy and psutil. Install pulumi-onchange with its `policy` extra.")
    web = page.web_address() if docs_url is None else page.checked(docs_url)
    pack = folder / _PACKAGE.name / "policy" / "pack.py"
    is_earlier_export = (
        pack.is_file()
        and (folder / "PulumiPolicy.yaml").is_file()
        and not pack.parent.parent.is_symlink()
        and pack.parent.parent.resolve() != _PACKAGE.resolve()
    )
    if folder.exists() and not is_earlier_export and (folder.is_file() or any(folder.iterdir())):
        raise ToolError(f"{folder} has other files in it. Name a new or empty folder.")
    if is_earlier_export:
        # A module or a catalog file of an earlier version must not stay behind.
        shutil.rmtree(folder / _PACKAGE.name)
    for part in ("common", "catalog", "policy"):
        target, unwanted = folder / _PACKAGE.name / part, shutil.ignore_patterns("__pycache__", Path(__file__).name)
        shutil.copytree(_PACKAGE / part, target, ignore=unwanted)
    for module in _MODULES:
        shutil.copy(_PACKAGE / module, folder / _PACKAGE.name / module)
    if web:
        pack.with_name(page.CARRIED_URL.name).write_text(web)
    team_catalog.carry(folder, catalogs, is_published)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    venv.create(folder / "venv", symlinks=True)
    packages = sysconfig.get_path("purelib", "venv", {"base": folder / "venv"})
    Path(packages, "borrowed.pth").write_text("\n".join(site.getsitepackages()))


def publish(
    organization: str | None, catalogs: Mapping[str, object], version: str = __version__, docs_url: str | None = None
) -> int:
    if not re.fullmatch(r"[\w.-]{1,100}", version, re.ASCII):
        raise ToolError("--pack-version can have up to 100 letters, digits, dots, hyphens and underscores.")
    with tempfile.TemporaryDirectory() as folder:
        export(Path(folder), catalogs, is_published=True, docs_url=docs_url)
        manifest = FILES["PulumiPolicy.yaml"].replace(f"version: {__version__}", f'version: "{version}"')
        Path(folder, "PulumiPolicy.yaml").write_text(manifest)
        command = [str(toolchain.users_pulumi()), "policy", "publish", *filter(None, [organization])]
        return subprocess.run(command, cwd=folder).returncode
