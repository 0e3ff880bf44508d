"""Google's provider, and values that it accepts."""

from .samples import Samples, never_empty
from .tofu import Provider, Values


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
    # Otherwise `node_config` would vanish with the sandbox, and the provider keeps what it last held.
    beside={"node_config.sandbox_config": {"node_config.machine_type": "n2-standard-2"}},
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

SAMPLES = {
    "google_container_node_pool": _NODE_POOL,
    "google_compute_instance": _INSTANCE,
    "google_compute_disk": Samples({"zone": _ZONES}),
    "google_compute_address": Samples({"address_type": ("INTERNAL", "EXTERNAL")}),
}
