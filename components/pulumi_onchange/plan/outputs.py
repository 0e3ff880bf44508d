"""The `pending` and `record` outputs, from the children's states after an update.

record.py says what each key of the record holds.
"""

from collections.abc import Iterator, Mapping

from ..catalog.intents import Options
from ..common import paths
from . import expected
from .inputs import plain_at
from .lazy import ChildKey, present, secret_if
from .planner import Planned, PlannedMember
from .prior import status
from .prior.state import PriorComponent, State
from .watches import Difference, Watch, public, shown

States = Mapping[ChildKey, State]
_KNOWN_AFTER_THE_UPDATE = ("fingerprint", "declared", "assumed", "sets", "has_hooks", "hostname", "address", "origin")


def unknown_in_a_preview(is_rolling: bool) -> tuple[str, ...]:
    """Of a member's keys. If they were known, the update could break a plan that was saved from the preview.

    `onchange roll` saves no plan, and reads from `targets` what each deferred change would do.
    """
    return _KNOWN_AFTER_THE_UPDATE if is_rolling else (*_KNOWN_AFTER_THE_UPDATE, "targets")


def needs_state(planned: Planned) -> bool:
    """Whether anything could be pending, so that the child's state is worth asking the engine for."""
    stored = planned.deployed.state if planned.deployed else None
    may_wait = (watch.is_held or (stored and _waiting(planned, watch, stored)) for watch in planned.watches)
    return bool(planned.options.released) or any(may_wait)


def was_passed_over(member: PlannedMember, states: States) -> bool:
    return any(not watch.is_held and _waiting(one, watch, state) for one, watch, state in _watches(member, states))


def pending(member: PlannedMember, states: States, prior: PriorComponent) -> dict[str, dict[str, object]]:
    assumed = _assumed(member, states, prior)
    return {
        watch.label: dict(zip(("current", "target"), change.public, strict=True))
        for planned, watch, state in _watches(member, states)
        if (change := _waiting(planned, watch, state)) and (watch.label, change.target) not in assumed.items()
    }


def of_member(member: PlannedMember, states: States, prior: PriorComponent) -> dict[str, object]:
    targets = {
        watch.label: present(
            type=planned.child.type,
            name=planned.child.name,
            path=paths.show(watch.path),
            target=_public_target(watch, state, planned.child.inputs),
        )
        for planned, watch, state in _watches(member, states)
        if _is_deferred_aspect(watch) or _is_released(planned, watch) or _waiting(planned, watch, state)
    }
    has_secrets = member.has_secrets or any(state.secrets for state in states.values())
    secret = {watch.label for one, watch, state in _watches(member, states) if watch.is_secret(state, one.child.inputs)}
    assumed = {label: secret_if(label in secret, value) for label, value in _assumed(member, states, prior).items()}
    is_there = member.machine.child.key in states
    return present(
        origin=_origin(member, states, has_secrets),
        name=member.machine.child.name,
        fingerprint=secret_if(has_secrets, fingerprint(member, states)) if is_there else None,
        declared=secret_if(has_secrets, expected.declared(member)) if is_there else None,
        targets=targets or None,
        assumed=assumed or None,
        sets=list(_shared_keys_of_ours(member, states, prior)) or None,
        is_retained=member.machine.child.retain or None,
    )


def _public_target(watch: Watch, state: State, inputs: Mapping[str, object]) -> object:
    return public(shown(watch.target(inputs), watch.is_hidden(state, inputs)), watch.is_secret(state, inputs))


def _origin(member: PlannedMember, states: States, has_secrets: bool) -> dict[str, object] | None:
    if not member.origin:
        return None
    machine, parts = member.machine, [(planned.child, planned.facts) for planned in member.children]
    return member.origin.for_the_record(machine.child, machine.facts, states.get(machine.child.key), parts, has_secrets)


def fingerprint(member: PlannedMember, states: States) -> str:
    return status.fingerprint((planned.facts, states.get(planned.child.key)) for planned in member.children)


def _waiting(planned: Planned, watch: Watch, state: State) -> Difference | None:
    if watch.field.live and watch.field.live not in state.values:
        # A provider that cannot preview an update gives no outputs. The value stays unless the update is for it.
        last = planned.deployed.state if planned.deployed else None
        is_given = not last or last.at(watch.path) != watch.target(planned.child.inputs)
        if not last or (is_given and not planned.options.ignores(watch.path)):
            return None
        state = last
    change = watch.difference(state, planned.child.inputs)
    if not change or _is_deferred_aspect(watch):
        return change
    # Where the program says nothing, and updates are not held, the value is the cloud's to choose.
    is_left_open = change.target is None and not watch.is_held and not watch.field.opaque
    return change if change.is_known and not is_left_open else None


def _is_deferred_aspect(watch: Watch) -> bool:
    return watch.is_held and watch.label in watch.facts.watched


def _is_released(planned: Planned, watch: Watch) -> bool:
    return Options(planned.options.released).ignores(watch.path)


def _watches(member: PlannedMember, states: States) -> Iterator[tuple[Planned, Watch, State]]:
    for planned in member.children:
        if state := states.get(planned.child.key):
            yield from ((planned, watch, state) for watch in planned.watches)


def _shared_keys_of_ours(member: PlannedMember, states: States, prior: PriorComponent) -> Iterator[str]:
    """Those that the program sets, and those that it has dropped but that no update has taken away yet."""
    machine, before = member.machine, prior.of_member(member.member.key).sets
    state = states.get(machine.child.key)
    for text in machine.facts.shared:
        path = paths.parse(text)
        if plain_at(machine.child.inputs, path) is not None or (text in before and state and state.at(path)):
            yield text


def _assumed(member: PlannedMember, states: States, prior: PriorComponent) -> dict[str, object]:
    """Where the cloud cannot tell, an adopted machine is taken to have what was declared at its adoption."""
    if not member.is_adopted:
        return {}
    key = member.member.key
    recorded, before = prior.of_member(key), prior.of_member(key).assumed
    is_first_look = (member.origin and member.origin.is_arriving) or key not in prior.records
    assumed = {}
    for planned, watch, state in _watches(member, states):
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
