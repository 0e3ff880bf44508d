"""A plan calls each of these an update. Only Nova's log tells which of them restart a server, or wipe it."""

from pulumi_onchange import catalog
from pulumi_onchange.common import paths
from real.scenarios.both import on_both_clouds
from real.witnesses.witness import SERVER


def edits(cloud):
    """By server: its inputs before, its inputs after, and what the edit does to it."""
    image, small, large = cloud.image_id("image-a"), cloud.flavor_id("small"), cloud.flavor_id("large")
    plain = {"imageId": image, "flavorName": "small"}

    def edit(path, old, new, effect, base=plain):
        return base | {path: old}, base | {path: new}, effect

    def harmless(word, flag):
        return plain | {
            "name": "renamed" if flag else "harmless",
            "adminPass": word,
            "metadata": {"key": word},
            "tags": [word],
            "securityGroups": ["default", "extra"] if flag else ["default"],
            "forceDelete": flag,
            "stopBeforeDestroy": flag,
            "vendorOptions": {"detachPortsBeforeDestroy": flag, "ignoreResizeConfirmation": flag},
            "networks": [{"uuid": cloud.network_id("private"), "accessNetwork": flag}],
            "personalities": [{"file": "/etc/motd", "content": word}],
        }

    files = ([{"file": file, "content": "text"}] for file in ("/etc/one", "/etc/two"))
    return {
        "harmless": (harmless("first", False), harmless("second", True), None),
        "image-id": edit("imageId", image, cloud.image_id("image-b"), "rebuild"),
        "image-name": edit("imageName", "image-a", "image-b", "rebuild", {"flavorName": "small"}),
        "personality": edit("personalities", *files, "rebuild"),
        "flavor-name": edit("flavorName", "small", "large", "restart"),
        "flavor-id": edit("flavorId", small, large, "restart", {"imageId": image}),
        "power": edit("powerState", "active", "shutoff", "restart"),
    }


@on_both_clouds
def test_each_input_that_changes_in_place_does_to_a_server_what_the_catalog_says(trial):
    trial.cloud.make_security_group()
    cases, networks = edits(trial.cloud), [{"uuid": trial.cloud.network_id("private")}]

    changed = {path for old, new, _ in cases.values() for path, _, _ in paths.differences(old, new)}
    fields = catalog.builtin()[SERVER].fields
    in_place = [path for path, field in fields.items() if field.effect != "replace"]
    untried = {paths.show(path) for path in in_place if not any(paths.contains(path, each) for each in changed)}
    # Nova sets the first, and the second needs a filter that the lab's scheduler lacks.
    assert untried == {"networks[*].mac", "schedulerHints[*].buildNearHostIp"}

    def program(side):
        for name, case in cases.items():
            inputs = {"name": name, "networks": networks, **case[side]}
            yield f"openstack.compute.Instance({name!r}, **{ {paths.snake(k): v for k, v in inputs.items()}!r})"

    trial.stack.write(*program(0))
    trial.up()
    trial.stack.write(*program(1))
    foretold = {change["name"]: change["effect"] for change in trial.review()["changes"]}
    assert foretold == {name: effect or "update" for name, (_, _, effect) in cases.items()}
    assert trial.up().effects == {name: effect for name, (_, _, effect) in cases.items() if effect}
