"""What the rules find in states, summed up by rule and by stack."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple

from ..catalog import Catalog
from ..catalog.intents import Options
from ..common import urns
from ..policy.config import Config
from ..policy.judge import Declared, Docket, Judge, Verdict
from ..pulumi_io import SECRET, Resource, State, Violation
from ..review.findings import Waived
from ..review.wording import counted


class Counts(NamedTuple):
    mandatory: int = 0
    advisory: int = 0
    waived: int = 0


class StackRow(NamedTuple):
    stack: str
    file: str
    resources: int
    counts: Counts


class RuleRow(NamedTuple):
    rule: str
    stacks: int
    counts: Counts


@dataclass(frozen=True)
class StackAudit:
    file: str
    stack: str
    resources: int
    violations: Sequence[Violation]
    waived: Sequence[Waived]
    partly_hidden: int
    unstamped: int
    """Resources with a finding whose `replaceOnChanges` has no stamp."""

    @cached_property
    def counts_by_rule(self) -> dict[str, Counts]:
        found = Counter((violation.rule, violation.level) for violation in self.violations)
        found.update((finding.rule, "waived") for finding in self.waived)
        return {rule: Counts(*(found[rule, kind] for kind in Counts._fields)) for rule, _ in found}


def judge_for_states(catalog: Catalog, config: Config, today: date) -> Judge:
    return Judge(catalog, config, today, masks=[SECRET], sees_order=False)


def audit_state(file: str, state: State, judge: Judge) -> StackAudit:
    # The pack is not shown what is only read, nor what waits to be deleted.
    managed = [resource for resource in state.resources if not (resource.external or resource.condemned)]
    docket, unstamped = Docket(), 0
    verdicts: list[Verdict] = []
    for resource in managed:
        if found := judge.resource(_declared(resource), docket):
            verdicts += found
            unstamped += bool(resource.replace_on_changes) and not Options.read(resource.ignore_changes).replace
    if docket.waiting:
        verdicts += docket.close({resource.urn: resource.dependencies for resource in managed})
    violations, waived = [], []
    for rule, urn, level, message, waiver in verdicts:
        if waiver:
            last_day = waiver.expires.isoformat() if waiver.expires else None
            waived.append(Waived(rule.name, urn, message, waiver.reason, last_day))
        else:
            violations.append(Violation(rule.name, urn, level, message))
    return StackAudit(file, state.stack, len(managed), violations, waived, docket.partly_hidden, unstamped)


def _declared(resource: Resource) -> Declared:
    is_component = not resource.custom and not resource.type.startswith("pulumi:")
    return Declared(resource.urn, resource.inputs, tuple(resource.ignore_changes), None, is_component)


@dataclass(frozen=True)
class Audit:
    stacks: Sequence[StackAudit]

    @cached_property
    def violations(self) -> list[Violation]:
        """Mandatory ones first."""
        found = (violation for stack in self.stacks for violation in stack.violations)
        return sorted(found, key=lambda violation: (violation.level != "mandatory", violation.urn))

    @property
    def waived(self) -> list[Waived]:
        return [finding for stack in self.stacks for finding in stack.waived]

    def naming_stacks(self) -> tuple[list[Violation], list[Waived]]:
        """The findings with the stack ahead of each message, for a reader who is not shown URNs."""
        violations = [Violation(rule, urn, level, _in_stack(urn, text)) for rule, urn, level, text in self.violations]
        return violations, [
            finding._replace(message=_in_stack(finding.urn, finding.message)) for finding in self.waived
        ]

    @cached_property
    def by_stack(self) -> list[StackRow]:
        """The worst first."""
        rows = (StackRow(it.stack, it.file, it.resources, _sum([*it.counts_by_rule.values()])) for it in self.stacks)
        return sorted(rows, key=lambda row: row.counts, reverse=True)

    @cached_property
    def by_rule(self) -> list[RuleRow]:
        """The worst first."""
        found: dict[str, list[Counts]] = defaultdict(list)
        for stack in self.stacks:
            for rule, counts in stack.counts_by_rule.items():
                found[rule].append(counts)
        rows = (RuleRow(rule, len(counts), _sum(counts)) for rule, counts in sorted(found.items()))
        return sorted(rows, key=lambda row: row.counts, reverse=True)

    @property
    def blocked(self) -> int:
        return sum(bool(row.counts.mandatory) for row in self.by_stack)

    @property
    def exit_status(self) -> int:
        return int(bool(self.blocked))

    @property
    def verdict(self) -> str:
        total, stacks = _sum([row.counts for row in self.by_stack]), counted(len(self.stacks), "stack")
        nouns = ("policy violation", "policy warning", "waived finding")
        found = ", ".join(counted(count, noun) for count, noun in zip(total, nouns, strict=True) if count)
        if not found:
            return f"No findings in {stacks}"
        blocked = f"{self.blocked:,} of" if self.blocked else "nothing in"
        return f"The pack would block {blocked} {stacks}: {found}"

    @property
    def caveats(self) -> Iterator[str]:
        if hidden := sum(stack.partly_hidden for stack in self.stacks):
            yield f"A secret hides what some rules read in {counted(hidden, 'resource')}, so there may be more."
        if unstamped := sum(stack.unstamped for stack in self.stacks):
            yield (
                f"The pack cannot see the replaceOnChanges of {counted(unstamped, 'resource')} with findings. "
                "Add the stamp that the finding gives, or call attest() in a Python program."
            )


def _sum(counts: Sequence[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts, strict=True)))


def _in_stack(urn: str, message: str) -> str:
    parts = urns.parse(urn)
    return f"{parts.project}/{parts.stack}, {message}"
