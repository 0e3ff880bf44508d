"""Pulumi's policy exceptions. The engine applies them to the pack's findings, and the audit must do the same."""

import re
from collections import defaultdict
from collections.abc import Mapping

from ..common import paths, urns, waiver_line
from ..common.errors import ToolError

Exceptions = Mapping[tuple[str, str], str]
"""The reason, by rule and URN."""


def read(section: object, source: str) -> Exceptions:
    """Refuses what the engine refuses. Like the engine, it compares names and URNs exactly."""
    if not isinstance(section, dict | None):
        raise ToolError(f"{source}: exceptions must be an object with a key for each exception's id.")
    reasons: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for name, exception in (section or {}).items():
        where = f"{source}: exceptions.{name}"
        reason, matches = (paths.children(exception).get(key) for key in ("reason", "match"))
        if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
            raise ToolError(f"{where} needs an id of letters, digits, dots, hyphens and underscores.")
        if not (isinstance(reason, str) and reason.strip()):
            raise ToolError(f"{where} needs a reason.")
        if not (isinstance(matches, list) and matches):
            raise ToolError(f"{where}.match must list at least one object with policies and targets.")
        for index, match in enumerate(matches):
            rules, targets = (_names(match, key, f"{where}.match[{index}]") for key in ("policies", "targets"))
            if "all" in rules:
                raise ToolError(f"{where}.match[{index}].policies cannot have `all`. Name each rule.")
            if not all(target.startswith(urns.PREFIX) and target.count("::") >= 3 for target in targets):
                raise ToolError(f"{where}.match[{index}].targets must be whole URNs.")
            for rule in rules:
                for target in targets:
                    reasons[rule, target][name] = reason
    return {finding: waiver_line.of_exceptions(own) for finding, own in reasons.items()}


def _names(match: object, key: str, where: str) -> list[str]:
    names = paths.children(match).get(key)
    if not (isinstance(names, list) and names and all(isinstance(name, str) and name for name in names)):
        raise ToolError(f"{where}.{key} must be a list of at least one string.")
    return names
