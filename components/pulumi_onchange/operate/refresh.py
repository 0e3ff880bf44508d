"""Brings the stored state of some members up to date with the cloud.

`pulumi up --refresh` is not enough. The program decides whom to drain and to hold back from the stored state, and the
engine does not show it what such a refresh has read.
"""

from collections.abc import Sequence

from .. import pulumi_io
from ..common.problems import listed
from ..pulumi_io import Resource, repair
from .fleet import Member
from .update import Refused, Update


def run(update: Update, members: Sequence[Member]) -> None:
    if found := [resource for member in members for resource in _refreshable(member)]:
        resources(update, found)


def resources(update: Update, stale: Sequence[Resource], may_be_gone: Sequence[Resource] = ()) -> None:
    catalog, by_urn = update.settings.catalog, {resource.urn: resource for resource in stale}
    flags = [*pulumi_io.stack_flags(update.flags), *(f"--target={urn}" for urn in by_urn)]
    # Under the credentials of another project everything seems gone, and a forgotten volume comes back empty.
    kept = {urn for urn, one in by_urn.items() if one.type in catalog and catalog[one.type].outlives_its_machine}
    kept -= {resource.urn for resource in may_be_gone}
    if kept and (lost := [by_urn[urn].name for urn in pulumi_io.missing_from_cloud(flags) if urn in kept]):
        raise Refused(
            f"The cloud does not have {listed(lost)}. Check the credentials and the region. "
            "If they are right, run `pulumi up --refresh` to make what is missing anew."
        )
    try:
        pulumi_io.refresh_state(flags)
    except pulumi_io.ReadError as error:
        if not repair.release_dead_lock(error.log, update.stack_flags):
            raise
        pulumi_io.refresh_state(flags)


def _refreshable(member: Member) -> list[Resource]:
    """A refresh erases the marks of a failed update, which must outlast a roll that is then declined."""
    resources = [member.stored, *member.parts] if member.stored else []
    return [] if any(one.init_errors or one.pending_replacement for one in resources) else resources
