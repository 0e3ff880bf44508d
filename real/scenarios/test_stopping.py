import re
import shlex

from real.scenarios.both import on_both_clouds
from real.stack import PACK

DRAIN = "touch drained; if [ -e hold ]; then mv hold held; while [ -e held ]; do sleep 0.2; done; fi"
ROLLOUT = {"drain": ["sh", "-c", DRAIN], "ready": ["sh", "-c", '[ "$ONCHANGE_EFFECT" = none ] || rm -f drained']}


def fails_then_is_reverted_then_fails_and_is_retried(trial, edit, effect):
    def program(**more):
        return trial.group("node", on_change={"image": "in_place"}, **more)

    first = trial.deploy(program()).after

    def fail():
        trial.stack.write(program(**edit))
        with trial.cloud.locked("node-0"):
            assert trial.up(PACK, fails=True).after == first

    fail()
    assert trial.deploy(program()).effects == {}
    trial.assert_settled()

    fail()
    assert trial.up(PACK, fails=True).effects == {}
    advice = re.search("To finish, run: pulumi up (.*)", trial.stack.output)
    assert advice, trial.stack.output
    assert trial.up(PACK, *shlex.split(advice[1])).effects == {"node-0": effect}
    trial.assert_settled()


@on_both_clouds
def test_a_failed_resize_ends_well(trial):
    fails_then_is_reverted_then_fails_and_is_retried(trial, {"flavor": "large"}, "restart")


@on_both_clouds
def test_a_failed_rebuild_ends_well(trial):
    fails_then_is_reverted_then_fails_and_is_retried(trial, {"image_id": trial.cloud.image_id("image-b")}, "rebuild")


@on_both_clouds
def test_a_ctrl_c_in_a_drain_ends_well(trial):
    folder, first = trial.stack.folder, trial.deploy(trial.group("node", rollout=ROLLOUT)).after

    def interrupt():
        trial.stack.write(trial.group("node", rollout=ROLLOUT, image_id=trial.cloud.image_id("image-b")))
        (folder / "hold").touch()
        trial.stack.interrupt_update(when=folder / "held")
        assert (trial.cloud.servers(), (folder / "drained").exists()) == (first, True)

    interrupt()
    assert trial.deploy(trial.group("node", rollout=ROLLOUT)).effects == {}
    assert not (folder / "drained").exists()

    interrupt()
    assert trial.deploy().effects == {"node-0": "replace"}
    assert not (folder / "drained").exists()
