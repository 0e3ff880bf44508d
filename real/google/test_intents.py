from real.google.api.pool_fields import VERSION

NEWER = "1.35.0-gke.100"
SCRIPT, USER_DATA = "#!/bin/sh\necho {}\n", "#cloud-config\nfinal_message: {}\n"
INSTANCE = {
    "startup_script": SCRIPT.format("first"),
    "metadata": {"user-data": USER_DATA.format("first")},
    "subnetwork": "default",
    "reserve_internal_ip": True,
    "reserve_external_ip": True,
    "data_disks": {"data": {"size": 10}},
}
INSTANCE_ASPECTS = {
    "image": ({"image": "image-b"}, {"replace": "replace", "ignore": None}),
    "startup_script": (
        {"startup_script": SCRIPT.format("edited")},
        {"replace": "replace", "in_place": "update", "ignore": None},
    ),
    "user_data": (
        {"metadata": {"user-data": USER_DATA.format("edited")}},
        {"replace": "replace", "in_place": "update", "ignore": None},
    ),
    "machine_type": ({"machine_type": "e2-medium"}, {"replace": "replace", "in_place": "restart", "ignore": None}),
}

CONFIG = {"machine_type": "e2-small", "image_type": "COS_CONTAINERD", "disk_size_gb": 50}
POOL = {"node_config": CONFIG, "version": VERSION}
MACHINE = {"replace": "replace", "in_place": "roll", "ignore": None}
POOL_ASPECTS = {
    "type": ("machine", {"node_config": CONFIG | {"machine_type": "e2-medium"}}, MACHINE),
    "image": ("machine", {"node_config": CONFIG | {"image_type": "UBUNTU_CONTAINERD"}}, MACHINE),
    "disk": ("machine", {"node_config": CONFIG | {"disk_size_gb": 80}}, MACHINE),
    "version": ("version", {"version": NEWER}, {"in_place": "roll", "ignore": None}),
}


def named(*words):
    return "-".join(words).replace("_", "-")


def settings(google, name):
    """What the cloud has of each aspect, in the form of the arguments."""
    instance = google.resources("instances")[name]
    metadata = {item["key"]: item["value"] for item in instance["metadata"]["items"]}
    return {
        "image": google.resources("disks")[name]["sourceImage"].rpartition("/")[2],
        "startup_script": metadata["startup-script"],
        "metadata": {"user-data": metadata["user-data"]},
        "machine_type": instance["machineType"].rpartition("/")[2],
    }


def belongings(google, name):
    """What must outlive an instance."""
    instance = google.resources("instances")[name]
    [interface], [_, data] = instance["networkInterfaces"], instance["disks"]
    disk = google.resources("disks")[data["source"].rpartition("/")[2]]
    return interface["networkIP"], interface["accessConfigs"][0]["natIP"], disk["id"], instance["status"]


def test_each_intent_decides_what_is_done_to_an_instance_and_no_address_or_disk_is_lost(google_trial, google):
    trial = google_trial
    cases = {
        named(aspect, intent): (aspect, intent, edit, effect)
        for aspect, (edit, outcomes) in INSTANCE_ASPECTS.items()
        for intent, effect in outcomes.items()
    }
    ignored = {name: [aspect] for name, (aspect, intent, *_) in cases.items() if intent == "ignore"}

    def program(edited, ignore="ignore"):
        for name, (aspect, intent, edit, _) in cases.items():
            on_change = {aspect: ignore if intent == "ignore" else intent}
            yield trial.instances(name, on_change=on_change, **INSTANCE | (edit if edited else {}))

    def assert_cloud_has_the_edits(but):
        for name, (*_, edit, _) in cases.items():
            old_settings, old_belongings = first[name]
            assert settings(google, f"{name}-0") == old_settings | ({} if name in but else edit), name
            assert belongings(google, f"{name}-0") == old_belongings, name

    trial.deploy(*program(edited=False))
    first = {name: (settings(google, f"{name}-0"), belongings(google, f"{name}-0")) for name in cases}

    assert trial.deploy(*program(edited=True)) == {f"{name}-0": case[3] for name, case in cases.items() if case[3]}
    assert_cloud_has_the_edits(but=ignored)
    assert trial.pending() == ignored
    trial.assert_settled()

    assert trial.deploy(*program(edited=True, ignore="replace")) == {f"{name}-0": "replace" for name in ignored}
    assert_cloud_has_the_edits(but=())
    assert trial.pending() == {}

    trial.stack.pulumi("destroy", "--skip-preview")
    assert google.resources("instances") == google.resources("addresses") == {}
    assert set(google.resources("disks")) == {f"{name}-0-data" for name in cases}


def test_each_intent_decides_what_is_done_to_a_pool_and_a_new_one_comes_first(google_trial, google):
    trial = google_trial
    cases = {
        named(what, intent): (aspect, intent, edit, effect)
        for what, (aspect, edit, outcomes) in POOL_ASPECTS.items()
        for intent, effect in outcomes.items()
    }
    ignored = [name for name, (_, intent, *_) in cases.items() if intent == "ignore"]

    def program(edited, ignore="ignore"):
        for name, (aspect, intent, edit, _) in cases.items():
            on_change = {aspect: ignore if intent == "ignore" else intent}
            yield trial.pool(name, on_change=on_change, **POOL | (edit if edited else {}))

    def assert_cloud_has_the_edits(but):
        for name, (*_, edit, _) in cases.items():
            [pool], wanted = trial.pools(name), POOL | ({} if name in but else edit)
            config = [pool["config"][key] for key in ("machineType", "imageType", "diskSizeGb")]
            assert (config, pool["version"]) == ([*wanted["node_config"].values()], wanted["version"]), name
            assert pool["nodeDrainConfig"] == {"respectPdbDuringNodePoolDeletion": True}

    trial.deploy(*program(edited=False))
    assert trial.deploy(*program(edited=True)) == {name: case[3] for name, case in cases.items() if case[3]}
    assert_cloud_has_the_edits(but=ignored)
    assert sorted(trial.pending()) == sorted(ignored)
    verbs = [call.verb for call in google.calls if call.name.startswith("type-replace")]
    assert verbs == ["insert", "insert", "delete"]
    trial.assert_settled()

    assert trial.deploy(*program(edited=True, ignore="in_place")) == dict.fromkeys(ignored, "roll")
    assert_cloud_has_the_edits(but=())
    assert trial.pending() == {}
