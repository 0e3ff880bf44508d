"""What is wrong with an argument, and the checks that several components share."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from ipaddress import ip_address
from typing import NamedTuple

from . import paths, urns

MAX_SHOWN = 30


class Problem(NamedTuple):
    argument: str
    reason: str
    """The cause and the fix. It never quotes a value that could be a secret."""


class Refusal(Exception):
    """Stops an update from code that has no SDK. It reaches the user as an ArgumentError."""

    def __init__(self, *problems: Problem) -> None:
        self.problems = problems


def listed(names: Iterable[str]) -> str:
    every = list(names)
    rest = f" and {len(every) - MAX_SHOWN} more" if len(every) > MAX_SHOWN else ""
    return ", ".join(every[:MAX_SHOWN]) + rest


def suggest(word: object, valid: Iterable[str]) -> str:
    names = list(valid)
    if close := difflib.get_close_matches(paths.snake(str(word)), names, n=1):
        return f"Did you mean {close[0]}?"
    return f"Use one of: {listed(names)}." if names else "There is none to choose from."


def check_names(argument: str, names: Iterable[str], pattern: str, rule: str) -> Iterator[Problem]:
    for name, count in Counter(iter(names)).items():
        if count > 1:
            yield Problem(argument, f"{name!r} comes up {count} times. Each name must be unique.")
        if not re.fullmatch(pattern, name):
            yield Problem(argument, f"{name[:80]!r} is not a valid name. Use {rule}.")


def check_keys(argument: str, keys: Iterable[str], valid: Iterable[str], noun: str) -> Iterator[Problem]:
    choices = dict.fromkeys(valid)
    wrong = [key for key in keys if key not in choices]
    for key in wrong[:MAX_SHOWN]:
        yield Problem(argument, f"{key!r} names no {noun}. {suggest(key, choices)}")
    if len(wrong) > MAX_SHOWN:
        yield Problem(argument, f"{len(wrong) - MAX_SHOWN} more of its keys name no {noun}.")


def check_range(argument: str, value: object, least: float, most: float | None = None) -> Iterator[Problem]:
    if isinstance(value, int | float) and not least <= value <= (most or value):
        yield Problem(argument, f"must be from {least} to {most}." if most else f"must be at least {least}.")


def check_addresses(argument: str, addresses: Mapping[str, object]) -> Iterator[Problem]:
    holders: dict[str, str] = {}
    for member, address in addresses.items():
        if not isinstance(address, str):
            continue
        try:
            ip_address(address)
        except ValueError:
            yield Problem(argument, f"the value for {member} is not an IP address.")
        if holders.setdefault(address, member) != member:
            yield Problem(argument, f"{holders[address]} and {member} have the same address. Give each its own.")


def check_members(args: Mapping[str, object], members: Collection[str], *keyed: str) -> Iterator[Problem]:
    """Arguments that are keyed by member must name members."""
    for argument in ("images", "moved_from", *keyed):
        yield from check_keys(argument, paths.children(args.get(argument)), members, "member")
    for argument in ("images", "moved_from", *keyed):
        is_user_data = argument.endswith("user_data")
        blank = [member for member, value in paths.children(args.get(argument)).items() if value == ""]
        if blank and not is_user_data:
            yield Problem(argument, f"is empty for {listed(blank)}. Give a value, or remove the entry.")


def check_one_source(args: Mapping[str, object]) -> Iterator[Problem]:
    """For a component that is one machine."""
    if "existing" in args and "moved_from" in args:
        yield Problem("moved_from", "cannot be given with existing. Keep one.")
    if not str(args.get("moved_from", urns.PREFIX)).startswith(urns.PREFIX):
        yield Problem(
            "moved_from", "must be a URN, which `pulumi stack --show-urns` prints. For a rename, use an alias."
        )
