"""Findings and changes as SARIF 2.1.0, for code scanning."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple
from urllib.parse import quote

from ... import __version__
from ...common import urns
from ...pulumi_io import Violation
from ..findings import Waived
from ..report import Report
from ..wording import what_happens
from .rows import cause, tone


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
        message = " ".join([f"{change.name}: {what_happens(change)}.", *([f"{causes}."] * bool(causes)), *change.notes])
        rule = "effect/fails" if change.fails else f"effect/{change.effect}"
        if report.gate.stops(change):
            excuse = None if report.gate_tripped else f"Accepted with the token {report.token}"
            yield Result(rule, "error", message, change.urn, file, excuse)
        elif tone(change) in ("loss", "disruption"):
            yield Result(rule, "warning", message, change.urn, file)
        elif any(found.dropped for found in change.properties):
            yield Result("effect/dropped", "note", message, change.urn, file)


def render(results: Iterable[Result], error: str | None = None) -> dict[str, object]:
    """With an `error`, the log says that the run failed, so that no upload of it closes earlier alerts."""
    listed = list(results)
    rules = [{"id": rule} for rule in sorted({result.rule for result in listed})]
    invocation: dict[str, object] = {"executionSuccessful": error is None}
    run = {
        "tool": {"driver": {"name": "onchange", "version": __version__, "rules": rules}},
        "invocations": [invocation],
    }
    if error is None:
        run["results"] = [_result(result) for result in listed]
    else:
        invocation["toolExecutionNotifications"] = [{"level": "error", "message": _message(error)}]
    return {"version": "2.1.0", "runs": [run]}


def _result(result: Result) -> dict[str, object]:
    location: dict[str, object] = {
        "physicalLocation": {"artifactLocation": {"uri": quote(result.file)}, "region": {"startLine": 1}}
    }
    if result.urn.count("::") >= 3:
        name = urns.parse(result.urn).name
        location["logicalLocations"] = [{"name": name, "fullyQualifiedName": result.urn, "kind": "resource"}]
    identity = hashlib.sha256(f"{result.rule} {result.urn} {result.message}".encode(errors="replace")).hexdigest()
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
