from real.google.api.store import PROJECT, ZONES

FAMILY = f"projects/{PROJECT}/global/images/family/web"
ACCOUNT = {"email": f"web@{PROJECT}.iam.gserviceaccount.com"}
INSTANCE_EDITS = {
    "labels": ({"labels": {"team": "a"}}, {"labels": {"team": "b"}}, "update"),
    "tags": ({}, {"tags": ["web"]}, "update"),
    "metadata": ({}, {"metadata": {"role": "web"}}, "update"),
    "first-script": ({}, {"startup_script": "#!/bin/sh\ntrue\n"}, "replace"),
    "no-script": ({"startup_script": "#!/bin/sh\ntrue\n"}, {}, "replace"),
    "account": ({}, {"service_account": ACCOUNT}, "restart"),
    "boot-size": ({"boot_disk_size": 10}, {"boot_disk_size": 20}, "update"),
    "boot-type": ({"boot_disk_type": "pd-balanced"}, {"boot_disk_type": "pd-ssd"}, "replace"),
    "spot": ({}, {"spot": True}, "replace"),
    "standard": ({"spot": True}, {}, "replace"),
    "zone": ({}, {"zone": ZONES[1]}, "replace"),
    "family": ({"image": FAMILY}, {"image": FAMILY}, None),
    "other-family": ({"image": FAMILY}, {"image": "projects/debian-cloud/global/images/family/debian-12"}, "replace"),
    "new-disk": ({}, {"data_disks": {"data": {"size": 10}}}, "update"),
    "grown-disk": ({"data_disks": {"data": {"size": 10}}}, {"data_disks": {"data": {"size": 20}}}, None),
    "new-address": ({}, {"reserve_external_ip": True}, "update"),
}
BESIDE = {"new-disk-0-data": "create", "grown-disk-0-data": "update", "new-address-0-ext": "create"}


def config(**settings):
    return {"node_config": {"machine_type": "e2-small", **settings}}


def scaling(most):
    return {"autoscaling": {"min_node_count": 1, "max_node_count": most}}


def counters(unit):
    return config(advanced_machine_features={"threads_per_core": 1, "performance_monitoring_unit": unit})


POOL_EDITS = {
    "pool-labels": (config(labels={"team": "a"}), config(labels={"team": "b"}), "update"),
    "pool-taints": (config(), config(taints=[{"key": "gpu", "value": "yes", "effect": "NO_SCHEDULE"}]), "update"),
    "pool-size": ({"node_count": 1}, {"node_count": 2}, "update"),
    "pool-limits": (scaling(5), scaling(8), "update"),
    "pool-scaled": (scaling(5), scaling(5), None),
    "pool-zones": ({"node_locations": [ZONES[0]]}, {"node_locations": [*ZONES[:2]]}, "update"),
    "pool-kubelet": (config(), config(kubelet_config={"cpu_manager_policy": "static"}), "roll"),
    "pool-spot": (config(), config(spot=True), "replace"),
    "pool-metadata": (config(metadata={"role": "a"}), config(metadata={"role": "b"}), "replace"),
    "pool-unsent": (counters("STANDARD"), counters("ENHANCED"), "replace"),
}


def test_the_review_foretells_the_calls_for_edits_that_have_no_intent(google_trial, google):
    trial = google_trial

    def program(side):
        yield from (trial.instances(name, **edit[side]) for name, edit in INSTANCE_EDITS.items())
        yield from (trial.pool(name, **edit[side]) for name, edit in POOL_EDITS.items())

    google.add_image("build-1", family="web")
    trial.deploy(*program(0))
    google.add_image("build-2", family="web")
    [scaled] = trial.pools("pool-scaled")
    google.resize(scaled["name"], dict.fromkeys(ZONES, 4))

    expected = {f"{name}-0": edit[2] for name, edit in INSTANCE_EDITS.items()} | BESIDE
    expected |= {name: edit[2] for name, edit in POOL_EDITS.items()}
    assert trial.deploy(*program(1)) == {name: effect for name, effect in expected.items() if effect}
    assert google.pool_sizes()[scaled["name"]] == dict.fromkeys(ZONES, 4)
    [unsent] = trial.pools("pool-unsent")
    assert unsent["config"]["advancedMachineFeatures"]["performanceMonitoringUnit"] == "ENHANCED"
    assert trial.pending() == {}
    trial.assert_settled()
