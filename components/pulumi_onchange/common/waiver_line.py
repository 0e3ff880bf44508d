"""The last line of a finding's message, by which a waiver or a Pulumi exception travels to a report."""

import re
from collections.abc import Mapping
from datetime import date

_LAST_LINE = re.compile(r"\nWaived(?: until (\d{4}-\d\d-\d\d))?: (.+)\Z")


def write(reason: str, expires: date | None = None) -> str:
    until = f" until {expires}" if expires else ""
    return f"Waived{until}: {' '.join(reason.split())}"


def split(message: str) -> tuple[str, str | None, str | None]:
    """A message without its waiver, then the waiver's reason and last day. No reason means no waiver."""
    found = _LAST_LINE.search(message)
    return (message[: found.start()], found[2], found[1]) if found else (message, None, None)


def of_exceptions(reasons: Mapping[str, str]) -> str:
    """One reason for all the Pulumi exceptions that cover a finding, given by their ids."""
    return " ".join(f"Pulumi exception {name}: {' '.join(reasons[name].split())}" for name in sorted(reasons))
