"""Sets what a provider planned beside what the catalog says that it plans."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from pulumi_onchange.catalog.conditions import Sides
from pulumi_onchange.catalog.fields import Field
from pulumi_onchange.catalog.model import Outcome, ResourceType
from pulumi_onchange.common import paths
from pulumi_onchange.common.paths import Path
from pulumi_onchange.common.words import Effect

from .catalogued import Names, resource_types
from .plugin import Provider, running
from .probe import Edit, Evidence, Plan, Trial, Trials, probe
from .samples import Samples

_OUTPUTS_IN_PULUMI = ("tags_all",)


@dataclass(frozen=True)
class Survey:
    """One resource type."""

    facts: ResourceType
    evidence: Evidence

    @cached_property
    def names(self) -> Names:
        return Names(self.facts)

    @cached_property
    def witnessed(self) -> dict[Path, Trials]:
        return {field: trials for path, trials in self.evidence.inputs.items() if (field := self.names.field(path))}

    @cached_property
    def blocks(self) -> dict[Path, Trials]:
        found = {self.names.block(path): trials for path, trials in self.evidence.blocks.items()}
        lists = {block[:-1]: trials for block, trials in found.items() if block and block[-1] == "*"}
        # Nothing can be appended to what Pulumi has as one object.
        return lists | {
            block: {edit: trial for edit, trial in trials.items() if edit is not Edit.APPEND}
            for block, trials in found.items()
            if block and block[-1] != "*"
        }

    @property
    def absent(self) -> dict[str, Field]:
        """In the catalog, but not an input of this version of the provider."""
        fields = self.facts.fields.items()
        return {self.names.label(path): field for path, field in fields if path not in self.witnessed}

    @property
    def unwitnessed(self) -> list[str]:
        """Said to be measured, but not in this version or not planned."""
        measured = [path for path, field in self.facts.fields.items() if field.how == "measured"]
        return [
            paths.show(path) for path in measured if not (path in self.witnessed and is_witness(self.witnessed[path]))
        ]

    @property
    def uncatalogued(self) -> list[str]:
        inputs = (path for path, _ in self.evidence.schema.inputs())
        return [path for path in inputs if not self.names.field(path) and path not in _OUTPUTS_IN_PULUMI]

    def disagreements(self) -> dict[str, dict[Edit, Plan]]:
        """The edits for which the provider planned something other than the catalog says, and what it planned."""
        found = {self.names.label(path): self.surprises(path) for path in (*self.witnessed, *self.blocks)}
        for name, trial in self.evidence.scenarios.items():
            if self.foreseen(trial) is not trial.plan:
                found[name] = {Edit.SCENARIO: trial.plan}
        return {name: edits for name, edits in found.items() if edits}

    def surprises(self, path: Path) -> dict[Edit, Plan]:
        trials = self.witnessed[path] if path in self.witnessed else self.blocks[path]
        return {
            edit: trial.plan
            for edit, trial in trials.items()
            if trial.plan not in (Plan.REFUSED, self.foreseen(trial, path, edit))
        }

    def foreseen(self, trial: Trial, path: Path = (), edit: Edit = Edit.SCENARIO) -> Plan:
        return _plan(self.outcomes(trial, path, edit))

    def outcomes(self, trial: Trial, path: Path, edit: Edit) -> list[Outcome]:
        old, new = self.names.inputs(trial.before), self.names.inputs(trial.after)
        sides = Sides(old, new, old)
        return [self.facts.outcome(*change, sides) for change in _changes(old, new, path, edit)]

    def summary(self) -> str:
        plans = sum(map(len, (*self.witnessed.values(), *self.blocks.values()))) + len(self.evidence.scenarios)
        return (
            f"{len(self.witnessed)} fields and {len(self.blocks)} blocks in {plans} plans, "
            f"{len(self.disagreements())} differ, {len(self.absent)} not in this version"
        )


def is_witness(trials: Trials) -> bool:
    """Whether the provider planned the input's change, and nothing without it."""
    is_steady = Edit.CONTROL not in trials or trials[Edit.CONTROL].plan is Plan.NO_DIFF
    return is_steady and trials[Edit.CHANGE].plan is not Plan.REFUSED


def _changes(old: object, new: object, path: Path, edit: Edit) -> Iterator[tuple[Path, object, object]]:
    if edit in (Edit.SCENARIO, Edit.APPEND, Edit.CONTROL):
        yield from paths.differences(old, new)
    else:
        # By its own path, since `differences` takes a flag that is off for one that is unset.
        first = tuple(0 if step == "*" else step for step in path)
        yield first, paths.get(old, first), paths.get(new, first)


def _plan(outcomes: Iterable[Outcome]) -> Plan:
    effects = {outcome.effect for outcome in outcomes if outcome.planned}
    return Plan.REPLACE if Effect.REPLACE in effects else Plan.UPDATE if effects else Plan.NO_DIFF


def survey(provider: Provider, samples: Mapping[str, Samples]) -> dict[str, Survey]:
    """By Terraform's type."""
    names = {kind: [*map(Names, resource_types(kind))] for kind in samples}
    with running(provider) as plugin:
        evidence = probe(plugin, samples, wanted=lambda kind, path: any(each.field(path) for each in names[kind]))
    return {kind: Survey(names[kind][0].facts, evidence[kind]) for kind in samples}
