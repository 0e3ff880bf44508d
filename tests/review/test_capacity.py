import pytest

from pulumi_onchange.common import node_counts
from pulumi_onchange.common.paths import UNKNOWN
from pulumi_onchange.common.words import Effect
from tests.review.steps import preview, replacement, review, update, urn

POOL = "gcp:container/nodePool:NodePool"
OURS = urn("a", "onchange:index:GkeNodePool")
BASE = {"location": "europe-west4", "nodeLocations": ["a", "b", "c"], "nodeConfig": {"machineType": "small"}}
SCALED = {"autoscaling": {"maxNodeCount": 30}}
LARGE = {"nodeConfig": {"machineType": "large"}}
BLUE_GREEN = {"upgradeSettings": {"strategy": "BLUE_GREEN"}}


def most(count, key="maxNodeCount"):
    return {"autoscaling": {key: count}}


def tainted(*effects):
    return {
        "nodeConfig": BASE["nodeConfig"] | {"taints": [{"key": one, "value": "1", "effect": one} for one in effects]}
    }


def graded(old, new, live=None):
    step = update("a", BASE | old, BASE | old | new, POOL, parent=OURS, state={"nodeCount": old.get("nodeCount", 10)})
    report = review(
        preview(step, warnings={OURS: node_counts.line(node_counts.Counts(live, 3))} if live else None), Effect.RESTART
    )
    [change] = report.changes
    return " ".join(change.notes), bool(report.gated)


@pytest.mark.parametrize(
    ("old", "new", "live", "words"),
    [
        ({"nodeCount": 10}, {"nodeCount": 0}, None, "It has 30 nodes, and 0 afterwards. That deletes 30"),
        ({"nodeCount": 10}, {"nodeCount": UNKNOWN}, None, "a number that the preview hides"),
        ({"nodeCount": 10}, {"nodeLocations": ["a", "b"]}, None, "and 20 afterwards. That deletes 10"),
        ({"nodeCount": 10}, {"nodeLocations": ["a", "b", "d"]}, None, "and 30 afterwards. That deletes 10"),
        (SCALED, most(3), {"a": 9, "b": 2, "c": 1}, "It has 12 nodes, and 6 afterwards. That deletes 6"),
        (SCALED, most(6, "totalMaxNodeCount"), {"a": 4, "b": 4, "c": 4}, "It has 12 nodes, and 6 afterwards"),
        (SCALED, most(20), None, "It may have up to 90 nodes, and can have 60 afterwards. That deletes up to 30"),
        (
            {"nodeCount": 10},
            tainted("NO_EXECUTE"),
            None,
            "It has 30 nodes, and 30 afterwards. Kubernetes evicts",
        ),
    ],
)
def test_nodes_that_go_reach_the_gate(old, new, live, words):
    notes, is_gated = graded(old, new, live)
    assert words in notes
    assert is_gated


@pytest.mark.parametrize(
    ("old", "new", "live"),
    [
        ({"nodeCount": 10}, {"nodeCount": 12}, None),
        ({"nodeCount": 10}, {"nodeLocations": ["c", "b", "a", "d"]}, None),
        ({"nodeCount": 10}, SCALED, None),
        (SCALED, most(40), None),
        (SCALED, most(20), {"a": 9, "b": 2, "c": 1}),
        (SCALED, most(12, "totalMaxNodeCount"), {"a": 9, "b": 2, "c": 1}),
        ({"nodeCount": 10}, tainted("NO_SCHEDULE"), None),
    ],
)
def test_growing_is_harmless(old, new, live):
    assert not graded(old, new, live)[1]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ({}, LARGE, "It has 30 nodes, and 30 afterwards. The upgrade surges: it adds 1 node at a time"),
        (
            {"upgradeSettings": {"maxSurge": 0, "maxUnavailable": 2}},
            LARGE,
            "takes nodes away first, up to 2 at a time.",
        ),
        (BLUE_GREEN | {"version": "1.33"}, {"version": "1.34"}, "The upgrade is blue-green"),
        (BLUE_GREEN, LARGE, "The upgrade surges"),
    ],
)
def test_a_roll_says_in_what_order_nodes_come_and_go(old, new, words):
    assert words in graded(old, new)[0]


def test_a_raw_pool_that_is_replaced_by_a_small_one_says_so():
    old = BASE | SCALED | {"initialNodeCount": 1}
    steps = replacement("a", old, old | {"maxPodsPerNode": 32}, POOL, state={"nodeCount": 10})
    [change] = review(preview(*steps)).changes
    assert change.notes[0] == (
        "It has 30 nodes as of the last refresh, and the new pool starts with 3. All its nodes are taken away first."
    )


def test_a_token_outlasts_the_autoscaler_but_not_a_smaller_pool_or_a_larger_loss():
    def token(steps, live):
        told = {OURS: node_counts.line(node_counts.Counts(dict.fromkeys("abc", live), 3))}
        return review(preview(*steps, warnings=told), Effect.RESTART).token

    def replaced(start, live):
        new = BASE | SCALED | {"maxPodsPerNode": 32, "initialNodeCount": start}
        return token(replacement("a", BASE | SCALED, new, POOL, parent=OURS, diff=["maxPodsPerNode"]), live)

    def capped(live):
        return token([update("a", BASE | SCALED, BASE | most(3), POOL, parent=OURS)], live)

    assert replaced(10, 10) == replaced(11, 11) != replaced(20, 11)
    assert replaced(11, 11) != replaced(2, 11)
    assert capped(4) != capped(30)
