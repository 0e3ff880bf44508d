"""Serves the components to programs in any language, for `pulumi package add`."""

from pulumi.provider.experimental import component_provider_host

from pulumi_onchange import BareMetalServer, ComputeGroup, GceInstanceSet, GkeNodePool, VsiSet, __version__

if __name__ == "__main__":
    components = [ComputeGroup, GkeNodePool, VsiSet, GceInstanceSet, BareMetalServer]
    component_provider_host(components, name="onchange", version=__version__)
