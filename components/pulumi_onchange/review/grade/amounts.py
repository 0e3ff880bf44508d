"""How much an edit takes away, for a case that `counts` something."""

import json

from ...catalog import directions
from ...catalog.conditions import Case, Sides
from ...catalog.diff import Difference
from ..wording import counted, plural

_NAMED = 5


def sentence(case: Case, edit: Difference, sides: Sides) -> str:
    if not case.counts:
        return ""
    if case.change == "widens":
        return " ".join(_coverage(case, rule) for rule in case.wider_rules(sides)[:_NAMED])
    if case.change == "taken_away":
        gone, had = case.taken_away(sides), directions.entries(sides.old, case.paths).total()
        names = ", ".join(f"`{name}`" for name in gone[:_NAMED]) + (" and more" if gone[_NAMED:] else "")
        return f"{_share(case, len(gone), had)}: {names}."
    now, left = case.amounts(*edit, sides)
    if isinstance(now, int | float) and isinstance(left, int | float):
        return f"{_share(case, int(now - left), int(now))}."
    return ""


def _share(case: Case, gone: int, had: int) -> str:
    whole = f"its only {case.counts}" if had == 1 else f"all its {counted(had, case.counts)}"
    part = whole if gone >= had else f"{gone:,} of its {counted(had, case.counts)}"
    return f"It loses {part}" + (f" in each {case.per}" if case.per else "")


def _coverage(case: Case, rule: object) -> str:
    limits = case.rule.terms(rule).values() if case.rule else ()
    terms = ", ".join(f"`{path}: {json.dumps(value)}`" for path, value in limits)
    return f"A rule covers the {plural(case.counts)} with {terms}." if terms else f"A rule covers every {case.counts}."
