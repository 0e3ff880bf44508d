from real.google import stops
from real.google.api.store import ZONES

NEW_POOL = ("insert", "pool-*")


def write(trial, generation):
    """Each generation needs a new pool."""
    trial.stack.write(trial.pool("pool", node_config={"metadata": {"generation": generation}}))


def deployed(trial, generation):
    write(trial, generation)
    trial.up()
    return the_only_pool(trial, generation)


def the_only_pool(trial, generation):
    [pool] = trial.pools("pool")
    assert (pool["status"], pool["config"]["metadata"]["generation"]) == ("RUNNING", generation)
    return pool["name"]


def assert_only_it_has_nodes(trial, healthy):
    running = {name: sizes for name, sizes in trial.cloud.pool_sizes().items() if any(sizes.values())}
    assert running == {healthy: dict.fromkeys(ZONES, 1)}, trial.stack.output


def test_a_new_pool_in_error_never_takes_the_place_of_the_healthy_one(google_trial, google):
    trial, stack = google_trial, google_trial.stack
    healthy = deployed(trial, "first")

    with google.failing(*NEW_POOL):
        write(trial, "second")
        trial.up(fails=True)
        assert [pool["status"] for pool in trial.pools("pool")] == ["RUNNING", "ERROR"]
        # The last two erase the error from the state.
        attempts = [("second", stops.RETRY), ("first", stops.RETRY), ("second", stops.REFRESH), ("second", stops.APPLY)]
        for generation, command in attempts:
            write(trial, generation)
            assert stack.attempt(*command).returncode or generation == "first", stack.output
            assert_only_it_has_nodes(trial, healthy)

    stops.finish(stack, stops.APPLY)
    the_only_pool(trial, "second")


def test_nor_does_one_that_fails_after_pulumi_was_stopped(google_trial, google):
    trial, stack = google_trial, google_trial.stack
    healthy = deployed(trial, "first")

    for how, recovery in (("ctrl-c", stops.RETRY), ("kill", stops.APPLY)):
        write(trial, how)
        with google.failing(*NEW_POOL):
            stops.stop(trial, how, [NEW_POOL])
            stack.run(*recovery, fails=True)
            assert_only_it_has_nodes(trial, healthy)
        stops.finish(stack, stops.APPLY)
        healthy = the_only_pool(trial, how)


def test_a_replacement_that_stops_with_two_healthy_pools_ends_with_one(google_trial, google):
    trial, stack = google_trial, google_trial.stack
    deployed(trial, "first")

    for how, step in (("ctrl-c", NEW_POOL), ("failure", ("delete", "pool-*"))):
        write(trial, how)
        stops.stop(trial, how, [step])
        assert [pool["status"] for pool in trial.pools("pool")] == ["RUNNING", "RUNNING"]
        stops.finish(stack, stops.RETRY)
        the_only_pool(trial, how)
