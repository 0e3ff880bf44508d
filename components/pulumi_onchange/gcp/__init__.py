"""GKE node pools and Compute Engine instances."""

from typing import Any

from ..core.component import sdk


def gcp_sdk() -> Any:
    return sdk("pulumi_gcp", "Install pulumi-onchange with its `gcp` extra.")
