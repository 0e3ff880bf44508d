"""Findings and changes as SARIF 2.1.0, for code scanning."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote

from ... import __version__
from ...common import page_line, urns
from ...policy.rules import RULES
from ...pulumi_io import Violation
from ..findings import Waived
from ..report import Report
from ..wording import what_happens
from .rows import cause, tone

_EFFECTS = {
    "fails": "The preview passes, but the update can stop at this change.",
    "dropped": "The provider will not apply this edit.",
    "create": "A new resource is made, and may act on one that is there.",
    "update": "An update in place, which may still cause an outage or delete data.",
    "restart": "A machine or a service is stopped and started again.",
    "roll": "The cloud recreates the nodes of a pool or a group.",
    "unclassified": "What this change does is not known.",
    "rebuild": "The resource stays, and its disk is wiped.",
    "replace": "The resource is deleted, and a new one takes its place.",
    "delete": "The resource is deleted.",
}


class Result(NamedTuple):
    rule: str
    level: Literal["error", "warning", "note"]
    message: str
    urn: str
    file: str
    """A resource has no line of its own, and code scanning shows only results that name a file."""
    excuse: str | None = None


def of_findings(violations: Iterable[Violation], waived: Iterable[Waived], file: str) -> Iterator[Result]:
    for violation in violations:
        is_mandatory = violation.level == "mandatory"
        yield Result(violation.rule, "error" if is_mandatory else "warning", violation.message, violation.urn, file)
    for finding in waived:
        excuse = f"Waived {finding.terms}: {finding.reason}"
        yield Result(finding.rule, "note", finding.message, finding.urn, file, excuse)


def of_report(report: Report, file: str) -> Iterator[Result]:
    """Its findings, and each change that is gated, disturbs a machine or is dropped."""
    yield from of_findings(report.violations, report.waived, file)
    for change in report.changes:
        causes = "; ".join(cause([found], change.effect) for found in change.properties)
        message = " ".join(
            [
                f"{change.name}: {what_happens(change)}.",
                *([f"{causes}."] * bool(causes)),
                *change.notes,
                *change.sources,
            ]
        )
        rule = "effect/fails" if change.fails else f"effect/{change.effect}"
        if report.gate.stops(change):
            excuse = None if report.gate_tripped else f"Accepted with the token {report.token}"
            yield Result(rule, "error", message, change.urn, file, excuse)
        elif tone(change) in ("loss", "disruption"):
            yield Result(rule, "warning", message, change.urn, file)
        elif any(found.dropped for found in change.properties):
            yield Result("effect/dropped", "note", message, change.urn, file)


def render(results: Iterable[Result], error: str | None = None) -> dict[str, object]:
    """With an `error`, the log says that the run failed, so that no upload of it closes earlier alerts.

    GitHub opens an alert for a suppressed result too, so those are kept apart from the others.
    """
    listed = list(results)
    links = {result.rule: page_line.split(result.message, result.rule)[1] for result in listed}
    rules = [_rule(rule, links[rule]) for rule in sorted(links)]
    invocation: dict[str, object] = {"executionSuccessful": error is None}
    run: dict[str, object] = {
        "tool": {"driver": {"name": "onchange", "version": __version__, "rules": rules}},
        "invocations": [invocation],
    }
    if error is None:
        run["results"] = [_result(result) for result in listed if not result.excuse]
        run["properties"] = {"suppressed": [_result(result) for result in listed if result.excuse]}
    else:
        invocation["toolExecutionNotifications"] = [{"level": "error", "message": _message(error)}]
    return {"version": "2.1.0", "runs": [run]}


def _rule(name: str, link: str | None) -> dict[str, object]:
    if name.startswith("effect/"):
        summary = _EFFECTS.get(name.removeprefix("effect/"), "The review's gate stops this change.")
        advice = "Change the program, or accept the change with the token that `onchange review` gives."
        advice += " See docs/reference/report.md in pulumi-onchange."
    elif rule := next((rule for rule in RULES if rule.name == name), None):
        summary, advice = rule.description, "The alert gives the fix. To go without it, add a waiver."
    else:
        summary, advice = f"The policy {name} is violated.", "The alert has the policy pack's message."
    return {
        "id": name,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": summary},
        "help": {"text": f"{summary} {advice}" + (f" See {link}" if link else "")},
        **({"helpUri": link} if link else {}),
    }


@cache
def _from_the_repository(file: str, here: Path) -> str:
    """Code scanning takes a path from the root of the repository, wherever the command ran."""
    whole = (here / file).resolve()
    root = next((folder for folder in whole.parents if (folder / ".git").exists()), here.resolve())
    return whole.relative_to(root).as_posix() if whole.is_relative_to(root) else file


def _result(result: Result) -> dict[str, object]:
    file = _from_the_repository(result.file, Path.cwd())
    location: dict[str, object] = {
        "physicalLocation": {"artifactLocation": {"uri": quote(file)}, "region": {"startLine": 1}}
    }
    if result.urn.count("::") >= 3:
        name = urns.parse(result.urn).name
        location["logicalLocations"] = [{"name": name, "fullyQualifiedName": result.urn, "kind": "resource"}]
    # A link can name a commit, and an upgrade must not open every alert again.
    found = page_line.split(result.message, result.rule)[0]
    identity = hashlib.sha256(f"{result.rule} {result.urn} {found}".encode(errors="replace")).hexdigest()
    return {
        "ruleId": result.rule,
        "level": result.level,
        "message": _message(result.message),
        "locations": [location],
        "partialFingerprints": {"primaryLocationLineHash": identity[:32]},
        "suppressions": [{"kind": "external", "justification": result.excuse}] if result.excuse else [],
    }


def _message(text: str) -> dict[str, str]:
    # SARIF reads square brackets as a link.
    return {"text": text.replace("](", "] (")}
