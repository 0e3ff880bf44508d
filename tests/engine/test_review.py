"""The review, on real previews. Every `Project.deploy` also checks its effects against the journal."""

import json

from tests.samples import Code, component, raw, raw_gce, raw_pool, raw_server, ref, secret


def by_name(report):
    return {change["name"]: change for change in report["changes"]}


def test_steps_are_graded_by_effect_with_their_cause_and_order(project):
    def program(n):
        text = "#cloud-config\npassword: hunter2\n"
        return (
            raw_server("wiped", image_id=f"image-{n}", metadata={"note": f"hunter{n}"}),
            raw_server("spaces", name="spaces", user_data=text + "\n" * n),
            raw_server("secret", user_data=secret(f"{text}#{n}")),
            raw_server("keys", metadata=secret({f"hunter{n}": "a"})),
            raw_pool("rolled", node_config={"machine_type": f"type-{n}"}),
            raw_pool("unsent", placement_policy={"type": f"type-{n}"}),
            raw_pool("unset", node_config={"service_account": "robot"} if n == 1 else {}),
            raw("ibm.IsInstance", "boot", boot_volume={"size": 100 * n}),
            raw("ibm.IsVolume", "custom", profile=("10iops-tier", "custom")[n - 1]),
            raw("openstack.networking.Network", "plain", description=f"password: hunter{n}"),
            raw("openstack.networking.Network", f"network-{n}"),
        )

    project.up(*program(1))
    project.write(*program(2))
    report = project.review("--save", "saved.json")
    changes = by_name(report)
    assert {name: (change["effect"], change["order"]) for name, change in changes.items()} == {
        "wiped": ("rebuild", None),
        "spaces": ("replace", "delete first"),
        "secret": ("replace", "create first"),
        "keys": ("update", None),
        "rolled": ("roll", None),
        "unsent": ("none", None),
        "unset": ("none", None),
        "boot": ("update", None),
        "custom": ("replace", "create first"),
        "plain": ("update", None),
        "network-1": ("delete", None),
        "network-2": ("create", None),
    }
    assert report["worst"] == "delete"
    assert changes["wiped"]["properties"] == [
        {"path": "imageId", "effect": "rebuild"},
        {"path": "metadata.note", "effect": "update"},
    ]
    assert changes["boot"]["properties"] == [{"path": "bootVolume.size", "effect": "update"}]
    assert "Only whitespace changed." in changes["spaces"]["notes"]
    assert not [note for note in changes["secret"]["notes"] if "changed" in note]
    assert "2 edits dropped" in report["verdict"]

    steps = json.loads((project.folder / "saved.json").read_text())["steps"]
    assert ["hunter" in json.dumps(step) for step in steps if step["urn"].endswith("::keys")] == [False]

    project.env = {name: project.env[name] for name in ("PATH", "PYTHONPATH")}
    assert project.review("--preview", "saved.json") == report
    for style in ("text", "markdown", "json"):
        assert "hunter" not in project.run(
            "onchange", "review", "--no-gate", "--preview=saved.json", f"--format={style}"
        )
    markdown = project.run("onchange", "review", "--no-gate", "--preview=saved.json", "--format=markdown")
    assert "1 server rebuilt, disk wiped" in markdown
    assert "1 server replaced, disk wiped (delete first)" in markdown
    assert "1 pool rolled, nodes recreated" in markdown


def test_the_gate_trips_by_effect_and_an_acceptance_covers_only_what_was_seen(project):
    def group(image):
        return component("ComputeGroup", image_id=image, on_change={"image": "in_place"})

    project.up(group("image-1"))
    project.write(group("image-2"))
    token = project.review("--fail-on=rebuild", "--save=saved.json", status=1)["accept"]
    project.review("--preview=saved.json", "--fail-on=replace")
    project.review("--preview=saved.json", "--fail-on=rebuild", "--accept", token)
    project.write(group("image-3"))
    project.review("--fail-on=rebuild", "--accept", token, status=1)


def test_what_a_replacement_takes_along_is_shown(project):
    def program(n):
        first = {"delete_before_replace": True}
        return (
            raw("ibm.IsVolume", "data", profile="general-purpose"),
            raw("ibm.IsVolume", "namesake", name="i1", profile="general-purpose"),
            raw("ibm.IsInstance", "vsi", first, image=f"i{n}", volumes=[ref("data")], auto_delete_volume=True),
            raw_server("server", {"ignore_changes": ["imageId"]}, image_id=f"i{n}", user_data=f"u{n}"),
        )

    project.up(*program(1))
    project.write(*program(2))
    changes = by_name(project.review("--fail-on=delete", "--save=saved.json", status=1))
    assert [found["path"] for found in changes["server"]["properties"]] == ["imageId", "userData"]
    assert "namesake" not in changes
    assert [changes["data"]["effect"]] == project.up(status="failure").of("data") == ["delete"]
    assert "another stack" in project.review("--preview=saved.json", "--stack=org/prod", status=2)["error"]


