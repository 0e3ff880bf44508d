"""Policy findings, as the review and the audit report them."""

from collections.abc import Iterable
from typing import NamedTuple

from ..common import waiver_line
from ..pulumi_io import Violation


class Waived(NamedTuple):
    rule: str
    urn: str
    message: str
    reason: str
    expires: str | None

    @property
    def terms(self) -> str:
        return f"until {self.expires}" if self.expires else "with no end date"


def split(reported: Iterable[Violation]) -> tuple[list[Violation], list[Waived]]:
    """Those that stand, mandatory ones first, and those that a waiver or a Pulumi exception covers."""
    standing, waived = [], []
    for violation in sorted(reported, key=lambda found: (found.level != "mandatory", found.urn)):
        message, reason, expires = waiver_line.split(violation.message)
        if reason and violation.level != "mandatory":
            waived.append(Waived(violation.rule, violation.urn, message, reason, expires))
        else:
            standing.append(violation)
    return standing, waived
