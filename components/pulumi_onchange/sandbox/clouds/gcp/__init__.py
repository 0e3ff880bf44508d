"""Google Cloud, as terraform-provider-google presents it."""

from ... import offers
from ...behaviour import finder
from ...providers import ProviderModel
from . import compute
from .common import PROJECT, REGION, ZONE, Bucket, Google, Holder
from .container import POOL, NodePool, find_cluster, find_node_group

PROVIDER = ProviderModel(
    credentials=("GOOGLE_", "GCLOUD_", "CLOUDSDK_", "GCE_"),
    behaviours={
        **compute.BEHAVIOURS,
        POOL: NodePool(),
        "gcp:storage/bucket:Bucket": Bucket(),
        "gcp:container/cluster:Cluster": Holder([POOL], "cluster"),
        "gcp:sql/databaseInstance:DatabaseInstance": Holder(
            ["gcp:sql/database:Database", "gcp:sql/user:User"], "instance"
        ),
    },
    ordinary=Google(),
    lookups={
        "gcp:compute/getAddress:getAddress": finder("gcp:compute/address:Address"),
        "gcp:compute/getInstance:getInstance": compute.find_instance,
        "gcp:compute/getDisk:getDisk": compute.find_disk,
        "gcp:compute/getImage:getImage": compute.find_image,
        "gcp:compute/getInstanceGroup:getInstanceGroup": compute.find_group,
        "gcp:compute/getInstanceGroupManager:getInstanceGroupManager": find_node_group,
        "gcp:compute/getMachineTypes:getMachineTypes": lambda _, store: {
            "machineTypes": [{"name": name} for name in offers.listed(store, "flavor")]
        },
        "gcp:compute/getNetwork:getNetwork": offers.finder("network", "name", "global/networks/{} not found"),
        "gcp:compute/getZones:getZones": lambda args, _: {
            "names": [f"{args.get('region', REGION)}-{letter}" for letter in "abc"]
        },
        "gcp:container/getCluster:getCluster": find_cluster,
        "gcp:organizations/getClientConfig:getClientConfig": lambda *_: {
            "project": PROJECT,
            "region": REGION,
            "zone": ZONE,
        },
    },
)
