"""The control node: a group of one that mounts the cluster's volumes, and holds the cluster's part of the inventory."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NotRequired, cast

import yaml
from pulumi import Input

from ..common import paths
from ..common.problems import Problem
from ..component import user_data
from ..plan.layout import Layout, Site
from ..plan.lazy import derive, peek
from . import cloud_config, nodes
from .compute_group_args import ComputeGroupArgs, NodeRole, fqdns
from .slurm_cluster_args import CONTROL

HOME_DIR = "/exports/home"
_SERIAL_LENGTH = 20
"""How much of a volume's id a virtio disk shows."""
# Nova attaches a volume once the server is active, so the guest may have to wait. Only a disk on which blkid finds
# nothing at all, which it says with status 2, is formatted.
_PREPARE_DISK = (
    'for try in $(seq 600); do for disk in /dev/disk/by-id/*"$1"*; do [ -e "$disk" ] && break 2; done; sleep 1; done; '
    '[ -e "$disk" ] || { echo "The $2 volume is not attached." >&2; exit 1; }; '
    'blkid -p "$disk"; [ $? -ne 2 ] || mkfs.ext4 -L "$2" "$disk"'
)


class ControlArgs(ComputeGroupArgs):
    volume_ids: dict[str, Input[str]]
    state_dir: str
    compute_groups: list[str]
    subnets: NotRequired[list[dict[str, Input[str]]]]


def layout(site: Site, args: ControlArgs) -> Layout:
    plain = nodes.layout(site, args, _ControlNode)
    cluster_vars = {
        "cluster_home_volume": "home" in args["volume_ids"],
        "cluster_compute_groups": args["compute_groups"],
        "cluster_subnets": args.get("subnets", []),
    }
    inventory = derive(_whole_inventory, plain.outputs["inventory"], cluster_vars, args["state_dir"])
    return replace(plain, outputs={**plain.outputs, "inventory": inventory})


def mounting(volume_ids: Mapping[str, str], state_dir: str) -> str:
    """The cloud-config that formats and mounts the volumes. These bytes are frozen: a change would replace the node."""
    folders = {"state": state_dir, "home": HOME_DIR}
    labels = [label for label in folders if label in volume_ids]
    settings = {
        "bootcmd": [["sh", "-c", _PREPARE_DISK, "sh", volume_ids[label][:_SERIAL_LENGTH], label] for label in labels],
        "mounts": [[f"LABEL={label}", folders[label]] for label in labels],
    }
    return user_data.HEADER + yaml.safe_dump(settings, default_flow_style=None, width=10_000)


def check_cloud_config(args: ControlArgs) -> Iterator[Problem]:
    text, variables = parts = args.get("additional_cloud_config"), args.get("additional_cloud_config_vars", {})
    if paths.holds_unknown(peek([text, variables])) or any(user_data.problems("", cloud_config.additional, *parts)):
        return
    added = cast(str | None, peek(derive(cloud_config.additional, *parts)))
    if taken := sorted({"bootcmd", "mounts"} & user_data.settings(added or "").keys()):
        reason = "which is needed to mount the control node's volumes. Give control a cloud-config without it."
        yield Problem("additional_cloud_config", f"sets {taken[0]}, {reason}")
        return
    ours = mounting(dict.fromkeys(args["volume_ids"], "f" * _SERIAL_LENGTH), args["state_dir"])
    fqdn = fqdns(args)[CONTROL]
    yield from user_data.problems("additional_cloud_config", cloud_config.render, fqdn, ours, added, False)


class _ControlNode(nodes.Node):
    args: ControlArgs

    @cached_property
    def volumes(self) -> dict[str, Any]:
        return dict(self.args["volume_ids"])

    @property
    def _user_data(self) -> tuple[str, object]:
        return "user_data", derive(mounting, self.args["volume_ids"], self.args["state_dir"])


def _whole_inventory(own: dict[str, Any], cluster_vars: dict[str, Any], state_dir: str) -> dict[str, Any]:
    """The playbooks name each role's group, so it is there even when it is empty."""
    return {
        **{str(role): {"children": {}} for role in NodeRole},
        **own,
        "all": {"vars": own["all"]["vars"] | cluster_vars},
        CONTROL: own[CONTROL] | {"vars": {"appliances_state_dir": state_dir}},
    }
