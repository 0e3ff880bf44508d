"""Waivers, which let a finding pass for a reason."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase

from ..catalog.fields import Entry
from ..common import waiver_line


@dataclass(frozen=True)
class Waiver(Entry):
    resource: str
    reason: str
    expires: date | None = None
    """The last day on which it holds."""

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise ValueError("a waiver needs a reason")

    def covers(self, name: str, urn: str) -> bool:
        return any(text == self.resource or fnmatchcase(text, self.resource) for text in (name, urn))

    @property
    def line(self) -> str:
        return waiver_line.write(self.reason, self.expires)


def longest(waivers: Iterable[Waiver], name: str, urn: str) -> Waiver | None:
    """Of the waivers that name a resource, the one that ends last. It may have ended."""
    covering = (waiver for waiver in waivers if waiver.covers(name, urn))
    return max(covering, key=lambda waiver: waiver.expires or date.max, default=None)
