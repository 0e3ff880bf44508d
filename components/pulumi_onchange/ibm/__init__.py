"""IBM Cloud virtual servers and classic bare metal."""

from typing import Any

from ..core.component import sdk


def ibm_sdk() -> Any:
    return sdk("pulumi_ibm", "Generate it with `pulumi package add terraform-provider ibm-cloud/ibm`.")
