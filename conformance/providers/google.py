"""Google's provider, and values that it accepts."""

from .plugin import Provider
from .samples import Samples, Scenario, never_empty
from .schema import Values


def _settings(url: str) -> Values:
    return {
        "access_token": "dummy",
        "project": "project",
        "region": "us-central1",
        "zone": "us-central1-a",
        "compute_custom_endpoint": f"{url}/compute/v1/",
        "container_custom_endpoint": f"{url}/v1/",
    }


PROVIDER = Provider("google", "7.33.0", _settings)

_ZONES = ("us-central1-b", "us-central1-c")
# The provider takes any two texts that are not addresses for the same address.
_IPV6 = ("2001:db8::1", "2001:db8::2")
_SHARED = {
    "deletion_policy": ("DELETE", "ABANDON"),
    "confidential_instance_type": ("SEV", "TDX"),
    "operator": ("IN", "NOT_IN"),
    "performance_monitoring_unit": ("STANDARD", "ENHANCED"),
    "total_egress_bandwidth_tier": ("TIER_1", "DEFAULT"),
    "zone": _ZONES,
}

_NODE_POOL = Samples(
    pairs={
        **_SHARED,
        "batch_percentage": (0.25, 0.5),
        "cgroup_mode": ("CGROUP_MODE_V1", "CGROUP_MODE_V2"),
        "consume_reservation_type": ("SPECIFIC_RESERVATION", "ANY_RESERVATION"),
        "cpu_manager_policy": ("static", "none"),
        "disk_size_gb": (50, 200),
        "gpu_driver_version": ("DEFAULT", "LATEST"),
        "insecure_kubelet_readonly_port_enabled": ("TRUE", "FALSE"),
        "local_ssd_encryption_mode": ("STANDARD_ENCRYPTION", "EPHEMERAL_KEY_ENCRYPTION"),
        "location": _ZONES,
        "location_policy": ("BALANCED", "ANY"),
        "logging_variant": ("DEFAULT", "MAX_THROUGHPUT"),
        "maintenance_interval": ("AS_NEEDED", "PERIODIC"),
        "memory_manager.policy": ("None", "Static"),
        "node_kernel_module_loading.policy": ("ENFORCE_SIGNED_MODULES", "DO_NOT_ENFORCE_SIGNED_MODULES"),
        "osversion": ("OS_VERSION_LTSC2019", "OS_VERSION_LTSC2022"),
        "sandbox_config.type": ("GVISOR", None),
        "size_gb": (50, 200),
        "strategy": ("SURGE", "BLUE_GREEN"),
        "taint.effect": ("NO_SCHEDULE", "NO_EXECUTE"),
        "topology_manager.policy": ("restricted", "best-effort"),
        "topology_manager.scope": ("container", "pod"),
        "transparent_hugepage_defrag": (
            "TRANSPARENT_HUGEPAGE_DEFRAG_ALWAYS",
            "TRANSPARENT_HUGEPAGE_DEFRAG_NEVER",
        ),
        "transparent_hugepage_enabled": (
            "TRANSPARENT_HUGEPAGE_ENABLED_ALWAYS",
            "TRANSPARENT_HUGEPAGE_ENABLED_NEVER",
        ),
        "workload_metadata_config.mode": ("GCE_METADATA", "GKE_METADATA"),
    },
    beside={
        # Otherwise `node_config` would vanish with the sandbox, and the provider keeps what it last held.
        "node_config.sandbox_config": {"node_config.machine_type": "n2-standard-2"},
        # Under another strategy the provider plans an edit to these, and then refuses it.
        "upgrade_settings.blue_green_settings": {"upgrade_settings.strategy": "BLUE_GREEN"},
    },
)

