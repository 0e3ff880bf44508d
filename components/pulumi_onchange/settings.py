"""`onchange.yaml`: a team's own catalog files, and its gates by type and stack."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from .catalog import Catalog, builtin
from .catalog import patterns as type_patterns
from .common import documents
from .common.errors import ToolError
from .common.words import Effect

VARIABLE = "ONCHANGE_CONFIG"
"""Names the file where no flag can, as for the pack, which the engine starts."""
_NAMES = ("onchange.yaml", "onchange.yml")
_PROJECT_FILES = ("Pulumi.yaml", "Pulumi.yml", "Pulumi.json")
# Before its first colon, a token has a package's name, which a Terraform type such as aws_db_instance is not.
_TYPE_PATTERN = re.compile(r"[a-zA-Z0-9.*?-]+(:[\w./*?-]*){0,2}")
_STACK_PATTERN = re.compile(r"[\w.*?-]+")


@dataclass(frozen=True)
class Gate:
    fail_on: Effect
    types: Sequence[str] = ("*",)
    stacks: Sequence[str] = ("*",)

    def covers(self, type_token: str, stack: str) -> bool:
        has_type = any(type_patterns.matches(pattern, type_token) for pattern in self.types)
        name = stack.rpartition("/")[2].lower()
        return has_type and any(fnmatchcase(name, pattern.lower()) for pattern in self.stacks)


@dataclass(frozen=True)
class Settings:
    catalog: Catalog
    gate: Sequence[Gate] = ()
    file: Path | None = None
    catalogs: Mapping[str, object] = field(default_factory=dict)
    """The content of each of the team's catalog files, in order, by the name that the file gives it."""

    @property
    def environment(self) -> dict[str, str]:
        """Makes a pack that runs under this process read the same file."""
        return {VARIABLE: str(self.file.absolute())} if self.file else {}


def load(config: Path | None = None, cwd: Path | None = None, base: Catalog | None = None) -> Settings:
    """Reads the file that is named, or else the one of the project around `cwd`. With neither, nothing is set."""
    catalog = builtin() if base is None else base
    named = config or os.environ.get(VARIABLE)
    file = Path(named) if named else find(cwd or Path.cwd())
    if not file:
        return Settings(catalog)
    document = documents.read_yaml(file)
    top = _mapping({} if document is None else document, str(file), ("catalogs", "gate"))
    catalogs = {}
    for name in _texts(top.get("catalogs") or [], f"{file}: catalogs"):
        source = file.parent / name.replace("\\", "/")
        if not source.is_file():
            raise ToolError(f"{file}: catalogs names {name}, which is not a file. Paths start at {file.name}'s folder.")
        read = documents.read_json if source.suffix.lower() == ".json" else documents.read_yaml
        catalogs[name] = read(source)
        catalog = catalog.merged(str(source), catalogs[name])
    entries = top.get("gate") or []
    if not isinstance(entries, list):
        raise ToolError(f"{file}: gate must be a list. Start each entry with `- `.")
    gate = [_gate(entry, f"{file}: gate[{index}]") for index, entry in enumerate(entries)]
    # Only the pack brings its own catalog. It uses no gate, and an exported one does not know our components' types.
    if base is None:
        _check_types(gate, catalog, file)
    return Settings(catalog, gate, file, catalogs)


def find(cwd: Path) -> Path | None:
    """Looks beside the nearest Pulumi.yaml at or above `cwd`, as Pulumi finds its project, or else in `cwd`."""
    project = nearest.parent if (nearest := project_file(cwd)) else cwd
    found = sorted(file for file in project.iterdir() if file.name.lower() in _NAMES)
    if len(found) > 1:
        raise ToolError(f"{project} has both {found[0].name} and {found[1].name}. Keep one.")
    return found[0] if found else None


def project_file(cwd: Path) -> Path | None:
    candidates = (folder / name for folder in (cwd.absolute(), *cwd.absolute().parents) for name in _PROJECT_FILES)
    return next((file for file in candidates if file.is_file()), None)


def _gate(entry: object, where: str) -> Gate:
    keys = _mapping(entry, where, ("types", "stacks", "fail_on"))
    word = str(keys.get("fail_on") or "").strip().lower()
    if word not in tuple(Effect):
        raise ToolError(f"{where}.fail_on must be one of {', '.join(Effect)}.")
    types, stacks = (_texts(keys.get(key, "*"), f"{where}.{key}") for key in ("types", "stacks"))
    for key, patterns in (("types", types), ("stacks", stacks)):
        if not patterns:
            raise ToolError(f"{where}.{key} is empty, so it matches nothing. Leave it out to match all.")
        if any("," in pattern or " " in pattern for pattern in patterns):
            raise ToolError(f"{where}.{key} has several patterns in one string. Write them as a list: [a, b].")
    if any("/" in pattern for pattern in stacks):
        raise ToolError(f"{where}.stacks has a /, which matches no stack. Give the stack's name alone.")
    if partial := [pattern for pattern in types if "*" not in pattern and pattern.count(":") != 2]:
        raise ToolError(f"{where}.types has {partial[0]}, which is not a full type token. Complete it, or add a *.")
    for key, patterns, shape in (("types", types, _TYPE_PATTERN), ("stacks", stacks, _STACK_PATTERN)):
        if odd := [pattern for pattern in patterns if not shape.fullmatch(pattern)]:
            raise ToolError(f"{where}.{key} has {odd[0]}, which matches nothing. Use Pulumi's names, with * or ?.")
    return Gate(Effect(word), types, stacks)


def _check_types(gate: Sequence[Gate], catalog: Catalog, file: Path) -> None:
    for index, entry in enumerate(gate):
        for pattern in entry.types:
            if advice := type_patterns.advice_if_mistaken(pattern, catalog):
                raise ToolError(
                    f"{file}: gate[{index}].types has {pattern}, which matches no known type. {advice} "
                    "If it is right, list the type in a catalog file."
                )


def _mapping(value: object, where: str, keys: Sequence[str]) -> dict[str, object]:
    choices = ", ".join(keys)
    if not isinstance(value, dict):
        raise ToolError(f"{where} must be a mapping with the keys {choices}.")
    if unknown := [key for key in value if key not in keys]:
        raise ToolError(f"{where} has the unknown key {unknown[0]!r}. Use {choices}.")
    return value


def _texts(value: object, where: str) -> tuple[str, ...]:
    """One text stands for a list of one."""
    entries = value if isinstance(value, list) else [value]
    if not all(isinstance(entry, str) and entry.strip() for entry in entries):
        raise ToolError(
            f"{where} must be a string or a list of strings. Put quotes around a number, or a word such as no."
        )
    return tuple(str(entry).strip() for entry in entries)
