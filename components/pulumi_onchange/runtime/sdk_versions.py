"""Refuses a provider's SDK that is older than its extra allows. Without the extra, pip does not check."""

import re
from functools import cache
from importlib import metadata

import pulumi


@cache
def check(module: str) -> None:
    """An older provider replaces a machine for some edits that the catalog knows as updates."""
    name = module.replace("_", "-")
    try:
        installed, required = metadata.version(name), metadata.requires("pulumi-onchange") or []
    except metadata.PackageNotFoundError:
        return
    for floor in (found[1] for line in required if (found := re.match(rf"{name}\b[^;]*>=([\d.]+)", line))):
        if _numbers(installed) < _numbers(floor):
            raise pulumi.RunError(
                f"The components need {name} {floor} or newer, and {installed} is installed. Upgrade it. "
                "The policy pack and the review need no provider SDK."
            )


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
