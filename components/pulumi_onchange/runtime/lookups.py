"""Asks the cloud for a resource by its name."""

from collections.abc import Mapping
from importlib import import_module

import pulumi

from ..catalog.model import ResourceType
from ..common import paths
from ..plan.prior.state import State
from . import sdks

UNKNOWN = State({"id": paths.UNKNOWN})


class LookupFailed(Exception):
    """The provider's own words for why it could not tell."""


async def find(component: pulumi.Resource, facts: ResourceType, wanted: Mapping[str, object]) -> State | None:
    """None where there is none, and UNKNOWN where a preview cannot ask.

    The SDK's own functions either block the program or fail it, and most look-ups are expected to find nothing.
    """
    assert facts.lookup
    if paths.holds_unknown(dict(wanted)):
        return UNKNOWN
    utilities = import_module("._utilities", sdks.module_of(facts).__name__)
    opts = pulumi.InvokeOptions.merge(utilities.get_invoke_opts_defaults(), pulumi.InvokeOptions(parent=component))
    package = utilities.get_package() if hasattr(utilities, "get_package") else None
    try:
        found = await pulumi.runtime.invoke_async(facts.lookup.function, dict(wanted), opts, package_ref=package)
    except Exception as error:  # The SDK raises nothing more specific.
        # Where names are unique the cloud itself refuses a twin, so a look-up that is not allowed costs nothing.
        if facts.lookup.not_found in str(error):
            return None
        raise LookupFailed(" ".join(str(error).split())) from None
    return State(found) if found and found.get("id") else UNKNOWN
