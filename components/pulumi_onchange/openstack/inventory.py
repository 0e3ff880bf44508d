"""Ansible inventories in the shape that the Slurm appliance reads."""

from collections.abc import Mapping
from typing import Any

import pulumi

from ..common import paths
from ..common.problems import Problem
from ..runtime.errors import ArgumentError
from .hosts import namesakes, network_variables, patterns, to_yaml

_PLAIN_HOSTS = "List each host by a plain name, and give a port as ansible_port."


def group_inventory(
    cluster: str, domain_suffix: str, group: str, role: str, nodes: list[dict[str, Any]], image_id: str
) -> dict[str, Any]:
    own = f"{cluster}_{group}"
    hosts = {node["node_fqdn"].partition(".")[0]: node | _addresses(node["networks"]) for node in nodes}
    cluster_vars = {
        "openhpc_cluster_name": cluster,
        "cluster_domain_suffix": domain_suffix,
        "cluster_compute_groups": [group] if role == "compute" else [],
    }
    # An empty mapping where the appliance has null, since Pulumi drops a null from an output.
    parents: dict[str, Any] = {parent: {"children": {own: {}}} for parent in (group, role)}
    return {"all": {"vars": cluster_vars}, own: {"hosts": hosts, "vars": {"image_id": image_id}}, **parents}


def access_address(addresses: list[str] | None) -> str:
    return str(_addresses({"access": addresses})["ansible_host"])


def _addresses(by_network: Mapping[str, list[str] | None]) -> dict[str, Any]:
    networks = {name: network_variables(ips or ()) for name, ips in by_network.items()}
    access = next(iter(networks.values()))
    return {"networks": networks, "ansible_host": access["fixed_ip_v4"] or access["fixed_ip_v6"]}


def merge_inventories(*inventories: pulumi.Input[Mapping[str, Any]]) -> pulumi.Output[dict[str, Any]]:
    """One inventory from several: groups' `inventory` outputs, or plain dicts such as a control group."""

    def merge(known: list[Any]) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for inventory in known:
            merged = _merged(merged, inventory, ())
        return merged

    return pulumi.Output.all(*inventories).apply(merge)


def _merged(one: Any, other: Any, at: paths.Path) -> Any:
    if one is None or other is None or one == other:
        return other if one is None else one
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return {key: _merged(one.get(key), other.get(key), (*at, key)) for key in {**one, **other}}
    if isinstance(one, list) and isinstance(other, list):
        return one + [entry for entry in other if entry not in one]
    reason = "differs between two inventories. Merge groups of one cluster, each with its own group_name."
    raise ArgumentError("merge_inventories", [Problem(paths.show(at), reason)])


def inventory_yaml(*inventories: pulumi.Input[Mapping[str, Any]]) -> pulumi.Output[str]:
    """The merged inventories as the text of one hosts.yml."""
    return merge_inventories(*inventories).apply(_written)


def _written(inventory: Mapping[str, Any]) -> str:
    problems = [Problem(host, f"{reason} {_PLAIN_HOSTS}") for host, reason in patterns(inventory)]
    problems += [Problem(host, f"{reason} Rename the group.") for host, reason in namesakes(inventory)]
    if problems:
        raise ArgumentError("inventory_yaml", problems)
    return to_yaml(inventory)
