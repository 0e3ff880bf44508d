"""What the rules find in states, summed up by rule and by stack."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..catalog.intents import Options
from ..common import page_line, urns
from ..policy.exceptions import Exceptions
from ..policy.judge import Declared, Docket, Judge, Verdict
from ..pulumi_io import Resource, State, Violation
from ..review.findings import Waived
from ..review.wording import counted

_ENGINES_OWN = "pulumi:"
"""The types of the stack itself and of providers."""


class Counts(NamedTuple):
    mandatory: int = 0
    advisory: int = 0
    waived: int = 0


class StackRow(NamedTuple):
    stack: str
    file: str
    resources: int
    counts: Counts
    may_be_blocked: bool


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
    undecided: int
    """Warnings that stop an update unless the program has the right `deleteBeforeReplace`."""
    partly_hidden: int
    unstamped: int
    """Resources with a finding whose `replaceOnChanges` has no stamp."""

    @cached_property
    def counts_by_rule(self) -> dict[str, Counts]:
        found = Counter((violation.rule, violation.level) for violation in self.violations)
        found.update((finding.rule, "waived") for finding in self.waived)
        return {rule: Counts(*(found[rule, kind] for kind in Counts._fields)) for rule, _ in found}

    @property
    def row(self) -> StackRow:
        counts = _sum([*self.counts_by_rule.values()])
        may_be_blocked = not counts.mandatory and bool(self.undecided or self.partly_hidden)
        return StackRow(self.stack, self.file, self.resources, counts, may_be_blocked)


def audit_state(file: str, state: State, judge: Judge, excepted: Exceptions) -> StackAudit:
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
    violations, waived, undecided = [], [], 0
    for rule, urn, level, said, waiver, may_block in verdicts:
        message = page_line.portable(said)
        if waiver:
            last_day = waiver.expires.isoformat() if waiver.expires else None
            waived.append(Waived(rule.name, urn, message, waiver.reason, last_day))
        elif reason := excepted.get((rule.name, urn)):
            waived.append(Waived(rule.name, urn, message, reason, None))
        else:
            violations.append(Violation(rule.name, urn, level, message))
            undecided += may_block
    resources = sum(not resource.type.startswith(_ENGINES_OWN) for resource in managed)
    return StackAudit(file, state.stack, resources, violations, waived, undecided, docket.partly_hidden, unstamped)


def _declared(resource: Resource) -> Declared:
    is_component = not resource.custom and not resource.type.startswith(_ENGINES_OWN)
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
        return sorted((stack.row for stack in self.stacks), key=lambda row: row.counts, reverse=True)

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
    def in_doubt(self) -> list[str]:
        """The stacks of which a state cannot tell whether the pack would block them."""
        return [row.stack for row in self.by_stack if row.may_be_blocked]

    @property
    def exit_status(self) -> int:
        return 1 if self.blocked else 3 if self.in_doubt else 0

    @property
    def verdict(self) -> str:
        total, stacks = _sum([row.counts for row in self.by_stack]), counted(len(self.stacks), "stack")
        nouns = ("policy violation", "policy warning", "waived finding")
        found = ", ".join(counted(count, noun) for count, noun in zip(total, nouns, strict=True) if count)
        if self.blocked:
            more = f", and may block {len(self.in_doubt):,} more" if self.in_doubt else ""
            return f"The pack would block {self.blocked:,} of {stacks}{more}: {found}"
        if self.in_doubt:
            return f"The pack may block {len(self.in_doubt):,} of {stacks}: {found or 'secrets hide some inputs'}"
        return f"The pack would block nothing in {stacks}: {found}" if found else f"No findings in {stacks}"

    @property
    def caveats(self) -> Iterator[str]:
        if undecided := sum(stack.undecided for stack in self.stacks):
            yield (
                f"A state does not record deleteBeforeReplace, which decides {counted(undecided, 'warning')}. "
                "Each stops an update unless the program has the option that it names."
            )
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
