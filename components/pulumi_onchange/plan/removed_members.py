"""What a component goes on recording of a member that has left it.

In a move, the source can finish while the destination fails and records nothing. The next update must still know what
was recorded of the member: it would replace an adopted machine otherwise.
"""

from collections import defaultdict
from dataclasses import replace

from ..catalog import Catalog
from .lazy import present, secret_if
from .planner import Plan
from .prior.record import MemberRecord
from .prior.state import Stack, Stored
from .safety.refusals import left_behind


def for_the_record(catalog: Catalog, plan: Plan) -> dict[str, object]:
    stack, component, record = plan.prior.stack, plan.prior.component, plan.prior.record
    if not component:
        return {}
    here = {member.member.key for member in plan.members}
    left = {key: one for key, one in record.left.items() if key not in here and _is_astray(stack, component, key)}
    # Only the machine that a finished update saw, since an id in any outputs is taken for proof of a whole build.
    leaving = {key: one for key, one in record.members.items() if key not in here and one.id and one.version > 1}
    parts = _ids_of_parts(catalog, plan) if leaving else {}
    for key, one in leaving.items():
        left[key] = replace(one, ids={**parts.get(key, {}), plan.machine_type: [one.id]})
    return {key: _written(one, component.state.is_secret(("record", "*", key))) for key, one in left.items()}


def _written(entry: MemberRecord, has_secrets: bool) -> dict[str, object]:
    digests = {"origin": entry.origin, "assumed": entry.assumed, "fingerprint": entry.fingerprint}
    return present(
        **{name: secret_if(has_secrets, value) or None for name, value in digests.items()},
        name=entry.name,
        sets=list(entry.sets) or None,
        has_hooks=entry.has_hooks or None,
        ids=dict(entry.ids),
    )


def _ids_of_parts(catalog: Catalog, plan: Plan) -> dict[str, dict[str, list[object]]]:
    """By member and type. They still tell whose the entry is when the move has replaced the machine."""
    ids: dict[str, dict[str, list[object]]] = defaultdict(dict)
    for stored, key in left_behind(plan).items():
        token = stored.parts.type
        if token in catalog and catalog[token].outlives_its_machine:
            id, name = stored.state.at(("id",)), stored.state.at((catalog[token].name_input,))
            # An id that is made from a name would also fit a later resource of that name.
            if not str(id).endswith(f"/{name}"):
                ids[key].setdefault(token, []).append(id)
    return ids


def _is_astray(stack: Stack, component: Stored, member: str) -> bool:
    """Whether the stack has a resource of the member that no other component has recorded."""
    found = (
        stored
        for token, ids in component.record.left[member].ids.items()
        for id in ids
        for stored in stack.mentioning(token, id)
    )
    owners = map(stack.owner, found)
    # An owner is found by the start of a name, so `web` seems to own a `web-2` that is in no record.
    return any(not owner or owner.component is component or owner.member != member for owner in owners)
