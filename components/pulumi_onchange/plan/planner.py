"""Gives each child the options, guards and watches that the intents and the catalog call for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from ..catalog import Catalog
from ..catalog.intents import Options, options_for
from ..catalog.model import ResourceType
from ..common import paths
from ..common.notes import DRAINED, READY_POOL
from ..common.words import Effect, Intent
from . import pools
from .adoption import imports, origins
from .adoption.origins import Origin
from .inputs import input_at, plain_at
from .layout import Child, Layout, Member
from .lazy import ChildKey, derive, is_secret, peek, sources
from .prior import deletable, status
from .prior.state import PriorComponent, State, Stored
from .prior.status import MemberStatus, StoredMember
from .resolved_intents import ResolvedIntents
from .safety import guards
from .safety.guards import Guard
from .watches import Watch, digest

_NOTHING_STORED = StoredMember(None, None, was_in_service=False)


@dataclass(frozen=True)
class Planned:
    child: Child
    facts: ResourceType
    options: Options
    deployed: Stored | None = None
    has_moved: bool = False
    """Whether it is deployed under a URN that the engine would not find by itself."""
    replace_if_unfinished: bool = False
    trigger: object = None
    watches: Sequence[Watch] = ()
    guards: Sequence[Guard] = ()

    @property
    def is_machine(self) -> bool:
        return self.facts.is_member

    @property
    def delete_first(self) -> bool:
        return self.facts.delete_first

    @property
    def alias(self) -> str | None:
        return self.deployed.urn if self.deployed else None

    def follows(self, other: "Planned") -> Iterator[str]:
        """The inputs that hold the other child's id, and for which this one is replaced along with it."""
        for name, value in self.child.inputs.items():
            if other.child.output() in sources(value) and self.facts.effect_at((paths.camel(name),)) is Effect.REPLACE:
                yield name


@dataclass(frozen=True)
class PlannedMember:
    member: Member
    children: Sequence[Planned]
    is_adopted: bool = False
    origin: Origin | None = None
    stored: StoredMember = _NOTHING_STORED
    leaves_to_restart: bool = False
    """Whether links of it are deleted so that its machine can restart."""

    @property
    def status(self) -> MemberStatus:
        return status.of(self.stored)

    @cached_property
    def machine(self) -> Planned:
        return next(planned for planned in self.children if planned.is_machine)

    @cached_property
    def secret_inputs(self) -> set[str]:
        """Of any of its children, by their wire names."""
        inputs = (entry for planned in self.children for entry in planned.child.inputs.items())
        return {paths.camel(name) for name, value in inputs if is_secret(value)}

    @property
    def has_secrets(self) -> bool:
        return bool(self.secret_inputs)

    def names(self, states: Mapping[ChildKey, State] | None = None) -> tuple[str, str]:
        """Its hostname and its address, by these states of its children or else by the deployed ones."""
        if states is None:
            states = {one.child.key: one.deployed.state for one in self.children if one.deployed}
        known = {key: state.values for key, state in states.items()}
        found = (peek(value, known) for value in (self.member.hostname, self.member.address))
        hostname, address = ("" if one is None or paths.is_unknown(one) else str(one) for one in found)
        return hostname, address

    def variables(self, states: Mapping[ChildKey, State] | None = None) -> dict[str, str]:
        """What else a rollout's commands are told, by the same states."""
        deployed = self.machine.deployed
        state = states.get(self.machine.child.key) if states else deployed.state if deployed else None
        return self.machine.facts.variables_of(state.values) if state else {}

    def secret_outputs(self, planned: Planned) -> list[str]:
        """Those in which the provider repeats a secret without marking it."""
        return [output for output, inputs in planned.facts.copies.items() if self.secret_inputs.intersection(inputs)]


@dataclass(frozen=True)
class Plan:
    layout: Layout
    shared: PlannedMember
    members: Sequence[PlannedMember]
    prior: PriorComponent
    machine_type: str


