"""One Ansible inventory for the stack: groups and variables from the outputs, and hosts from the children."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..common import paths
from ..common.errors import ToolError
from ..common.problems import listed
from ..openstack.hosts import network_variables
from ..plan.lazy import present
from ..pulumi_io import values
from .fleet import Component, Fleet, Member

Variables = dict[str, Any]
_FROM_CHILDREN = ("ansible_host", "instance_id", "networks", "volumes", "node_fip")


@dataclass
class Group:
    hosts: dict[str, Variables] = field(default_factory=dict)
    vars: Variables = field(default_factory=dict)
    children: dict[str, None] = field(default_factory=dict)


Groups = dict[str, Group]


@dataclass(frozen=True)
class Inventory:
    groups: Groups
    warnings: Sequence[str]


def of(fleet: Fleet, only: Sequence[str] = ()) -> Inventory:
    """`only` names components. One that holds others, as a cluster does its groups, brings them along."""
    if unknown := sorted(set(only) - {component.name for component in fleet.components}):
        names = listed(sorted(component.name for component in fleet.components)) or "none"
        raise ToolError(f"The stack has no component {listed(unknown)}. It has {names}.")
    by_urn = {component.resource.urn: component for component in fleet.components}
    members: dict[Component, list[Member]] = defaultdict(list)
    for member in fleet.members:
        members[member.component].append(member)
    # What a cluster outputs is only the sum of its groups' inventories.
    holders = {component.resource.parent for component in fleet.components}
    chosen = (one for one in fleet.components if one.resource.urn not in holders or one in members)
    builder = _Builder()
    each = [builder.groups(one, members[one]) for one in chosen if not only or _is_within(one, only, by_urn)]
    if not fleet.components:
        builder.warnings.append("The stack has no component of this package, so its inventory is empty.")
    return Inventory(_merged(each), builder.warnings)


def _is_within(component: Component, names: Sequence[str], by_urn: Mapping[str, Component]) -> bool:
    parent = by_urn.get(component.resource.parent)
    return component.name in names or bool(parent and _is_within(parent, names, by_urn))


class _Builder:
    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._owners: dict[str, Member] = {}

    def groups(self, component: Component, members: Sequence[Member]) -> Groups:
        groups = _last_written(component)
        if values.is_hidden(component.resource.outputs.get("inventory")):
            self.warnings.append(f"The inventory of {component.name} is secret or unknown, so only its hosts are here.")
        if missing := [str(member) for member in members if not member.machine]:
            self.warnings.append(
                f"These members have no machine, so they are left out: {listed(missing)}. See `onchange status`."
            )
        hosts = self._by_hostname([member for member in members if member.is_host])
        placed: set[str] = set()
        for group in groups.values():
            group.hosts = {name: _updated(last, hosts[name]) for name, last in group.hosts.items() if name in hosts}
            placed.update(group.hosts)
        for group_name in _own_groups(component) if hosts.keys() - placed else ():
            for name in (name for name in hosts if name not in placed):
                _add(groups.setdefault(group_name, Group()), name, _variables(hosts[name]))
        return groups

    def _by_hostname(self, members: Sequence[Member]) -> dict[str, Member]:
        if nameless := [str(member) for member in members if not member.hostname]:
            self.warnings.append(f"Left out, because the hostname is secret: {listed(nameless)}.")
        hosts = {}
        for member in members:
            if name := member.hostname:
                if (other := self._owners.setdefault(name, member)) is not member:
                    raise ToolError(f"{other} and {member} are both the host {name}. Choose one with --component.")
                hosts[name] = member
        return hosts


def _last_written(component: Component) -> Groups:
    groups: Groups = {}

    def read(name: str, written: Mapping[str, Any]) -> None:
        group = groups.setdefault(name, Group())
        group.hosts |= {host: _public(own) for host, own in paths.children(written.get("hosts")).items()}
        group.vars |= _public(written.get("vars"))
        for child, inner in paths.children(written.get("children")).items():
            group.children[child] = None
            read(child, paths.children(inner))

    for name, written in component.output("inventory").items():
        read(name, paths.children(written))
    return groups


def _public(variables: object) -> Variables:
    return {name: value for name, value in paths.children(variables).items() if not values.holds_secret(value)}


def _own_groups(component: Component) -> list[str]:
    """Where a host belongs that no finished update has listed."""
    written = [name for name, group in component.output("inventory").items() if "hosts" in paths.children(group)]
    return written or list(component.record.groups or ()) or [component.name]


def _add(group: Group, name: str, variables: Variables) -> None:
    """The nodes of a group share a domain."""
    domain = str(next(iter(group.hosts.values()), {}).get("node_fqdn", "")).partition(".")[2]
    group.hosts[name] = variables | ({"node_fqdn": f"{name}.{domain}"} if domain else {})


def _updated(last: Variables, member: Member) -> Variables:
    """An entry with no variables only puts the host in one more group."""
    kept = {name: value for name, value in last.items() if name not in _FROM_CHILDREN}
    return kept | _variables(member) if last else {}


def _variables(member: Member) -> Variables:
    variables = present(ansible_host=member.address, instance_id=member.id)
    if member.component.resource.type.endswith(":ComputeGroup"):
        variables |= _of_a_node(member)
    return variables


def _of_a_node(member: Member) -> Variables:
    networks, volumes, floating = {}, {}, []
    for part in member.parts:
        facts, key = member.component.facts[part.type], part.name.removeprefix(f"{member.name}-")
        if facts.kind == "address":
            networks[key] = network_variables(member.addresses_of(part))
        elif facts.kind == "link" and not part.pending_replacement:
            floating += member.addresses_of(part)
            # A volume that is only looked up is in the state through its attachment alone.
            for _, held in (found for selector in facts.exclusive for found in selector.find(part.inputs)):
                volumes[key] = held
    return present(networks=networks, volumes=_public(volumes), node_fip=next(iter(floating), None))


def _merged(inventories: Sequence[Groups]) -> Groups:
    """Lists add up. A variable on which two inventories disagree, such as a cluster's name, moves to their hosts."""
    merged: Groups = defaultdict(Group)
    disputed = set()
    for groups in inventories:
        for name, group in groups.items():
            whole = merged[name]
            whole.hosts |= group.hosts
            whole.children |= group.children
            for key, value in group.vars.items():
                held = whole.vars.setdefault(key, value)
                if isinstance(held, list) and isinstance(value, list):
                    whole.vars[key] = held + [entry for entry in value if entry not in held]
                elif held != value:
                    disputed.add((name, key))
    # Ansible lets a group's variable win over that of `all`.
    for name, key in sorted(disputed, key=lambda dispute: dispute[0] == "all"):
        del merged[name].vars[key]
        for groups in inventories:
            if name in groups and key in groups[name].vars:
                for variables in _hosts_under(groups, name):
                    variables.setdefault(key, groups[name].vars[key])
    return dict(merged)


def _hosts_under(groups: Groups, name: str) -> Iterator[Variables]:
    waiting, seen = list(groups) if name == "all" else [name], set()
    while waiting:
        if (current := waiting.pop()) not in seen:
            seen.add(current)
            yield from groups[current].hosts.values()
            waiting += groups[current].children
