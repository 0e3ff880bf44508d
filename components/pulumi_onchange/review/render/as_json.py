"""The report for programs. docs/reference/report.md lists its keys, which only ever grow."""

import json
from collections.abc import Sequence

from ...common import paths
from ...common.words import worst
from .. import wording
from ..grade.changes import Change
from ..grade.outages import Outage
from ..report import Report
from . import sentences


def render(reports: Sequence[Report]) -> dict[str, object]:
    """Several reports have the keys of one, over all their stacks, and each its own entry in `stacks`."""
    changes = [change for report in reports for change in report.changes]
    deferred = [held._asdict() for report in reports for held in report.deferred]
    violations = [violation for report in reports for violation in report.violations]
    moves = [{"from": move.old, "urn": move.urn} for report in reports for move in report.moves]
    gated = sorted(filter(_has_a_token, reports), key=lambda report: not report.gate_tripped)
    return {
        "verdict": wording.verdict(changes, len(deferred), violations, len(moves)),
        "worst": worst(change.effect for change in changes),
        "changes": [_change(change) for change in changes],
        "outages": [_outage(down) for report in reports for down in report.outages],
        "deferred": deferred,
        "moves": moves,
        "violations": [violation._asdict() for violation in violations],
        "waived": [finding._asdict() for report in reports for finding in report.waived],
        "warnings": [{"urn": n.urn, "message": n.message} for report in reports for n in report.warnings],
        "accept": gated[0].token if gated else None,
        "caveats": list(dict.fromkeys(caveat for report in reports for caveat in report.caveats)),
        "stacks": [_stack(report) for report in reports],
    }


def _has_a_token(report: Report) -> bool:
    return bool(report.gated) and not report.broken_rules


def _change(change: Change) -> dict[str, object]:
    return {
        "urn": change.urn,
        "type": change.type,
        "name": change.name,
        "effect": change.effect,
        "properties": [{"path": found.path, "effect": found.effect} for found in change.properties],
        "values": {found.path: _values(*found.values) for found in change.properties if found.values},
        "order": change.order,
        "notes": change.notes,
        "sources": change.sources,
        "fails": change.fails,
        "outage": change.outage,
        "loses_data": change.loses_data,
        "unseen": change.unseen,
    }


def _values(old: object, new: object) -> dict[str, object]:
    return {"old": old, "new": json.loads(json.dumps(new).replace(paths.UNKNOWN, paths.UNKNOWN_IN_WORDS))}


def _outage(down: Outage) -> dict[str, object]:
    return {
        "urn": down.urn,
        "name": down.name,
        "members": down.members,
        "down": down.down,
        "at_once": down.at_once,
        "removed": down.removed,
        "drained": down.rollout.drains if down.rollout else None,
        "budget": down.rollout.budget if down.rollout else None,
    }


def _stack(report: Report) -> dict[str, object]:
    return {
        "stack": report.stack,
        "verdict": report.verdict,
        "accept": report.token if _has_a_token(report) else None,
        "accepted_by": report.gate.accepted_by if report.gated and not report.exit_status else None,
        "run": sentences.up_command(report),
    }