def plan(catalog: Catalog, machine_type: str, layout: Layout, resolved: ResolvedIntents, prior: PriorComponent) -> Plan:
    planner = _Planner(catalog, layout, resolved, prior)
    return Plan(layout, planner.shared(), [planner.member(member) for member in layout.members], prior, machine_type)


class _Planner:
    def __init__(self, catalog: Catalog, layout: Layout, resolved: ResolvedIntents, prior: PriorComponent) -> None:
        self._catalog, self._layout, self._resolved, self._prior = catalog, layout, resolved, prior
        self._adopted: set[str] = set()
        self._for_intents = cache(self._options_for_intents)

    def shared(self) -> PlannedMember:
        member = self._layout.shared
        return PlannedMember(member, [self._child(member, child, child, None) for child in member.children])

    def member(self, member: Member) -> PlannedMember:
        machine = next(child for child in member.children if self._catalog[child.type].is_member)
        origin = origins.of(member.key, machine, self._catalog[machine.type], self._layout, self._prior)
        found = ((one, self._catalog[one.type], self._prior.children.get(one.key)) for one in member.children)
        origin = origin and origin.with_kept_names(found)
        if origin and origin.is_original:
            self._adopted.add(member.key)
        children = [self._child(member, machine, child, origin) for child in member.children]
        stored = self._stored(member, children)
        return PlannedMember(member, children, member.key in self._adopted, origin, stored)

    def _stored_machine(self, member: Member, facts: ResourceType, deployed: Stored | None) -> StoredMember:
        serial = deployed.state.at((facts.serial,)) if deployed else None
        # A state of 0.1.0 may lack the id among a machine's outputs, and that is no sign of an unfinished update.
        is_taken_on_trust = serial is None and self._prior.of_member(member.key).version == 1
        return StoredMember(
            facts,
            deployed.state.values if deployed else None,
            self._prior.was_in_service(member.key),
            is_recorded=not deployed or is_taken_on_trust or self._prior.stack.is_in_any_outputs(serial),
            is_adopted=member.key in self._adopted,
            was_found_ready=bool(
                facts.nodes and serial and serial == self._prior.stack.noted(READY_POOL).get(member.key)
            ),
        )

    def _stored(self, member: Member, children: Sequence[Planned]) -> StoredMember:
        machine = next(planned for planned in children if planned.is_machine)
        stored = self._stored_machine(member, machine.facts, machine.deployed)
        if not machine.deployed:
            return stored
        id, recorded = machine.deployed.state.at(("id",)), self._prior.of_member(member.key).fingerprint
        now = status.fingerprint((one.facts, one.deployed.state) for one in children if one.deployed)
        attached_to = (
            link.deployed and link.deployed.state.at((paths.camel(name),))
            for link in children
            for name in link.follows(machine)
        )
        return replace(
            stored,
            has_changed=recorded not in (None, now),
            is_drained=machine.deployed.parts.name in self._prior.stack.noted(DRAINED),
            lacks_a_part=stored.was_in_service and not stored.is_recorded and any(one != id for one in attached_to),
        )

    def _child(self, member: Member, machine: Child, child: Child, origin: Origin | None) -> Planned:
        facts, deployed = self._catalog[child.type], self._prior.children.get(child.key)
        if child.inherited and pools.predecessors(self._prior, member.key, child, deployed):
            child = replace(child, inputs={**child.inputs, **child.inherited})
        if child.first_name and not deployed:
            child = replace(child, name=child.first_name)
        # A child with an id came from outside, even if its machine did not.
        origin = origin or (Origin() if child.import_id else None)
        if origin:
            child = origin.named(child, facts)
            child = child if origin.is_arriving and not deployed else replace(child, import_id=None)
        usual = options = self._usual_options(member, machine, child, origin)
        if child.import_id:
            is_whole = self._resolved.imports_can_differ
            # The state keeps an ignore, and the engine would then not detach a link before it replaces the machine.
            follows = {key for key, value in child.inputs.items() if is_whole and machine.output() in sources(value)}
            own = {key: value for key, value in child.inputs.items() if key not in follows}
            options = Options(ignore=imports.held_paths(facts, own, usual, is_whole)) | usual
        if self._resolved.retain_all:
            child = replace(child, retain=True)
        child = deletable.marked(child, facts, self._prior.stack, deployed)
        watches = list(self._watches(member, child, facts, options))
        checks = list(_loss_guards(child, facts))
        if child.import_id:
            checks += imports.mismatch_guards(facts, child.inputs, watches, usual, options)
        home = self._prior.component
        return Planned(
            child,
            facts,
            options,
            deployed,
            bool(deployed and not (home and self._prior.stack.child(home, child.key) is deployed)),
            replace_if_unfinished=not child.import_id and self._may_be_half_made(member, facts, deployed),
            trigger=_trigger(child, options),
            watches=watches,
            guards=checks,
        )

    def _usual_options(self, member: Member, machine: Child, child: Child, origin: Origin | None) -> Options:
        facts, released = self._catalog[child.type], self._resolved.released.get(machine.name)
        deployed = self._prior.children.get(child.key)
        # The engine must meet an ignore of a whole input before any of a part of it, so the order matters.
        options = child.extra({**self._resolved.intents, **(released or {})}) if child.extra else Options()
        options |= Options(ignore=(*self._left_to_others(member, child), *_guarded(child, facts)))
        if was_ours := [paths.parse(text) for text in self._shared_keys_that_were_ours(member) if text in facts.shared]:
            # A key that the program has dropped must go, even from a map that is otherwise ignored.
            whole = {paths.show(path[:1]) for path in was_ours}
            options = replace(options, ignore=tuple(path for path in options.ignore if path not in whole))
        respelt = origins.respelt_aspects(child, facts, deployed) if origin and origin.is_arriving and deployed else ()
        options |= self._for_intents(child.type, tuple((released or {}).items()), tuple(respelt))
        options |= _for_what_is_not_applied(facts, deployed, options)
        fixed_name = self._prior.of_member(member.key).fixed_name
        if facts.kind == "pool" and deployed and not origin and _has_a_fixed_name(child, facts, deployed, fixed_name):
            # An import or a rename has put the name among its inputs, and leaving it out would replace the pool.
            options |= Options(ignore=(facts.name_input,))
        if origin and member.key in self._adopted:
            options |= Options(ignore=tuple(origin.unread(child, facts)))
        if origin and (member.key in self._adopted or facts.holds != "machine"):
            options |= Options(ignore=tuple(origins.left_alone(child, facts, origin.passed)))
        if origin and facts.never_resent:
            options |= Options(ignore=tuple(origin.unchanged(child, facts, deployed)))
        # A refresh in this same run may show that a half-made machine has failed.
        if deployed and (facts.has_failed(deployed.state.values) or self._may_be_half_made(member, facts, deployed)):
            # An ignore would send the error state back as an input, which the provider refuses on every run.
            signs = {selector.path for selector in facts.failed}
            options = replace(options, ignore=tuple(path for path in options.ignore if path not in signs))
        return options

    def _options_for_intents(
        self, token: str, released: tuple[tuple[str, Intent], ...], respelt: tuple[str, ...]
    ) -> Options:
        facts = self._catalog[token]
        intents = {**self._resolved.intents, **dict.fromkeys(respelt, Intent.IN_PLACE), **dict(released)}
        options = options_for(facts, {aspect: intents[aspect] for aspect in intents if aspect in facts.aspects})
        lifted = options_for(facts, {aspect: Intent.IGNORE for aspect, _ in released if aspect in facts.aspects})
        return options | Options(ignore=tuple(facts.always_ignore), released=lifted.ignore)

    def _left_to_others(self, member: Member, child: Child) -> Iterator[str]:
        """A shared key is ours while the program sets it, and for the one update that takes it away."""
        was_ours = self._shared_keys_that_were_ours(member)
        for text in self._catalog[child.type].shared:
            if plain_at(child.inputs, paths.parse(text)) is None and text not in was_ours:
                yield text

    def _shared_keys_that_were_ours(self, member: Member) -> list[str]:
        return list(self._prior.of_member(member.key).sets)

    def _watches(self, member: Member, child: Child, facts: ResourceType, options: Options) -> Iterator[Watch]:
        ignored = [paths.parse(text) for text in options.ignore]
        for label in facts.watched:
            candidates = facts.watched_paths(label)
            path = next((one for one in candidates if input_at(child.inputs, one) is not None), candidates[-1])
            [watched] = facts.fields_at(path)
            is_held = options.ignores(path) or watched.effect is Effect.NONE or bool(watched.live)
            yield Watch(label, facts, path, is_held, ignored)
        for text in facts.watched_if_set:
            if input_at(child.inputs, paths.parse(text)) is not None:
                yield Watch(paths.snake(text), facts, paths.parse(text))
        for path in dict.fromkeys([*child.passed, *self._passed_before(child, facts)]):
            if (leaf := facts.field_at(path)) and (leaf.dropped == "suppressed" or options.ignores(path)):
                yield Watch(f"instance_args.{paths.snake(paths.show(path))}", facts, path)
        for text in _guarded(child, facts):
            path, label = paths.parse(text), paths.snake(text)
            if input_at(child.inputs, path) is not None or member.key not in self._adopted:
                yield Watch(label if facts.holds == "machine" else f"{child.name}.{label}", facts, path)

    def _passed_before(self, child: Child, facts: ResourceType) -> Iterator[paths.Path]:
        """What the machine has of an aspect that only `instance_args` can give, so that its removal is listed too."""
        deployed, intents = self._prior.children.get(child.key), self._resolved.intents
        for name, aspect in facts.aspects.items():
            if deployed and name not in facts.watched and intents.get(name) is Intent.IGNORE and not facts.guarded:
                for path in map(paths.parse, aspect.ignore_paths):
                    yield from (at for at, _ in paths.leaves(deployed.state.at(path), path))

    def _may_be_half_made(self, member: Member, facts: ResourceType, deployed: Stored | None) -> bool:
        return facts.is_member and self._stored_machine(member, facts, deployed).may_be_half_made


