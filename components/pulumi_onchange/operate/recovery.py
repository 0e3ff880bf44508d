"""Makes the state true again after an update that failed or was killed, so that the next one can finish the job."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from .. import pulumi_io
from ..common import requests, urns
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


def run(update: Update, is_confirmed: bool) -> None:
    """It changes nothing in the cloud."""
    catalog, stored = update.settings.catalog, StoredState(update.stack_flags)
    state, members = stored.state, Fleet.of(stored.state, catalog).members
    lost = _maybe_lost(update, state)
    found = _found(update, state, lost) if lost else {}
    # Nobody saw such a machine come up. A refresh would also erase the error of one that is known not to have.
    taken = found.keys() - _serving(state)
    to_replace = {urn for urn in taken if catalog[lost[urn].type].is_member and not catalog[lost[urn].type].guarded}
    to_replace |= {member.stored.urn for member in members if member.stored and member.status_at_rest in _NOT_UP}
    resources = [one for member in members for one in (member.stored, *member.parts) if one]
    untaken = {one.urn: list(catalog[one.type].never_taken(one.outputs)) for one in resources}
    to_resend = {urn: keys for urn, keys in untaken.items() if keys}
    failed = [one for one in resources if one.init_errors and one.urn not in to_replace]
    changing = [one for operation, one in state.interrupted if operation != "creating"]
    if found or state.interrupted:
        for line in _account(update, state, lost, found, to_replace):
            print(printable(line, LONG_TEXT))
        if not is_confirmed:
            ask("Repair the stack's state?")
    if found or state.interrupted or to_replace or to_resend:
        stored.repair(Repairs(found, to_replace, to_resend))
    if stale := [*failed, *changing, *(lost[urn] for urn in found)]:
        print(printable(f"Reading {listed(one.name for one in stale)} from the cloud first.", LONG_TEXT))
        refresh.resources(update, stale, may_be_gone=[*changing, *lost.values()])


def _serving(state: State) -> set[str]:
    return {one.urn for one in state.resources if not (one.pending_replacement or one.condemned)}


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
    return {urn: id for urn, id in ids.items() if id and (lost[urn].type, id) not in known}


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


def _account(
    update: Update, state: State, lost: Mapping[str, Resource], found: Mapping[str, str], to_replace: set[str]
) -> Iterator[str]:
    yield "The last update did not finish."
    for urn, id in found.items():
        then = "deletes" if urn in _serving(state) else "replaces" if urn in to_replace else "keeps"
        noun = update.settings.catalog[lost[urn].type].noun
        yield f"  Pulumi lost track of the {noun} {lost[urn].name} ({id}). The update {then} it."
    for operation, resource in state.interrupted:
        if resource.urn not in found:
            yield f"  Pulumi was {operation} {resource.name}."
