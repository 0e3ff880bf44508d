"""What a reviewer needs from the comment: values, plain causes, moves, and what blocks at the top."""

import pytest

from pulumi_onchange import Effect
from pulumi_onchange.common.paths import UNKNOWN
from pulumi_onchange.pulumi_io import SECRET
from pulumi_onchange.review.render import as_json, markdown
from pulumi_onchange.review.render.rows import change_rows
from tests.review.steps import GCE, GROUP, SERVER, gated, preview, replacement, review, same, step, update, urn, wipe

TEMPLATE, MIG = "gcp:compute/instanceTemplate:InstanceTemplate", "gcp:compute/instanceGroupManager:InstanceGroupManager"
LAMBDA = "aws:lambda/function:Function"


def comment(*steps, **more):
    return markdown.render([gated(*steps, **more)])


@pytest.mark.parametrize(
    ("token", "key"),
    [
        (GCE, "machineType"),
        ("gcp:container/cluster:Cluster", "minMasterVersion"),
        ("aws:ec2/instance:Instance", "ami"),
        ("ibm:index/piInstance:PiInstance", "piProcessors"),
        (LAMBDA, "runtime"),
        (LAMBDA, "description"),
    ],
)
def test_old_and_new_values_are_shown(token, key):
    edit = update("a", {key: "one"}, {key: "two"}, token)
    assert f"{key}: one → two" in comment(edit)
    assert as_json.render([gated(edit)])["changes"][0]["values"] == {key: {"old": "one", "new": "two"}}


@pytest.mark.parametrize(
    ("token", "key", "value"),
    [
        (SERVER, "userData", "hunter"),
        (SERVER, "metadata", {"a": "hunter"}),
        (GCE, "labels", {"db_password": "hunter"}),
        (GCE, "description", "postgres://me:hunter@db"),
        (LAMBDA, "environment", {"variables": {"A": "hunter"}}),
        ("acme:index:Box", "settings", {"adminPassword": "hunter"}),
        ("acme:index:Box", "setup", "#!/bin/sh\nhunter"),
        ("aws:ssm/parameter:Parameter", "value", "hunter"),
        ("aws:sns/topicSubscription:TopicSubscription", "endpoint", "https://hooks.example.com/services/hunter"),
        ("aws:cloudformation/stack:Stack", "parameters", {"Db": "hunter"}),
        ("command:local:Command", "triggers", ["hunter"]),
    ],
)
def test_what_looks_private_is_not(token, key, value):
    for old, new in (({}, {key: value}), ({key: value}, {}), ({key: value}, {key: SECRET})):
        report = gated(update("a", old, new, token))
        assert "hunter" not in markdown.render([report]) + str(as_json.render([report]))


def test_a_providers_copy_of_a_secret_is_not_shown():
    labels = {"labels": SECRET}
    edit = update("a", labels, labels, GCE, diff=["effectiveLabels"], state={"effectiveLabels": {"a": "hunter"}})
    assert "hunter" not in comment(edit)


def test_members_with_different_values_each_show_theirs():
    assert "image-1 → b; image-1 → c; and 1 more" in comment(*(wipe(name, name) for name in "bcd"))


def test_a_cause_is_in_plain_words():
    member, balancer = "ibm:index/isLbPoolMember:IsLbPoolMember", "ibm:index/isLb:IsLb"
    needs = {"propertyDependencies": {"lb": [urn("alb", balancer)]}}
    text = comment(
        *replacement("alb", {"type": "public"}, {"type": "private"}, balancer),
        *replacement("m", {"lb": "alb-id"}, {"lb": UNKNOWN}, member, **needs),
        *replacement("broken", {}, {}, diff=["#initerror"]),
        update("pool", *({"nodeConfig": {"machineType": size}} for size in "ab"), "gcp:container/nodePool:NodePool"),
    )
    assert "Its `lb` comes from `alb`, which is replaced." in text
    assert "It failed in an earlier update." in text
    assert not [word for word in ("initerror", "provider 5") if word in text]


def test_a_move_is_shown_and_blocks_nothing():
    moved = same("web", {}, parent=urn("g", GROUP))
    moved["oldState"]["urn"] = urn("old")
    report = gated(moved)
    assert (report.verdict, report.exit_status, report.is_empty) == ("1 resource moved", 0, False)
    assert "`old in the stack` → `web in ComputeGroup`" in markdown.render([report])
    assert as_json.render([report])["moves"] == [{"from": urn("old"), "urn": moved["urn"]}]


def test_a_groups_roll_is_red_and_gated_and_its_template_is_neither():
    policy = {"updatePolicy": {"type": "PROACTIVE", "minimalAction": "REPLACE"}}
    report = gated(
        *replacement("template", *({"disks": [{"sourceImage": image}]} for image in "ab"), TEMPLATE)[::-1],
        update("group", *(policy | {"versions": [{"instanceTemplate": id}]} for id in ("template-id", UNKNOWN)), MIG),
    )
    assert [(row.names.shown, row.tone) for row in change_rows(report.gated_first)] == [
        (["group"], "loss"),
        (["template"], "update"),
    ]
    assert [change.name for change in report.gated] == ["group"]


def test_an_instance_whose_template_is_replaced_is_graded():
    sides = ({"sourceInstanceTemplate": id} for id in ("template-id", UNKNOWN))
    [change] = gated(update("a", *sides, "gcp:compute/instanceFromTemplate:InstanceFromTemplate")).gated
    assert (change.effect, change.loses_data) == ("replace", True)


def test_a_broken_rule_comes_first_and_no_token_is_offered_for_it():
    broken = preview(wipe("a"), violations=[{"rule": "rule", "urn": "urn", "level": "mandatory", "message": "no"}])
    token = review(broken, Effect.REBUILD).token
    for accepted in ([], [token]):
        text = markdown.render([review(broken, Effect.REBUILD, accepted)])
        assert text.startswith("### 1 policy violation")
        assert text.index("Blocked: 1 violation of a mandatory rule") < text.index("**Policy**") < text.index("rebuilt")
        assert token not in text
        assert "Accepted" not in text


def test_a_deletion_is_taken_for_unseen_by_its_stack_trace_or_else_by_its_inputs():
    source = replacement("source", {"keyPair": "a"}, {"keyPair": "b"})

    def unseen(*others, inputs=None, **more):
        return [c.name for c in gated(*others, step("delete", "a", inputs or {}, None, **more)).gated if c.unseen]

    inside, outside = ([{"sourcePosition": f"project:///{file}#1"}, {}] for file in ("x/pulumi/output.py", "main.py"))
    assert unseen(*source, stackTrace=inside) == unseen(*source, stackTrace=inside, retainOnDelete=True) == ["a"]
    assert unseen(stackTrace=inside) == unseen(*source, stackTrace=outside) == unseen(*source) == []
    named = {"metadata": {"peer": "source-id"}}
    assert unseen(*source, inputs=named) == ["a"]
    assert unseen(*source, inputs=named, dependencies=[urn("source")]) == []
