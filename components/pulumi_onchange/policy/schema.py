"""The JSON schema of each rule's config, which the engine checks before the pack sees it."""

from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from ..catalog import Catalog
from .config import Demand
from .waivers import Waiver


class _Strict(GenerateJsonSchema):
    """No text is blank, and an optional key is left out and never null."""

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "string", "pattern": r"\S"}

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    nullable_schema = default_schema


def properties(catalog: Catalog) -> dict[str, dict[str, object]]:
    """Each key that the config of some rule can have."""
    waiver, demand = (TypeAdapter(entry).json_schema(schema_generator=_Strict) for entry in (Waiver, Demand))
    aspects = sorted({name for names in catalog.aspect_names().values() for name in names})
    # The engine nests each property in a schema of its own, where a reference would not resolve.
    demand["properties"] |= {"aspect": {"enum": aspects}, "intent": {"enum": demand.pop("$defs")["Intent"]["enum"]}}
    return {"waivers": {"type": "array", "items": waiver}, "require": {"type": "array", "items": demand}}
