"""The pack's config: its shape, and the mistakes that its schema cannot refuse."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from ..catalog import Catalog
from ..catalog.fields import Entry
from ..common import documents
from ..common.errors import ToolError
from ..common.words import Intent
from . import exceptions
from .rules import REQUIRED_INTENT, RULES, Level, Rule
from .waivers import Waiver

_LEVEL_KEY = "enforcementLevel"


@dataclass(frozen=True)
class Demand(Entry):
    aspect: str
    intent: Intent
    stacks: str = "*"
    types: str = "*"

    def tokens(self, catalog: Catalog) -> list[str]:
        """The types that it names and that have its aspect."""
        return [token for token in _types_with(self.aspect, catalog) if fnmatchcase(token, self.types)]


@dataclass(frozen=True)
class RuleConfig:
    level: Level
    waivers: Sequence[Waiver] = ()
    require: Sequence[Demand] = ()
    unknown_keys: Sequence[str] = ()


@dataclass(frozen=True)
class Config:
    rules: Mapping[str, RuleConfig] = field(default_factory=lambda: {r.name: RuleConfig(r.level) for r in RULES})
    unknown_rules: Sequence[str] = ()
    excepted: exceptions.Exceptions = field(default_factory=dict)
    """Only for the audit: a running pack leaves them to the engine."""

    @property
    def is_strict(self) -> bool:
        return any(own.level == "mandatory" for own in self.rules.values())

    @classmethod
    def of(cls, document: Mapping[str, object], source: str = "The pack's config") -> "Config":
        """Reads it as the engine does: a level or an object for each rule, and a level for `all`."""
        for_all = _as_object(document.get("all", {})).get(_LEVEL_KEY)
        rules = {}
        for rule in RULES:
            given = {_LEVEL_KEY: for_all or rule.level} | _as_object(document.get(rule.name, {}))
            rules[rule.name] = _rule_config(rule, given, source)
        return cls(rules, [key for key in document if key not in (*rules, "all", "environments")])

    @classmethod
    def read(cls, file: Path) -> "Config":
        document, section = documents.read_json(file), None
        if isinstance(document, dict) and isinstance(document.get("version"), int | float):
            if document["version"] != 2:
                raise ToolError(f"{file} has a version that is not known. Pulumi reads version 2, or a file with none.")
            document, section = document.get("policies") or {}, document.get("exceptions")
        if not isinstance(document, dict):
            raise ToolError(f"{file} must be a JSON object with a key for each rule that it sets.")
        config = cls.of(document, str(file))
        if config.unknown_rules:
            raise ToolError(f"{file} {no_such_rule(config.unknown_rules[0])}")
        return replace(config, excepted=exceptions.read(section, str(file)))

    def mistakes(self, rule: Rule, catalog: Catalog) -> Iterator[str]:
        """What would leave a part of the rule's config unenforced."""
        own = self.rules[rule.name]
        for key in own.unknown_keys:
            yield f"has the unknown key {key!r}. Use {' or '.join(keys_of(rule))}."
        for demand in own.require:
            if not demand.tokens(catalog):
                able = ", ".join(_types_with(demand.aspect, catalog))
                advice = f"Make `types` match one of: {able}" if able else "Remove the entry"
                yield f"requires an intent for {demand.aspect}, but no matching type has that aspect. {advice}."
            if "/" in demand.stacks:
                yield "has a / in `stacks`, which matches no stack. Give the stack's name alone."


def no_such_rule(name: str) -> str:
    if name == "newly-covered":
        step = 'Remove it: every rule now holds for every type. To only be warned, set "all": "advisory".'
    elif name == "exceptions":
        step = 'Pulumi reads exceptions only beside "version": 2, with the rules under "policies".'
    else:
        step = f"Use one of: all, {', '.join(rule.name for rule in RULES)}."
    return f"names {name!r}, which is not a rule. {step}"


def keys_of(rule: Rule) -> list[str]:
    return ["waivers", "require"] if rule.name == REQUIRED_INTENT else ["waivers"]


def _types_with(aspect: str, catalog: Catalog) -> list[str]:
    return [token for token, names in catalog.aspect_names().items() if aspect in names]


def _as_object(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {_LEVEL_KEY: value}


def _rule_config(rule: Rule, given: Mapping[str, object], source: str) -> RuleConfig:
    # No rule can mend a resource, and the engine takes what is left unmended for mandatory.
    level = "mandatory" if given[_LEVEL_KEY] == "remediate" else given[_LEVEL_KEY]
    if given.keys() == {_LEVEL_KEY} and level == rule.level:
        return RuleConfig(rule.level)
    from pydantic import TypeAdapter, ValidationError

    values = {key: given[key] for key in keys_of(rule) if key in given}
    unknown = sorted(given.keys() - values.keys() - {_LEVEL_KEY})
    try:
        return TypeAdapter(RuleConfig).validate_python({"level": level, "unknown_keys": unknown, **values})
    except ValidationError as error:
        detail = error.errors()[0]
        where = ".".join(_LEVEL_KEY if step == "level" else str(step) for step in detail["loc"])
        reason = "is not a known key" if detail["type"] == "unexpected_keyword_argument" else detail["msg"]
        raise ToolError(
            f"{source} has a bad entry at {rule.name}.{where}: {reason.removeprefix('Value error, ')}."
        ) from None
