"""Our components and their members, as a state has them.

Only an update that finishes writes a component's outputs, while each child is saved as it changes. So whatever can be
is taken from the children.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ..catalog import Catalog
from ..catalog.model import ResourceType
from ..common import notes, paths, urns
from ..common.notes import CHANGING, DRAINED, DRAINING_POOL, READY_POOL, RESTARTING, ROLLING, UNREADY_PODS
from ..plan import pools
from ..plan.prior import record, status
from ..plan.prior.status import MemberStatus, StoredMember
from ..pulumi_io import SECRET, Resource, State, values
from ..review import images

_NOT_IDS = ("record", "pending", "inventory")


@dataclass(frozen=True, eq=False)
class Component:
    resource: Resource
    children: Sequence[Resource]
    """The custom resources, without old ones that only wait to be deleted."""
    facts: Mapping[str, ResourceType]
    """For each type among the children that the catalog describes."""

    @cached_property
    def name(self) -> str:
        return self.resource.name

    @cached_property
    def record(self) -> record.Record:
        return record.read(self.name, self.resource.outputs)

    def output(self, *path: str) -> Mapping[str, Any]:
        """A mapping among the outputs of the last update that finished."""
        found: Mapping[str, Any] = self.resource.outputs
        for key in path:
            found = paths.children(found.get(key))
        return found

    @cached_property
    def serials(self) -> set[object]:
        """Holds the serial of each machine that the last update finished with."""
        outputs = {key: value for key, value in self.resource.outputs.items() if key not in _NOT_IDS}
        return {leaf for _, leaf in paths.leaves(outputs)}

    @cached_property
    def machines(self) -> list[Resource]:
        types = {token for token, facts in self.facts.items() if facts.is_member}
        return [child for child in self.children if child.type in types]

    def parts_of(self, machine: Resource) -> list[Resource]:
        """What the machine needs, what is attached to it, and so on: its addresses, volumes and links."""
        found = {machine.urn: machine}
        waiting = [machine]
        while waiting:
            for neighbour in self._neighbours.get(waiting.pop().urn, ()):
                if neighbour.urn not in found and neighbour.type != machine.type:
                    found[neighbour.urn] = neighbour
                    waiting.append(neighbour)
        return list(found.values())[1:]

    @cached_property
    def _neighbours(self) -> dict[str, list[Resource]]:
        # What the members share would join them all.
        own = {token for token, facts in self.facts.items() if facts.kind != "service"}
        by_urn = {child.urn: child for child in self.children if child.type in own}
        neighbours = defaultdict(list)
        for child in by_urn.values():
            for urn in child.dependencies:
                if urn in by_urn:
                    neighbours[child.urn].append(by_urn[urn])
                    neighbours[urn].append(child)
        return neighbours


@dataclass(eq=False)
class Member:
    component: Component
    key: str
    name: str
    """The resource name of its machine."""
    stored: Resource | None = None
    """Its machine's entry in the state, which outlasts the machine while a replacement is unfinished."""
    parts: Sequence[Resource] = ()
    is_interrupted: bool = False
    """Whether Pulumi began an operation on one of its children, and never saw the end of it."""
    is_drained: bool = False
    """By an update."""
    is_rolling: bool = False
    """Whether a roll on this computer has taken it out of service, and not put it back."""
    activity: notes.Activity | None = None
    """What an update or a roll that is running on this computer says of it."""
    unfinished: str = ""
    """The inputs that an update began to change in place, and was not seen to finish."""
    is_unlinked: bool = False
    """Whether an attachment was deleted and not made again. In a move, that may still be in the other component."""
    old_pools: Sequence[str] = ()
    """The names of the pools that its pool replaces, and that are not deleted yet."""
    was_found_ready: bool = False
    unready_pods: str = ""
    """As the drain of those has noted them."""
    is_restarting: bool = False
    """Whether an update set out to restart its machine, and was not seen to finish."""

    def __str__(self) -> str:
        return f"{self.component.name}/{self.key}"

    @property
    def machine(self) -> Resource | None:
        return None if not self.stored or self.stored.pending_replacement else self.stored

    @property
    def urn(self) -> str | None:
        return self.stored.urn if self.stored else None

    @property
    def id(self) -> str | None:
        return _text(self.machine.outputs.get(self.facts.serial, self.machine.id)) if self.machine else None

    @property
    def is_new(self) -> bool:
        """Whether its machine was made after the last update that finished."""
        serials = self.component.serials
        return self.id is not None and self.id not in serials and SECRET not in serials

    @property
    def status(self) -> MemberStatus:
        return status.of(replace(self._stored_member, is_interrupted=self.is_interrupted))

    @property
    def status_at_rest(self) -> MemberStatus:
        """What it is once the operations that were interrupted are forgotten."""
        return status.of(self._stored_member)

    @property
    def _stored_member(self) -> StoredMember:
        recorded, machine = self.component.record.members.get(self.key), self.machine
        return StoredMember(
            self.facts if machine else None,
            machine.outputs if machine else None,
            was_in_service=recorded is not None,
            is_recorded=not self.is_new,
            is_adopted=bool(machine and _came_from_outside(machine) and not self.old_pools),
            is_left_stopped=self.is_restarting and self.is_stopped,
            was_found_ready=self.was_found_ready,
            has_an_old_pool=bool(self.old_pools),
            is_drained=self.is_drained,
            lacks_a_part=self.is_unlinked or any(part.pending_replacement for part in self.parts),
            has_error=any(one.init_errors for one in (machine, *self.parts) if one),
        )

    @property
    def is_stopped(self) -> bool:
        return bool(self.machine and self.facts.is_stopped(self.machine.outputs))

    @property
    def identity(self) -> tuple[str, str]:
        return self.component.resource.urn, self.name

    @property
    def is_host(self) -> bool:
        return bool(self.machine) and self.facts.kind == "machine"

    @property
    def hostname(self) -> str | None:
        """A machine that is gone still has the name under which it will come back."""
        return _text(self.stored.outputs.get(self.facts.hostname)) if self.stored else None

    @property
    def variables(self) -> dict[str, str]:
        told = self.facts.variables_of(self.stored.outputs) if self.stored else {}
        return {name: value for name, value in told.items() if _text(value)}

    @property
    def address(self) -> str | None:
        """That of its first interface, and IPv4 where it has both."""
        if not self.stored:
            return None
        holders = [part for part in self.parts if self.component.facts[part.type].kind == "address"]
        if len(holders) > 1:
            holders.sort(key=self._position)
        found = next(filter(None, map(self.addresses_of, (*holders, self.stored))), [])
        return min(found, key=lambda address: ":" in address, default=None)

    def addresses_of(self, resource: Resource) -> list[str]:
        path = self.component.facts[resource.type].address
        found = values.at(resource.outputs, paths.parse(path)) if path else None
        return list(filter(None, map(_text, found if isinstance(found, list) else [found])))

    def _position(self, holder: Resource) -> tuple[int, bool, int]:
        """An imported machine does not list its interfaces by id, but knows its own address.

        Failing both, the first interface's address has the shortest name.
        """
        assert self.stored
        listed = [value for selector in self.facts.exclusive for _, value in selector.find(self.stored.inputs)]
        is_other = set(self.addresses_of(holder)).isdisjoint(self.addresses_of(self.stored))
        return listed.index(holder.id) if holder.id in listed else len(listed), is_other, len(holder.name)

    @property
    def facts(self) -> ResourceType:
        assert self.stored
        return self.component.facts[self.stored.type]


