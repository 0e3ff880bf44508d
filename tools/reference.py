"""Writes the tables of arguments and outputs in docs/, from the components' own types and docstrings.

It also writes the copy of the rules page that the package and the pack carry.
"""

import re
import typing
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from types import NoneType, UnionType
from typing import Any

import pulumi
from pulumi.provider.experimental.analyzer import Analyzer

from pulumi_onchange.common import paths
from pulumi_onchange.component.base import Component
from pulumi_onchange.component.shapes import members_of
from pulumi_onchange.ibm.landing_zone import LandingZoneArgs, LandingZoneVsi
from pulumi_onchange.ibm.vsi_set_args import VsiSettings
from pulumi_onchange.openstack.slurm_cluster_args import ControlNode, NodeGroup, NodeSettings, SlurmClusterArgs
from pulumi_onchange.plugin import COMPONENTS, docstring
from pulumi_onchange.policy import page as rules_page

from .workbench import ROOT

_HEADING = "## Arguments\n"
_NOTICE = "<!-- From here on, `python -m tools.reference` writes this page. -->\n"
_COPY_NOTICE = "<!-- `python -m tools.reference` writes this copy of docs/reference/rules.md. -->\n"
_KEY = "An argument marked * is required. What is in *italics* can be an Output or a secret.\n"
_OVERRIDING = (ControlNode, NodeGroup)
_LIKE_COMPUTE = ("login", "additional_nodegroups")
_ANALYZER = Analyzer("onchange")


def pages() -> Iterator[tuple[Path, str]]:
    """Each page as it should be: its own text, then the tables."""
    tables = {"landing-zone": _arguments(LandingZoneArgs)}
    for component in COMPONENTS:
        shape = typing.get_type_hints(component.__init__)["args"]
        tables[paths.snake(component.__name__).replace("_", "-")] = _arguments(shape) + _outputs(component)
    for name, text in tables.items():
        page = ROOT / "docs" / "reference" / f"{name}.md"
        yield page, f"{page.read_text().partition(_HEADING)[0]}{_HEADING}{_NOTICE}\n{_KEY}\n{text}"
    yield rules_page.FILE, _COPY_NOTICE + _standing_alone((ROOT / "docs" / "reference" / "rules.md").read_text())


def _standing_alone(text: str) -> str:
    """A pack has no other page to link to."""
    return re.sub(r"\[([^][]+)\]\([^#)][^)]*\)", r"\1", text)


def _arguments(shape: Any) -> str:
    rows = list(_rows(shape, ""))
    own = [f"| {name} | {kind} | {meaning} |\n" for name, kind, meaning in rows if not _is_passed_on(meaning)]
    text = "| Argument | Type | Meaning |\n|---|---|---|\n" + "".join(own)
    if passed_on := [row for row in rows if _is_passed_on(row[2])]:
        text += f"\n{passed_on[0][2].rstrip('.')}: {', '.join(name for name, *_ in passed_on)}.\n"
    return text


def _is_passed_on(meaning: str) -> bool:
    return meaning.startswith("As in ") and meaning.count(" ") == 2


def _rows(shape: Any, prefix: str) -> Iterator[tuple[str, str, str]]:
    members = members_of(shape)
    for key in sorted(members, key=lambda key: not members[key][1]):
        if shape is LandingZoneVsi and key in members_of(VsiSettings):
            continue
        if prefix and key in members_of(NodeSettings) and shape in _OVERRIDING:
            continue
        hint, required = members[key]
        yield f"`{prefix}{key}`" + " *" * required, _kind(hint), docstring(_ANALYZER, shape, key) or ""
        steps: dict[object, str] = {list: "[]", dict: ".<key>"}
        step = steps.get(typing.get_origin(hint), "")
        inner = typing.get_args(hint)[-1] if step else hint
        if typing.is_typeddict(inner) and not (shape is SlurmClusterArgs and key in _LIKE_COMPUTE):
            yield from _rows(inner, f"{prefix}{key}{step}.")


def _kind(hint: Any) -> str:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, UnionType):
        plain = _kind(parts[0]) + " or None" * (NoneType in parts)
        return (
            f"*{plain.replace('*', '')}*"
            if any(getattr(part, "__origin__", None) is pulumi.Output for part in parts)
            else plain
        )
    if origin:
        return f"{origin.__name__} of {_kind(parts[-1])}"
    if hint is Any or typing.is_typeddict(hint):
        return "any" if hint is Any else "object"
    return "str" if issubclass(hint, Enum) else str(hint.__name__)


def _outputs(component: type) -> str:
    hints = component.__annotations__ | Component.__annotations__
    names = [name for name, hint in hints.items() if getattr(hint, "__origin__", None) is pulumi.Output]
    rows = (f"| `{name}` | {docstring(_ANALYZER, component, name)} |\n" for name in names)
    return "\n## Outputs\n\n| Output | Meaning |\n|---|---|\n" + "".join(rows)


if __name__ == "__main__":
    for file, content in pages():
        file.write_text(content)
