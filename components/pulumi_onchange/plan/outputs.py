"""A member's entry in the record, from its children's states after an update. prior/record.py describes the keys."""

from collections.abc import Iterator, Mapping

from ..catalog.intents import Options
from ..common import paths
from . import expected, failed_updates
from .inputs import plain_at
from .lazy import present, secret_if
from .pending import States, assumed_values, is_deferred_aspect, waiting, watches
from .planner import Planned, PlannedMember
from .prior import status
from .prior.state import PriorComponent, State
from .watches import Watch, public, shown

_KNOWN_AFTER_THE_UPDATE = (
    "fingerprint",
    "declared",
    "read_back",
    "assumed",
    "sets",
    "has_hooks",
    "hostname",
    "address",
    "origin",
)


def unknown_in_a_preview(member: PlannedMember, is_rolling: bool) -> tuple[str, ...]:
    """Of a member's keys. If they were known, the update could break a plan that was saved from the preview.

    `onchange roll` saves no plan, and reads from `targets` what each deferred change would do.
    """
    of_a_pool = ("old_pools", "fixed_name") if member.machine.facts.nodes else ()
    return (*_KNOWN_AFTER_THE_UPDATE, *of_a_pool, *(() if is_rolling else ("targets",)))


def of_member(member: PlannedMember, states: States, prior: PriorComponent) -> dict[str, object]:
    targets = {
        watch.label: present(
            type=planned.child.type,
            name=planned.child.name,
            path=paths.show(watch.path),
            target=_public_target(watch, state, planned.child.inputs),
        )
        for planned, watch, state in watches(member, states)
        if is_deferred_aspect(watch) or _is_released(planned, watch) or waiting(planned, watch, state)
    }
    has_secrets = member.has_secrets or any(state.secrets for state in states.values())
    secret = {watch.label for one, watch, state in watches(member, states) if watch.is_secret(state, one.child.inputs)}
    assumed = {
        label: secret_if(label in secret, value) for label, value in assumed_values(member, states, prior).items()
    }
    is_there = member.machine.child.key in states
    return present(
        origin=_origin(member, states, has_secrets),
        name=member.machine.child.name,
        children=_children(member) or None,
        fingerprint=secret_if(has_secrets, fingerprint(member, states)) if is_there else None,
        declared=secret_if(has_secrets, expected.declared(member)) if is_there else None,
        read_back=secret_if(has_secrets, failed_updates.read_back_digest(member)) if is_there else None,
        targets=targets or None,
        assumed=assumed or None,
        sets=list(_shared_keys_of_ours(member, states, prior)) or None,
        is_retained=member.machine.child.retain or None,
        fixed_name=_fixed_name(member.machine, states),
    )


def _fixed_name(machine: Planned, states: States) -> object:
    path, state = (machine.facts.name_input,), states.get(machine.child.key)
    if not (machine.facts.kind == "pool" and machine.deployed and state and machine.options.ignores(path)):
        return None
    return state.at(path) if state.at(path) == machine.deployed.state.at(path) else None


def _children(member: PlannedMember) -> dict[str, list[str]]:
    """But for the link of an address, which goes to whichever member has the address."""
    names: dict[str, list[str]] = {}
    for planned in member.children:
        if not planned.is_machine and not (planned.facts.kind == "link" and planned.facts.identity):
            names.setdefault(planned.child.type.rpartition(":")[2], []).append(planned.child.name)
    return names


def _public_target(watch: Watch, state: State, inputs: Mapping[str, object]) -> object:
    return public(shown(watch.target(inputs), watch.is_hidden(state, inputs)), watch.is_secret(state, inputs))


def _origin(member: PlannedMember, states: States, has_secrets: bool) -> dict[str, object] | None:
    if not member.origin:
        return None
    machine, parts = member.machine, [(planned.child, planned.facts) for planned in member.children]
    return member.origin.for_the_record(machine.child, machine.facts, states.get(machine.child.key), parts, has_secrets)


def fingerprint(member: PlannedMember, states: States) -> str:
    return status.fingerprint((planned.facts, states.get(planned.child.key)) for planned in member.children)


def _is_released(planned: Planned, watch: Watch) -> bool:
    return Options(planned.options.released).ignores(watch.path)


def _shared_keys_of_ours(member: PlannedMember, states: States, prior: PriorComponent) -> Iterator[str]:
    """Those that the program sets, and those that it has dropped but that no update has taken away yet."""
    machine, before = member.machine, prior.of_member(member.member.key).sets
    state = states.get(machine.child.key)
    for text in machine.facts.shared:
        path = paths.parse(text)
        if plain_at(machine.child.inputs, path) is not None or (text in before and state and state.at(path)):
            yield text
