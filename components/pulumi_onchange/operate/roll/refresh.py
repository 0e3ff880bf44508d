"""Brings the stored state of the members that a roll names up to date with the cloud.

`pulumi up --refresh` is not enough. The program decides whom to drain and to hold back from the stored state, and the
engine does not show it what such a refresh has read.
"""

from collections.abc import Sequence

from ... import pulumi_io
from ...common.problems import listed
from ...pulumi_io import Resource
from ..fleet import Member
from ..update import Refused, Update


def run(update: Update, members: Sequence[Member]) -> None:
    found = {resource.urn: (member, resource) for member in members for resource in _refreshable(member)}
    if not found:
        return
    flags = [*pulumi_io.stack_flags(update.flags), *(f"--target={urn}" for urn in found)]
    # Under the credentials of another project everything seems gone, and a forgotten volume comes back empty.
    gone = (found[urn] for urn in pulumi_io.missing_from_cloud(flags) if urn in found)
    if lost := [part.name for member, part in gone if member.component.facts[part.type].outlives_its_machine]:
        raise Refused(
            f"The cloud does not have {listed(lost)}. Check the credentials and the region. "
            "If they are right, run `pulumi up --refresh` to make what is missing anew."
        )
    pulumi_io.refresh_state(flags)


def _refreshable(member: Member) -> list[Resource]:
    """A refresh erases the marks of a failed update, which must outlast a roll that is then declined."""
    resources = [member.stored, *member.parts] if member.stored else []
    return [] if any(one.init_errors or one.pending_replacement for one in resources) else resources
