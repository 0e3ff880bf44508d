"""Reads a state of Terraform or OpenTofu, and gives each value the name that Pulumi has for it."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from ..catalog import Catalog
from ..catalog.model import ResourceType
from ..common import paths
from ..common.paths import Path
from ..pulumi_io import ReadError
from .secrets import Masked
from .source_state import Found

VERSION = 4
_PULL = "`tofu state pull` or `terraform state pull`"
_MODULE = re.compile(r'module\.([\w-]+)(?:\[("(?:[^"\\]|\\.)*"|\d+)\])?')
_PROVIDER = re.compile(r'(?:(module\..*?)\.)?provider(?:\["[^"]*"\]|\.[\w-]+)(?:\.(.*))?')
_IDENTIFIER = re.compile(r"[\w-]+")


def matches(document: object) -> bool:
    return bool(paths.children(document).keys() & {"lineage", "terraform_version", "encrypted_data"})


def read(name: str, document: Mapping[str, Any], catalog: Catalog) -> Iterator[Found]:
    if "encrypted_data" in document:
        raise ReadError(f"{name} is encrypted. Run `tofu state pull` with its key, and give the output as `-`.")
    if "format_version" in document:
        raise ReadError(f"{name} is the output of `show -json`, and not a state. Get the state with {_PULL}.")
    if document.get("version") != VERSION:
        version = json.dumps(document.get("version"))[:20]
        raise ReadError(
            f"{name} has the format version {version}, and only {VERSION} is known. "
            f"{_PULL} gives an older state in that format."
        )
    tokens = {catalog[token].terraform: token for token in catalog if not token.startswith("aws:")}
    for resource in document["resources"]:
        token = tokens.get(resource["type"])
        for instance in resource["instances"]:
            yield _found(resource, instance, catalog[token] if token else None)


def sensitive_outputs(document: Mapping[str, Any]) -> list[Masked]:
    return [Masked(own.get("value")) for own in (document.get("outputs") or {}).values() if own.get("sensitive")]


def _found(resource: Mapping[str, Any], instance: Mapping[str, Any], facts: ResourceType | None) -> Found:
    kind, name, is_managed = resource["type"], resource["name"], resource["mode"] == "managed"
    if not (_IDENTIFIER.fullmatch(kind) and _IDENTIFIER.fullmatch(name)):
        raise ValueError("a resource's type or name is not an identifier")
    module = [(own, str(json.loads(key)) if key else "") for own, key in _MODULE.findall(resource.get("module", ""))]
    own = f"{'' if is_managed else 'data.'}{kind}.{name}"
    index = f"[{json.dumps(instance['index_key'], ensure_ascii=False)}]" if "index_key" in instance else ""
    attributes = dict(instance.get("attributes") or {})
    for marks in instance.get("sensitive_attributes") or ():
        _mask(attributes, [mark["value"] if mark["type"] == "get_attr" else mark["value"]["value"] for mark in marks])
    if kind == "random_password":
        # An older state has no mark on what only the provider's schema calls sensitive.
        _mask(attributes, ["result"])
    flaws = {
        "status": "it is tainted, so the next apply would replace it",
        "deposed": "it is deposed, so the next apply would destroy it",
    }
    return Found(
        ".".join(filter(None, (resource.get("module"), own))) + index,
        facts.token if facts else kind,
        _renamed(facts, attributes, ()) if facts else attributes,
        name,
        str(instance.get("index_key", "")),
        tuple(module),
        "".join(f"module.{step}." for step, _ in module) + own,
        # Under OpenTofu's provider `for_each`, each instance names its own.
        _provider_name(instance.get("provider") or resource.get("provider", "")),
        is_managed,
        next((flaw for key, flaw in flaws.items() if instance.get(key)), ""),
    )


def _provider_name(address: str) -> str:
    """Such as `by_region["north"]`, after the module that configures it. Empty for the root's default."""
    parts = _PROVIDER.fullmatch(address)
    return ".".join(filter(None, parts.groups())) if parts else address


def _mask(holder: Any, steps: list[Any]) -> None:
    """An entry of a set is named by its value, so the whole set is masked."""
    members, step = paths.children(holder), steps[0] if steps else None
    for key in members if not isinstance(step, str | int) else [step] if step in members else ():
        member, rest = members[key], steps[1:] if key == step else []
        # A block stands in a list and has the schema's keys. The keys of a map are as secret as its values.
        is_whole_map = isinstance(member, dict) and isinstance(holder, dict) and not rest
        if isinstance(member, dict | list) and not is_whole_map:
            _mask(member, rest)
        elif member and not isinstance(member, bool | Masked):
            holder[key] = Masked(member)


def _renamed(facts: ResourceType, value: Any, at: Path) -> Any:
    """Pulumi has one object where Terraform has a list of at most one, and gives other lists plural names."""
    if at and facts.field_at(at):
        return value
    if isinstance(value, list):
        if facts.fields_at(at) and not facts.fields_at((*at, "*")):
            return _renamed(facts, value[0], at) if value else None
        return [_renamed(facts, entry, (*at, "*")) for entry in value]
    if not isinstance(value, dict):
        return value
    names = _wire_names(facts, at)
    renamed = {names.get(key) or paths.camel(key): member for key, member in value.items()}
    return {key: _renamed(facts, member, (*at, key)) for key, member in renamed.items()}


@cache
def _wire_names(facts: ResourceType, at: Path) -> dict[str, str]:
    exact, singular = {}, {}
    for path, leaf in facts.fields.items():
        if path[: len(at)] == at and len(path) > len(at):
            name, depth = str(path[len(at)]), sum(step != "*" for step in at)
            steps = (leaf.terraform or "").split(".")
            is_spelt_out = leaf.terraform and len(steps) == sum(step != "*" for step in path)
            exact[steps[depth] if is_spelt_out else paths.snake(name)] = name
            singular[re.sub("ies$", "y", paths.snake(name)).removesuffix("s")] = name
    return singular | exact
