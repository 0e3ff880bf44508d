"""The arguments of BareMetalServer, and what makes them valid."""

from collections.abc import Iterator
from typing import Any, NotRequired, TypedDict

from pulumi import Input

from ..common.problems import Problem, check_one_source
from ..common.words import IntentOrWord
from ..component import user_data
from ..component.arguments import Check
from ..rollout.args import Rollout


class BareMetalServerOnChange(TypedDict):
    """What a change to the OS does to the server."""

    os: NotRequired[IntentOrWord]
    """in_place (default; a reload, which wipes the primary disk), replace (needs Pulumi CLI 3.260) or ignore."""


class BareMetalServerArgs(TypedDict):
    hostname: Input[str]
    """The host name."""
    domain: Input[str]
    """The domain."""
    datacenter: Input[str]
    """Such as dal13."""
    os_reference_code: Input[str]
    """The target OS, such as UBUNTU_24_64."""
    on_change: NotRequired[BareMetalServerOnChange]
    """The intent for the OS."""
    rollout: NotRequired[Rollout]
    """Drain the server before it is reloaded or replaced, and wait until it is ready afterwards."""
    max_unavailable: NotRequired[int]
    """With `rollout.budget`: the most servers of that budget that may be down at once. Default: 1."""
    max_unavailable_percent: NotRequired[float]
    """The same as a share of them, rounded down, and at least one."""
    moved_from: NotRequired[str]
    """The URN of a raw server of this stack to take over."""
    existing: NotRequired[str]
    """The hardware id of a server to take over in one update. It can stay."""
    instance_args: NotRequired[dict[str, Any]]
    """Other inputs of `ibm.ComputeBareMetal`, under the provider's names."""
    reload_timeout_minutes: NotRequired[float]
    """How long an update waits for a reload. Default: 240."""
    allow_replacement: NotRequired[bool]
    """Let a change cancel this hardware and order other hardware. Without it, such a change is refused."""
    user_metadata: NotRequired[Input[str]]
    """User data for the order."""
    user_data_exact: NotRequired[bool]
    """Send `user_metadata` byte for byte."""
    ssh_key_ids: NotRequired[Input[list[Input[int]]]]
    """Keys for the order, and for each reload."""
    block_storage_ids: NotRequired[Input[list[Input[int]]]]
    """As in ComputeBareMetal."""
    disk_key_names: NotRequired[Input[list[Input[str]]]]
    """As in ComputeBareMetal."""
    extended_hardware_testing: NotRequired[Input[bool]]
    """As in ComputeBareMetal."""
    file_storage_ids: NotRequired[Input[list[Input[int]]]]
    """As in ComputeBareMetal."""
    fixed_config_preset: NotRequired[Input[str]]
    """As in ComputeBareMetal."""
    gpu_key_name: NotRequired[Input[str]]
    """As in ComputeBareMetal."""
    gpu_secondary_key_name: NotRequired[Input[str]]
    """As in ComputeBareMetal."""
    hourly_billing: NotRequired[Input[bool]]
    """As in ComputeBareMetal."""
    ipv6_enabled: NotRequired[Input[bool]]
    """As in ComputeBareMetal."""
    ipv6_static_enabled: NotRequired[Input[bool]]
    """As in ComputeBareMetal."""
    memory: NotRequired[Input[int]]
    """As in ComputeBareMetal."""
    network_speed: NotRequired[Input[int]]
    """As in ComputeBareMetal."""
    notes: NotRequired[Input[str]]
    """As in ComputeBareMetal."""
    os_key_name: NotRequired[Input[str]]
    """As in ComputeBareMetal."""
    package_key_name: NotRequired[Input[str]]
    """As in ComputeBareMetal."""
    post_install_script_uri: NotRequired[Input[str]]
    """As in ComputeBareMetal."""
    private_network_only: NotRequired[Input[bool]]
    """As in ComputeBareMetal."""
    private_subnet: NotRequired[Input[str]]
    """As in ComputeBareMetal."""
    private_vlan_id: NotRequired[Input[int]]
    """As in ComputeBareMetal."""
    process_key_name: NotRequired[Input[str]]
    """As in ComputeBareMetal."""
    public_bandwidth: NotRequired[Input[int]]
    """As in ComputeBareMetal."""
    public_subnet: NotRequired[Input[str]]
    """As in ComputeBareMetal."""
    public_vlan_id: NotRequired[Input[int]]
    """As in ComputeBareMetal."""
    quote_id: NotRequired[Input[int]]
    """As in ComputeBareMetal."""
    redundant_network: NotRequired[Input[bool]]
    """As in ComputeBareMetal."""
    redundant_power_supply: NotRequired[Input[bool]]
    """As in ComputeBareMetal."""
    restricted_network: NotRequired[Input[bool]]
    """As in ComputeBareMetal."""
    secondary_ip_count: NotRequired[Input[int]]
    """As in ComputeBareMetal."""
    software_guard_extensions: NotRequired[Input[bool]]
    """As in ComputeBareMetal."""
    tags: NotRequired[Input[list[Input[str]]]]
    """As in ComputeBareMetal."""
    tcp_monitoring: NotRequired[Input[bool]]
    """As in ComputeBareMetal."""
    unbonded_network: NotRequired[Input[bool]]
    """As in ComputeBareMetal."""
    storage_groups: NotRequired[Any]
    """As in ComputeBareMetal."""


def render_user_data(text: str | None, exact: bool) -> str | None:
    return user_data.prepare(text, None, exact)


def _check(args: BareMetalServerArgs) -> Iterator[Problem]:
    yield from check_one_source(args)
    if not str(args.get("existing", "1")).isdigit():
        yield Problem("existing", "must be the server's numeric hardware id.")
    if args.get("reload_timeout_minutes", 1) <= 0:
        yield Problem("reload_timeout_minutes", "must be more than 0.")
    values = args.get("user_metadata"), args.get("user_data_exact", False)
    yield from user_data.problems("user_metadata", render_user_data, *values)


CHECKS: list[Check[BareMetalServerArgs]] = [_check]
