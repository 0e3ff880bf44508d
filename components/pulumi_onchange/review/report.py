"""A graded preview: its changes, its gate and its exit status."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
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
from .grade import capacity, components
from .grade.changes import Change
from .grade.components import Deferred
from .grade.grading import grade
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

    @classmethod
    def of(cls, preview: Preview, catalog: Catalog, gate: Gate = _NO_GATE) -> "Report":
        """Raises ReadError for a preview that failed, since what it would change is not known."""
        with reading("The preview"):
            check_whole(preview)
            relations = Relations(preview, catalog)
            changes = [*grade(preview, catalog, relations), *components.inventory_changes(preview, relations)]
            changes = capacity.described(changes, preview, catalog)
            changes.sort(key=lambda change: (not change.fails, -change.effect.rank, change.urn))
            down = list(outages(preview, changes, catalog, relations))
            deferred = list(components.deferred(preview))
            names = images.names(relations.before.values(), catalog, preview.outputs)
            return cls(preview, gate, changes, down, deferred, *findings.split(preview.violations), names)

    @property
    def stack(self) -> str:
        return self.preview.stack

    @property
    def worst(self) -> Effect:
        return worst(change.effect for change in self.changes)

    @property
    def is_empty(self) -> bool:
        return not (self.changes or self.deferred or self.violations)

    @property
    def verdict(self) -> str:
        return wording.verdict(self.changes, len(self.deferred), self.violations)

    @cached_property
    def gated(self) -> list[Change]:
        return [change for change in self.changes if self.gate.stops(change)]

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
        return int(self.gate_tripped or any(violation.level == "mandatory" for violation in self.violations))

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
