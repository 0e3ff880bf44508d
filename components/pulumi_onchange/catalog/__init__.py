"""The effect of every input of every resource type that we know. Plain Python, with no SDK."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from . import paths
from .model import Aspect, Block, Field, ResourceType, Selector
from .words import Effect


@cache
def types() -> dict[str, ResourceType]:
    known = {}
    for file in sorted(files(__name__).iterdir(), key=lambda file: file.name):
        if file.name.endswith(".json"):
            cloud = json.loads(file.read_bytes())
            for token, facts in cloud.pop("types").items():
                known[token] = _resource_type(token, {**cloud, **facts})
    return known


def _resource_type(token: str, facts: dict[str, Any]) -> ResourceType:
    facts["fields"] = {
        paths.parse(path): Field(**{**field, "effect": Effect(field["effect"])})
        for path, field in facts["fields"].items()
    }
    facts["blocks"] = {paths.parse(path): _block(**block) for path, block in facts.get("blocks", {}).items()}
    facts["aspects"] = {name: _aspect(**aspect) for name, aspect in facts.get("aspects", {}).items()}
    for key in ("exclusive", "cloud_owned", "deletes_data"):
        facts[key] = [Selector(**selector) for selector in facts.get(key, [])]
    return ResourceType(token, **facts)


def _block(terraform: str | None = None, **effects: str | None) -> Block:
    return Block(terraform=terraform, **{edit: Effect(effect) for edit, effect in effects.items() if effect})


def _aspect(paths: list[Any], ignore: list[str] | None = None, one_value: bool = False) -> Aspect:
    carriers = [Selector(path) if isinstance(path, str) else Selector(**path) for path in paths]
    return Aspect(carriers, ignore or [carrier.path for carrier in carriers], one_value)
