"""Refuses a change of provider on a CLI that would answer it by replacing every child."""

import pulumi

from ..plan.prior.state import PriorComponent, Stored
from ..runtime.errors import ArgumentError
from . import engine
from .sdk_patches import sdk_internals

_DEFAULT = "default"


def name_in(opts: pulumi.ResourceOptions, token: str) -> str:
    """The name of the provider that a component with these options gives to the type."""
    provider = _provider_in(opts, token)
    return provider.pulumi_resource_name if provider else _DEFAULT


def _provider_in(opts: pulumi.ResourceOptions, token: str) -> pulumi.ProviderResource | None:
    given = opts.providers or ()
    own = [opts.provider, *(given.values() if isinstance(given, dict) else given)]
    inherited = opts.parent.get_provider(token) if opts.parent else None
    fitting = (one for one in (*own, inherited) if one and one.package == token.partition(":")[0])
    return next(fitting, None)


def id_in(component: pulumi.Resource, token: str) -> pulumi.Input[str]:
    provider = component.get_provider(token)
    return provider.id if provider else _DEFAULT


def could_have_made(opts: pulumi.ResourceOptions, token: str, deployed: Stored) -> bool:
    """Whether a deployed component has the provider that one with these options would have, as far as is recorded."""
    recorded, provider = deployed.record.provider, _provider_in(opts, token)
    if recorded is None or not provider or recorded == _DEFAULT:
        return recorded is None or (not provider and recorded == _DEFAULT)
    return bool(recorded == sdk_internals.wait(provider.id.future()))


async def check_unchanged(component: pulumi.Resource, subject: str, token: str, prior: PriorComponent) -> None:
    """A recent engine asks the provider, and ours replace nothing."""
    if engine.current().is_recent or not prior.children:
        return
    provider = component.get_provider(token)
    if recorded := prior.record.provider:
        is_same = recorded == (await provider.id.future() if provider else _DEFAULT)
    else:
        names = [stored.parts.name for stored in prior.stack.of_type(f"pulumi:providers:{token.partition(':')[0]}")]
        wanted = provider.pulumi_resource_name if provider else _DEFAULT
        is_same = any(name == wanted or (not provider and name.startswith(_DEFAULT)) for name in names)
    if not is_same:
        reason = (
            "because it is not the provider that made these machines, and an older CLI can replace them all, with "
            "their volumes. Upgrade the CLI, or put the old provider back."
        )
        raise ArgumentError(subject, list(engine.current().needs_recent("opts.provider", reason)))
