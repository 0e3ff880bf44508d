"""Which way a value moves: whether a number falls, a list loses an entry, or a rule covers more."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

from ..common import paths
from ..common.paths import Path

Narrower = Literal["higher", "lower", "longer", "fewer", "same"]
"""The values with which a rule covers no more than with its present one."""

_VERSION = re.compile(r"([A-Z]+_)?(\d{1,10}([._]\d{1,10})*)")
_SECONDS = re.compile(r"\d{1,15}(\.\d{1,9})?s")


def is_less(one: object, other: object) -> bool:
    """Of two numbers, durations such as 60s, or versions as far as both go, which may start as POSTGRES_15 does."""
    if isinstance(one, str) and isinstance(other, str):
        if _SECONDS.fullmatch(one) and _SECONDS.fullmatch(other):
            return float(one[:-1]) < float(other[:-1])
        own, others = _VERSION.fullmatch(one), _VERSION.fullmatch(other)
        if not (own and others and own[1] == others[1]):
            return False
        steps = zip(*(map(int, re.split("[._]", found[2])) for found in (own, others)), strict=False)
        return next((mine < theirs for mine, theirs in steps if mine != theirs), False)
    return isinstance(one, int | float) and isinstance(other, int | float) and one < other


def last_name(value: object) -> str:
    """A resource can be given by its name or by a link that ends in that. A range of addresses is no link."""
    start, _, end = str(value).rpartition("/")
    return str(value) if end.isdigit() and re.fullmatch(r"[\da-f.:]+", start) else end


def entries(inputs: object, patterns: Sequence[str]) -> Counter[tuple[Path, str]]:
    """The names at these paths, each with its list if that is one of several, as each pool has its own zones."""
    found = (one for pattern in patterns for one in paths.select(inputs, paths.parse(pattern)))
    whole = {
        (at if isinstance(value, list) else (), str(leaf))
        for at, value in found
        for _, leaf in paths.leaves(value)
        if leaf
    }
    # Links can end in the same name, as those of one group in each zone do.
    return Counter((at, last_name(link)) for at, link in whole)


def edited_entries(old: object, new: object, pattern: Path, key: str) -> Iterator[object]:
    """The entries of a list that stay, wherever they move in it, and get another value for the pattern's last step."""
    before = {last_name(paths.children(entry).get(key)): entry for _, entry in paths.select(old, pattern[:-1])}
    for _, entry in paths.select(new, pattern[:-1]):
        name, value = last_name(paths.children(entry).get(key)), paths.get(entry, pattern[-1:])
        if name in before and value not in (None, paths.get(before[name], pattern[-1:])):
            yield entry


def is_within(new: object, old: object, way: Narrower) -> bool:
    """Whether a rule covers no more with the new value of one of its limits."""
    if new == old:
        return True
    if way in ("higher", "lower"):
        low, high = (old, new) if way == "higher" else (new, old)
        # Dates are written year first.
        return is_less(low, high) or (isinstance(low, str) and isinstance(high, str) and "-" in low and low < high)
    news, olds = ([str(leaf) for _, leaf in paths.leaves(side)] for side in (new, old))
    if way == "longer":
        return all(one.startswith(tuple(olds)) for one in news)
    return way == "fewer" and set(news) <= set(olds)
