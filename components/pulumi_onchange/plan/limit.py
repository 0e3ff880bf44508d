"""How many members may be out of service at once."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, cast

from ..common.problems import Problem, check_range

DEFAULT_PERCENT = 10


class Limit(NamedTuple):
    members: int | None = None
    percent: float | None = None

    @classmethod
    def of(cls, spec: Mapping[str, object]) -> "Limit":
        given = cls(
            cast(int | None, spec.get("max_unavailable")), cast(float | None, spec.get("max_unavailable_percent"))
        )
        if any(given):
            return given
        return cls(members=1) if "rollout" in spec else cls(percent=DEFAULT_PERCENT)

    def among(self, running: int) -> int:
        """Members that the update adds serve nobody yet, so a share is not of them."""
        return self.members or max(1, int(running * (self.percent or 0) // 100))

    def __str__(self) -> str:
        return str(self.members) if self.members else f"{self.percent:g}%"


def check(spec: Mapping[str, object]) -> Iterator[Problem]:
    yield from check_range("max_unavailable", spec.get("max_unavailable"), 1)
    percent = spec.get("max_unavailable_percent")
    if isinstance(percent, int | float) and not 0 < percent <= 100:
        yield Problem("max_unavailable_percent", "must be more than 0, and at most 100.")
    if "max_unavailable" in spec and percent is not None:
        yield Problem("max_unavailable_percent", "cannot be given with max_unavailable. Keep one.")
