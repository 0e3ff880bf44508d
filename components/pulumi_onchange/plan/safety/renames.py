"""Refuses an update that makes a new component and deletes one just like it, where no name tells if they are one."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from ...common import paths
from ..inputs import plain_at
from ..planner import Plan
from ..prior.state import Stack, Stored


class NewComponent(NamedTuple):
    """A component of which no update has finished, and whose machines are new."""

    subject: str
    type: str
    plan: Plan

    def lookalikes(self, kept: Container[str]) -> Iterator[Stored]:
        """The deployed components that it could be, of those that the program has not declared."""
        stack = self.plan.prior.stack
        for other in stack.of_type(self.type):
            machines = list(_machines(stack, other, self.plan.machine_type)) if other.urn not in kept else []
            is_abandoned = not any(one.urn in kept for one in machines)
            if is_abandoned and any(self._could_be(one, other) for one in machines):
                yield other

    def _could_be(self, machine: Stored, component: Stored) -> bool:
        new = [
            member for member in self.plan.members if not (member.machine.deployed or member.machine.child.import_id)
        ]
        owner = self.plan.prior.stack.owner(machine)
        if owner and owner.component is not component:
            return True
        if new and new[0].machine.facts.kind == "pool":
            facts, inputs = new[0].machine.facts, new[0].machine.child.inputs
            wanted = ((path, plain_at(inputs, path)) for path in map(paths.parse, facts.known_by[1:]))
            return all(value is None or facts.same(path, machine.state.at(path), value) for path, value in wanted)
        return bool(owner and any(member.member.key == owner.member for member in new))

    def refusal(self, other: Stored) -> str:
        name = other.parts.name
        return (
            f"{self.subject} is new, and the machines of {name!r} would be deleted. If it is the same component under "
            f"a new name, add this to its options:\n  aliases=[{other.urn!r}]\n"
            f"If it is another, keep {name!r} for this update, and remove it in the next."
        )


def _machines(stack: Stack, component: Stored, token: str) -> Iterator[Stored]:
    """Its own, or those of the components that it is made of."""
    for member in component.record.members.values():
        yield from filter(None, [stack.child(component, (token, member.name))])
    for part in stack.components:
        if stack.parent_of(part) is component:
            yield from _machines(stack, part, token)
