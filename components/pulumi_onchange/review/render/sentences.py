"""The sentences around a report's tables. `quote` sets off text that came from the user, as each format must."""

import shlex
from collections.abc import Callable, Iterable, Iterator

from ...common import urns
from ..grade.outages import Outage
from ..report import Report
from ..wording import counted

Quote = Callable[[str], str]
ACCEPT_LABEL = "onchange:accept:"
_PATHS_SHOWN = 5
_CHANGE_NO_STEP = ("--stack=", "--policy-pack=", "--policy-pack-config=")


def tokens_in(words: Iterable[str]) -> list[str]:
    """As people paste them: a whole label will do, in any letter case."""
    return [word.strip().lower().removeprefix(ACCEPT_LABEL) for word in words if word.strip()]


def gate(report: Report, quote: Quote, has_labels: bool = False) -> str | None:
    if report.broken_rules:
        return _on_broken_rules(report)
    if not report.gated:
        return None
    if not report.gate_tripped:
        who = f" by {quote(report.gate.accepted_by)}" if report.gate.accepted_by else ""
        return f"Accepted{who}: {_gated(report)}."
    label = f"add the label `{ACCEPT_LABEL}{report.token}` or " if has_labels else ""
    sentence = f"Blocked: {_gated(report)}. To accept exactly this, {label}pass `--accept {report.token}`."
    if hidden := ", ".join(map(quote, report.acceptance.blind_to[:_PATHS_SHOWN])):
        sentence += f" The preview hides the new value of {hidden}, so the token accepts any value."
    if secret := ", ".join(map(quote, report.acceptance.secret[:_PATHS_SHOWN])):
        sentence += f" For the secret in {secret}, the token covers the stack's encrypted config and no other source."
    return sentence


def _on_broken_rules(report: Report) -> str:
    """It offers no token, since none would let the update run."""
    broken = counted(len(report.broken_rules), "violation")
    sentence = f"Blocked: {broken} of a mandatory rule. That needs a fix or a waiver, and no token accepts it."
    return f"{sentence} After that, the gate stops {_gated(report)}." if report.gate_tripped else sentence


def _gated(report: Report) -> str:
    reached = [change for change in report.gated if report.gate.is_reached_by(change)]
    thresholds = {report.gate.threshold(change) for change in reached}
    level = thresholds.pop() if len(thresholds) == 1 else "their gates"
    why = f"at or above {level}" if report.gate.default is None else "that can take a machine down or lose data"
    reasons = [f"{counted(len(reached), 'change')} {why}"] if reached else []
    if failing := len(report.gated) - len(reached):
        reasons.append(f"{counted(failing, 'change')} that can fail the update")
    return " and ".join(reasons)


def how_to_run(report: Report, quote: Quote) -> str | None:
    """Only where a plain `pulumi up` on the stack could do something else."""
    if not report.changes or all(flag.startswith(_CHANGE_NO_STEP) for flag in report.up_flags):
        return None
    return f"This is what {quote(up_command(report))} does. With other flags an update can do more."


def up_command(report: Report) -> str:
    return shlex.join(["pulumi", "up", *report.up_flags])


def outage(down: Outage, quote: Quote) -> str:
    """Such as `general: 3 of 12 members go down, 2 at a time, each drained first.`"""

    def share(count: int, singular: str, plural: str) -> str:
        if down.members == 1:
            return f"its only member {singular}"
        members = f"{count:,} of {counted(down.members, 'member')}" if down.members else counted(count, "member")
        return f"{members} {singular if count == 1 else plural}"

    parts = [", ".join([share(down.down, "goes down", "go down"), *_pace(down, quote)])] if down.down else []
    parts += [share(down.removed, "is removed", "are removed")] if down.removed else []
    sentence = f"{quote(down.name)}: {'; '.join(parts)}"
    if not down.rollout:
        return f"{sentence}. The preview does not show whether they are paced or drained."
    return f"{sentence}, {'drained first' if down.rollout.drains else 'not drained'}."


def _pace(down: Outage, quote: Quote) -> Iterator[str]:
    if not down.rollout or down.down == 1:
        return
    if down.cascades and down.rollout.limit:
        yield "all at once in spite of its limit, because something that they depend on is deleted first"
    elif down.is_forced and down.rollout.limit:
        yield "all at once in spite of its limit, because they are replaced by force in an update that also edits them"
    elif down.at_once == down.down:
        yield "all at once"
    else:
        budget = f" within the budget {quote(down.rollout.budget)}" if down.rollout.budget else ""
        yield f"{down.at_once:,} at a time{budget}"


def warnings(report: Report, quote: Quote) -> list[str]:
    return [f"Warning: {quote(f'{urns.parse(found.urn).name}: {found.message}')}" for found in report.warnings]
