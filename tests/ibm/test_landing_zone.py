import json

import pytest
import yaml

from pulumi_onchange import ArgumentError, landing_zone_sets
from tests.samples import BALANCER, CLOUD_CONFIG, subnet

SCRIPT = "#!/bin/sh\necho 🚀\n"


def entry(name, vpc, **more):
    return {"name": name, "vpc_name": vpc, "image_id": "i", "profile": "p", "ssh_key_ids": [], **more}


def vpc(name):
    return {"name": name, "id": f"{name}-id", "subnets": [subnet("zone-1"), subnet("zone-10")]}


def zone(**more):
    vpcs = [vpc("management"), vpc("workload")]
    return {"prefix": "slz", "vpcs": vpcs, "vsi": [entry("app", "workload")], **more}


def test_the_map_fills_each_entry_and_its_own_value_wins_even_a_null():
    entries = [entry("a", "workload"), entry("b", "workload", user_data=SCRIPT), entry("c", "workload", user_data=None)]
    sets = landing_zone_sets(
        zone(vsi=[*entries, entry("d", "management")], user_data={"workload": {"user_data": CLOUD_CONFIG}})
    )
    assert {name: args.get("user_data") for name, args in sets.items()} == {
        "a": CLOUD_CONFIG,
        "b": SCRIPT,
        "c": None,
        "d": None,
    }


@pytest.mark.parametrize("write", [dict, yaml.safe_dump, json.dumps, lambda o: "\ufeff" + json.dumps(o, indent="\t")])
def test_an_override_replaces_keys_whole_and_is_checked_afterwards(write):
    override = {"vpcs": [vpc("edge")], "vsi": [entry("proxy", "edge", subnet_names=["zone-1"])]}
    [args] = landing_zone_sets(zone(user_data={"edge": SCRIPT}, override=write(override))).values()
    assert (args["prefix"], args["user_data"], args["subnets"]) == ("slz-proxy", SCRIPT, [subnet("zone-1")])
    emoji = landing_zone_sets(zone(override=write({"user_data": {"workload": SCRIPT}})))
    assert emoji["app"]["user_data"] == SCRIPT


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ({"user_data": {"worklod": SCRIPT}}, "user_data.worklod: names no VPC. The VPCs are: management, workload."),
        ({"user_data": {"workload": SCRIPT}, "override": {"vpcs": [vpc("edge")]}}, "The VPCs are: edge."),
        ({"override": {"vsi": [entry("a", "workload", user_data="users: []")]}}, "vsi[0].user_data: looks like"),
        ({"override": {"vsi": [entry("a", "workload", subnet_names=["zone"])]}}, "'zone' names no subnet"),
        ({"override": '{"vsi": [}'}, "override: is not valid YAML or JSON: line 1, column 10"),
        ({"override": '{"vsi": [], "vsi": []}'}, "stands twice"),
        ({"override": "[" * 100_000}, "more than 50 levels"),
        ({"override": " " * 1_000_001}, "over 1,000,000 bytes"),
        ({"override": "- a"}, "must be a mapping"),
        ({"override": "vsis: []"}, "Did you mean vsi?"),
        ({"override": ""}, "override: is empty"),
        ({"override": "\ufeff# nothing\n", "vsi": []}, "override: is empty"),
        ({"override": "{}", "vsi": []}, "would delete every VSI"),
        ({"override": {"cos": []}, "vsi": []}, "would delete every VSI"),
        ({"user_data": {"management": SCRIPT}}, "user_data.management: reaches no VSI"),
        ({"user_data": {"workload": SCRIPT}, "vsi": [entry("a", "workload", user_data=None)]}, "reaches no VSI"),
        ({"override": 'user_data: {workload: "#!/bin/sh\\n\\ud83d"}'}, "override.user_data.workload: has a"),
    ],
    ids=range(17),
)
def test_mistakes_fail_at_the_entry_point(bad, words):
    with pytest.raises(ArgumentError) as refusal:
        landing_zone_sets(zone(**bad))
    assert words in str(refusal.value)


def test_no_vsi_and_no_user_data_can_be_asked_for():
    assert landing_zone_sets(zone(override="vsi: []")) == landing_zone_sets(zone(vsi=[])) == {}
    assert list(landing_zone_sets(zone(user_data={"management": ""}))) == ["app"]


def test_json_text_keeps_the_characters_that_yaml_would_fold():
    text = "#!/bin/sh\necho '\x85 \u2028  \x7f'\n"
    override = json.dumps({"user_data": {"workload": text}})
    assert landing_zone_sets(zone(override=override))["app"]["user_data"] == text


