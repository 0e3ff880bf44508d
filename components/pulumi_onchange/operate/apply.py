"""Runs the update that a token was given for, or nothing."""

from dataclasses import replace

from ..common.words import Effect
from ..review.acceptance import is_refreshed
from ..review.gate import Gate
from ..review.render import formats
from ..review.report import Report
from . import recovery
from .update import Refused, Update


def run(update: Update, gate: Gate, is_confirmed: bool) -> None:
    """A token is a digest of its review's `--fail-on` and `--refresh` too, so those are found by trying them."""
    recovery.run(update, is_confirmed)
    report = update.review()
    accepted = _accepted(report, gate)
    if gate.accepted and not accepted and not is_refreshed(report.preview):
        refreshing = update.with_flags("--refresh")
        if accepted := _accepted(refreshing.review(), gate):
            update = refreshing
            print("The review was made with --refresh, so the update is too.")
    report = accepted or replace(report, gate=_without_a_fitting_token(gate))
    formats.show([report], formats.Format.TEXT)
    if report.gate_tripped and gate.accepted:
        raise Refused(
            "This is not the update that was accepted. Give the flags that the review had, or, if the stack or the "
            "program has changed since, review it again."
        )
    if report.gate_tripped:
        raise Refused("The gate stops this update.")
    if report.gated:
        who = f" by {gate.accepted_by}" if gate.accepted_by else ""
        update = replace(update, remark=f"Accepted{who} with the token {report.token}.")
    update.run_as_shown(report, is_confirmed)


def _accepted(report: Report, gate: Gate) -> Report | None:
    others = [] if gate.fail_on else [_at(level, gate) for level in Effect]
    judged = (replace(report, gate=one) for one in (gate, *others) if gate.accepted)
    return next((one for one in judged if one.gated and not one.gate_tripped), None)


def _without_a_fitting_token(gate: Gate) -> Gate:
    """Such a token does not tell its `--fail-on`, so only creations and plain updates are sure to need none."""
    return _at(Effect.RESTART, gate) if gate.accepted and not gate.fail_on else gate


def _at(level: Effect, gate: Gate) -> Gate:
    return replace(gate, fail_on=level, default=None)
