"""Starts the machines that an unfinished restart has left powered off.

A provider that finds a machine stopped changes it and leaves it so, unless an input asks for it to run.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

from ..catalog.intents import Options
from ..common import paths
from ..common.problems import Problem, Refusal
from ..common.words import Effect
from . import expected
from .planner import Plan, Planned, PlannedMember


def can_be_left_stopped(machine: Planned) -> bool:
    """Not where the program itself says whether it runs."""
    start = machine.facts.start
    return bool(machine.deployed and start) and not any((key,) in machine.child.passed for key in start)


def is_noted(machine: Planned, restarting: Mapping[str, str]) -> bool:
    """A note may be of an earlier machine of the same name."""
    noted = machine.deployed and restarting.get(machine.deployed.parts.name)
    return bool(noted) and can_be_left_stopped(machine) and noted == serial_of(machine)


def serial_of(machine: Planned) -> str | None:
    return str(machine.deployed.state.at((machine.facts.serial,))) if machine.deployed else None


def restarts(machine: Planned, unknowns_differ: bool = False) -> bool:
    return any(one.effect is Effect.RESTART for _, one in expected.changes(machine, unknowns_differ=unknowns_differ))


def started(plan: Plan, stopped: Collection[str]) -> Plan:
    """`stopped` has the keys of those members."""
    return replace(plan, members=[_member(one, one.member.key in stopped) for one in plan.members])


def _member(member: PlannedMember, is_stopped: bool) -> PlannedMember:
    machine, start = member.machine, member.machine.facts.start
    if not (machine.deployed and can_be_left_stopped(machine)):
        return member
    had = {key: machine.deployed.state.at((key,)) for key in start}
    if is_stopped:
        if had == start and not (restarts(machine, unknowns_differ=True) or expected.is_replaced(machine)):
            reason = "was left powered off by a restart that failed, and the state says that it runs."
            raise Refusal(Problem(member.member.key, f"{reason} To finish, run: onchange apply"))
        inputs = {**machine.child.inputs, **{paths.snake(key): value for key, value in start.items()}}
        changed = replace(machine, child=replace(machine.child, inputs=inputs))
        member = replace(member, stored=replace(member.stored, is_left_stopped=True))
    elif any(had.values()) and not restarts(machine, unknowns_differ=True):
        # Taking the input away again would be an update, so it goes with the next restart.
        changed = replace(machine, options=machine.options | Options(ignore=tuple(start)))
    else:
        return member
    return replace(member, children=[changed if one is machine else one for one in member.children])
