"""The line in which a program tells the operator and the review how many nodes a pool has in the cloud.

An output would not do, since one that differs between a preview and its update breaks a saved plan.
"""

import re
from collections.abc import Mapping

_LINE = re.compile(r"The pool has \d+ nodes?: (.*)\.")


def line(by_zone: Mapping[str, int]) -> str:
    total, zones = sum(by_zone.values()), ", ".join(f"{count} in {zone}" for zone, count in sorted(by_zone.items()))
    return f"The pool has {total} node{'s' * (total != 1)}: {zones}."


def read(text: str) -> dict[str, int]:
    """Empty for any other text."""
    found = _LINE.search(text)
    return {zone: int(count) for count, zone in re.findall(r"(\d+) in ([^,]+)", found[1])} if found else {}
