"""GceInstanceSet: named Compute Engine instances whose addresses and data disks outlive them."""

from collections.abc import Iterator
from typing import Any

import pulumi

from ..catalog.intents import Options
from ..catalog.words import Intent
from ..core import sdk_internals, user_data
from ..core.arguments import Problem
from ..core.component import Component
from ..core.fleet import Fleet, Member
from ..core.inputs import given, lift
from . import gcp_sdk, metadata
from .instance_set_args import CHECKS, GceInstanceSetArgs, instance_name

_WATCHED = {
    # The provider keeps only the image that a family resolved to, so the description has it as written.
    "image": "description",
    "boot_disk_size": "bootDisk.initializeParams.size",
    "boot_disk_type": "bootDisk.initializeParams.type",
    "startup_script": f"metadata.{metadata.SCRIPT}",
    "machine_type": "machineType",
    "metadata": "metadata",
    "spot": "scheduling.preemptible",
}
_KEYS_OF_OTHERS = ("ssh-keys", "windows-keys")


class GceInstanceSet(Component):
    """Compute Engine instances that a changed startup script recreates, keeping addresses and data disks."""

    instance_ids: pulumi.Output[dict[str, str]]
    """Numeric ids by node. Unlike an instance's name and link, they change with each replacement."""
    internal_ips: pulumi.Output[dict[str, str]]
    """Internal addresses by node."""

    _machine = metadata.INSTANCE
    _aspects = {
        "image": (Intent.REPLACE, Intent.IGNORE),
        "startup_script": (Intent.REPLACE, Intent.IN_PLACE, Intent.IGNORE),
        "machine_type": (Intent.IN_PLACE, Intent.REPLACE, Intent.IGNORE),
    }

    def __init__(self, name: str, args: GceInstanceSetArgs, opts: pulumi.ResourceOptions | None = None) -> None:
        self._compute = gcp_sdk().compute
        self._args = args = self._begin(name, GceInstanceSetArgs, args, [*CHECKS, _check_metadata], opts)
        fleet = self._fleet(args, args.get("adopted", ()))
        self._metadata = user_data.rendered(self._subject, "metadata", metadata.render, *_metadata_values(args))
        self.instances = {node: self._add_instance(fleet, node) for node in args["nodes"]}
        """The `gcp.compute.Instance` resources by node."""
        self._warn_while_importing("import_ids", args)
        self._finish(
            fleet,
            instance_ids={node: instance.instance_id for node, instance in self.instances.items()},
            internal_ips={
                node: instance.network_interfaces.apply(lambda nics: nics[0].network_ip)
                for node, instance in self.instances.items()
            },
        )

    def _add_instance(self, fleet: Fleet, node: str) -> Any:
        args, member = self._args, fleet.member(node)
        image, imported = (args.get("images", {}).get(node, args["image"]), args.get("import_ids", {}).get(node))
        external_ip = self._address(member, node, "external")
        interface = given(
            network=args["network"],
            subnetwork=args.get("subnetwork"),
            network_ip=self._address(member, node, "internal"),
            access_configs=None if external_ip is None else [{"nat_ip": external_ip}],
        )
        boot = given(image=image, size=args.get("boot_disk_size"), type=args.get("boot_disk_type"))
        account = args.get("service_account")
        inputs = {
            "name": instance_name(args, node),
            "description": image,
            "zone": args["zone"],
            "project": args.get("project"),
            "machine_type": args["machine_type"],
            "allow_stopping_for_update": True,
            "boot_disk": {"initialize_params": boot},
            "attached_disks": self._add_disks(member, node) or None,
            "network_interfaces": [interface],
            "metadata": self._metadata,
            "service_account": {"scopes": ["cloud-platform"], **account} if account else None,
            "labels": args.get("labels"),
            "tags": args.get("tags"),
            "scheduling": _scheduling(args.get("spot", False)),
        }
        return member.add(
            self._compute.Instance,
            f"{self._own_name}-{node}",
            inputs,
            import_id=imported["instance"] if imported else None,
            watch=_WATCHED,
            extra=_image_options(image, fleet.intents["image"])
            | _metadata_options(args, fleet.intents["startup_script"]),
        )

    def _address(self, member: Member, node: str, side: str) -> Any:
        args = self._args
        if not args.get(f"reserve_{side}_ip"):
            return args.get("internal_ips" if side == "internal" else "external_ips", {}).get(node)  # type: ignore[attr-defined]
        inputs = {
            "name": f"{instance_name(args, node)}-{side[:3]}",
            "project": args.get("project"),
            "region": lift(lambda zone: zone.rpartition("-")[0], args["zone"]),
            "address_type": side.upper(),
            "subnetwork": args.get("subnetwork") if side == "internal" else None,
        }
        return member.add(self._compute.Address, f"{self._own_name}-{node}-{side}", inputs).address

    def _add_disks(self, member: Member, node: str) -> list[dict[str, Any]]:
        args, attached = self._args, []
        imported = args.get("import_ids", {}).get(node)
        for key, disk in sorted(args.get("data_disks", {}).items()):
            inputs = {
                "name": disk.get("names", {}).get(node, f"{instance_name(args, node)}-{key}"),
                "zone": args["zone"],
                "project": args.get("project"),
                "size": disk["size"],
                "type": disk.get("type", "pd-balanced"),
                "labels": args.get("labels"),
            }
            disk_id = imported.get("disks", {}).get(key) if imported else None
            created = member.add(self._compute.Disk, f"{self._own_name}-{node}-{key}", inputs, import_id=disk_id)
            attached.append({"source": created.self_link, "device_name": key})
        return attached


def _scheduling(spot: bool) -> dict[str, Any]:
    """Spelt out for standard instances too: the provider takes an absent block for no change."""
    return given(
        provisioning_model="SPOT" if spot else "STANDARD",
        preemptible=spot,
        automatic_restart=not spot,
        instance_termination_action="STOP" if spot else None,
    )


def _image_options(image: pulumi.Input[str], intent: Intent) -> Options:
    if intent is Intent.IGNORE:
        return Options(ignore=("description",))
    # The provider would compare a family with the running image by name, and could differ for ever.
    is_family = "family/" in (sdk_internals.value_now("image", image) or "")
    return Options(ignore=("bootDisk",), replace=("description",)) if is_family else Options()


def _metadata_options(args: GceInstanceSetArgs, intent: Intent) -> Options:
    own = args.get("metadata", {})
    # The engine hands a replacement the old value of a nested ignore, but the new one of a whole input.
    whole = ["metadata"] if intent is Intent.IGNORE and "metadata" not in args else []
    theirs = (f"metadata.{key}" for key in _KEYS_OF_OTHERS if not (isinstance(own, dict) and key in own))
    return Options(ignore=(*whole, *theirs))


def _metadata_values(args: GceInstanceSetArgs) -> tuple[Any, Any, bool]:
    return args.get("metadata", {}), args.get("startup_script"), args.get("user_data_exact", False)


def _check_metadata(args: GceInstanceSetArgs) -> Iterator[Problem]:
    own, script, exact = _metadata_values(args)
    yield from user_data.problems("startup_script", metadata.script, script, exact)
    if isinstance(own, dict):
        # Outputs stand in as empty text, so that a script given both ways is refused even while unknown.
        plain = {key: value if isinstance(value, str) else "" for key, value in own.items()}
        yield from user_data.problems("metadata", metadata.render, plain, None if script is None else "", exact)
