"""One component's way from arguments to outputs."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, Generic, cast

import pulumi

from ..catalog import Catalog
from ..common import notes, paths, requests
from ..common.problems import Problem, Refusal, check_keys
from ..common.urns import COMPONENT_PREFIX
from ..plan import instance_args, outputs, pending, planner, removed_members, resolved_intents, restarts, stopped
from ..plan.layout import Layout, Site
from ..plan.lazy import ChildKey, Given, present
from ..plan.planner import Plan, Planned, PlannedMember
from ..plan.prior import matching, record
from ..plan.prior.cloud_names import CloudNames
from ..plan.prior.state import PriorComponent, Stack, Stored
from ..plan.safety import refusals, replacement_order, retention
from ..plan.safety.renames import NewComponent
from ..runtime import (
    claims,
    end_of_program,
    engine,
    image_names,
    lookups,
    machine_lookups,
    preflight,
    progress,
    providers,
    raw,
    values,
)
from ..runtime.cluster import Part
from ..runtime.context import RegistrationContext, current_roll
from ..runtime.errors import ArgumentError
from ..runtime.members import RegisteredMember
from ..runtime.pacing import rollouts
from ..runtime.pacing.limits import LimitStrategy
from ..runtime.sdk_patches import sdk_internals
from ..runtime.values import quietly
from .arguments import Args, Rules
from .definition import ComponentDefinition

_PATIENCE_SECONDS = 30
_NEEDS_A_STATE = "needs the stack's last state, which cannot be read here. If PULUMI_SKIP_CHECKPOINTS is set, unset it."


@dataclass(eq=False)
class Declaration(Generic[Args]):
    component: pulumi.ComponentResource
    kind: str
    name: str
    opts: pulumi.ResourceOptions
    definition: ComponentDefinition[Args]
    rules: Rules[Args]
    catalog: Catalog
    resources: dict[ChildKey, pulumi.CustomResource] = field(default_factory=dict)
    """The children, in the order in which they were registered."""
    part: Part | None = None
    """For a group of a cluster, which then answers for `names` and for a rename."""
    nameable: set[str] = field(default_factory=set)
    """The keys that `names` may have."""
    _context: RegistrationContext = field(init=False)
    _is_registered: bool = False
    _stopped: set[str] | None = None
    _is_top_level: bool = field(default_factory=sdk_internals.is_in_main_module)

    def prepare(self, args: object) -> Callable[..., dict[str, pulumi.CustomResource]]:
        """Refuses what it can. The function that it gives registers the children, and gives the machines by member."""
        spec = self._with_decisive_values(self.rules.spec(args))
        engine.current().notice(spec.get("moved_from"))
        layout, prior, undecided = self._match(spec)
        if undecided:
            spec = self._with_values(spec, [path for path, given in values.givens(spec).items() if given in undecided])
            layout, prior, _ = self._match(spec)
        first = self._plan(spec, layout, prior)
        self.register_component()
        must_wait = values.givens(spec) or (self.former and not engine.current().is_recent)
        settling = quietly(self._settle(spec, first)) if must_wait else None
        held = self._watch_the_ending(first)
        self._note_adoptions(first)
        context = self._context = RegistrationContext(
            self.component, self.rules.subject, self.opts, self.catalog, first, settling, self.resources, held
        )
        if self.part:
            self.part.cluster.groups.append(context)
        with self._refusing():
            strategy = rollouts.strategy(context, spec, self.part)
        return partial(self._register, context, strategy)

    @property
    def first(self) -> Plan:
        """Once it is prepared."""
        return self._context.first

    def input_of(self, value: object) -> Any:
        """For a value of its layout, once its children are registered."""
        return self._context.inputs.of(value)

    def _register(
        self, context: RegistrationContext, strategy: LimitStrategy, more_outputs: Mapping[str, object] = {}
    ) -> dict[str, pulumi.CustomResource]:
        shared = RegisteredMember(context, lambda plan: plan.shared)
        checks = preflight.start(context, self.part.cluster.groups if self.part else [context])
        positions = range(len(context.first.members))
        members = [RegisteredMember(context, partial(_member_at, position), checks) for position in positions]
        with sdk_internals.without_stack_traces():
            shared.register()
            for member in members:
                member.register(strategy)
        strategy.start(members)
        self._register_outputs(context, quietly(self._summary(context, shared, members, strategy)), more_outputs)
        return {one.first.member.key: one.resources[one.first.machine.child.key] for one in members}

    def _watch_the_ending(self, plan: Plan) -> asyncio.Future[None] | None:
        """Gives what the children must wait for, where a component that comes later could still change who is who."""
        end_of_program.watch()
        end, prior = end_of_program.current(), plan.prior
        if prior.component:
            end.layouts[prior.component] = plan.layout
        is_new = prior.record.version is None and not self.part
        new_component = NewComponent(self.rules.subject, COMPONENT_PREFIX + self.kind, plan) if is_new else None
        end.new_components += filter(None, [new_component])
        takes_members = any(home is not prior.component for home in prior.homes.values())
        is_in_doubt = takes_members or bool(new_component and any(new_component.lookalikes(claims.current().urns)))
        return (
            end.hold(new_component) if is_in_doubt and self._is_top_level and not pulumi.runtime.is_dry_run() else None
        )

    def _note_adoptions(self, plan: Plan) -> None:
        """Only the end of a Python program takes such a note away again, or acts on it."""
        arriving = [member for member in plan.members if member.origin and member.origin.is_arriving]
        if arriving and self._is_top_level and not (pulumi.runtime.is_dry_run() or engine.current().is_mocked):
            for member in arriving:
                progress.current().note(notes.ADOPTING, member.machine.child.name, member.member.key)
            self._noting = quietly(progress.current().save())

    def _with_decisive_values(self, spec: Args) -> Args:
        unread = self.definition.unread if spec.get("existing") or spec.get("moved_from") else ()
        decisive = list(map(paths.parse, (*self.definition.decisive(spec), *unread)))
        wanted = [path for path in values.givens(spec) if any(_reaches(path, pattern) for pattern in decisive)]
        return self._with_values(spec, wanted) if wanted else spec

    def _with_values(self, spec: Args, wanted: list[paths.Path]) -> Args:
        with _reminder(wanted):
            return sdk_internals.wait(values.settled(spec, wanted, self.rules.spec))

    def _match(self, spec: Args) -> tuple[Layout, PriorComponent, set[Given]]:
        """Gives also the Outputs that could make a member another machine, and whose values the spec lacks."""
        from_outside = [key for key in ("existing", "moved_from") if spec.get(key)]
        if from_outside and not (self.stack.types or pulumi.runtime.is_dry_run() or engine.current().is_mocked):
            raise ArgumentError(self.rules.subject, [Problem(key, _NEEDS_A_STATE) for key in from_outside])
        cloud_names = CloudNames(
            self.catalog,
            self.stack,
            cache(partial(providers.could_have_made, self.opts, self.definition.machine)),
            partial(claims.current().is_taken_by_another, self.component),
        )
        with self._refusing():
            layout = self._layout(spec, self.name)
            prior = matching.Matcher(
                self.stack,
                self.former,
                self.stack.of_type(COMPONENT_PREFIX + self.kind),
                layout,
                lambda name: layout if name == self.name else self._layout(spec, name),
                list(_aliases(self.opts)),
                cloud_names,
            ).prior()
            prior = matching.with_raw_resources(self.catalog, self.definition.machine, layout, prior)
        return layout, prior, cloud_names.rests_on

    def _plan(self, spec: Args, layout: Layout, prior: PriorComponent) -> Plan:
        """Refuses what can be refused with the values that the spec has."""
        with self._refusing():
            roll, on_change = current_roll(), paths.children(spec.get("on_change"))
            wanted = resolved_intents.of(self.definition.aspects, layout, on_change, roll)
        wanted = replace(wanted, retain_all=bool(self.opts.retain_on_delete))
        if layout.existing or prior.from_raw or any(child.import_id for child in layout.shared.children):
            wanted = replace(wanted, imports_can_differ=engine.current().is_recent)
        plan = planner.plan(self.catalog, self.definition.machine, layout, wanted, prior)
        with self._refusing():
            plan = restarts.marked(stopped.started(plan, self._left_stopped(plan)))
        scope = providers.name_in(self.opts, self.definition.machine)
        names = paths.children(spec.get("names")) if layout.members and not self.part else ()
        if problems := [
            *check_keys("names", names, sorted(self.nameable), "resource of this component"),
            *refusals.problems(self.catalog, plan),
            *self.definition.refusals(spec, plan),
            *replacement_order.problems(plan, engine.current().autonaming),
            *claims.current().take(self.component, self.rules.subject, scope, plan),
        ]:
            raise ArgumentError(self.rules.subject, problems)
        return plan

    def _left_stopped(self, plan: Plan) -> set[str]:
        """The cloud is asked once, and only after an update that stopped."""
        if self._stopped is None:
            noted, self._stopped = self.stack.noted(notes.RESTARTING), set()
            if in_doubt := [one for one in plan.members if stopped.is_noted(one.machine, noted)]:
                self.register_component()
                self._stopped = sdk_internals.wait(machine_lookups.left_stopped(self.component, in_doubt))
        return self._stopped

    def _layout(self, spec: Args, name: str) -> Layout:
        layout = self.definition.layout(Site(name, engine.stack_name()), spec)
        if spec.get("names"):
            self.nameable |= instance_args.named(self.catalog, layout)
        return instance_args.applied(self.catalog, self.definition.machine, layout, spec)

    async def _settle(self, spec: Args, first: Plan) -> Plan:
        """Runs every check again once the caller's Outputs are known, before any child registers."""
        await providers.check_unchanged(self.component, self.rules.subject, self.definition.machine, first.prior)
        if not (wanted := list(values.givens(spec))):
            return first
        with _reminder(wanted) if pulumi.runtime.is_dry_run() else nullcontext():
            settled = await values.settled(spec, wanted, self.rules.spec)
        plan = self._plan(settled, *self._match(settled)[:2])
        if (null := [path for path in wanted if paths.get(settled, path) is None]) and not _agree(first, plan):
            reason = "is an Output that resolved to None, which changes what is created. To leave it out, pass None."
            raise ArgumentError(self.rules.subject, [Problem(paths.show(path), reason) for path in null])
        return plan

    @cached_property
    def stack(self) -> Stack:
        return engine.current().stack(lambda: self._old_outputs)

    @cached_property
    def former(self) -> Stored | None:
        """The component as the last update left it, under this name or another."""
        candidates = self.stack.of_type(COMPONENT_PREFIX + self.kind)
        place = self.name, sdk_internals.parent_type(self.opts)
        same = [stored for stored in candidates if (stored.parts.name, stored.parts.parent_type) == place]
        if len(same) == 1 or not candidates:
            return next(iter(same), None)
        # Only the engine knows every alias, and it shows that by the outputs that it carries over.
        had, urn = self._old_outputs, sdk_internals.wait(self.component.urn.future())
        return next((one for one in candidates if one.urn == urn or (had and one.state.values == had)), None)

    @cached_property
    def _old_outputs(self) -> Mapping[str, object]:
        """Asking for them registers the component, and waits for what it depends on."""
        self.register_component()
        return sdk_internals.wait(engine.current().state_of(self.component)).values

    def register_component(self) -> None:
        if self._is_registered:
            return
        self._is_registered = True
        sdk_internals.keep_options_through_transforms()
        pulumi.ComponentResource.__init__(self.component, COMPONENT_PREFIX + self.kind, self.name, None, self.opts)
        raw.attest_after_transforms(self.component, self.opts)

    def _register_outputs(
        self, context: RegistrationContext, summary: Awaitable[dict[str, object]], more: Mapping[str, object]
    ) -> None:
        async def own(key: str) -> Any:
            return context.inputs.whole((await context.settled()).layout.outputs[key])

        async def summed_up(key: str) -> object:
            return (await summary)[key]

        made = {key: pulumi.Output.from_input(quietly(own(key))) for key in context.first.layout.outputs}
        # Through an apply, because the SDK would wrap every key and value of a plain result in an Output.
        made["pending"] = pulumi.Output.from_input(True).apply(lambda _: summed_up("pending"))
        vars(self.component).update(made, **more)
        kept = {key: quietly(_as_far_as_known(context, key, made[key])) for key in context.first.layout.outputs}
        self.component.register_outputs({**made, **kept, **more, "record": quietly(summed_up("record"))})

    async def _summary(
        self,
        context: RegistrationContext,
        shared: RegisteredMember,
        members: list[RegisteredMember],
        strategy: LimitStrategy,
    ) -> dict[str, object]:
        plan, is_preview = await context.settled(), pulumi.runtime.is_dry_run()
        is_rolling = requests.received(requests.ROLL) is not None
        await lookups.report_lost(self.component, self.catalog)
        if requests.received(requests.PACE):
            requests.answer(requests.PACE, asdict(await strategy.pace(members)))
        await shared.checked()
        if self.catalog[plan.machine_type].nodes:
            await context.pools_before
        for warning in dict.fromkeys(refusals.warnings(plan)):
            pulumi.log.warn(warning, self.component)

        def is_worth_reading(planned: Planned) -> bool:
            return pending.needs_state(planned) or (planned.facts.holds == "machine" and not is_preview)

        async def of_member(member: RegisteredMember) -> tuple[Mapping[str, object], Mapping[str, object]]:
            await member.checked()
            if is_preview:
                await member.links_follow_the_machine()
            planned, states = await member.settled(), await member.states(is_worth_reading)
            kept = {**outputs.of_member(planned, states, plan.prior), **await strategy.finish(member)}
            if is_preview:
                kept |= dict.fromkeys(outputs.unknown_in_a_preview(planned, is_rolling), pulumi.output.UNKNOWN)
            return pending.of(planned, states, plan.prior), kept

        keys = [member.first.member.key for member in members]
        results = dict(zip(keys, await asyncio.gather(*(quietly(of_member(one)) for one in members)), strict=True))
        await self.component.urn.future()
        checked = [quietly(member.dropped_changes()) for member in (shared, *members) if not is_preview]
        for dropped in await asyncio.gather(*checked):
            end_of_program.current().dropped += dropped
        if not pulumi.runtime.get_root_resource():
            end_of_program.current().judge_alone(plan)
        deferred = {key: changes for key, (changes, _) in results.items() if changes}
        if counts := Counter(label for changes in deferred.values() for label in changes):
            held = ", ".join(f"{label} on {count}" for label, count in counts.items())
            pulumi.log.info(f"Deferred: {held}. The `pending` output has the details.", self.component)
        deletable = [
            await self.resources[planned.child.key].id.future()
            for member in (plan.shared, *plan.members)
            for planned in member.children
            if retention.is_deletable(plan, planned, is_rolling)
        ]
        left = removed_members.for_the_record(self.catalog, plan)
        summed = present(
            members={key: kept for key, (_, kept) in results.items()},
            left=(pulumi.output.UNKNOWN if is_preview else left) if left else None,
            groups=list(plan.layout.groups),
            image_names=await image_names.of(context) or None,
            provider=providers.id_in(self.component, self.definition.machine),
            version=record.VERSION,
            deletable=(pulumi.output.UNKNOWN if is_preview else deletable) if deletable else None,
            is_top_level=self._is_top_level,
            **strategy.for_the_record(),
        )
        return {"pending": deferred, "record": values.encrypted(summed)}

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            raise ArgumentError(self.rules.subject, refusal.problems) from None


