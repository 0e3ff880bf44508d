"""Brings the stored state of some members up to date with the cloud.

`pulumi up --refresh` is not enough. The program decides whom to drain and to hold back from the stored state, and the
engine does not show it what such a refresh has read.
"""

from collections.abc import Sequence

from .. import pulumi_io
from ..common.problems import listed
from ..pulumi_io import Resource, Step, repair, values
from .fleet import Member
from .update import Refused, Update, chunks


def run(update: Update, members: Sequence[Member]) -> bool:
    """Whether the state was out of date. Only then is it written, which takes the stack's lock."""
    found = [resource for member in members for resource in _refreshable(member)]
    drifted = [step.old for some in chunks(found, _urn) for step in _read(update, some) if step.old and _differs(step)]
    for some in chunks(drifted, _urn):
        _store(update, some)
    return bool(drifted)


def resources(update: Update, stale: Sequence[Resource], may_be_gone: Sequence[Resource] = ()) -> None:
    gone = {resource.urn for resource in may_be_gone}
    if kept := [one for one in stale if one.urn not in gone and _outlives_its_machine(update, one)]:
        _read(update, kept)
    _store(update, stale)


def _read(update: Update, stale: Sequence[Resource]) -> list[Step]:
    wanted = {resource.urn for resource in stale}
    steps = [step for step in pulumi_io.read_cloud(_flags(update, stale)) if step.urn in wanted]
    # Under the credentials of another project everything seems gone, and a forgotten volume comes back empty.
    if lost := [
        step.old.name for step in steps if step.old and not step.new and _outlives_its_machine(update, step.old)
    ]:
        raise Refused(
            f"The cloud does not have {listed(lost)}. Check the credentials and the region. "
            "If they are right, run `pulumi up --refresh` to make what is missing anew."
        )
    return steps


def _store(update: Update, stale: Sequence[Resource]) -> None:
    try:
        pulumi_io.refresh_state(_flags(update, stale))
    except pulumi_io.ReadError as error:
        if not repair.release_dead_lock(error.log, update.stack_flags):
            raise
        pulumi_io.refresh_state(_flags(update, stale))


def _flags(update: Update, stale: Sequence[Resource]) -> list[str]:
    return [
        *pulumi_io.stack_flags(update.flags),
        *(f"--target={urn}" for urn in dict.fromkeys(one.urn for one in stale)),
    ]


def _urn(resource: Resource) -> list[str]:
    return [resource.urn]


def _differs(step: Step) -> bool:
    """A secret is masked on both sides."""
    return not (step.old and step.new) or step.old.outputs != step.new.outputs or values.holds_secret(step.new.outputs)


def _outlives_its_machine(update: Update, resource: Resource) -> bool:
    facts = update.settings.catalog.get(resource.type)
    return bool(facts and facts.outlives_its_machine)


def _refreshable(member: Member) -> list[Resource]:
    """A refresh erases the marks of a failed update, which must outlast a roll that is then declined."""
    resources = [member.stored, *member.parts] if member.stored else []
    return [] if any(one.init_errors or one.pending_replacement for one in resources) else resources
