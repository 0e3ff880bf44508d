"""Serves the components to programs in any language."""

from pulumi.provider.experimental import component_provider_host
from pulumi.provider.experimental.analyzer import Analyzer

from . import BareMetalServer, ComputeGroup, GceInstanceSet, GkeNodePool, VsiSet, __version__
from .core.component import Component
from .ibm.vsi_set_args import VsiSettings

COMPONENTS = (ComputeGroup, GkeNodePool, VsiSet, GceInstanceSet, BareMetalServer)
_own_docstring = Analyzer.get_docstring


def docstring(analyzer: Analyzer, owner: type, member: str) -> str | None:
    """The SDK's analyzer finds the members that a class inherits, but not their docs."""
    found = (_own_docstring(analyzer, holder, member) for holder in (owner, Component, VsiSettings))
    return next(filter(None, found), None)


def serve() -> None:
    Analyzer.get_docstring = docstring  # type: ignore[assignment]
    component_provider_host(list(COMPONENTS), name="onchange", version=__version__)
