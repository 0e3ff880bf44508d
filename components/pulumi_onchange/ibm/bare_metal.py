"""BareMetalServer: a classic server whose OS can be reloaded on the same hardware."""

from collections.abc import Mapping

import pulumi

from ..catalog.intents import Options
from ..common import paths
from ..common.problems import Problem, Refusal
from ..common.words import Intent
from ..component import formats
from ..component.base import Component
from ..component.definition import ComponentDefinition
from ..component.shapes import members_of
from ..plan.layout import Child, Claim, Layout, Member, Site, provenance_of_one
from ..plan.lazy import derive
from ..runtime import sdks
from .bare_metal_args import CHECKS, BareMetalServerArgs, render_user_data

SERVER = "ibm:index/computeBareMetal:ComputeBareMetal"
RELOAD = "pulumi-python:dynamic/onchange:OsReload"
_OWN_ARGUMENTS = (
    "on_change",
    "rollout",
    "max_unavailable",
    "max_unavailable_percent",
    "existing",
    "moved_from",
    "instance_args",
    "reload_timeout_minutes",
    "allow_replacement",
    "user_data_exact",
)
_OS = Options(ignore=("osReferenceCode",))


def _layout(site: Site, args: BareMetalServerArgs) -> Layout:
    inputs = {key: value for key, value in args.items() if key not in _OWN_ARGUMENTS}
    inputs["user_metadata"] = derive(render_user_data, args.get("user_metadata"), args.get("user_data_exact", False))
    if "os_key_name" in args:
        # A monthly order names its OS by key; the code then steers only reloads.
        del inputs["os_reference_code"]
    may_replace = args.get("allow_replacement") or args.get("on_change", {}).get("os") is Intent.REPLACE
    server = Child(
        SERVER,
        site.name,
        inputs,
        args.get("existing"),
        extra=lambda _: _OS,
        way_out=None if may_replace else "set allow_replacement",
        doubts=list(formats.doubts("user_metadata", args.get("user_metadata"), "userMetadata")),
        before_first_create=_refuse_a_second_order,
    )
    reload = Child(
        RELOAD,
        f"{site.name}-os",
        {
            "hardware_id": server.output(),
            "os_reference_code": args["os_reference_code"],
            "ssh_key_ids": args.get("ssh_key_ids"),
            "timeout_minutes": args.get("reload_timeout_minutes", 240),
        },
        extra=lambda intents: Options() if intents["os"] is Intent.IN_PLACE else _OS,
    )
    fqdn = derive(lambda *parts: ".".join(parts).lower(), args["hostname"], args["domain"])
    claim = Claim("hostname", "hostname", fqdn, is_tolerated=True)
    return Layout(
        [Member(site.name, [server, reload], server.output("hostname"), server.output("privateIpv4Address"), [claim])],
        {"hardware_id": server.output(), "running_os": reload.output("runningOs")},
        **provenance_of_one(site.name, args),
    )


def _refuse_a_second_order(inputs: Mapping[str, object]) -> None:
    """The provider forgets an order that it gave up waiting for, though the hardware is delivered and billed."""
    from .orders import already_ordered

    if found := already_ordered(str(inputs["hostname"]), str(inputs["domain"])):
        reason = (
            f"the account has a server of this name already ({', '.join(found)}), perhaps from an update that failed. "
            "Once it is delivered, give its id as `existing`. To order another, choose another name."
        )
        raise Refusal(Problem("hostname", reason))


class BareMetalServer(Component):
    """An IBM classic bare metal server. A changed OS reloads it, where the provider would plan nothing."""

    hardware_id: pulumi.Output[str]
    """The server's id, which a reload keeps."""
    running_os: pulumi.Output[str]
    """The reference code of the OS that it ran at the last update or refresh."""

    _definition = ComponentDefinition(
        SERVER,
        {"os": (Intent.IN_PLACE, Intent.REPLACE, Intent.IGNORE)},
        BareMetalServerArgs,
        CHECKS,
        _layout,
        owned=lambda _: {paths.camel(name): name for name in members_of(BareMetalServerArgs)},
    )

    def __init__(self, name: str, args: BareMetalServerArgs, opts: pulumi.ResourceOptions | None = None) -> None:
        sdks.require("SoftLayer", "Install pulumi-onchange with its `ibm` extra.")
        self.server = self._declare(name, args, opts)[name]
        """The `ibm.ComputeBareMetal` resource."""
