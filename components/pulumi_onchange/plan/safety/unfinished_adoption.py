"""Reverting the edit of an update that failed must not delete the machines which that update had taken over."""

import shlex
from collections.abc import Collection, Container, Iterator

from ...catalog import Catalog
from ...common.notes import ADOPTING
from ...common.problems import listed
from ..prior.state import Stack, Stored


def refusals(catalog: Catalog, stack: Stack, kept: Container[str]) -> Iterator[str]:
    names = stack.noted(ADOPTING)
    ours = (one for token in stack.types if token in catalog for one in stack.of_type(token) if one.is_ours)
    leaving = [one for one in ours if one.urn not in kept] if names else []
    # Deleting a machine from the state takes its attachments along, so it comes first. Volumes stay in any case.
    machines = [one for one in leaving if catalog[one.parts.type].is_member and one.parts.name in names]
    addresses = [one for one in leaving if catalog[one.parts.type].kind == "address" and _is_of(names, stack, one)]
    if adopted := machines + addresses:
        commands = (f"pulumi state delete -y --target-dependents {shlex.quote(one.urn)}" for one in adopted)
        yield (
            f"This update would delete {listed(one.parts.name for one in adopted)}, which came from outside in an "
            "update that did not finish. To delete that, finish that update first. To leave it in the cloud, run: "
            + " && ".join([*commands, "pulumi up"])
        )


def _is_of(machines: Collection[str], stack: Stack, part: Stored) -> bool:
    if owner := stack.owner(part):
        return owner.component.record.members[owner.member].name in machines
    return any(part.parts.name.startswith(f"{name}-") for name in machines)
