"""The review, on real previews. Every `Project.deploy` also checks its effects against the journal."""

import json

from tests.samples import component, raw, raw_gce, raw_pool, raw_server, ref, secret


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
            raw("openstack.networking.Network", "unknown", description=f"hunter{n}"),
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
        "unknown": ("unclassified", None),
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

    project.env = {"PATH": project.env["PATH"]}
    assert project.review("--preview", "saved.json") == report
    for style in ("text", "markdown", "json"):
        assert "hunter" not in project.run("onchange", "review", "--preview=saved.json", f"--format={style}")
    markdown = project.run("onchange", "review", "--preview=saved.json", "--format=markdown")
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
