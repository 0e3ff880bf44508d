"""Makes the state true again after an update that failed or was killed, so that the next one can finish the job."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from .. import pulumi_io
from ..common import notes, requests, urns
from ..common.errors import ToolError
from ..common.problems import listed
from ..plan.prior.status import MemberStatus
from ..pulumi_io import Resource, State
from ..pulumi_io.repair import Repairs, StoredState
from ..review.render.rows import LONG_TEXT, printable
from . import refresh
from .fleet import Fleet
from .update import Update, ask

_NOT_UP = (MemberStatus.BUILD_FAILED, MemberStatus.UNCONFIRMED)
_HARMLESS_TWICE = ("link", "action")


def run(update: Update, is_confirmed: bool) -> None:
    """It changes nothing in the cloud."""
    catalog, stored = update.settings.catalog, StoredState(update.stack_flags)
    state, fleet = stored.state, Fleet.of(stored.state, catalog)
    _refuse_what_cannot_be_found(update, state)
    lost = _maybe_lost(update, state)
    found = _found(update, state, lost) if lost else {}
    # Nobody saw such a machine come up. A refresh would also erase the error of one that is known not to have.
    taken = found.keys() - _serving(state)
    to_replace = {urn for urn in taken if catalog[lost[urn].type].is_member and not catalog[lost[urn].type].guarded}
    to_replace |= {member.stored.urn for member in fleet.members if member.stored and member.status_at_rest in _NOT_UP}
    resources = [one for component in fleet.components for one in component.children if one.type in catalog]
    untaken = {one.urn: list(catalog[one.type].never_taken(one.outputs)) for one in resources}
    to_resend = {urn: keys for urn, keys in untaken.items() if keys}
    failed = [one for one in resources if one.init_errors and one.urn not in to_replace]
    # One that Pulumi was importing or reading has no entry to refresh.
    entries = {one.urn for one in state.resources}
    changing = [one for operation, one in state.interrupted if operation != "creating" and one.urn in entries]
    repairs = Repairs(found, to_replace, to_resend)
    if account := list(_account(update, state, lost, repairs)):
        print("The state needs repair:", *(printable(f"  {line}", LONG_TEXT) for line in account), sep="\n")
        if not is_confirmed:
            ask("Repair the stack's state?")
        stored.repair(repairs)
    # The program cannot see the pools that the engine is to delete, and a rollout must drain them all.
    for member in (one for one in (Fleet.of(update.state(), catalog) if found else fleet).members if one.old_pools):
        notes.write(state.stack, notes.OLD_POOLS, member.key, " ".join(member.old_pools))
    # A kill leaves its notes only on the computer that ran the update, and a refresh shows the machine as stopped.
    updating = {one.urn for operation, one in state.interrupted if operation == "updating"}
    for member in (one for one in fleet.members if one.urn in updating and one.facts.start and not one.is_stopped):
        notes.write(state.stack, notes.RESTARTING, member.name, member.id)
    if stale := [*failed, *changing, *(lost[urn] for urn in found)]:
        print(printable(f"Reading {listed(one.name for one in stale)} from the cloud first.", LONG_TEXT))
        refresh.resources(update, stale, may_be_gone=[*changing, *lost.values()])


def _serving(state: State) -> set[str]:
    return {one.urn for one in state.resources if not (one.pending_replacement or one.condemned)}


def _refuse_what_cannot_be_found(update: Update, state: State) -> None:
    """The pending operation is the only trace of it. A second link or action of ours costs nothing."""

    def is_safe(resource: Resource) -> bool:
        if not resource.custom or resource.type.startswith("pulumi:providers:"):
            return True
        facts = update.settings.catalog.get(resource.type)
        return bool(facts and _is_ours(resource) and (facts.find_lost or facts.lookup or facts.kind in _HARMLESS_TWICE))

    if names := [one.name for operation, one in state.interrupted if operation == "creating" and not is_safe(one)]:
        raise ToolError(
            f"Pulumi was stopped while it was creating {listed(names)}, and cannot tell whether the cloud has that. "
            "Look there, and delete it or note its id. Then run `pulumi cancel` and `pulumi refresh`, which asks "
            "about it, and then this command again."
        )


def _maybe_lost(update: Update, state: State) -> dict[str, Resource]:
    """Some providers also forget a machine that they gave up waiting for, and that leaves no pending operation."""
    deleted = (one for one in state.resources if one.pending_replacement)
    being_made = (one for operation, one in state.interrupted if operation == "creating")
    catalog = update.settings.catalog
    unmade = [*(one for one in deleted if one.type in catalog and catalog[one.type].is_member), *being_made]
    return {one.urn: one for one in unmade if one.type in catalog and catalog[one.type].find_lost and _is_ours(one)}


def _is_ours(resource: Resource) -> bool:
    return urns.is_component(urns.parse(resource.urn).parent_type)


def _found(update: Update, state: State, lost: Mapping[str, Resource]) -> dict[str, str]:
    asked = {urn: _finding(update, one) for urn, one in lost.items()}
    preview = replace(update, env=requests.environment(requests.FIND, asked)).preview()
    lines = (line for notice in preview.notices for line in notice.message.splitlines())
    answers = [json.loads(line.partition(requests.FOUND)[2]) for line in lines if requests.FOUND in line]
    for answer in answers:
        if "error" in answer:
            raise ToolError(
                f"The cloud cannot tell whether it has {lost[answer['urn']].name}, which Pulumi was making. "
                "Delete it there if it has, and then run `pulumi refresh --clear-pending-creates`. "
                + printable(answer["error"], LONG_TEXT)
            )
    known = {(one.type, one.id) for one in state.resources if not one.pending_replacement}
    ids = {answer["urn"]: answer["id"] for answer in answers}
    if unasked := [one.name for operation, one in state.interrupted if one.urn in lost.keys() - ids.keys()]:
        raise ToolError(
            f"Pulumi was making {listed(unasked)}, and only the program that declares that can look for it in the "
            "cloud. Put its component back, check that `pulumi preview` passes, and run this command again."
        )
    # A move can have one machine found under two URNs, of which the later is the new one.
    by_id = {(one.type, ids[urn]): urn for urn, one in lost.items() if ids.get(urn)}
    return {urn: key[1] for key, urn in by_id.items() if key not in known}


def _finding(update: Update, resource: Resource) -> dict[str, object]:
    """Only the inputs that find it, since an environment is no place for user data."""
    facts = update.settings.catalog[resource.type]
    assert facts.find_lost
    wanted = {
        facts.name_input,
        *re.findall(r"\w+", " ".join([*facts.find_lost.arguments.values(), facts.find_lost.id])),
    }
    inputs = {key: value for key, value in resource.inputs.items() if key in wanted and value != pulumi_io.SECRET}
    return {"type": resource.type, "parent": resource.parent, "inputs": inputs}


def _account(update: Update, state: State, lost: Mapping[str, Resource], repairs: Repairs) -> Iterator[str]:
    for urn, id in repairs.found.items():
        then = "deletes" if urn in _serving(state) else "replaces" if urn in repairs.to_replace else "keeps"
        noun = update.settings.catalog[lost[urn].type].noun
        yield f"Pulumi lost track of the {noun} {lost[urn].name} ({id}). The update {then} it."
    for operation, resource in state.interrupted:
        if resource.urn not in repairs.found:
            yield f"Pulumi was {operation} {resource.name} when it was stopped."
    for urn in sorted(set(repairs.to_replace) - repairs.found.keys()):
        yield f"{urns.parse(urn).name} was never seen to come up. The update replaces it."
    for urn, keys in repairs.to_resend.items():
        yield f"The cloud does not have the {listed(keys)} of {urns.parse(urn).name}. The update sends that again."
