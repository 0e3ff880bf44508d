"""Resources that an alias gives another name or parent in the stack. That changes nothing in the cloud."""

from typing import NamedTuple

from ...common import urns
from ...pulumi_io import Preview


class Move(NamedTuple):
    old: str
    urn: str

    @property
    def names(self) -> tuple[str, str]:
        """With the parent's type, where that is what changes."""
        old, new = urns.parse(self.old), urns.parse(self.urn)
        if old.parent_type == new.parent_type:
            return old.name, new.name
        return _placed(old), _placed(new)


def moves(preview: Preview) -> list[Move]:
    found = (step for step in preview.steps if step.old and step.old.custom and step.old.urn != step.urn)
    return sorted(
        {Move(step.old.urn, step.urn) for step in found if step.old and not step.old.type.startswith("pulumi:")}
    )


def _placed(urn: urns.Urn) -> str:
    return f"{urn.name} in {urn.parent_type.rpartition(':')[2] or 'the stack'}"
