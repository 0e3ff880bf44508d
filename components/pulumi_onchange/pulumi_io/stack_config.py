"""The stack's encrypted config, which stands for its secrets wherever their values must not."""

import hashlib
import json
from pathlib import Path

from ..common import documents, paths
from ..common.errors import ToolError
from ..settings import project_file


def digest_of_secrets(stack: str, given_file: str | None) -> str:
    """Of the ciphertexts, so that no value can be guessed from it. Empty if there are none, or no file to read."""
    try:
        file = Path(given_file) if given_file else _file_of(stack)
        document = _read(file) if file and file.is_file() else None
    except ToolError:
        return ""
    config = paths.get(document, ("config",))
    secure = sorted((paths.show(at), str(value)) for at, value in paths.leaves(config) if at[-1:] == ("secure",))
    return hashlib.sha256(json.dumps(secure).encode()).hexdigest() if secure else ""


def _file_of(stack: str) -> Path | None:
    if not (project := project_file(Path.cwd())):
        return None
    folder = paths.get(_read(project), ("stackConfigDir",))
    return project.parent / str(folder or "") / f"Pulumi.{stack}{project.suffix}"


def _read(file: Path) -> object:
    return documents.read_json(file) if file.suffix == ".json" else documents.read_yaml(file)