@dataclass(frozen=True)
class Fleet:
    stack: str
    components: Sequence[Component]
    members: Sequence[Member]
    images: Mapping[str, str]
    """Their names, by id."""

    @classmethod
    def of(cls, state: State, catalog: Catalog, is_live: bool = False) -> "Fleet":
        """The notes on this computer are of the stack as it is now, and not of a file that was saved from it."""
        children: dict[str, list[Resource]] = defaultdict(list)
        for resource in state.resources:
            if resource.custom and not resource.condemned:
                children[resource.parent].append(resource)
        components = [
            Component(resource, children[resource.urn], _facts_of(children[resource.urn], catalog))
            for resource in state.resources
            if urns.is_component(resource.type)
        ]
        present = [member for component in components for member in _present(component)]
        members = [*present, *_absent(components, present)]
        drained, changing, rolling = (_noted(state, one, is_live) for one in (DRAINED, CHANGING, ROLLING))
        restarting = _noted(state, RESTARTING, is_live)
        activities = notes.read_activities(state.stack) if is_live else {}
        deleted = (one for component in components for one in component.children if one.pending_replacement)
        unlinked = {urn for one in deleted if catalog.holds(one.type) == "neither" for urn in one.dependencies}
        for member in members:
            member.is_drained, member.is_restarting = member.name in drained, member.name in restarting
            member.is_rolling = member.name in rolling and member.component.record.has_hooks
            member.activity, member.unfinished = activities.get(member.name), changing.get(member.name, "")
            member.is_unlinked = bool(member.machine and member.machine.urn in unlinked)
        _note_old_pools(state, members, is_live)
        for _, resource in state.interrupted:
            _note_interrupted(resource, components, members, catalog)
        members.sort(key=lambda member: (member.component.name, _as_people_count(member.key)))
        return cls(state.stack, components, members, images.names(state.resources, catalog))


