"""Asks a real provider what it plans for an edit to each of its inputs. It knows nothing of the catalog."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum

from . import schema
from .samples import Samples
from .tofu import Provider, Values, workspace


class Plan(StrEnum):
    NO_DIFF = "no diff"
    UPDATE = "update"
    REPLACE = "replace"


class Edit(StrEnum):
    CONTROL = "control"
    CHANGE = "change"
    """From the first sample to the second, which is the greater where they are numbers."""
    CHANGE_BACK = "change back"
    UNSET = "unset"


Plans = dict[Edit, list[Plan]]
"""A control and an unset start from each of the two samples, as either may be the default."""
Evidence = dict[str, dict[str, Plans]]
"""By Terraform's resource type and path. Every input is there, with no plans if it was not wanted."""


@dataclass(frozen=True)
class _Case:
    kind: str
    path: str
    edit: Edit
    start: int
    program: Values

    @property
    def origin(self) -> tuple[str, str]:
        return self.kind, f"{self.path.replace('.', '-')}-{self.start}"

    @property
    def address(self) -> tuple[str, str]:
        return self.kind, f"{self.origin[1]}-{self.edit.name}"


def probe(provider: Provider, samples: Mapping[str, Samples], wanted: Callable[[str, str], bool]) -> Evidence:
    """Two plans in all: one creates every starting point, and one makes every edit."""
    with workspace(provider) as tofu:
        schemas = tofu.schemas()
        blocks = {kind: schemas[kind]["block"] for kind in samples}
        versions = {kind: schemas[kind]["version"] for kind in samples}
        cases = [
            case
            for kind, block in blocks.items()
            for path, attribute in schema.inputs(block)
            if wanted(kind, path)
            for case in _cases(kind, block, path, attribute, samples[kind])
        ]
        origins = {case.origin: case.program for case in cases if case.edit is Edit.CONTROL}
        created = tofu.plan(origins, {}, versions)
        state = {
            case.address: schema.as_stored(blocks[case.kind], created[case.origin]["after"] | {"id": "made"})
            for case in cases
        }
        changes = tofu.plan({case.address: case.program for case in cases}, state, versions)
    evidence: Evidence = {kind: {path: {} for path, _ in schema.inputs(blocks[kind])} for kind in samples}
    for case in cases:
        evidence[case.kind][case.path].setdefault(case.edit, []).append(_plan(changes[case.address]))
    return evidence


def _cases(kind: str, block: Values, path: str, attribute: Values, samples: Samples) -> Iterator[_Case]:
    pair = samples.pair(path, attribute)
    for start, change in enumerate((Edit.CHANGE, Edit.CHANGE_BACK)):
        ends = {Edit.CONTROL: pair[start], change: pair[1 - start]}
        if attribute.get("optional") and pair[start] is not None:
            ends[Edit.UNSET] = None
        for edit, end in ends.items():
            yield _Case(kind, path, edit, start, samples.program(block, path, end))


def _plan(change: Values) -> Plan:
    if set(change["actions"]) == {"create", "delete"}:
        return Plan.REPLACE
    # OpenTofu also calls it an update when it only marks a value in our written state as sensitive.
    return Plan.NO_DIFF if change["before"] == change["after"] else Plan.UPDATE