def test_a_failed_preview_never_reads_as_no_changes(project):
    project.write(raw_server("web", image_id="i"), "raise SystemError('broken')")
    for flags in (["--policy-pack", project.pack, "--save=saved.json"], ["--preview=saved.json"]):
        assert set(project.review(*flags, status=2)) == {"error"}
        assert "broken" in project.output
    assert "broken" in project.run("onchange", "review", "--preview=saved.json", "--format=markdown", status=2)
    project.review("--stack=missing", "--save=saved.json", status=2)
    assert "could not run" in project.run("onchange", "review", "--preview=saved.json", "--format=markdown", status=2)


def test_the_output_of_pulumi_preview_json_is_reviewed_with_a_caveat(project):
    project.up(raw_gce("vm", metadata_startup_script="one"))
    project.write(raw_gce("vm", metadata_startup_script="two"))
    plain = project.pulumi("preview", "--json")
    assert "steps" in json.loads(plain)
    (project.folder / "plain.json").write_text(plain, encoding="utf-16")
    report = project.review("--preview=plain.json")
    assert (report["verdict"], len(report["caveats"])) == ("1 instance replaced", 1)


def test_the_engines_events_give_the_review_that_our_own_preview_does(project):
    project.up(component("ComputeGroup", nodes=["n0", "n1"]), raw_server("web", image_id="a"))
    project.write(component("ComputeGroup", flavor="large"), raw_server("web", image_id="b"))
    project.env |= {"PULUMI_ENABLE_STREAMING_JSON_PREVIEW": "true", "PULUMI_DEBUG_COMMANDS": "true"}
    own = project.review("--refresh")
    assert own["verdict"] == "1 server deleted, 1 port deleted, 1 disk wiped, 1 server restarted"
    stream = project.pulumi("preview", "--json", "--refresh", "--event-log=log.jsonl")
    streamed = json.loads(project.run("onchange", "review", "--no-gate", "--format=json", "--preview=-", input=stream))
    assert own == streamed == project.review("--preview=log.jsonl")
    assert own["stacks"][0]["run"] == "pulumi up --refresh"
    project.run("onchange", "review", "--preview=-", input=project.pulumi("stack", "export"), status=2)
    assert "`onchange audit`" in project.output


def test_drift_that_the_program_ignores_is_no_change(project):
    project.up(raw_server("web", {"ignore_changes": ["imageId"]}, image_id="a"))
    project.sandbox.arrange([], ["web:imageId=b"])
    assert project.review("--refresh")["changes"] == []


def test_a_new_urn_in_the_same_update_changes_no_verdict(project):
    def program(image, **opts):
        return (
            "site = pulumi.ComponentResource('test:index:Site', 'site')",
            component("ComputeGroup", "a", opts, image_id=image, extra_volumes={"data": {"size": 1}}),
            raw_server("early", opts | {"delete_before_replace": True}, image_id="a", key_pair=image),
            raw_server("late", opts, image_id="a", key_pair=image),
            raw_server("drifted", opts | {"ignore_changes": ["imageId"]}, image_id="a"),
        )

    def verdicts(*flags):
        changes = project.review(*flags)["changes"]
        return sorted((one["name"], one["type"], one["effect"], one["order"], one["notes"]) for one in changes)

    project.up(*program("a"))
    project.sandbox.arrange([], ["drifted:imageId=b"])
    project.write(*program("b"))
    expected = verdicts("--refresh")
    assert {(name, effect) for name, _, effect, *_ in expected} >= {("a-n0", "replace"), ("early", "replace")}

    project.write(*program("b", parent=Code("site"), aliases=[Code("pulumi.Alias(parent=pulumi.ROOT_STACK_RESOURCE)")]))
    assert verdicts("--refresh") == expected
    assert "drifted" in [move["urn"].rpartition("::")[2] for move in project.review()["moves"]]
    project.env["PULUMI_DEBUG_COMMANDS"] = "true"
    project.pulumi("preview", "--refresh", "--show-sames", "--event-log=log.jsonl")
    assert verdicts("--preview=log.jsonl") == expected


def test_what_is_said_to_fail_does_fail(project):
    def program(n):
        nic = {"network": "default", "access_configs": [{"nat_ip": "203.0.113.1"}]}
        vnic = {"vnic_type": ("normal", "direct")[n]}
        return (
            raw("openstack.blockstorage.Volume", "shrunk", size=20 - 10 * n),
            raw("openstack.networking.Port", "bound", network_id="net", binding=vnic),
            raw("openstack.networking.Port", "free", network_id="net", binding=vnic),
            raw("openstack.networking.Port", "cut", network_id="net", security_group_ids=["ssh"][n:]),
            raw_server("web", image_id="a", networks=[{"port": ref("bound")}, {"port": ref("cut")}]),
            raw_gce("running", machine_type=f"type-{n}"),
            raw_gce("allowed", machine_type=f"type-{n}", allow_stopping_for_update=True),
            raw_gce(
                "ssd", machine_type=f"type-{n}", allow_stopping_for_update=True, scratch_disks=[{"interface": "NVME"}]
            ),
            raw_server("shelved", image_id="a", power_state="shelved_offloaded", metadata={"a": str(n)}),
            raw_gce("static", metadata_startup_script=str(n), network_interfaces=[nic]),
            raw("gcp.storage.Bucket", f"bucket-{n}", name="logs", location="EU"),
        )

    project.up(*program(0))
    project.write(*program(1))
    changes = by_name(project.review("--fail-on=delete", status=1))
    assert [name for name, change in changes.items() if change["outage"]] == ["cut"]
    done = project.up(flags=["--continue-on-error"], status="failure").actions()
    assert {name for name, change in changes.items() if change["fails"]} == changes.keys() - done.keys()
    assert done.keys() == {"free", "cut", "allowed", "bucket-0"}


