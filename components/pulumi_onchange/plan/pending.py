"""What a member's children do not have yet, of what the program declares."""

from collections.abc import Iterator, Mapping

from ..catalog.intents import Options
from ..common import paths
from .lazy import ChildKey
from .planner import Planned, PlannedMember
from .prior.state import PriorComponent, State
from .watches import Difference, Watch

States = Mapping[ChildKey, State]


def of(member: PlannedMember, states: States, prior: PriorComponent) -> dict[str, dict[str, object]]:
    assumed = assumed_values(member, states, prior)
    return {
        watch.label: dict(zip(("current", "target"), change.public, strict=True))
        for planned, watch, state in watches(member, states)
        if (change := waiting(planned, watch, state)) and (watch.label, change.target) not in assumed.items()
    }


def needs_state(planned: Planned) -> bool:
    """Whether anything could be pending, so that the child's state is worth asking the engine for."""
    stored = planned.deployed.state if planned.deployed else None
    may_wait = (watch.is_held or (stored and waiting(planned, watch, stored)) for watch in planned.watches)
    return bool(planned.options.released) or any(may_wait)


def was_passed_over(member: PlannedMember, states: States) -> bool:
    return any(not watch.is_held and waiting(one, watch, state) for one, watch, state in watches(member, states))


def waiting(planned: Planned, watch: Watch, state: State) -> Difference | None:
    if watch.field.live and watch.field.live not in state.values:
        # A provider that cannot preview an update gives no outputs. The value stays unless the update is for it.
        last = planned.deployed.state if planned.deployed else None
        is_given = not last or last.at(watch.path) != watch.target(planned.child.inputs)
        if not last or (is_given and not planned.options.ignores(watch.path)):
            return None
        state = last
    change = watch.difference(state, planned.child.inputs)
    if not change or is_deferred_aspect(watch):
        return change
    # Where the program says nothing, and updates are not held, the value is the cloud's to choose.
    is_left_open = change.target is None and not watch.is_held and not watch.field.opaque
    return change if change.is_known and not is_left_open else None


def is_deferred_aspect(watch: Watch) -> bool:
    return watch.is_held and watch.label in watch.facts.watched


def watches(member: PlannedMember, states: States) -> Iterator[tuple[Planned, Watch, State]]:
    for planned in member.children:
        if state := states.get(planned.child.key):
            yield from ((planned, watch, state) for watch in planned.watches)


def assumed_values(member: PlannedMember, states: States, prior: PriorComponent) -> dict[str, object]:
    """Where the cloud cannot tell, an adopted machine is taken to have what was declared at its adoption."""
    if not member.is_adopted:
        return {}
    key = member.member.key
    recorded, before = prior.of_member(key), prior.of_member(key).assumed
    is_first_look = (member.origin and member.origin.is_arriving) or key not in prior.records
    assumed = {}
    for planned, watch, state in watches(member, states):
        change = watch.difference(state, planned.child.inputs)
        if not change or not Options(tuple(planned.facts.unread)).ignores(watch.path):
            continue
        if change.current is not None and not _only_stands_for_its_aspect(watch):
            continue
        if watch.label in before:
            assumed[watch.label] = before[watch.label]
        elif is_first_look and change.is_known:
            # A component of 0.1.0 has no record, but its `pending` says what was declared.
            declared = paths.get(recorded.pending.get(watch.label), ("target",))
            assumed[watch.label] = declared or change.target
    return assumed


def _only_stands_for_its_aspect(watch: Watch) -> bool:
    """Our components note an aspect in such an input. On a machine that came from outside, it holds something else."""
    aspect = watch.facts.aspects.get(watch.label)
    return bool(aspect and all(paths.general(watch.path) != paths.parse(one.path) for one in aspect.carriers))
