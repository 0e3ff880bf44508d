"""Gets the previews that `onchange review` is asked about: makes one, or reads saved ones."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from .. import pulumi_io
from ..common import documents, paths
from ..common.errors import ToolError
from ..pulumi_io import Notice, Preview, ReadError, digest
from ..settings import Settings, find, project_file
from .grade import secrets


def make(flags: Sequence[str], settings: Settings, save_as: Path | None) -> Preview:
    # A preview that is killed must not leave an older one to be reviewed in its place.
    save(Preview(), settings, save_as)
    try:
        preview = pulumi_io.run_preview(flags, settings.environment)
    except ReadError as error:
        save(Preview(notices=[Notice("error", "", error.cause or str(error))]), settings, save_as)
        raise
    save(preview, settings, save_as)
    return preview


def read(sources: Sequence[str], stack: str | None, settings: Settings, save_as: Path | None) -> list[Preview]:
    if save_as and len(sources) > 1:
        raise ToolError("--save writes one preview. Give it with one --preview at a time.")
    previews = [pulumi_io.read_preview(source) for source in dict.fromkeys(sources)]
    for preview in previews:
        _check_identity(preview, stack, settings)
    save(previews[0], settings, save_as)
    return previews


def save(preview: Preview, settings: Settings, file: Path | None) -> None:
    if file:
        file.write_text(json.dumps(digest.write(secrets.masked(preview, settings.catalog))))


def _check_identity(preview: Preview, stack: str | None, settings: Settings) -> None:
    """With --stack the file must be of that stack, in the project that it names or else in the one around us.

    Nor may it be held to the gate of another project, which could be looser than its own.
    """
    if not preview.stack:
        return
    project, _, name = preview.stack.partition("/")
    asked = stack.split("/") if stack else []
    if asked and asked[-1] != name:
        raise ReadError("The saved preview is for another stack.", f"It is for {preview.stack}, not {stack}.")
    wanted = asked[1] if len(asked) == 3 else _project_here()
    if wanted in (None, project):
        return
    if asked or (settings.gate and settings.file == find(Path.cwd())):
        raise ReadError("The saved preview is for another project.", f"It is for {project}, not {wanted}.")
    print(f"warning: the preview is for project {project}, but this folder holds {wanted}.", file=sys.stderr)


def _project_here() -> str | None:
    file = project_file(Path.cwd())
    if not file:
        return None
    read = documents.read_json if file.suffix == ".json" else documents.read_yaml
    try:
        name = paths.get(read(file), ("name",))
    except ToolError as error:
        # Pulumi takes files that we refuse, such as a large YAML program, and the review needs nothing else from it.
        print(f"warning: the preview's project is not checked, because {error}", file=sys.stderr)
        return None
    return None if name is None else str(name)
