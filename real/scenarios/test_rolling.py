import re
import shlex

from real.scenarios.both import on_both_clouds
from real.stack import PACK
from real.waiting import until

NODES = ("0", "1", "2")


def fleet(trial, **edit):
    return trial.group("roll", NODES, extra_volumes={"data": {"size": 1}}, **edit)


@on_both_clouds
def test_a_roll_stops_at_a_failed_build_and_a_killed_engine_and_then_finishes(trial):
    cloud = trial.cloud
    first = trial.deploy(fleet(trial)).after
    trial.stack.write(fleet(trial, image_id=cloud.image_id("image-b"), max_unavailable=1))

    with cloud.failing_build("roll-1"):
        failed = trial.up(PACK, fails=True)
        assert failed.actions == [(f"roll-{node}", verb) for node in "01" for verb in ("delete", "create")]
        assert (failed.after["roll-1"].status, failed.after["roll-2"]) == ("ERROR", first["roll-2"])

        foretold = {change["name"]: change["effect"] for change in trial.review()["changes"]}
        assert (foretold.get("roll-0"), foretold["roll-1"], foretold["roll-2"]) == (None, "replace", "replace")
        retried = trial.up(PACK, fails=True)
        assert retried.effects == {"roll-1": "replace"}

    broken = retried.after["roll-1"]
    with cloud.slow_build("roll-1"), trial.stack.update_to_be_killed():
        until("the cloud has accepted a new roll-1", lambda: cloud.servers().get("roll-1", broken).id != broken.id)

    trial.stack.run("onchange", "apply", "--yes", "--no-gate")
    assert "Pulumi lost track of the server roll-1" in trial.stack.output
    for name, server in cloud.servers().items():
        assert (server.status, server.image, server.belongings) == ("ACTIVE", "image-b", first[name].belongings)
    trial.assert_settled()


@on_both_clouds
def test_a_refresh_hides_no_failed_build(trial):
    cloud = trial.cloud

    trial.stack.write(trial.group("node"))
    with cloud.failing_build("node-0"):
        trial.up(PACK, fails=True)
    try:
        mended = trial.up(PACK, "--refresh")
    except AssertionError:
        # Nova mostly forgets the networks of such a server, and that replaces it. Now and then it still lists them.
        advice = re.search("To replace it, run: pulumi up (.*)", trial.stack.output)
        assert advice, trial.stack.output
        mended = trial.up(PACK, *shlex.split(advice[1]))
    assert (mended.effects, mended.after["node-0"].status) == ({"node-0": "replace"}, "ACTIVE")
