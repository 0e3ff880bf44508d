"""Runs the rules over resources, and gives each finding its level. The pack and the audit share it."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from fnmatch import fnmatchcase
from functools import cache, partial
from typing import NamedTuple

from ..catalog import Catalog
from ..catalog.intents import Options
from ..common import autonaming, page_line, paths, urns
from . import page, waivers
from .config import Config, no_such_rule
from .findings import Finding
from .outline import Outliner
from .rules import REQUIRED_INTENT, RULES, Level, Rule
from .subject import Requirement, Subject
from .waivers import Waiver

_STACK_TYPE = "pulumi:pulumi:Stack"


class Declared(NamedTuple):
    """A resource as its program declared it."""

    urn: str
    inputs: Mapping[str, object]
    ignore_changes: tuple[str, ...] = ()
    delete_before_replace: bool | None = None
    is_component: bool = False


class Verdict(NamedTuple):
    rule: Rule
    urn: str
    level: Level
    message: str
    waiver: Waiver | None = None
    may_block: bool = False
    """It only warns because a state cannot decide it. In an update it would be mandatory, or not be found."""


class _Graded(NamedTuple):
    rule: Rule
    finding: Finding
    level: Level
    text: str
    may_block: bool


class _Judged(NamedTuple):
    """What holds for every resource with the same type, options and outline."""

    findings: Sequence[_Graded]
    machine_deletes_first: bool | None
    """None where it is no machine."""
    is_partly_hidden: bool


@dataclass
class Docket:
    """What the judge has to remember of one stack."""

    machines: dict[str, bool] = field(default_factory=dict)
    """By URN, whether each deletes first."""
    has_machine_that_deletes_first: bool = False
    waiting: list[Verdict] = field(default_factory=list)
    partly_hidden: int = 0
    """Resources in which a mandatory rule might find more if it could see every value."""

    def close(self, dependencies: Mapping[str, Sequence[str]]) -> list[Verdict]:
        """The verdicts that waited to learn which machine their resource depends on, and that still hold."""
        return [verdict for verdict in self.waiting if not self._goes_first(dependencies.get(verdict.urn, ()))]

    def _goes_first(self, dependencies: Sequence[str]) -> bool:
        orders = [self.machines[urn] for urn in dependencies if urn in self.machines]
        return bool(orders) and all(orders)


class Judge:
    def __init__(
        self,
        catalog: Catalog,
        config: Config,
        today: date,
        is_state: bool = False,
        naming: object = None,
    ) -> None:
        """A state can have a mask in place of a secret, and does not record the order of a replacement.

        `naming` is the stack's autonaming setting.
        """
        self._catalog, self._config, self._today = catalog, config, today
        self._masks, self._sees_order = [paths.SECRET] if is_state else [], not is_state
        self._rules = [rule for rule in RULES if config.rules[rule.name].level != "disabled"]
        self._outliner = cache(self._make_outliner)
        self._requirements = cache(self._find_requirements)
        self._naming = cache(partial(autonaming.of_type, naming))
        self._judged: dict[object, _Judged] = {}

    def resource(self, declared: Declared, docket: Docket) -> list[Verdict]:
        """Resources must come after those that they depend on, as they do from the engine and in a state."""
        parts = urns.parse(declared.urn)
        if parts.type == _STACK_TYPE:
            return list(self._config_mistakes(declared.urn))
        if not (parts.type in self._catalog or declared.ignore_changes or declared.is_component):
            return []
        judged = self._judge_once(declared, parts)
        if judged.machine_deletes_first is not None:
            docket.machines[declared.urn] = judged.machine_deletes_first
            docket.has_machine_that_deletes_first |= judged.machine_deletes_first
        docket.partly_hidden += judged.is_partly_hidden
        verdicts: list[Verdict] = []
        for graded in judged.findings:
            must_wait = graded.finding.unless_machine_deletes_first and docket.has_machine_that_deletes_first
            (docket.waiting if must_wait else verdicts).append(self._verdict(graded, parts.name, declared.urn))
        return verdicts

    def _judge_once(self, declared: Declared, parts: urns.Urn) -> _Judged:
        facts = self._catalog.get(parts.type)
        inputs = self._outliner(parts.type, declared.ignore_changes).outline(declared.inputs)
        is_ours = urns.is_component(parts.parent_type)
        order = facts.delete_first if facts and is_ours and not self._sees_order else declared.delete_before_replace
        naming, name = self._naming(parts.type), declared.inputs.get(facts.name_input) if facts else None
        is_named = isinstance(name, str) and not naming.is_fresh(name, parts.name)
        requirements = self._requirements(parts.stack, parts.type)
        traits = (order, is_named, declared.is_component, is_ours, requirements, naming.deletes_first)
        key = (parts.type, repr(inputs), declared.ignore_changes, traits)
        if key not in self._judged:
            self._judged[key] = self._judge(Subject(facts, inputs, Options.read(declared.ignore_changes), *traits))
        return self._judged[key]

    def _judge(self, it: Subject) -> _Judged:
        graded = [self._grade(rule, finding, it) for rule in self._rules for finding in rule.find(it)]
        is_machine = it.facts and it.facts.kind == "machine"
        is_partly_hidden = self._config.is_strict and not it.is_ours and it.is_partly_hidden
        return _Judged(graded, it.deletes_first if is_machine else None, is_partly_hidden)

    def _grade(self, rule: Rule, finding: Finding, it: Subject) -> _Graded:
        own = self._config.rules[rule.name].level
        level, remarks = own, []
        if finding.rests_on_order and not (self._sees_order or it.is_ours):
            level = "advisory"
            remarks.append("A state does not record delete_before_replace, so the program may have that already.")
        remarks.append(page_line.write(page.address(), rule.name))
        if any("_changes=" in text or "_replace=" in text for text in (finding.text, *finding.fixes)):
            remarks.insert(0, "Other languages write these options in camelCase.")
        details = textwrap.indent("\n".join([*finding.fixes, *remarks]), "  ")
        return _Graded(rule, finding, level, f"{finding.text}\n{details}", may_block=level != own)

    def _verdict(self, graded: _Graded, name: str, urn: str) -> Verdict:
        message, own = f"{name}: {graded.text}", self._config.rules[graded.rule.name].waivers
        waiver = waivers.longest(own, name, urn) if own else None
        if waiver and not (waiver.expires and waiver.expires < self._today):
            return Verdict(graded.rule, urn, "advisory", f"{name}: {graded.finding.text}", waiver)
        if waiver:
            message += f"\n  Its waiver expired on {waiver.expires}."
        return Verdict(graded.rule, urn, graded.level, message, may_block=graded.may_block)

    def _config_mistakes(self, urn: str) -> Iterator[Verdict]:
        # The engine passes on a name that is no rule. It stops an update only where a rule could.
        level: Level = "mandatory" if self._config.is_strict else "advisory"
        for name in self._config.unknown_rules:
            stray = Rule(name, "The pack's config must name only its rules.", lambda _: ())
            yield Verdict(stray, urn, level, f"The config {no_such_rule(name)}")
        for rule in self._rules:
            for mistake in self._config.mistakes(rule, self._catalog):
                message = f"The config of {rule.name} {mistake}\n  {page_line.write(page.address(), rule.name)}"
                yield Verdict(rule, urn, self._config.rules[rule.name].level, message)

    def _make_outliner(self, token: str, ignore_changes: tuple[str, ...]) -> Outliner:
        return Outliner.of(self._catalog.get(token), Options.read(ignore_changes), self._masks)

    def _find_requirements(self, stack: str, token: str) -> tuple[Requirement, ...]:
        return tuple(
            Requirement(demand.aspect, demand.intent)
            for demand in self._config.rules[REQUIRED_INTENT].require
            if fnmatchcase(stack, demand.stacks) and token in demand.tokens(self._catalog)
        )
