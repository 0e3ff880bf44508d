"""SlurmCluster: all the machines of a StackHPC Slurm appliance, as ComputeGroups around two volumes."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, cast

import pulumi

from .. import catalog
from ..common.problems import Problem, check_keys
from ..component.base import Component
from ..component.declaration import Declaration
from ..plan.lazy import Given
from ..plan.prior.state import Stored
from ..runtime import engine, sdks, values
from ..runtime.cluster import Cluster, Part
from ..runtime.errors import ArgumentError, Nested
from . import slurm_cluster_control as control
from . import slurm_cluster_volumes as volumes
from .compute_group import ComputeGroup
from .compute_group_args import NodeRole
from .inventory import merge_inventories
from .nodes import PORT
from .slurm_cluster_args import CHECKS, STATE_DIR, Provisioning, SlurmClusterArgs, provisioning
from .slurm_cluster_groups import Group, deployed_groups, groups_of, undrained

_FOR_THE_GROUPS = ("rollout", "instance_args")


class SlurmCluster(Component):
    """A Slurm cluster on OpenStack: its control node and volumes, its node groups, and its Ansible inventory."""

    inventory: pulumi.Output[dict[str, Any]]
    """The whole Ansible inventory, as the StackHPC Slurm appliance reads it."""
    instance_ids: pulumi.Output[dict[str, str]]
    """Server ids by node. The control node is `control`."""
    volume_ids: pulumi.Output[dict[str, str]]
    """The ids of the `state` and `home` volumes."""
    control_address: pulumi.Output[str]
    """The control node's address on the access network. It outlives the server."""

    _definition = replace(
        ComputeGroup._definition,
        shape=SlurmClusterArgs,
        checks=CHECKS,
        owned=lambda _: {},
        layout=volumes.layout,
        refusals=volumes.refusals,
    )

    def __init__(self, name: str, args: SlurmClusterArgs, opts: pulumi.ResourceOptions | None = None) -> None:
        groups = _Assembly(self._declaration(name, opts), args).register()
        self.servers = {node: server for group in groups for node, server in group.servers.items()}
        """The `openstack.compute.Instance` resources by node."""


class _Group(ComputeGroup):
    """A ComputeGroup that its cluster takes through the steps, so that all are checked before any registers."""

    def __init__(self) -> None:
        self.servers = {}


class _ControlGroup(_Group):
    _definition = replace(
        ComputeGroup._definition,
        shape=control.ControlArgs,
        checks=[*ComputeGroup._definition.checks, control.check_cloud_config],
        layout=control.layout,
    )