def _noted(state: State, topic: str, is_live: bool) -> dict[str, str]:
    root = next((one.outputs for one in state.resources if one.type == "pulumi:pulumi:Stack"), {})
    return {**record.noted(root, topic), **(notes.read(state.stack, topic) if is_live else {})}


def _note_old_pools(state: State, members: Sequence[Member], is_live: bool) -> None:
    ready, draining, unready = (_noted(state, one, is_live) for one in (READY_POOL, DRAINING_POOL, UNREADY_PODS))
    condemned = [one for one in state.resources if one.condemned]
    for member in (one for one in members if one.machine and one.facts.nodes):
        own = member.component.machines
        old = [*own[1:], *(one for one in condemned if any(one.urn == pool.urn for pool in own))]
        member.old_pools, member.unready_pods = [pools.name_in(one.id) for one in old], unready.get(member.key, "")
        member.was_found_ready = ready.get(member.key) == member.id
        member.is_rolling |= bool(member.old_pools) and member.name in draining


def _came_from_outside(machine: Resource) -> bool:
    """Our components ask for a machine that they make to be replaced if that fails. Older CLIs record no options."""
    return bool(machine.import_id or (machine.ignore_changes and "#initerror" not in machine.replace_on_changes))


def _facts_of(children: Sequence[Resource], catalog: Catalog) -> dict[str, ResourceType]:
    return {token: catalog[token] for token in {child.type for child in children} if token in catalog}


def _present(component: Component) -> Iterator[Member]:
    for machine in component.machines:
        # A new `name` gives a pool a successor with another URN. The state has the latest first.
        if component.facts[machine.type].nodes and machine is not component.machines[0]:
            continue
        name = machine.name
        key = _key(component, name, component.facts[machine.type])
        yield Member(component, key, name, machine, component.parts_of(machine))


def _key(component: Component, machine_name: str, facts: ResourceType) -> str:
    """A component that is one machine or pool names its only member after itself."""
    return component.name if facts.kind == "pool" else machine_name.removeprefix(f"{component.name}-")


def _absent(components: Sequence[Component], present: Sequence[Member]) -> Iterator[Member]:
    """The members of the last update that have no entry now, unless another component has taken them over."""
    keys, ids = {(member.component, member.key) for member in present}, {member.id for member in present} - {None}
    # One that an unfinished update has moved may have been replaced too, and then only its key tells.
    arrived = [member for member in present if member.key not in member.component.record.members]
    for component in components:
        recorded = component.record.members
        moved = {member.key for member in arrived if member.component.resource.type == component.resource.type}
        is_one_machine = len(recorded) == 1 and not component.output("instance_ids")
        if is_one_machine and (component.machines or moved):
            continue  # Its key changes when it is renamed.
        for key, entry in recorded.items():
            if (component, key) not in keys and entry.id not in ids and key not in moved:
                yield Member(component, key, entry.name)


def _note_interrupted(
    resource: Resource, components: Sequence[Component], members: list[Member], catalog: Catalog
) -> None:
    component = next((one for one in components if one.resource.urn == resource.parent), None)
    if not component:
        return
    name, facts = resource.name, catalog.get(resource.type)
    own = [member for member in members if member.component is component]
    if facts and facts.is_member and all(member.name != name for member in own):
        key = _key(component, name, facts)
        # In a move, the state has the deleted machine in its old component until the new one is made.
        for moved in (one for one in members if one.key == key and one.stored and not one.machine):
            if moved.component.resource.type == component.resource.type:
                moved.is_interrupted = True
                return
        own.append(Member(component, key, name))
        members.append(own[-1])
    named = [member for member in own if f"{name}-".startswith(f"{member.name}-")]
    for member in sorted(named, key=lambda member: len(member.name))[-1:]:
        member.is_interrupted = True


def _as_people_count(key: str) -> tuple[str, int, str]:
    stem = key.rstrip("0123456789")
    return stem, len(key), key


def _text(value: object) -> str | None:
    return None if value in (None, "") or values.is_hidden(value) else str(value)
