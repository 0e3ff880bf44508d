"""The Catalog: a value that is read from files, checked, and passed to whoever needs a fact."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, get_args

from ..common import paths
from ..common.errors import ToolError
from .conditions import Case
from .model import Holds, ResourceType

_MERGED_BY_KEY = ("fields", "blocks", "aspects", "watched")
_OF_THE_FILE = ("types", "others", "labels", "other_cases", "attachments")


class CatalogError(ToolError):
    """Names the file, the entry and what is wrong with it."""


@dataclass(frozen=True)
class _Draft:
    """A type as its file has it. It is checked on first use, so a large catalog costs a small program little."""

    source: str
    token: str
    facts: Mapping[str, Any]

    @cached_property
    def checked(self) -> ResourceType:
        from pydantic import ValidationError

        facts = {**self.facts, "token": self.token}
        for key in ("fields", "blocks"):
            if isinstance(facts.get(key), dict):
                facts[key] = {paths.parse(str(path)): entry for path, entry in facts[key].items()}
        try:
            resource_type: ResourceType = _validator().validate_python(facts)
        except ValidationError as error:
            problems = "".join(f"\n  - {self._problem(detail)}" for detail in error.errors()[:10])
            raise CatalogError(f"{self.source} has a bad entry for {self.token}:{problems}") from None
        return resource_type

    def _problem(self, detail: Mapping[str, Any]) -> str:
        keys = {str(paths.parse(str(path))): path for key in ("fields", "blocks") for path in _keys(self.facts, key)}
        where = ".".join(str(keys.get(step, step)) for step in detail["loc"])
        is_extra = detail["type"] == "unexpected_keyword_argument"
        reason = _not_known(detail["loc"][-1]) if is_extra else detail["msg"].removeprefix("Value error, ")
        return f"{where}: {reason}." if where else f"{reason}."

    def amended(self, other: "_Draft") -> "_Draft":
        facts = {**self.facts, **other.facts}
        for key in _MERGED_BY_KEY:
            if isinstance(self.facts.get(key), dict) and isinstance(other.facts.get(key), dict):
                facts[key] = {**self.facts[key], **other.facts[key]}
        return _Draft(other.source, self.token, facts)

    def lent(self, source: str, token: str) -> "_Draft":
        """For a type that is `like` this one. What was measured here is only read there."""
        fields = {
            path: {**entry, "how": "read" if entry["how"] == "measured" else entry["how"]}
            for path, entry in self.facts["fields"].items()
        }
        return _Draft(
            source,
            token,
            {key: self.facts[key] for key in ("blocks", "cases") if key in self.facts} | {"fields": fields},
        )


@dataclass(frozen=True)
class _Cases:
    """Those of a type that is only listed, which are checked on first use too."""

    source: str
    token: str
    entries: list[object]

    @cached_property
    def checked(self) -> list[Case]:
        from pydantic import TypeAdapter, ValidationError

        try:
            return TypeAdapter(list[Case]).validate_python(self.entries)
        except ValidationError as error:
            problem = _Draft(self.source, self.token, {})._problem(error.errors()[0])
            raise CatalogError(f"{self.source} has a bad case for {self.token}: {problem}") from None


@dataclass(frozen=True, eq=False)
class Catalog(Mapping[str, ResourceType]):
    """Resource types by Pulumi's type token."""

    _drafts: Mapping[str, _Draft] = field(default_factory=dict)
    _others: Mapping[str, Holds] = field(default_factory=dict)
    _labels: Mapping[str, list[str]] = field(default_factory=dict)
    _cases: Mapping[str, _Cases] = field(default_factory=dict)
    _attachments: frozenset[str] = frozenset()

    __hash__ = object.__hash__

    def __getitem__(self, token: str) -> ResourceType:
        return self._drafts[token].checked

    def __contains__(self, token: object) -> bool:
        return token in self._drafts

    def __iter__(self) -> Iterator[str]:
        return iter(self._drafts)

    def __len__(self) -> int:
        return len(self._drafts)

    def holds(self, token: str) -> Holds | None:
        """What a resource of the type holds, which is known for many more types than are described."""
        return self[token].holds if token in self else self._others.get(token)

    def cases(self, token: str) -> Sequence[Case]:
        """A type that is only listed can have some too."""
        if token in self:
            return self[token].cases
        return self._cases[token].checked if token in self._cases else ()

    def serves_a_machine(self, token: str) -> bool:
        """Whether it is an attachment or an address, without which a machine lacks its disk or its traffic."""
        return self[token].kind in ("link", "address") if token in self else token in self._attachments

    def known_types(self) -> list[str]:
        """Those that are described, and those that are only listed."""
        return [*self._drafts, *self._others]

    def is_plain_update(self, token: str, path: paths.Path = ()) -> bool:
        """For a type that is only listed. New labels can make a service start its machines again, but lose no data."""
        holds = None if token in self else self._others.get(token)
        return holds == "neither" or (holds == "data" and bool(path) and path[0] in self._labels.get(token, []))

    def aspect_names(self) -> dict[str, list[str]]:
        """The aspects of each type, read without the cost of checking every type."""
        return {token: _keys(draft.facts, "aspects") for token, draft in self._drafts.items()}

    def merged(self, source: str, document: object) -> "Catalog":
        """This catalog with a user's file on top, which is checked at once. It can add to a type that is here."""
        merged = self._with(source, document)
        for token in _keys(document, "types"):
            merged[token]
        for token in _keys(document, "other_cases"):
            merged.cases(token)
        return merged

    def _with(self, source: str, document: object) -> "Catalog":
        if not isinstance(document, dict) or not document.keys() & {"types", "others"}:
            raise CatalogError(f"{source} must be a mapping with `types`, `others` or both.")
        for_all = {key: value for key, value in document.items() if key not in _OF_THE_FILE}
        if strange := sorted(map(str, for_all.keys() - ResourceType.__dataclass_fields__.keys())):
            raise CatalogError(f"{source}: {strange[0]} {_not_known(strange[0])}.")
        drafts, others, labels = dict(self._drafts), dict(self._others), dict(self._labels)
        own_labels, attachments = (_list(source, document, key) for key in ("labels", "attachments"))
        for token, facts in _section(source, document, "types", dict).items():
            draft = _Draft(source, token, {**for_all, **facts})
            if like := facts.get("like"):
                if not (isinstance(like, str) and like in self):
                    raise CatalogError(f"{source}: {token} is `like` {like}, which no earlier file describes.")
                draft = self._drafts[like].lent(source, token).amended(draft)
            drafts[token] = drafts[token].amended(draft) if token in drafts else draft
        for holds, tokens in _section(source, document, "others", list).items():
            if holds not in get_args(Holds):
                raise CatalogError(f"{source}: others.{holds} must be one of {', '.join(get_args(Holds))}.")
            others |= dict.fromkeys(map(str, tokens), holds)
            if holds == "data":
                labels |= dict.fromkeys(map(str, tokens), own_labels)
        listed = _section(source, document, "other_cases", list)
        cases = {**self._cases, **{token: _Cases(source, token, entries) for token, entries in listed.items()}}
        return Catalog(drafts, others, labels, cases, self._attachments | set(map(str, attachments)))