async def _as_far_as_known(context: RegistrationContext, key: str, output: pulumi.Output[Any]) -> object:
    """A targeted update can pass over a new member. The state must not forget the other members for that."""
    if pulumi.runtime.is_dry_run() or await output.is_known():
        return output
    plan = await context.settled()
    if isinstance(by_member := plan.layout.outputs[key], dict):
        return context.inputs.of(by_member)
    if not (former := plan.prior.component):
        return output
    last = former.state.at((key,))
    return pulumi.Output.secret(last) if former.state.is_secret((key,)) else last


def _member_at(position: int, plan: Plan) -> PlannedMember:
    return plan.members[position]


def _aliases(opts: pulumi.ResourceOptions) -> Iterator[str]:
    for alias in opts.aliases or ():
        if isinstance(name := alias.name if isinstance(alias, pulumi.Alias) else alias, str):
            yield name


def _reaches(given: paths.Path, pattern: paths.Path) -> bool:
    """Whether an Output at this place holds the decisive value, or is it."""
    return len(given) <= len(pattern) and paths.overlap(given, pattern)


def _agree(first: Plan, second: Plan) -> bool:
    one, other = (
        {c.child.key: dict(c.child.inputs) for m in (plan.shared, *plan.members) for c in m.children}
        for plan in (first, second)
    )
    return list(one) == list(other) and values.agree(cast(object, one), other)


@contextmanager
def _reminder(wanted: list[paths.Path]) -> Iterator[None]:
    """An Output that waits for the component itself would hang the program with no word of why."""
    names = ", ".join(dict.fromkeys(str(path[0]) for path in wanted))
    notice = f"Still waiting for {names}. An argument cannot wait for the component that it is given to."
    timer = asyncio.get_event_loop().call_later(_PATIENCE_SECONDS, pulumi.log.warn, notice)
    try:
        yield
    finally:
        timer.cancel()
