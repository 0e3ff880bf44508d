"""What a change will do to a deployed child, by the catalog."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from enum import IntEnum, auto

from ..catalog import diff
from ..catalog.conditions import Sides
from ..catalog.intents import Options
from ..catalog.model import Outcome
from ..common import paths
from ..common.paths import Path
from ..common.words import Effect, Intent, worst
from .inputs import with_wire_names
from .lazy import ChildKey, peek
from .planner import Planned, PlannedMember
from .prior.record import MemberRecord
from .prior.state import State
from .prior.status import MemberStatus
from .watches import digest

_HARMLESS = (Effect.NONE, Effect.CREATE, Effect.UPDATE)
Outputs = Mapping[ChildKey, Mapping[str, object]]
_NONE: Outputs = {}


def changes(
    planned: Planned, outputs: Outputs = _NONE, unknowns_differ: bool = False
) -> Iterator[tuple[Path, Outcome]]:
    """From the state that the last update left to the program's inputs, as far as they are known."""
    if not planned.deployed:
        return
    facts, state = planned.facts, planned.deployed.state.values
    inputs = paths.children(with_wire_names(facts, peek(dict(planned.child.inputs), outputs)))
    differences = diff.between({key: state.get(key) for key in inputs}, inputs)
    for (path, _, new), outcome in diff.outcomes(facts, differences, Sides(state, inputs, state, in_use=True)):
        is_ours = planned.options.stamped(path) or any(watch.path == path for watch in planned.watches)
        is_the_clouds_own = new is None and len(path) > 1 and not isinstance(path[-1], int) and not is_ours
        is_undecided = paths.holds_unknown(new) and not unknowns_differ
        if is_the_clouds_own or is_undecided or planned.options.ignores(path):
            continue
        if planned.options.stamped(path) is Intent.REPLACE and (outcome.planned or planned.options.trigger):
            outcome = Outcome(Effect.REPLACE)
        yield path, outcome


def is_replaced(planned: Planned, outputs: Outputs = _NONE) -> bool:
    return any(outcome.effect is Effect.REPLACE for _, outcome in changes(planned, outputs))


def is_about_to_be_replaced(member: PlannedMember) -> bool:
    """Whether the machine is, for a reason of its own or because it names a child that is new."""
    outputs: dict[ChildKey, Mapping[str, object]] = {}
    for planned in member.children:
        is_kept = planned.deployed and not is_replaced(planned, outputs)
        if planned is member.machine:
            return not is_kept
        outputs[planned.child.key] = planned.deployed.state.values if planned.deployed and is_kept else {"id": "new"}
    return False


def keeps_its_addresses(member: PlannedMember) -> bool:
    addresses = (planned for planned in member.children if planned.facts.kind == "address")
    return all(planned.deployed and not any(changes(planned, unknowns_differ=True)) for planned in addresses)


class ExpectedChange(IntEnum):
    """What an update seems to have for a member, in the order in which members take their turns."""

    DOWN = auto()
    UNCHANGED = auto()
    """It may be down too: the state shows a machine that an unfinished replacement has deleted as if it were there.
    And `--replace`, a refresh or a transform can still disturb it."""
    DISTURBED = auto()
    DISTURBED_AGAIN = auto()
    """An unfinished update got past it, so it is less likely to be down than one that the update was only coming to."""
    HARMLESS = auto()
    """It needs no turn."""


def expected_change(member: PlannedMember, recorded: MemberRecord, looked_up: Outputs) -> ExpectedChange:
    machine = member.machine
    if not member.status.is_serving or machine.replace_if_unfinished:
        return ExpectedChange.DOWN
    has_changed = member.status is MemberStatus.CHANGED
    disturbed = ExpectedChange.DISTURBED_AGAIN if has_changed else ExpectedChange.DISTURBED
    outputs, effects = dict(looked_up), set()
    for planned in member.children:
        outcomes = [outcome for _, outcome in changes(planned, outputs, unknowns_differ=True) if outcome.planned]
        if any(outcome.outage or outcome.effect not in _HARMLESS for outcome in outcomes):
            return disturbed
        effects |= {outcome.effect for outcome in outcomes} if planned.deployed else {Effect.CREATE}
        outputs[planned.child.key] = planned.deployed.state.values if planned.deployed else {}
    if not effects - {Effect.NONE}:
        return ExpectedChange.UNCHANGED
    is_sure = member.stored.is_recorded and not machine.options.released and recorded.declared == declared(member)
    return ExpectedChange.HARMLESS if is_sure else disturbed


def declared(member: PlannedMember) -> dict[str, str]:
    """The state does not tell an input that the program has dropped from one that the cloud filled in. This does."""
    by_effect = defaultdict(list)
    for planned in (one for one in member.children if one.facts.kind not in ("volume", "link")):
        for path, value in paths.leaves(with_wire_names(planned.facts, peek(dict(planned.child.inputs)))):
            # Where the intent is in_place, the state decides that, and the digest is of the program alone.
            is_in_place = Options(planned.options.in_place).ignores(path)
            is_forced = planned.options.stamped(path) is Intent.REPLACE and not is_in_place
            effect = Effect.REPLACE if is_forced else planned.facts.effect_at(path)
            is_only_started = path[0] in planned.facts.start and path not in planned.child.passed
            if effect not in _HARMLESS and not (planned.options.ignores(path) or is_only_started):
                by_effect[str(effect)].append(f"{planned.child.type} {paths.show(path)}={value}")
    return {effect: digest(inputs) for effect, inputs in by_effect.items()}


def since_the_record(member: PlannedMember, recorded: MemberRecord) -> Effect:
    """What an unfinished update has most likely done to a member whose machine it has changed."""
    if not (member.machine.deployed and member.stored.is_recorded):
        return Effect.REPLACE
    is_rebuilt = recorded.declared and recorded.declared.get(Effect.REBUILD) != declared(member).get(Effect.REBUILD)
    return Effect.REBUILD if is_rebuilt else Effect.RESTART


def disturbance(planned: Planned, old: State, new: State, state: State) -> Effect | None:
    """The effect of an update that the engine is about to make, or None if it is harmless."""
    facts, sides = planned.facts, Sides(old.values, new.values, state.values)
    edits = diff.between(old.values, new.values)
    # After a refresh, an update can undo drift although no input has changed.
    for watch in planned.watches:
        if not watch.is_held and new.at(watch.path) is not None:
            edits.append(diff.Difference(watch.path, state.at(watch.path), new.at(watch.path)))
    outcomes = [outcome for _, outcome in diff.outcomes(facts, edits, sides, live=state.values)]
    effect = worst(outcome.effect for outcome in outcomes)
    return effect if effect not in _HARMLESS or any(outcome.outage for outcome in outcomes) else None