def data_files() -> list[Path]:
    return sorted(Path(__file__).with_name("data").glob("*/*.json"))


@cache
def builtin() -> Catalog:
    catalog = Catalog()
    for file in data_files():
        catalog = catalog._with(f"{file.parent.name}/{file.name}", json.loads(file.read_bytes()))
    return catalog


@cache
def _validator() -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(ResourceType)


def _not_known(key: str) -> str:
    step = ". Remove it, and lower the rule or waive the finding in the pack's config"
    return f"is not a known key{step if key in ('advisory', 'advisory_fields') else ''}"


def _keys(document: object, key: str) -> list[str]:
    section = paths.children(document).get(key)
    return list(section) if isinstance(section, dict) else []


def _list(source: str, document: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(entries := document.get(key, []), list):
        raise CatalogError(f"{source}: `{key}` must be a list.")
    return entries


def _section(source: str, document: dict[str, Any], key: str, entry: type) -> dict[Any, Any]:
    section = document.get(key, {})
    if not isinstance(section, dict):
        raise CatalogError(f"{source}: `{key}` must be a mapping.")
    for name, value in section.items():
        if not isinstance(value, entry):
            raise CatalogError(f"{source}: {key}.{name} must be a {'mapping' if entry is dict else 'list'}.")
    return section
