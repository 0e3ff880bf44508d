"""Everything that the sandbox knows of one resource type."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..catalog import Catalog
from ..catalog.model import ResourceType
from ..common import paths
from ..common.paths import Path
from . import providers
from .behaviour import Behaviour
from .outlines import Outline, outline


@dataclass(frozen=True)
class StandIn:
    facts: ResourceType | None
    behaviour: Behaviour
    outline: Outline

    @classmethod
    def of(cls, token: str, catalog: Catalog) -> "StandIn":
        cloud = providers.of(token)
        return cls(catalog.get(token), cloud.behaviours.get(token, cloud.ordinary), outline(token))

    @property
    def is_guess(self) -> bool:
        """Whether nothing says which changes replace it."""
        return not (self.facts or self.behaviour.replaced_by)

    @property
    def name_input(self) -> str:
        return self.facts.name_input if self.facts else "name"

    @cached_property
    def defaults(self) -> Mapping[Path, Any]:
        fields = self.facts.fields if self.facts else {}
        own = {paths.parse(path): value for path, value in self.behaviour.defaults.items()}
        return {path: field.default for path, field in fields.items() if field.default} | own

    @cached_property
    def mirrors(self) -> Mapping[str, list[str]]:
        return {
            key: [output for output in outputs if output in self.outline.outputs]
            for key, outputs in self.behaviour.mirrors.items()
            if key in self.outline.inputs
        }

    def is_input(self, path: Path) -> bool:
        if paths.show(paths.general(path)) in self.behaviour.only_read:
            return False
        if any(path[0] in outputs for outputs in self.mirrors.values()):
            return False
        if self.facts and (self.facts.fields_at(path) or not self.facts.partial):
            return bool(self.facts.fields_at(path))
        if self.outline.inputs:
            return path[0] in self.outline.inputs
        return path[0] not in ("id", *((self.name_input, *self.facts.outputs) if self.facts else ()))
