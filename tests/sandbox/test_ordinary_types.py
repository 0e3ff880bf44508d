"""Types that no stand-in models get outputs of the shape that their SDK declares."""

from ipaddress import ip_address

import pytest

from pulumi_onchange.catalog import builtin
from pulumi_onchange.sandbox import providers
from pulumi_onchange.sandbox.cloud import Cloud
from pulumi_onchange.sandbox.outlines import installed, outline

SERVICE = "gcp:cloudrun/service:Service"
RANDOM = "random:index/random{0}:Random{0}"


def test_computed_outputs_have_their_shape_and_cause_no_change(make):
    service = make(SERVICE, "web", asked := {"location": "europe-west4"})
    assert service.state["statuses"][0]["url"].startswith("https://")
    database = make("gcp:sql/databaseInstance:DatabaseInstance", "db", {"databaseVersion": "POSTGRES_16"})
    assert ip_address(database.state["ipAddresses"][0]["ipAddress"])
    cluster = make("gcp:container/cluster:Cluster", "gke", {})
    assert cluster.state["masterAuth"]["clusterCaCertificate"]
    assert (service.plan(asked), cluster.plan({})) == ({}, {})

    before = dict(service.state)
    service.refresh()
    assert (service.state, service.plan(asked)) == (before, {})
    assert set(service.imported().inputs) == {"location", "name", "__defaults"}


def test_an_input_that_was_made_up_can_be_given_later(make):
    queue = make("aws:sqs/queue:Queue", "jobs", {})
    assert queue.plan({"policy": queue.state["policy"]}) == {}
    assert queue.plan({"policy": "mine"}) == {"policy": "update"}
    queue.update({"policy": "mine"})
    assert (queue.state["policy"], queue.plan({"policy": "mine"})) == ("mine", {})


def test_only_a_type_with_a_name_input_is_auto_named(make):
    assert "name" not in make("aws:ec2/routeTable:RouteTable", "routes", {}).inputs
    assert make("aws:lambda/function:Function", "hello", {}).inputs["name"].startswith("hello-")


def test_it_says_which_types_it_only_guesses_at(make, cloud):
    make(SERVICE, "web", {})
    make("gcp:compute/disk:Disk", "disk", {})
    assert make("aws:ec2/vpc:Vpc", "vpc", {"cidrBlock": "10.0.0.0/16"}).plan({"cidrBlock": "10.1.0.0/16"}) == {
        "cidrBlock": "replace"
    }
    assert cloud.guessed_types() == [SERVICE]


def test_a_teams_own_catalog_ends_the_guessing(tmp_path):
    fields = {"location": {"effect": "replace", "how": "read"}}
    own = builtin().merged("own.json", {"types": {SERVICE: {"kind": "machine", "noun": "service", "fields": fields}}})
    cloud = Cloud(tmp_path, own)
    assert not cloud.stand_in(SERVICE).is_guess
    cloud.store.close()


def test_a_lookup_has_its_shape_and_follows_its_arguments(cloud):
    def image(name):
        return cloud.look_up("aws:ec2/getAmi:getAmi", {"filters": [{"name": "name", "values": [name]}]})

    assert image("one") == image("one")
    assert image("one")["id"] != image("two")["id"]
    assert isinstance(image("one")["blockDeviceMappings"][0]["deviceName"], str)


def test_random_values_follow_their_inputs_and_any_edit_draws_again(make):
    password = make(RANDOM.format("Password"), "secret", asked := {"length": 12.0, "special": False})
    assert (len(password.state["result"]), password.state["result"].isalnum()) == (12, True)
    assert (password.plan(asked), password.plan(asked | {"keepers": {"a": "b"}})) == ({}, {"keepers": "replace"})
    assert len(make(RANDOM.format("Id"), "id", {"byteLength": 4.0}).state["hex"]) == 8
    assert make(RANDOM.format("Pet"), "pet", {"prefix": "web"}).id.count("-") == 2
    assert make(RANDOM.format("Integer"), "port", {"min": 7.0, "max": 7.0}).state["result"] == 7
    assert sorted(make(RANDOM.format("Shuffle"), "zones", {"inputs": ["a", "b"]}).state["results"]) == ["a", "b"]


@pytest.mark.parametrize("package", sorted(providers.by_package().keys() - {"ibm"}))
def test_habits_name_only_what_the_sdk_has(package):
    own = providers.by_package()[package]
    assert package in installed()
    assert not [token for token in own.lookups if not outline(token).outputs]
    for token, behaviour in own.behaviours.items():
        assert outline(token).inputs >= {*behaviour.replaced_by, *behaviour.never_read} - {"*"}, token
