"""Each component, aspect and intent: deploy, edit, deploy, and see what happened to the machines."""

from itertools import permutations

import pytest

from tests.samples import CLOUD_CONFIG, component, machine

REPLACED, REPLACED_NEW_FIRST, LEFT = ["delete", "create"], ["create", "delete"], []
NEW_CONFIG = CLOUD_CONFIG.replace("git", "vim")
# For each aspect: its arguments before and after, and what each intent does, the default first.
ASPECTS = {
    "ComputeGroup": {
        "image": ({}, {"image_id": "image-2"}, {"replace": REPLACED, "in_place": ["rebuild"], "ignore": LEFT}),
        "user_data": ({"user_data": CLOUD_CONFIG}, {"user_data": NEW_CONFIG}, {"replace": REPLACED, "ignore": LEFT}),
        "flavor": ({}, {"flavor": "large"}, {"in_place": ["restart"], "replace": REPLACED, "ignore": LEFT}),
    },
    "GkeNodePool": {
        "machine": (
            {"node_config": {"machine_type": "small"}},
            {"node_config": {"machine_type": "large"}},
            {"in_place": ["roll"], "replace": REPLACED_NEW_FIRST, "ignore": LEFT},
        ),
        "version": ({"version": "1.33.1"}, {"version": "1.34.1"}, {"ignore": LEFT, "in_place": ["roll"]}),
    },
    "VsiSet": {
        "image": ({}, {"image_id": "image-2"}, {"replace": REPLACED, "ignore": LEFT}),
        "user_data": ({}, {"user_data": NEW_CONFIG}, {"replace": REPLACED, "ignore": LEFT}),
        "profile": ({}, {"profile": "large"}, {"in_place": ["restart"], "replace": REPLACED, "ignore": LEFT}),
        "ssh_keys": ({}, {"ssh_key_ids": ["key-2"]}, {"ignore": LEFT}),
    },
    "GceInstanceSet": {
        "image": ({}, {"image": "image-2"}, {"replace": REPLACED, "ignore": LEFT}),
        "startup_script": (
            {"startup_script": "echo one"},
            {"startup_script": "echo two"},
            {"replace": REPLACED, "in_place": ["update"], "ignore": LEFT},
        ),
        "user_data": (
            {"metadata": {"user-data": CLOUD_CONFIG}},
            {"metadata": {"user-data": NEW_CONFIG}},
            {"replace": REPLACED, "in_place": ["update"], "ignore": LEFT},
        ),
        "machine_type": ({}, {"machine_type": "large"}, {"in_place": ["restart"], "replace": REPLACED, "ignore": LEFT}),
    },
    "BareMetalServer": {"os": ({}, {"os_reference_code": "ROCKY_9_64"}, {"in_place": ["rebuild"], "ignore": LEFT})},
}


def label(*words):
    return "-".join(words).replace("_", "")


@pytest.mark.parametrize("kind", ASPECTS)
def test_each_intent_decides_what_an_edit_does_and_a_deferred_edit_is_not_lost(project, kind):
    cases = {
        label(aspect, intent or "default"): (aspect, intent, before, after, does[intent or next(iter(does))])
        for aspect, (before, after, does) in ASPECTS[kind].items()
        for intent in (*does, None)
    }

    def program(edited, released=False):
        for name, (aspect, intent, before, after, done) in cases.items():
            if released and done == LEFT:
                intent = next((i for i, does in ASPECTS[kind][aspect][2].items() if does != LEFT), intent)
            yield component(kind, name, on_change={aspect: intent} if intent else {}, **after if edited else before)

    project.up(*program(edited=False))
    journal = project.deploy(*program(edited=True), pack=True)
    assert journal.actions() == {machine(kind, name): case[4] for name, case in cases.items() if case[4]}
    deferred = {name: case[0] for name, case in cases.items() if case[4] == LEFT}
    assert {held["name"]: held["aspect"] for held in project.report["deferred"]} == deferred
    assert {name for name, members in project.outputs()["pending"].items() if members} == set(deferred)

    journal = project.deploy(*program(edited=True, released=True))
    assert set(journal.actions()) == {machine(kind, name) for name, held in deferred.items() if held != "ssh_keys"}


@pytest.mark.parametrize("kind", ASPECTS)
def test_changing_an_intent_disturbs_nothing(project, kind):
    switches = [
        (aspect, pair, after) for aspect, (_, after, does) in ASPECTS[kind].items() for pair in permutations(does, 2)
    ]

    def program(side):
        for aspect, pair, settings in switches:
            yield component(
                kind, label(aspect, *pair)[:31].rstrip("-") + pair[1][0], on_change={aspect: pair[side]}, **settings
            )

    project.up(*program(0))
    assert project.deploy(*program(1)) == []


@pytest.mark.floor
@pytest.mark.parametrize(
    ("kind", "aspect", "edit", "done"),
    [
        ("VsiSet", "ssh_keys", {"ssh_key_ids": ["key-2"]}, REPLACED),
        ("BareMetalServer", "os", {"os_reference_code": "ROCKY_9_64"}, REPLACED_NEW_FIRST),
    ],
)
def test_a_hidden_diff_replaces_or_the_engine_is_called_too_old(project, is_recent, kind, aspect, edit, done):
    intent = {"on_change": {aspect: "replace"}}
    if is_recent:
        project.up(component(kind, **intent))
        assert project.deploy(component(kind, **intent, **edit), pack=True).actions() == {machine(kind): done}
    else:
        assert project.fails(component(kind, **intent), saying="needs Pulumi CLI 3.260.0 or newer") == []


def test_a_new_or_replaced_member_gets_the_target_of_an_ignored_change(project):
    def program(version, nodes):
        image, ignored = f"image-{version}", {"image": "ignore"}
        group = {"nodes": nodes, "image_id": image, "on_change": ignored, "key_pair": f"key-{version}"}
        return (
            component("ComputeGroup", "local", **group),
            component("ComputeGroup", "backed", volume_backed=True, **group),
            component("VsiSet", "vsi", image_id=image, on_change=ignored, user_data=f"#!/bin/sh\n# {version}"),
            component(
                "GceInstanceSet",
                "gce",
                image=image,
                startup_script=f"echo {version}",
                spot=version == 2,
                on_change=ignored | {"startup_script": "ignore"},
            ),
        )

    project.up(*program(1, ["n0"]))
    project.deploy(*program(2, ["n0", "n1"]))
    for node in ("n0", "n1"):
        assert project.live(f"local-{node}")["imageId"] == "image-2"
        assert project.live(f"backed-{node}")["blockDevices"][0]["uuid"] == "image-2"
    assert project.live("vsi-n0-001")["image"] == "image-2"
    assert project.live("gce-n0")["bootDisk"]["initializeParams"]["image"] == "image-2"
    assert project.live("gce-n0")["metadata"]["startup-script"] == "echo 2\n"
    assert not any(project.outputs()["pending"].values())
