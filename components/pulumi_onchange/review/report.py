"""A graded preview: its changes, its gate and its exit status."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..catalog import Catalog
from ..common import urns
from ..common.words import Effect, worst
from ..pulumi_io import Notice, Preview, Violation
from ..pulumi_io.failure import check_whole
from ..pulumi_io.files import reading
from . import findings, images, wording
from .acceptance import Acceptance, acceptance
from .findings import Waived
from .gate import Gate
from .grade import capacity, components, conflicts
from .grade.changes import Change
from .grade.components import Deferred
from .grade.grading import grade
from .grade.harm import can_harm
from .grade.moves import Move, moves
from .grade.outages import Outage, outages
from .grade.relations import Relations

_PLAIN_FILE = (
    "This file does not show dropped edits, deferred changes, policy violations or cascading deletes in the cloud. "
    "To see them, save the preview with `onchange review --save`."
)
ONLY_FOR_PREVIEWS = ("--save-plan", "--import-file")
_NO_GATE = Gate()


@dataclass(frozen=True)
class Report:
    preview: Preview
    gate: Gate
    changes: Sequence[Change]
    """The worst first."""
    outages: Sequence[Outage]
    deferred: Sequence[Deferred]
    violations: Sequence[Violation]
    waived: Sequence[Waived]
    images: Mapping[str, str] = field(default_factory=dict)
    """Their names, by id."""
    moves: Sequence[Move] = ()

    @classmethod
    def of(cls, preview: Preview, catalog: Catalog, gate: Gate = _NO_GATE) -> "Report":
        """Raises ReadError for a preview that failed, since what it would change is not known."""
        with reading("The preview"):
            check_whole(preview)
            relations = Relations(preview, catalog)
            graded = conflicts.foretold(grade(preview, catalog, relations), preview, catalog, relations)
            graded = capacity.described(graded, preview, catalog)
            graded += components.inventory_changes(preview, relations)
            changes = [replace(change, is_harmless=not can_harm(change, catalog)) for change in graded]
            changes.sort(key=lambda one: (not one.fails, one.is_harmless, -one.effect.rank, one.urn))
            down = list(outages(preview, changes, catalog, relations))
            deferred = list(components.deferred(preview))
            names = images.names(relations.before.values(), catalog, preview.outputs)
            return cls(
                preview, gate, changes, down, deferred, *findings.split(preview.violations), names, moves(preview)
            )

    @property
    def stack(self) -> str:
        return self.preview.stack

    @property
    def worst(self) -> Effect:
        return worst(change.effect for change in self.changes)

    @property
    def is_empty(self) -> bool:
        return not (self.changes or self.deferred or self.violations or self.moves)

    @property
    def verdict(self) -> str:
        return wording.verdict(self.changes, len(self.deferred), self.violations, len(self.moves))

    @cached_property
    def gated(self) -> list[Change]:
        return [change for change in self.changes if self.gate.stops(change)]

    @property
    def gated_first(self) -> list[Change]:
        def place(change: Change) -> tuple[bool, bool, bool, int]:
            return not self.gate.stops(change), not change.fails, change.is_harmless, -change.at_worst.rank

        return sorted(self.changes, key=place)

    @property
    def broken_rules(self) -> list[Violation]:
        return [violation for violation in self.violations if violation.level == "mandatory"]

    @cached_property
    def acceptance(self) -> Acceptance:
        return acceptance(self.gated, self.preview, self.gate.fail_on)

    @property
    def token(self) -> str:
        return self.acceptance.token

    @property
    def gate_tripped(self) -> bool:
        return bool(self.gated) and self.token not in self.gate.accepted

    @property
    def exit_status(self) -> int:
        return int(self.gate_tripped or bool(self.broken_rules))

    @property
    def warnings(self) -> list[Notice]:
        """Our components' own. A provider's may quote a value, and so stay in the log."""
        warnings = (notice for notice in self.preview.notices if notice.severity == "warning" and notice.urn)
        ours = (notice for notice in warnings if urns.is_component(urns.parse(notice.urn).type))
        return [notice._replace(message=notice.message.strip().removeprefix("warning: ")) for notice in ours]

    @property
    def caveats(self) -> list[str]:
        return [] if self.preview.detailed else [_PLAIN_FILE]

    @property
    def up_flags(self) -> list[str]:
        """The flags with which `pulumi up` does what the report shows."""
        if self.preview.flags is not None:
            return list(_without(self.preview.flags, ONLY_FOR_PREVIEWS))
        return ["--refresh"] if any(step.op == "refresh" for step in self.preview.steps) else []


def _without(flags: Sequence[str], unwanted: Sequence[str]) -> Iterator[str]:
    for previous, flag in zip(["", *flags], flags, strict=False):
        if previous not in unwanted and flag.partition("=")[0] not in unwanted:
            yield flag
