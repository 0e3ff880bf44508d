"""Takes a machine out of its load balancer for a restart, as the engine does by itself for a replacement.

The engine deletes a link ahead of time only if it depends on something that is replaced old first. So the link also
depends on a value in the state, which changes whenever the machine is about to restart. That value has two words:

- A digest of the inputs that restart the machine. The cloud may spell those otherwise, or keep one that was dropped.
- A count of the restarts for watched inputs. Those can be compared with the state, and an intent can hold them back.
"""

from collections.abc import Iterator
from dataclasses import replace

from ..common import paths
from ..common.paths import Path
from ..common.words import Effect
from . import expected
from .inputs import with_wire_names
from .lazy import Derived, Given, Public, is_secret, peek, sources
from .planner import Plan, Planned, PlannedMember
from .watches import digest

TYPE = "pulumi:index:Stash"
INPUT = "input"


def marked(plan: Plan) -> Plan:
    return replace(plan, members=list(map(_member, plan.members)))


def marker_of(member: PlannedMember) -> Planned | None:
    return next((planned for planned in member.children if planned.child.type == TYPE), None)


def restarting_paths(machine: Planned) -> list[Path]:
    """The inputs that differ from its state, and would restart it."""
    return [path for path, outcome in expected.changes(machine) if outcome.effect is Effect.RESTART]


def _member(member: PlannedMember) -> PlannedMember:
    if not (marker := marker_of(member)):
        return member
    machine, last = member.machine, str(marker.deployed.state.at((INPUT,))) if marker.deployed else ""
    watched, inputs = {watch.path for watch in machine.watches}, dict(_restarting_inputs(machine))
    # By their values, since a block may be given as one Output at one time and as a dict at another.
    plain = (one for at in inputs for one in paths.leaves(with_wire_names(machine.facts, peek(inputs[at]), at), at))
    declared = digest(sorted(f"{paths.show(path)}={value}" for path, value in plain if path not in watched))
    count = int(last.partition(" ")[2] or 0) + bool(watched.intersection(restarting_paths(machine)))
    value = f"{declared} {count}"
    # It is known only once the Outputs that could restart the machine are.
    given: list[object] = [source for source in sources(list(inputs.values())) if isinstance(source, Given)]
    kind = Derived if any(is_secret(inputs[path]) for path in inputs.keys() - watched) else Public
    changed = replace(
        marker, child=replace(marker.child, inputs={INPUT: kind(lambda *_: value, given) if given else value})
    )
    is_restarted = last not in ("", value) and not expected.is_about_to_be_replaced(member)
    children = [changed if one is marker else one for one in member.children]
    return replace(member, children=children, leaves_to_restart=is_restarted)


def _restarting_inputs(machine: Planned) -> Iterator[tuple[Path, object]]:
    facts, watched = machine.facts, {watch.path for watch in machine.watches}
    for path, leaf in paths.leaves(with_wire_names(facts, dict(machine.child.inputs))):
        is_held_back = path in watched and machine.options.ignores(path)
        is_only_started = path[0] in facts.start and path not in machine.child.passed
        restarts = any(field.effect is Effect.RESTART for field in facts.fields_at(path))
        if restarts and leaf is not None and not (is_held_back or is_only_started):
            yield path, leaf