_INSTANCE = Samples(
    pairs={
        **_SHARED,
        "architecture": ("X86_64", "ARM64"),
        "desired_status": ("RUNNING", "TERMINATED"),
        "external_ipv6": _IPV6,
        "igmp_query": ("IGMP_QUERY_V2", "IGMP_QUERY_DISABLED"),
        "interface": ("SCSI", "NVME"),
        "ipv6_address": _IPV6,
        "key_revocation_action_type": ("STOP", "NONE"),
        "mode": ("READ_WRITE", "READ_ONLY"),
        "nic_type": ("GVNIC", "VIRTIO_NET"),
        "reservation_affinity.type": ("SPECIFIC_RESERVATION", "ANY_RESERVATION"),
        "scratch_disk.size": (375, 3000),
        "stack_type": ("IPV4_ONLY", "IPV4_IPV6"),
        "turbo_mode": ("ALL_CORE_MAX", None),
    },
    beside={
        "": {"boot_disk.device_name": "boot"},
        **never_empty("boot_disk", device_name="boot", auto_delete=True),
        **never_empty("boot_disk.initialize_params", size=10, type="pd-ssd"),
        **never_empty("advanced_machine_features", threads_per_core=1, visible_core_count=1),
        **never_empty(
            "confidential_instance_config", enable_confidential_compute=True, confidential_instance_type="SEV"
        ),
        **never_empty("scheduling", automatic_restart=True, preemptible=False),
        **never_empty("shielded_instance_config", enable_vtpm=True, enable_secure_boot=False),
    },
)

_DISK = Samples(
    _SHARED | {"replica_zones": (["us-central1-a", "us-central1-b"], ["us-central1-a", "us-central1-c"])},
    scenarios={
        "a Hyperdisk's IOPS": Scenario(
            {"type": "hyperdisk-balanced", "provisioned_iops": 3000}, {"provisioned_iops": 4000}
        )
    },
)
# The provider asks the cloud about any image but one that is given by its whole link.
_IMAGES = ("projects/project/global/images/first", "projects/project/global/images/second")
_TEMPLATE = Samples(_SHARED | {"source_image": _IMAGES, "ipv6_address": _IPV6})
_POOLS = (
    ["projects/project/regions/us-central1/targetPools/first"],
    ["projects/project/regions/us-central1/targetPools/second"],
)
_GROUP = Samples(_SHARED | {"target_pools": _POOLS})
_UPGRADES = "cluster_autoscaling.auto_provisioning_defaults.upgrade_settings"
_NETWORKS = ("projects/project/global/networks/first", "projects/project/global/networks/second")

SAMPLES = {
    "google_container_node_pool": _NODE_POOL,
    "google_compute_instance": _INSTANCE,
    "google_compute_disk": _DISK,
    "google_compute_region_disk": _DISK,
    "google_compute_attached_disk": Samples(_SHARED),
    "google_compute_instance_group_membership": Samples(_SHARED),
    "google_compute_instance_template": _TEMPLATE,
    "google_compute_region_instance_template": _TEMPLATE,
    "google_compute_instance_group_manager": _GROUP,
    "google_compute_region_instance_group_manager": _GROUP,
    "google_sql_database_instance": Samples(
        _SHARED | {"private_network": _NETWORKS},
        beside={"settings.backup_configuration.point_in_time_recovery_enabled": {"database_version": "POSTGRES_17"}},
        scenarios={
            "a smaller disk that does not grow by itself": Scenario(
                {"settings.disk_autoresize": False, "settings.disk_size": 20}, {"settings.disk_size": 10}
            )
        },
    ),
    "google_sql_database": Samples(_SHARED),
    "google_filestore_instance": Samples(_SHARED),
    "google_storage_bucket": Samples(_SHARED),
    "google_container_cluster": Samples(
        {
            **_NODE_POOL.pairs,
            "autopilot_privileged_admission": (["gke://first/*"], ["gke://second/*"]),
            "master_ipv4_cidr_block": ("172.16.0.0/28", "172.16.0.16/28"),
            "database_encryption.state": ("ENCRYPTED", "DECRYPTED"),
        },
        beside={
            **_NODE_POOL.beside,
            "node_pool.node_config.sandbox_config": {"node_pool.node_config.machine_type": "n2-standard-2"},
            f"{_UPGRADES}.strategy": {f"{_UPGRADES}.max_surge": 0},
        },
        copies=["node_config", "node_pool"],
    ),
    "google_compute_address": Samples({"address_type": ("INTERNAL", "EXTERNAL")}),
}
