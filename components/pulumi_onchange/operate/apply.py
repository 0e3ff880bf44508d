"""Runs the update that a token was given for, or nothing."""

from dataclasses import replace

from .. import pulumi_io
from ..common import paths
from ..common.words import Effect
from ..pulumi_io import values
from ..review.acceptance import is_refreshed
from ..review.gate import Gate
from ..review.grade import unseen
from ..review.render import formats
from ..review.render.rows import listed, printable
from ..review.report import Report
from ..review.wording import counted
from . import recovery
from .update import Refused, RefusedHalfway, Update, check_rules, chunks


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
    check_rules(report)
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
    held = _to_hold_back(update, report)
    update.confirm(report, is_confirmed)
    _run_in_parts(update, report, held)


def _to_hold_back(update: Update, report: Report) -> list[str]:
    """The deletions that may hide another change. Pulumi deletes last anyway, so they lose nothing by waiting."""
    if not (report.gate.is_on and (held := unseen.in_doubt(report.preview))):
        return []
    is_targeted = any(flag.startswith(("--target", "-t")) for flag in update.flags)
    if not is_targeted and len(list(chunks(held, lambda urn: [urn]))) == 1 and pulumi_io.can_exclude():
        return held
    doubted = set(held)
    if risky := [one.name for one in report.changes if one.urn in doubted and (one.retained or report.gate.stops(one))]:
        raise Refused(
            f"The deletion of {listed(risky).joined(printable)} may hide another change, and this update cannot leave "
            "it out. First run the other changes alone, with --target for each, and then the deletions."
        )
    return []


def _run_in_parts(update: Update, report: Report, held: list[str]) -> None:
    # The old half of a replacement stays too, while something that is held back depends on it.
    going = {(one.urn, one.retained) for one in report.changes if one.effect in (Effect.DELETE, Effect.REPLACE)}
    last = report
    while held:
        print(f"Holding back {counted(len(held), 'deletion')} until the rest is done, and every value is known.")
        update.with_flags(*(f"--exclude={urn}" for urn in held)).run()
        update = _without_forced_replacements(update)
        rest = replace(update.review(), gate=report.gate)
        if lasting := _lasting(last, rest, held):
            update = update.with_flags(*(f"--exclude={urn}" for urn in lasting))
            rest = replace(update.review(), gate=report.gate)
        news = [one for one in rest.gated if not (one.effect is Effect.DELETE and (one.urn, one.retained) in going)]
        still_held = unseen.in_doubt(rest.preview)
        held, last = still_held if set(still_held) < set(held) else [], rest
        if rest.broken_rules or any(not (one.unseen and held) for one in news):
            formats.show([rest], formats.Format.TEXT)
            advice = f" To delete {names}, give --target for that alone." if (names := _unseen(rest)) else ""
            raise RefusedHalfway(f"What was reviewed is done. The rest was not in the review, and has not run.{advice}")
    update.run()


def _without_forced_replacements(update: Update) -> Update:
    """They have been made."""
    pairs = zip(["", *update.flags], update.flags, strict=False)
    return replace(update, flags=[own for before, own in pairs if "--replace" not in (before, own.partition("=")[0])])


def _lasting(first: Report, rest: Report, held: list[str]) -> list[str]:
    """The resources that have had their change, and that every preview shows again, as in a maintenance window."""
    done = {one.urn for one in first.changes if one.effect is not Effect.DELETE and not one.unseen}
    again = {one.urn for one in rest.changes if one.effect not in (Effect.DELETE, Effect.NONE) and one.urn in done}
    if set(unseen.in_doubt(rest.preview)) == set(held):
        return sorted(again)
    # What has come into sight may give them new values.
    before, now = ({s.urn: s.new.chosen_inputs() for s in one.preview.steps if s.new} for one in (first, rest))
    is_plain = {urn: not (paths.holds_unknown(own) or values.holds_secret(own)) for urn, own in now.items()}
    return sorted(urn for urn in again if is_plain.get(urn) and before.get(urn) == now[urn])


def _unseen(report: Report) -> str:
    return listed([change.name for change in report.gated if change.unseen]).joined(printable)


def _accepted(report: Report, gate: Gate) -> Report | None:
    others = [] if gate.fail_on else [_at(level, gate) for level in Effect]
    judged = (replace(report, gate=one) for one in (gate, *others) if gate.accepted)
    return next((one for one in judged if one.gated and not one.gate_tripped), None)


def _without_a_fitting_token(gate: Gate) -> Gate:
    """Such a token does not tell its `--fail-on`, so only creations and plain updates are sure to need none."""
    return _at(Effect.RESTART, gate) if gate.accepted and not gate.fail_on else gate


def _at(level: Effect, gate: Gate) -> Gate:
    return replace(gate, fail_on=level, default=None)
