from pulumi_onchange import Effect
from pulumi_onchange.common.paths import UNKNOWN
from pulumi_onchange.pulumi_io import SECRET
from pulumi_onchange.review.render import sentences
from tests.review.steps import GROUP, preview, replacement, review, step, urn, wipe

IMAGE = "openstack:images/image:Image"
G = urn("g", GROUP)


def token(*steps, **ours):
    return review(preview(*steps, **ours), Effect.REBUILD).token


def new_image(url, name="image", suffix="0123abc"):
    return step("create", name, None, {"imageSourceUrl": url, "name": f"{name}-{suffix}"}, IMAGE)


def test_an_unknown_value_is_named_by_the_changes_that_make_it():
    server = wipe("a", UNKNOWN, propertyDependencies={"imageId": [urn("image", IMAGE)]})
    accepted = token(server, new_image("one"), flags=[])
    assert token(server, new_image("one", suffix="fff0123"), new_image("two", "unrelated"), flags=[]) == accepted
    assert token(server, new_image("two"), flags=[]) != accepted
    # Events record no dependencies.
    assert token(wipe("a", UNKNOWN), new_image("one")) != token(wipe("a", UNKNOWN), new_image("two"))


def test_another_pace_or_order_is_another_change():
    records = [{}, {"max_unavailable": 1}, {"max_unavailable": 2}, {"max_unavailable": 1, "drains": True}]
    assert len({token(wipe("a", parent=G), outputs={G: {"record": record}}) for record in records}) == len(records)
    steps = replacement("a", {"keyPair": "a"}, {"keyPair": "b"})
    assert token(*steps, flags=[]) != token(*reversed(steps), flags=[])


def test_the_report_says_what_its_token_cannot_see():
    def gate(image):
        return sentences.gate(review(preview(wipe("a", image), flags=[]), Effect.REBUILD), str)

    assert ["hides the new value of imageId" in gate(image) for image in (SECRET, UNKNOWN, "b")] == [True, True, False]


def test_a_preview_that_the_first_release_saved_keeps_its_token():
    assert token(wipe("a"), *replacement("b", {"keyPair": "a"}, {"keyPair": "b"})) == "a83c5362723a"
