"""Slurm's way to write many names, such as `c[0-3,8],gpu[01-02]`."""

import math
import re
from itertools import product

from .errors import ToolError

MAX_NAMES = 100_000
_BRACKETS = re.compile(r"\[([^\[\]]*)\]")
_RANGE = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?", re.ASCII)


def expand(hostlist: str) -> list[str]:
    names: list[str] = []
    for entry in re.findall(r"(?:[^,\[]|\[[^\[\]]*\]?)+", hostlist):
        parts = _BRACKETS.split(entry.strip())
        texts, numbers = parts[::2], [[_range(one, hostlist) for one in part.split(",")] for part in parts[1::2]]
        if any(bracket in text for text in texts for bracket in "[]"):
            raise _malformed(hostlist)
        if len(names) + math.prod(sum(len(span) for span, _ in spans) for spans in numbers) > MAX_NAMES:
            raise ToolError(f"{hostlist} stands for more than {MAX_NAMES:,} names. Use a pattern with *.")
        choices = ([str(number).zfill(width) for span, width in spans for number in span] for spans in numbers)
        names += ("".join(map(str.__add__, texts, (*chosen, ""))) for chosen in product(*choices))
    return names


def _range(text: str, hostlist: str) -> tuple[range, int]:
    """With the width to which its numbers are padded."""
    found = _RANGE.fullmatch(text.strip())
    if not found or not (span := range(int(found[1]), int(found[2] or found[1]) + 1)):
        raise _malformed(hostlist)
    return span, len(found[1])


def _malformed(hostlist: str) -> ToolError:
    return ToolError(f"{hostlist} is not a hostlist. Put rising ranges of numbers in the brackets, as in c[0-3,8].")
