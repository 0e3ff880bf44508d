"""The inputs and outputs of a type, read from the source of its installed Python SDK.

The source is searched as text, because importing one module of a large SDK takes seconds.
"""

import json
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

from ..common import paths

_GETTER = re.compile(r'@pulumi\.getter(?:\(name="(.+)"\))?\n(?:\s+@.*\n)*\s+def (\w+)\(self\) -> (.+):\n')
_CLASS_NAME = re.compile(r"'(?:_([\w.]+)\.)?outputs\.(\w+)'")
_SCALARS: dict[str, "Form"] = {"str": "text", "int": "number", "float": "number", "bool": "flag"}

Form = Literal["text", "number", "flag", "list", "map", "object", "any"]


@dataclass(frozen=True)
class Shape:
    """A type annotation of a generated SDK."""

    annotation: str
    sdk: Path
    module: Path

    @property
    def optional(self) -> bool:
        return self.annotation.startswith("Optional[")

    @property
    def _bare(self) -> str:
        return _inside("Optional", self.annotation)

    @property
    def form(self) -> Form:
        if self._bare.startswith(("Sequence[", "Mapping[")):
            return "list" if self._bare.startswith("Sequence[") else "map"
        if _CLASS_NAME.fullmatch(self._bare):
            return "object"
        return _SCALARS.get(self._bare.rpartition(".")[2], "any")

    @property
    def entry(self) -> "Shape":
        return Shape(_inside("Sequence", self._bare), self.sdk, self.module)

    @property
    def members(self) -> Mapping[str, "Shape"]:
        if not (named := _CLASS_NAME.fullmatch(self._bare)):
            return {}
        module = self.sdk.joinpath(*named[1].split(".")) if named[1] else self.module
        return _members(self.sdk, module, named[2])


@dataclass(frozen=True)
class Outline:
    """Empty where the SDK is not installed."""

    inputs: frozenset[str] = frozenset()
    outputs: Mapping[str, Shape] = field(default_factory=dict)


@cache
def installed() -> Mapping[str, Path]:
    """The folder of each provider's SDK, by its Pulumi package."""
    found = {}
    for folder in reversed(sys.path):
        for file in Path(folder).glob("pulumi_*/pulumi-plugin.json"):
            plugin = json.loads(file.read_bytes())
            if plugin.get("resource") and "parameterization" not in plugin:
                found[plugin["name"]] = file.parent
    return found


@cache
def outline(token: str) -> Outline:
    """Of a resource type, or of what a function returns."""
    package, module, name = token.split(":")
    if package not in installed():
        return Outline()
    sdk = installed()[package]
    for file in _likely_files(sdk, module, name):
        if f"'{token}'" in (source := file.read_text(encoding="utf-8")):
            arguments = _class_source(source, rf"{name}(?:Init)?Args")
            own = _class_source(source, name if arguments else r"Get\w+Result")
            return Outline(frozenset(_getters(arguments, sdk, file.parent)), _getters(own, sdk, file.parent))
    return Outline()


def _likely_files(sdk: Path, module: str, name: str) -> Iterator[Path]:
    """The file named for the type comes first. A module that is a Python keyword has a trailing underscore."""
    first = module.partition("/")[0]
    for folder in [sdk] if first == "index" else [sdk / module, sdk / first, sdk / f"{first}_"]:
        files = (file for file in folder.glob("[!_]*.py") if file.stem != "outputs")
        yield from sorted(files, key=lambda file: file.stem not in (name, paths.snake(name)))


@cache
def _members(sdk: Path, module: Path, name: str) -> Mapping[str, Shape]:
    return _getters(_class_source(_output_types(module), name), sdk, module)


@lru_cache(maxsize=8)
def _output_types(module: Path) -> str:
    file = module / "outputs.py"
    return file.read_text(encoding="utf-8") if file.exists() else ""


def _class_source(source: str, name: str) -> str:
    if not (start := re.search(rf"\nclass {name}[(:]", source)):
        return ""
    end = source.find("\nclass ", start.end())
    return source[start.end() : end if end > 0 else None]


def _getters(source: str, sdk: Path, module: Path) -> dict[str, Shape]:
    return {
        wire_name or name: Shape(_inside("pulumi.Output", annotation), sdk, module)
        for wire_name, name, annotation in _GETTER.findall(source)
    }


def _inside(wrapper: str, annotation: str) -> str:
    return annotation[len(wrapper) + 1 : -1] if annotation.startswith(f"{wrapper}[") else annotation
