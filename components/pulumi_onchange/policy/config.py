"""The pack's config: its JSON schema, and waivers."""

from datetime import date
from fnmatch import fnmatchcase
from typing import Any

from .. import catalog
from ..catalog.words import Intent
from .rules import Config, Rule
from .subject import Subject


def _list_of(required: list[str], **properties: dict[str, Any]) -> dict[str, Any]:
    entry = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    return {"type": "array", "items": entry}


def schema(rule: Rule) -> dict[str, dict[str, Any]]:
    """The properties of one rule's config."""
    text = {"type": "string", "pattern": r"\S"}
    day = {"type": "string", "format": "date"}
    properties = {"waivers": _list_of(["resource", "reason"], resource=text, reason=text, expires=day)}
    if rule.name == "required-intent":
        aspects = sorted({name for known in catalog.types().values() for name in known.aspects})
        properties["require"] = _list_of(
            ["aspect", "intent"],
            stacks=text,
            types=text,
            aspect={"enum": aspects},
            intent={"enum": [intent.value for intent in Intent]},
        )
    return properties


def violations(rule: Rule, it: Subject, config: Config, today: date) -> list[str]:
    """The rule's messages for a resource, less those that a waiver covers. A waiver holds on its last day."""
    findings = list(rule.find(it, config))
    if not findings:
        return []
    ends = [
        waiver.get("expires", date.max.isoformat())
        for waiver in config.get("waivers", ())
        if any(waiver["resource"] == text or fnmatchcase(text, waiver["resource"]) for text in (it.name, it.urn))
    ]
    if ends and max(ends) >= today.isoformat():
        return []
    lapsed = f" Its waiver expired on {max(ends)}." if ends else ""
    return [f"{it.name}: {finding}{lapsed}" for finding in findings]
