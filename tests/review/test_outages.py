import pytest

from pulumi_onchange.review.render import as_json, sentences
from tests.review.steps import GROUP, PORT, preview, replacement, review, same, step, update, urn, wipe

G = urn("g", GROUP)


def report_of(*steps, members=6, old=None, **record):
    untouched = [same(f"n{n}", {"networks": [{"port": f"p{n}-id"}]}, parent=G) for n in range(3, members)]
    return review(preview(same("g", {}, GROUP, state=old), *steps, *untouched, outputs={G: {"record": record}}))


def said(report):
    return [sentences.outage(down, str) for down in report.outages]


@pytest.mark.parametrize(
    ("record", "pace"),
    [
        ({}, "all at once, not drained"),
        ({"max_unavailable": 3}, "all at once, not drained"),
        ({"max_unavailable": 2.0, "drains": True}, "2 at a time, drained first"),
        ({"max_unavailable": 1, "budget": "rack"}, "1 at a time within the budget rack, not drained"),
    ],
)
def test_the_report_says_how_many_members_go_down_and_how(record, pace):
    assert said(report_of(*(wipe(f"n{n}", parent=G) for n in range(3)), **record)) == [
        f"g: 3 of 6 members go down, {pace}."
    ]


def test_a_cut_port_and_a_removal_count_and_a_harmless_update_or_a_new_member_does_not():
    report = report_of(
        update("p3", {"adminStateUp": True}, {"adminStateUp": False}, PORT, parent=G),
        step("delete", "n0", {}, None, parent=G),
        update("n1", {"name": "a"}, {"name": "b"}, parent=G),
        same("n2", {}, parent=G),
        step("create", "new", None, {}, parent=G),
        wipe("raw"),
    )
    assert said(report) == ["g: 1 of 6 members goes down; 1 of 6 members is removed, not drained."]
    [outage] = as_json.render([report])["outages"]
    assert [outage[key] for key in ("members", "down", "at_once", "removed", "drained")] == [6, 1, 1, 1, False]


def test_the_limit_is_not_promised_where_the_engine_deletes_members_itself():
    network = "openstack:networking/network:Network"
    uses = {"parent": G, "dependencies": [urn("net", network)]}
    members = [one for n in range(3) for one in replacement(f"n{n}", {"keyPair": "a"}, {"keyPair": "b"}, **uses)]
    assert report_of(*members, max_unavailable=1).outages[0].at_once == 1
    report = report_of(*members, *replacement("net", {"a": 1}, {"a": 2}, network), max_unavailable=1)
    assert (report.outages[0].at_once, "in spite of its limit" in said(report)[0]) == (3, True)


def test_a_file_without_outputs_promises_no_pace():
    report = review({"steps": [wipe("a", parent=G), wipe("b", parent=G)], "changeSummary": {}})
    assert said(report) == ["g: 2 members go down. The preview does not show whether they are paced or drained."]


@pytest.mark.parametrize(
    "old", [{"record": {"groups": ["c_g", "compute"]}}, {"inventory": {"all": {}, "compute": {}, "c_g": {}}}]
)
def test_hosts_that_change_group_are_a_change(old):
    assert report_of(old=old, groups=["c_g", "compute"]).is_empty
    report = report_of(old=old, groups=["c_g", "login"])
    assert report.verdict == "1 inventory changed"
    assert report.changes[0].properties[0].values == ("c_g, compute", "c_g, login")