def in_the_modules_words(**more):
    rules = [{"name": "in", "direction": "inbound", "source": "10.0.0.0/8"}]
    vsi = {"name": "jump", "vpc_name": "management", "subnet_names": ["zone-1"], "vsi_per_subnet": 1}
    vsi |= {"image_name": "ubuntu", "machine_type": "cx2", "ssh_keys": ["key"], "resource_group": None}
    vsi |= {"security_group": {"name": "jump", "vpc_name": "management", "rules": rules}, "enable_floating_ip": True}
    vsi |= {"block_storage_volumes": [{"name": "data", "profile": "5iops-tier", "encryption_key": "root"}]}
    return {"cos": [], "wait_till": "IngressReady", "vpcs": [{"prefix": "management"}], "vsi": [vsi | more]}


def test_an_override_of_ibms_module_gives_its_vsis_and_the_rest_is_named_once(monkeypatch):
    said = []
    monkeypatch.setattr("pulumi.log.info", said.append)
    ids = {"ubuntu": "image-1", "key": "key-1", "root": "crn-1"}
    [args] = landing_zone_sets(zone(override=json.dumps(in_the_modules_words()), ids=ids)).values()
    assert (args["vpc_id"], args["image_id"], args["profile"], args["ssh_key_ids"]) == (
        "management-id",
        "image-1",
        "cx2",
        ["key-1"],
    )
    assert args["volumes"] == {"data": {"profile": "5iops-tier", "capacity": 100, "encryption_key": "crn-1"}}
    assert (args["floating_ip"], args["security_group"]["name"]) == (True, "jump")
    assert "".join(said).count("cos, vpcs, wait_till") == 1


@pytest.mark.parametrize("name", ["iam_account_settings", "secrets_manager", "access_groups", "vsi_images", "vpn", 7])
def test_a_section_that_is_not_ours_is_skipped_whatever_its_name(monkeypatch, name):
    said = []
    monkeypatch.setattr("pulumi.log.info", said.append)
    assert landing_zone_sets(zone(override={name: {"any": ["thing"]}})) == landing_zone_sets(zone())
    assert said[0].endswith(f"override: {name}.")


def rules_of(rule):
    """As the set's own security group has it, and as a load balancer's does."""
    group = {"name": "g", "rules": [{"name": "r", "direction": "inbound", "source": "10.0.0.0/8", **rule}]}
    balancer = BALANCER | {"security_group": group | {"name": "lb"}}
    vsi = entry("a", "workload", security_group=group, load_balancers=[balancer])
    args = landing_zone_sets(zone(override=json.dumps({"vsi": [vsi]})))["a"]
    return [owner["security_group"]["rules"][0] for owner in (args, *args["load_balancers"])]


NO_PORTS = {"port_min": None, "port_max": None}


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ({"tcp": {"port_min": 22, "port_max": 23}}, {"protocol": "tcp", "port_min": 22, "port_max": 23}),
        ({"udp": {"port_min": 53}, "tcp": NO_PORTS, "icmp": None}, {"protocol": "udp", "port_min": 53}),
        ({"icmp": {"type": 8, "code": 0}}, {"protocol": "icmp", "type": 8, "code": 0}),
        ({"tcp": NO_PORTS, "udp": NO_PORTS, "icmp": {"type": None, "code": None}}, {}),
        ({"source_type": "CIDR", "destination_type": "CIDR"}, {}),
    ],
)
def test_a_rule_in_the_modules_older_words_lets_the_same_traffic_through(theirs, ours):
    assert rules_of(theirs) == [{"name": "r", "direction": "inbound", "source": "10.0.0.0/8", **ours}] * 2


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"tcp": {"port_min": 1}, "udp": {"port_min": 1}}, "rules[0].udp: differs"),
        ({"tcp": {"port_min": 1}, "protocol": "udp"}, "rules[0].tcp: differs"),
        ({"tcp": {"port": 22}}, "port: is not a known key"),
        ({"tcp": 22}, "tcp: is not a known key"),
    ],
)
def test_a_rule_that_would_let_other_traffic_through_is_refused(rule, words):
    with pytest.raises(ArgumentError) as refusal:
        rules_of(rule)
    assert words in str(refusal.value)


@pytest.mark.parametrize("own", [{}, {"image": "replace"}])
def test_an_entry_in_the_modules_words_defers_what_the_module_ignores(own):
    ids = {"ubuntu": "image-1", "key": "key-1", "root": "crn-1"}
    [args] = landing_zone_sets(zone(override=in_the_modules_words(on_change=own), ids=ids)).values()
    assert args["on_change"] == {"image": "ignore", "user_data": "ignore"} | own
    assert "on_change" not in landing_zone_sets(zone())["app"]


def test_a_misspelt_key_and_a_name_with_no_id_are_still_caught_there():
    with pytest.raises(ArgumentError) as refusal:
        landing_zone_sets(
            zone(override=in_the_modules_words(machine_typ="x") | {"User-Data": {}}, ids={"key": "key-1"})
        )
    for words in ("Did you mean machine_type?", "Did you mean user_data?", "ids: lacks 'root', 'ubuntu'"):
        assert words in str(refusal.value)
