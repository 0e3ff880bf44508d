"""IBM Cloud, whose SDK is generated and not published."""

from ...behaviour import finder
from ...providers import GeneratedSdk, ProviderModel
from . import softlayer, vpc
from .bridge import Bridged
from .classic import BARE_METAL, BareMetal

__all__ = ["BARE_METAL", "PROVIDER"]

PROVIDER = ProviderModel(
    credentials=("IC_", "IBMCLOUD_", "IBM_", "BM_", "BLUEMIX_", "SL_", "SOFTLAYER_", "IAAS_"),
    behaviours=vpc.BEHAVIOURS | {BARE_METAL: BareMetal()},
    ordinary=Bridged(),
    lookups=vpc.LOOKUPS
    | {
        "ibm:index/getComputeBareMetal:getComputeBareMetal": finder(
            BARE_METAL, "hostname", "No bare metal server found with hostname"
        )
    },
    generated_sdk=GeneratedSdk("2.5.0", settings=("region",)),
    service=softlayer.serve,
    faults=softlayer.FAULTS,
)