def test_a_secret_os_is_a_wipe_when_it_changes_and_only_then(project):
    def server(code, minutes):
        return component("BareMetalServer", os_reference_code=secret(code), reload_timeout_minutes=minutes)

    project.up(server("UBUNTU_22_64", 100))
    project.write(server("UBUNTU_22_64", 200))
    project.review("--fail-on=rebuild")
    project.write(server("UBUNTU_24_64", 200))
    report = project.review("--fail-on=rebuild", "--save=saved.json", status=1)
    assert report["verdict"] == "1 disk wiped"
    assert "UBUNTU_24" not in (project.folder / "saved.json").read_text()


def test_an_image_that_the_update_makes_is_accepted_by_its_source(project):
    def program(url):
        image = raw("openstack.images.Image", url[0], container_format="bare", disk_format="raw", image_source_url=url)
        return image, raw_server("web", image_id=ref(url[0]))

    project.up(*program("a1"))
    tokens = []
    for url in ("b1", "b1", "b2"):
        project.write(*program(url))
        tokens.append(project.review("--fail-on=rebuild", status=1)["accept"])
    assert tokens[0] == tokens[1] != tokens[2]


def test_an_import_that_differs_from_the_program_names_the_field(project, other_project):
    other_project.up(*(raw_server(name, name=name, image_id="a", key_pair="key") for name in ("sized", "keyed")))
    ids = {name: resource["id"] for name, resource in other_project.resources().items()}
    project.write(
        raw_server("sized", {"import_": ids["sized"]}, name="sized", image_id="a", key_pair="key", flavor_name="large"),
        raw_server("keyed", {"import_": ids["keyed"]}, name="keyed", image_id="a", key_pair="other"),
    )
    changes = by_name(project.review("--fail-on=restart", status=1))
    named = {name: {found["path"] for found in change["properties"]} for name, change in changes.items()}
    assert {name: own - {"forceDelete", "stopBeforeDestroy"} for name, own in named.items()} == {
        "sized": {"flavorName"},
        "keyed": {"keyPair"},
    }
    assert changes["keyed"]["fails"] == "will"
    # Newer CLIs import the server and then resize it, where older ones refuse.
    done = project.up(flags=["--target=**::sized"], status="failure" if changes["sized"]["fails"] else 0).of("sized")
    assert ([] if changes["sized"]["fails"] else [changes["sized"]["effect"]]) == done


def test_losses_that_no_program_can_prevent_are_shown(project):
    def program(region, key, nodes):
        cloud = {"provider": Code(f"openstack.Provider('cloud', region={region!r})")}
        return (
            raw("openstack.blockstorage.Volume", "moved", cloud if region else None, size=10),
            raw_server("base", {"delete_before_replace": True}, image_id="a", key_pair=key),
            raw("openstack.blockstorage.Volume", "clone", size=10, snapshot_id=ref("base")),
            component("ComputeGroup", nodes=nodes, extra_volumes={"data": {"size": 10}}),
        )

    def lost(report):
        return {change["name"] for change in report["changes"] if change["loses_data"]}

    def deleted(journal):
        return {name for name, done in journal.actions().items() if "delete" in done}

    project.up(*program(None, "a", ["n0", "n1"]))
    project.write(*program(None, "b", ["n0"]))
    target = ["--target", "**::base", "--target-dependents"]
    targeted = project.review("--", *target)
    assert targeted["stacks"][0]["run"] == "pulumi up --target '**::base' --target-dependents"
    assert lost(targeted) == deleted(project.up(flags=target)) == {"base", "clone"}
    project.write(*program("other", "b", ["n0"]))
    # Older CLIs replace a resource whose provider changes, and newer ones ask the provider.
    report = project.review()
    # Of the two resources named a-n1-data, only the attachment is deleted.
    assert lost(report) == deleted(project.up()) - {"a-n1-net", "a-n1-data"} >= {"a-n1"}
    assert all(
        "provider has changed" in change["notes"][0] for change in report["changes"] if change["name"] == "moved"
    )


def test_the_size_of_an_outage_and_a_new_role_come_from_the_component(project):
    def group(**more):
        return component("ComputeGroup", nodes=["n0", "n1", "n2"], **more)

    project.up(group())
    project.write(group(role="login", user_data=secret("#cloud-config\npackages: [git]\n"), max_unavailable=2))
    report = project.review()
    assert report["verdict"] == "3 servers replaced, 1 inventory changed"
    assert [(o["members"], o["down"], o["at_once"], o["drained"]) for o in report["outages"]] == [(3, 3, 2, False)]