class _Assembly:
    def __init__(self, own: Declaration[SlurmClusterArgs], args: object) -> None:
        self._own, self._spec = own, own.rules.spec(args)
        self._groups, self._cluster = groups_of(self._spec), Cluster()
        self._volumes = [key for key, way in provisioning(self._spec).items() if way is not Provisioning.NONE]

    def register(self) -> list[_Group]:
        self._check_arguments()
        engine.current().notice([group.own.get("moved_from") for group in self._groups])
        own_args = {key: value for key, value in self._spec.items() if key not in _FOR_THE_GROUPS}
        register_volumes = self._own.prepare(values.unmarked(own_args))
        deployed = deployed_groups(self._own.first, self._spec["cluster_name"])
        self._refuse(undrained(self._groups, deployed))
        # The groups are planned before these exist. If one of them refuses, the others are left with unknowns.
        promised = {key: asyncio.get_event_loop().create_future() for key in (*self._volumes, "address")}
        later = {key: pulumi.Output.from_input(future) for key, future in promised.items()}
        volume_ids = {key: later[key] for key in self._volumes}
        try:
            parts = [self._part(group, deployed, volume_ids, later["address"]) for group in self._groups]
            registrations = [declaration.prepare(args) for _, declaration, args in parts]
            self._refuse(self._unknown_names([declaration for _, declaration, _ in parts]))
            for (component, declaration, _), register in zip(parts, registrations, strict=True):
                component.servers = register()
                if not promised["address"].done():
                    promised["address"].set_result(_address_of(declaration))
            groups = [component for component, _, _ in parts]
            register_volumes(_outputs(groups, later["address"]))
            for key in self._volumes:
                promised[key].set_result(self._own.input_of(self._own.first.layout.outputs["volume_ids"])[key])
        finally:
            for future in promised.values():
                if not future.done():
                    future.set_result(pulumi.UNKNOWN)
        return groups

    def _check_arguments(self) -> None:
        problems: list[Problem] = []
        for group in self._groups:
            _, declaration, args = self._part(group, {}, dict.fromkeys(self._volumes, "id"), None, is_trial=True)
            try:
                declaration.rules.spec(args)
            except ArgumentError as error:
                problems += error.problems
        self._refuse(problems)

    def _unknown_names(self, declarations: list[Declaration[Any]]) -> Iterable[Problem]:
        """A group that has `names` of its own takes none of the cluster's."""
        nameable, noun = set(self._own.nameable), "resource that takes them"
        for group, declaration in zip(self._groups, declarations, strict=True):
            if "names" in group.own:
                yield from check_keys(f"{group.where}.names", group.own["names"], sorted(declaration.nameable), noun)
            else:
                nameable |= declaration.nameable
        yield from check_keys("names", self._spec.get("names", ()), sorted(nameable), noun)

    def _part(
        self,
        group: Group,
        deployed: Mapping[str, Stored],
        volume_ids: Mapping[str, object],
        control_address: object,
        is_trial: bool = False,
    ) -> tuple[_Group, Declaration[Any], dict[str, Any]]:
        name, theirs, component = self._own.name, self._own.opts, _Group()
        args = group.arguments(name, {*deployed, *(one.key for one in self._groups)})
        args["moved_from"] = group.moves(deployed) | args["moved_from"]
        if group.role is NodeRole.CONTROL:
            component = _ControlGroup()
            args |= {
                "extra_volumes": {key: {} for key in volume_ids},
                "volume_ids": volume_ids,
                "state_dir": self._spec.get("state_dir", STATE_DIR),
                "compute_groups": sorted(self._spec.get("compute", ())),
                "subnets": None if is_trial else self._subnets(),
            }
        else:
            args["control_address"] = control_address
        opts = pulumi.ResourceOptions(
            parent=None if is_trial else self._own.component,
            retain_on_delete=theirs.retain_on_delete,
            deleted_with=theirs.deleted_with,
            custom_timeouts=theirs.custom_timeouts,
            replace_with=theirs.replace_with,
            hooks=theirs.hooks,
        )
        subject = Nested(self._own.rules.subject, group.locate)
        declaration = component._declaration(f"{name}-{group.key}", opts, subject)
        declaration.part = Part(self._cluster, group.budget(name), group.role is NodeRole.COMPUTE)
        return component, declaration, args

    def _subnets(self) -> list[dict[str, object]]:
        find = sdks.member_of(catalog.builtin()[PORT], "networking.get_subnet_output")
        subnets: list[dict[str, object]] = []
        for network in self._spec["networks"]:
            ids = {key: network.get(key) for key in ("network_id", "subnet_id")}
            query = {key: value.source if isinstance(value, Given) else value for key, value in ids.items()}
            found = find(**query, opts=pulumi.InvokeOutputOptions(parent=self._own.component))
            # A secret id would otherwise make the whole inventory a secret, which has no id of a network in it.
            subnets.append({key: pulumi.Output.unsecret(getattr(found, key)) for key in ("name", "cidr")})
        return subnets

    def _refuse(self, problems: Iterable[Problem]) -> None:
        if found := list(problems):
            raise ArgumentError(self._own.rules.subject, found)


def _address_of(control_group: Declaration[Any]) -> pulumi.Output[str]:
    port: Any = next(child for (kind, _), child in control_group.resources.items() if kind == PORT)
    return cast(pulumi.Output[str], port.all_fixed_ips.apply(lambda addresses: next(iter(addresses or ()), "")))


def _outputs(groups: list[_Group], control_address: object) -> dict[str, object]:
    def joined(key: str) -> pulumi.Output[dict[str, Any]]:
        parts = pulumi.Output.all(*(getattr(group, key) for group in groups))
        return parts.apply(lambda known: {node: value for part in known for node, value in part.items()})

    return {
        "inventory": merge_inventories(*(group.inventory for group in groups)),
        "instance_ids": joined("instance_ids"),
        "pending": joined("pending"),
        "control_address": control_address,
    }
