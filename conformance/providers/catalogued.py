"""Pairs the catalog's paths with Terraform's."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pulumi_onchange.catalog import builtin
from pulumi_onchange.catalog.model import ResourceType
from pulumi_onchange.common import paths
from pulumi_onchange.common.paths import Path

from .schema import Values


def resource_types(kind: str) -> list[ResourceType]:
    """Pulumi can have two names for one of Terraform's types."""
    return [facts for facts in builtin().values() if facts.terraform == kind]


def spelling(path: Path | str) -> str:
    """What a path has in common in both: the bridge joins words, and makes the name of a list plural."""
    steps = path.split(".") if isinstance(path, str) else [str(step) for step in path if step != "*"]
    # Both sides pass through here, so `addre` does no harm.
    return ".".join(step.replace("_", "").lower().rstrip("eisy") for step in steps)


@dataclass(frozen=True)
class Names:
    facts: ResourceType

    @cached_property
    def _paths(self) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for path, field in self.facts.fields.items():
            key = field.terraform or spelling(path)
            assert key not in found, f"Two fields of {self.facts.token} have the Terraform path {key}."
            found[key] = path
        return found

    @cached_property
    def _blocks(self) -> dict[str, Path]:
        """Each by its spelling, and with a last `*` where Pulumi has it as a list."""
        found = {}
        for key, path in self._paths.items():
            names = spelling(key).split(".")
            starts = [index for index, step in enumerate(path) if step != "*"]
            for depth in range(1, len(starts)):
                found[".".join(names[:depth])] = path[: starts[depth]]
        return found

    def field(self, path: str) -> Path | None:
        return self._paths.get(path) or self._paths.get(spelling(path))

    def block(self, path: str) -> Path | None:
        return self._blocks.get(spelling(path))

    def inputs(self, program: Values, prefix: str = "") -> dict[str, Any]:
        """A Terraform program, as Pulumi has it."""
        inputs = {}
        for name, value in program.items():
            if field := self.field(prefix + name):
                inputs[str(field[-1])] = value
            elif value and (block := self.block(prefix + name)):
                entries = [self.inputs(entry, f"{prefix}{name}.") for entry in value]
                inputs |= {str(block[-2]): entries} if block[-1] == "*" else {str(block[-1]): entries[0]}
        return inputs

    def label(self, path: Path) -> str:
        """Like `Instance.networks[*].port`."""
        return f"{self.facts.token.rpartition(':')[2]}.{paths.show(path)}"