def _has_a_fixed_name(child: Child, facts: ResourceType, deployed: Stored, recorded: str) -> bool:
    """One that is renamed back looks again as if Pulumi named it, so only the record tells."""
    name = str(deployed.state.at((facts.name_input,)))
    is_generated = re.fullmatch(rf"{re.escape(child.name)}-[0-9a-f]{{7}}", name)
    return not is_generated or deployed.parts.name != child.name or name == recorded


def _for_what_is_not_applied(facts: ResourceType, deployed: Stored | None, options: Options) -> Options:
    """The cloud accepts a change to these inputs of this resource, and then does nothing."""
    found = (path for one in facts.unapplied for path, _ in one.find(deployed.state.values)) if deployed else ()
    return Options(replace=tuple(dict.fromkeys(paths.show(path) for path in found if not options.ignores(path))))


def _guarded(child: Child, facts: ResourceType) -> Sequence[str]:
    return facts.guarded if child.way_out else ()


def way_out(child: Child) -> str:
    """A volume that is retained would only come back."""
    is_kept = child.retain and not child.import_id
    return "remove it in one update, delete it in the cloud, and add it in the next" if is_kept else child.way_out or ""


def _loss_guards(child: Child, facts: ResourceType) -> Iterator[Guard]:
    for text in _guarded(child, facts):
        if input_at(child.inputs, paths.parse(text)) is not None:
            watch = Watch(paths.snake(text), facts, paths.parse(text))
            yield guards.against_loss(watch, way_out(child), bool(child.import_id))


def _trigger(child: Child, options: Options) -> object:
    """A digest, because `pulumi preview --json` prints a trigger without masking it."""
    inputs = (input_at(child.inputs, paths.parse(text)) for text in options.trigger)
    values = [value for value in inputs if value is not None]
    return derive(lambda *known: ",".join(map(digest, known)), *values) if values else None
