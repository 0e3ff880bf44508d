"""Takes a machine out of its load balancer for a restart, as the engine does by itself for a replacement.

The engine deletes a link ahead of time only if it depends on something that is replaced old first. So the link also
depends on a value in the state, which changes whenever the machine is about to restart.
"""

from dataclasses import replace

from ..common import paths
from ..common.words import Effect
from . import expected, stopped
from .inputs import with_wire_names
from .lazy import Given, derive, sources
from .planner import Plan, Planned, PlannedMember
from .prior.record import MemberRecord
from .watches import digest

TYPE = "pulumi:index:Stash"
INPUT = "input"


def marked(plan: Plan) -> Plan:
    if not any(planned.child.type == TYPE for member in plan.members[:1] for planned in member.children):
        return plan
    return replace(plan, members=[_member(one, plan.prior.of_member(one.member.key)) for one in plan.members])


def _member(member: PlannedMember, recorded: MemberRecord) -> PlannedMember:
    is_restarted = _is_restarted(member, recorded)

    def with_its_value(planned: Planned) -> Planned:
        last = planned.deployed.state.at((INPUT,)) if planned.deployed else None
        value = digest(f"after {last}") if is_restarted or not last else last
        # It is known only once the Outputs that could restart the machine are.
        inputs = {INPUT: derive(lambda *_: value, *_outputs_that_restart(member.machine))}
        return replace(planned, child=replace(planned.child, inputs=inputs))

    children = [with_its_value(one) if one.child.type == TYPE else one for one in member.children]
    return replace(member, children=children, leaves_to_restart=is_restarted)


def _is_restarted(member: PlannedMember, recorded: MemberRecord) -> bool:
    machine = member.machine
    if not machine.deployed or expected.is_about_to_be_replaced(member):
        return False
    is_edited = bool(recorded.declared) and recorded.declared.get(Effect.RESTART) != expected.declared(member).get(
        Effect.RESTART
    )
    if stopped.restarts(machine):
        # The cloud may only spell a value otherwise, so the program or the machine must have changed too.
        return is_edited or member.stored.has_changed or not recorded.declared or bool(machine.options.released)
    # The state does not show an input that the program has dropped. A roll changes what counts as declared, though.
    held = {*machine.options.ignore, *machine.options.released}.difference(machine.facts.start)
    ignored = map(paths.parse, held)
    return is_edited and not any(machine.facts.effect_at(path) is Effect.RESTART for path in ignored)


def _outputs_that_restart(machine: Planned) -> list[Given]:
    return [
        source
        for path, leaf in paths.leaves(with_wire_names(machine.facts, dict(machine.child.inputs)))
        if any(field.effect is Effect.RESTART for field in machine.facts.fields_at(path))
        and not machine.options.ignores(path)
        for source in sources(leaf)
        if isinstance(source, Given)
    ]
