from tests.samples import Code, component, members, raw_gce, unknown

SUBNETWORK = "projects/mine/regions/europe-west4/subnetworks/web"
FAMILY = "projects/mine/global/images/family/web"


def instances(name="a", /, **more):
    return component("GceInstanceSet", name, **more)


def test_addresses_and_disks_survive_a_first_script_and_cannot_be_lost_to_a_new_zone(project):
    whole = members("GceInstanceSet", ["n0"]) | {"reserve_internal_ip": True, "subnetwork": SUBNETWORK}
    project.up(instances(**whole))
    before = project.live("a-n0")
    project.cloud.drift("a-n0-internal", "subnetwork", f"https://compute.example/v1/{SUBNETWORK}")
    project.pulumi("refresh", "--skip-preview")
    assert project.deploy(instances(**whole, startup_script="date"), pack=True).actions() == {
        "a-n0": ["delete", "create"]
    }
    after = project.live("a-n0")
    assert (after["networkInterfaces"], after["attachedDisks"]) == (
        before["networkInterfaces"],
        before["attachedDisks"],
    )
    assert project.fails(instances(**whole, zone="europe-west4-b"), saying="would destroy the disk a-n0-data") == []
    assert (
        project.fails(
            instances(**whole | {"subnetwork": SUBNETWORK.replace("mine", "host")}), saying="would destroy the address"
        )
        == []
    )


def test_a_family_replaces_a_raw_instance_for_no_reason_but_ours_only_when_it_is_changed(project, other_project):
    other_project.up(raw_gce("vm", boot_disk={"initialize_params": {"image": FAMILY}}))
    [phantom] = other_project.review()["changes"]
    assert phantom["effect"] == "replace"
    assert phantom["notes"][0].startswith("No input changed")

    project.deploy(instances(image=FAMILY), pack=True)
    assert project.up(instances(image=Code(f"pulumi.Output.concat({FAMILY!r})")), flags=["--refresh"]) == []
    other = "projects/debian-cloud/global/images/family/debian-13"
    assert project.deploy(instances(image=other)).actions() == {"a-n0": ["delete", "create"]}
    assert project.live("a-n0")["bootDisk"]["initializeParams"]["image"].endswith("debian-13-v1")


def test_ssh_keys_that_others_add_are_kept(project):
    project.up(instances(metadata={"role": "one"}))
    project.cloud.drift("a-n0", "metadata.ssh-keys", "alice:ssh-ed25519 AAAA")
    assert project.up(flags=["--refresh"]) == []
    assert project.deploy(instances(metadata={"role": "two"})).actions() == {"a-n0": ["update"]}
    assert project.live("a-n0")["metadata"]["ssh-keys"] == "alice:ssh-ed25519 AAAA"


def test_a_restart_and_the_loss_of_a_disk_are_told_apart(project):
    def program(edited):
        return (
            instances("account", service_account={"email": f"v{edited}@example.com"}),
            instances("size", boot_disk_size=20 + edited),
            instances("type", boot_disk_type=("pd-balanced", "pd-ssd")[edited]),
            instances("spot", spot=not edited),
            instances(
                "both", startup_script=f"echo {edited}", on_change={"startup_script": ("replace", "in_place")[edited]}
            ),
        )

    project.up(*program(0))
    assert project.deploy(*program(1)).actions() == {
        "account-n0": ["restart"],
        "size-n0": ["update"],
        "type-n0": ["delete", "create"],
        "spot-n0": ["delete", "create"],
        "both-n0": ["update"],
    }


def test_a_script_given_twice_is_refused_at_preview_even_while_unknown(project):
    project.write(instances(startup_script=unknown("date"), metadata={"startup-script": unknown("date")}))
    project.pulumi("preview", status="failure")
    assert "Keep only startup_script" in project.output
