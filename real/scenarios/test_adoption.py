from real.scenarios.both import on_both_clouds
from real.stack import PACK


@on_both_clouds
def test_servers_made_outside_are_adopted_undisturbed_and_then_live_like_any_other(trial):
    cloud = trial.cloud
    ids = {
        "local": cloud.make_server("local-0", data_volume=True),
        "cinder": cloud.make_server("cinder-0", volume_backed=True),
    }
    disks = {
        "local": {"extra_volumes": {"data": {"size": 1}}},
        "cinder": {"volume_backed": True, "root_volume_size": 1},
    }

    def group(name, **edit):
        return trial.group(name, existing={"0": ids[name]}, **disks[name], **edit)

    first = cloud.servers()
    wipe = {"image_id": cloud.image_id("image-b"), "on_change": {"image": "in_place"}}
    for field, edit in {"image": wipe, "flavor": {"flavor": "large"}}.items():
        trial.stack.write(group("local", **edit))
        refused = trial.up(PACK, fails=True)
        assert field in trial.stack.output
        assert refused.effects == {}
        assert all(server.id == first[name].id for name, server in refused.after.items())

    taken_over = trial.deploy(*map(group, ids))
    assert taken_over.effects == {}
    assert trial.report["worst"] == "update"
    assert "dropped" not in trial.report["verdict"]
    for name, server in taken_over.after.items():
        assert (server.id, server.belongings) == (first[name].id, first[name].belongings)
        assert [server.metadata["access_ip"]] == list(server.ports.values())
    trial.assert_settled()

    replaced = trial.deploy(*(group(name, image_id=cloud.image_id("image-b")) for name in ids))
    assert replaced.effects == dict.fromkeys(first, "replace")
    for name, server in replaced.after.items():
        assert (server.image, server.belongings) == ("image-b", first[name].belongings)
