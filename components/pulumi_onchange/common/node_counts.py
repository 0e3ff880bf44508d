"""The line in which a program tells the operator and the review how many nodes a pool has in the cloud.

An output would not do, since one that differs between a preview and its update breaks a saved plan.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

_LINE = re.compile(r"The pool has \d+ nodes?: (.*?)\.(?: Its cluster has (\d+) zones?\.)?$", re.MULTILINE)


class Counts(NamedTuple):
    by_zone: Mapping[str, int]
    default_zones: int
    """How many zones a new pool gets if it names none."""


def line(counts: Counts) -> str:
    by_zone, default = counts
    total, zones = sum(by_zone.values()), ", ".join(f"{count} in {zone}" for zone, count in sorted(by_zone.items()))
    other = f" Its cluster has {default} zone{'s' * (default != 1)}." if default != len(by_zone) else ""
    return f"The pool has {total} node{'s' * (total != 1)}: {zones}.{other}"


def read(text: str) -> Counts | None:
    if not (found := _LINE.search(text)):
        return None
    by_zone = {zone: int(count) for count, zone in re.findall(r"(\d+) in ([^,]+)", found[1])}
    return Counts(by_zone, int(found[2] or len(by_zone)))
