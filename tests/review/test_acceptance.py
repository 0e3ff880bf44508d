from pulumi_onchange import Effect
from pulumi_onchange.common.paths import UNKNOWN
from pulumi_onchange.pulumi_io import SECRET, stack_config
from pulumi_onchange.pulumi_io.model import SIGNATURE_KEY
from pulumi_onchange.review.render import sentences
from tests.review.steps import GROUP, preview, replacement, review, step, update, urn, wipe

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


def test_it_takes_in_every_input_of_a_blocked_resource():
    def pool(**more):
        old = {"nodeConfig": {"spot": False}, "initialNodeCount": 20}
        new = {"nodeConfig": {"spot": True}, **more}
        return token(*replacement("a", old, new, "gcp:container/nodePool:NodePool", diff=["nodeConfig.spot"]), flags=[])

    assert len({pool(initialNodeCount=20), pool(), pool(initialNodeCount=20, maxPodsPerNode=8)}) == 3


def test_it_leaves_out_what_differs_from_one_preview_to_the_next():
    def server(name, folder, digest="1"):
        file = {SIGNATURE_KEY: "asset", "hash": digest, "path": f"{folder}/a.zip"}
        new = {"keyPair": "b", "name": name, "file": file, "__defaults": ["name"]}
        return token(*replacement("a", {"keyPair": "a"}, new, diff=["keyPair"]), flags=[])

    assert server("dev-a-x1", "/one") == server("dev-a-y2", "/two") != server("dev-a-x1", "/one", "2")


def test_an_image_that_is_named_like_its_server_counts():
    for filled in ({}, {"__defaults": ["name"]}):
        edits = (
            update("web", {"imageName": "a"}, {"imageName": f"web-{sha}", **filled}) for sha in ("a1b2c3d", "9f8e7d6")
        )
        assert len({token(edit, flags=[]) for edit in edits}) == 2


def test_the_made_up_name_of_another_new_resource_does_not():
    def with_a_key(suffix, used="key"):
        keys = [{"name": f"{name}-{suffix}", "__defaults": ["name"]} for name in ("key", "other")]
        made = (step("create", key["name"][:-8], None, key, "openstack:compute/keypair:Keypair") for key in keys)
        return token(*made, *replacement("a", {"keyPair": "old"}, {"keyPair": f"{used}-{suffix}"}), flags=[])

    assert with_a_key("a1b2c3d") == with_a_key("9f8e7d6") != with_a_key("9f8e7d6", "other")


def test_a_larger_loss_is_another_change():
    def shrunk(now):
        sizes = {"desiredCapacity": 5}, {"desiredCapacity": 3}
        edit = update("a", *sizes, "aws:autoscaling/group:Group", state={"desiredCapacity": now})
        return review(preview(edit), Effect.RESTART).token

    assert shrunk(5) != shrunk(50)


def test_the_encrypted_config_counts_only_where_a_blocked_change_has_a_secret():
    assert token(wipe("a", SECRET), secrets="1") != token(wipe("a", SECRET), secrets="2")
    assert token(wipe("a"), secrets="1") == token(wipe("a"), secrets="2")
    made = wipe("a", UNKNOWN, propertyDependencies={"imageId": [urn("image", IMAGE)]}), new_image(SECRET)
    assert token(*made, flags=[], secrets="1") != token(*made, flags=[], secrets="2")
    said = sentences.gate(review(preview(wipe("a", SECRET), flags=[], secrets="1"), Effect.REBUILD), str)
    assert ("encrypted config" in said, "accepts any value" in said) == (True, False)


def test_a_secret_that_another_resource_makes_is_named_by_that_resources_inputs():
    server = wipe("a", SECRET, propertyDependencies={"imageId": [urn("image", IMAGE)]})
    assert token(server, new_image("one"), flags=[]) != token(server, new_image("two"), flags=[])


def test_only_the_ciphertexts_of_the_stacks_own_file_are_digested(tmp_path, monkeypatch):
    def digest(text, name="stacks/Pulumi.dev.yaml", given=None):
        (tmp_path / name).write_bytes(text.encode())
        return stack_config.digest_of_secrets("dev", given)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "stacks").mkdir()
    (tmp_path / "Pulumi.yaml").write_text("name: project\nstackConfigDir: stacks\n")
    config = "config:\n  p:size: {}\n  p:db:\n    users:\n      - secure: {}\n"
    first = digest(config.format(1, "v1:a"))
    assert (
        first == digest("\ufeff" + config.format(2, "v1:a").replace("\n", "\r\n")) != digest(config.format(1, "v1:b"))
    )
    assert digest(config.format(1, "v1:a"), "other.yaml", "other.yaml") == first
    assert digest("config:\n  p:size: 1\n") == ""
