"""What `onchange migrate` writes, and what it refuses."""

import ast
import json
import re

import pytest

from pulumi_onchange.common.errors import ToolError
from tests.migrate.states import entry, gce, marked, server, state

CANARY = "s3cr3t-canary"


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (json.dumps(state(server("a", "a")))[:-20], "truncated"),
        ("", "is empty"),
        ({"serial": 1, "lineage": "l", "encrypted_data": "AAAA", "encryption_version": "v0"}, "is encrypted"),
        (state(server("a", "a")) | {"version": 5}, "format version 5"),
        ({"version": 3, "terraform_version": "0.11.0", "modules": []}, "format version 3"),
        ({"format_version": "1.0", "terraform_version": "1.9.0", "values": {}}, "output of `show -json`"),
        ({"steps": []}, "is not a state"),
        (state({"type": "x"}), "an entry lacks 'instances'"),
        (state(server("a", "a", network=["text"])), "not in a state's format"),
        (state(server("a", "a", status="tainted")), "it is tainted"),
        (state(), "has no machine"),
        ("[" * 100_000, "nested too deeply"),
        (
            json.dumps(state(server("a", "a", x=0))).replace('"x": 0', f'"x": {"[" * 900}{"]" * 900}'),
            "nested too deeply",
        ),
        (state(server("a", "a", personality=[{"file": "/etc/motd", "content": "x"}])), "has personality files"),
    ],
    ids=range(14),
)
def test_a_state_that_cannot_be_used_gets_its_cause_and_nothing_is_written(migrate, tmp_path, document, words):
    with pytest.raises(ToolError, match=words):
        migrate(document)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_state_as_windows_saves_it_is_read_and_a_folder_is_never_overwritten(migrate, tmp_path, encoding):
    files = migrate(state(server("web[0]", "web-0"), server("web[1]", "web-1")), encoding)
    assert files["__main__.py"].count("ComputeGroup(") == 1
    assert '"nodes": ["web-0", "web-1"]' in files["__main__.py"]
    with pytest.raises(ToolError, match="will not be overwritten"):
        migrate(state(server("other", "other")))
    assert (tmp_path / "new" / "__main__.py").read_text() == files["__main__.py"]


def test_no_secret_is_copied(migrate):
    files = migrate(
        state(
            server(
                "a",
                "a",
                admin_pass=CANARY,
                metadata={"db_password": CANARY, "x": CANARY, "role": "web"},
                sensitive_attributes=marked("metadata", "x"),
            ),
            gce("b", "b", metadata_startup_script=f"run {CANARY}", marks=marked("metadata_startup_script")),
            gce("c", "c", metadata={"startup-script": f"export DB_PASSWORD='{CANARY}'"}),
            gce("d", "d", metadata={"startup-script": f"curl https://me:{CANARY}@example.com"}),
            gce("e", "e", metadata={"startup-script": 'TOKEN="$(fetch)"\n'}),
            gce("f", "f", boot_disk=[{"initialize_params": [{"image": "i"}], "disk_encryption_key_raw": CANARY}]),
            entry("random_password", "g", {"id": "none", "result": CANARY}),
        )
    )
    assert [name for name, text in files.items() if CANARY in text] == []
    assert files["__main__.py"].count("config.require_secret(") == 5
    assert files["user-data/e-startup-script"] == 'TOKEN="$(fetch)"\n'
    assert "pulumi config set --secret a-metadata-db-password" in files["MIGRATION.md"]


@pytest.mark.parametrize(
    "line",
    [
        *("DB_PASS=x", "MYSQL_PWD=x", "register --activationkey=x", "passwd: $6$salted$x", "clone ghp_12345678"),
        *("curl -u me:x host", "docker login -p x", "create user a identified by 'x'", "path: /etc/munge/munge.key"),
    ],
)
def test_user_data_with_a_sign_of_a_secret_is_not_copied(migrate, line):
    files = migrate(state(gce("a", "a", metadata={"startup-script": f"{line}\n", "ssh-keys": "me:public"})))
    assert [name for name, text in files.items() if line in text] == []
    assert "me:public" in files["__main__.py"]


def test_what_a_machine_would_lose_is_declared_or_warned_of(migrate):
    root = {"uuid": "image-1", "source_type": "image", "destination_type": "local"}
    disk = {"id": "disk-id", "name": "disk", "size": 10, "labels": {"backup": "yes"}}
    interface = {"id": "nic-id", "subnet": "s", "primary_ip": [{"reserved_ip": "ip"}]}
    vsi = {"id": "vsi-id", "name": "vsi", "vpc": "v", "zone": "z", "image": "i", "profile": "p", "keys": ["k"]}
    vsi |= {"primary_network_interface": [interface], "boot_volume": [{"auto_delete_volume": False}]}
    files = migrate(
        state(
            server("a", "a", block_device=[root, {"uuid": "volume-id", "source_type": "volume", "boot_index": 0}]),
            entry("openstack_blockstorage_volume_v3", "data", {"id": "volume-id", "name": "data", "size": 7}),
            gce("b", "b", attached_disk=[{"source": "disk-id"}]),
            entry("google_compute_disk", "disk", disk),
            gce("c", "c", boot_disk=[{"initialize_params": [{"image": "i"}], "disk_encryption_key_sha256": "x"}]),
            entry("ibm_is_instance", "d", vsi),
            entry("ibm_is_floating_ip", "public", {"id": "fip-id", "target": "nic-id"}),
        )
    )
    for declared in ('"data": {"size": 7}', '"labels": {"backup": "yes"}', '"auto_delete_volume": False'):
        assert declared in files["__main__.py"]
    assert "google_compute_instance.c: a disk has a customer-supplied encryption key" in files["printed"]
    assert "ibm_is_floating_ip.public: no component manages it. It refers to ibm_is_instance.d" in files["printed"]


def test_text_from_the_state_stays_text(migrate):
    nasty = "x\"'); import os # ```\n${a}\\"
    files = migrate(
        state(
            server(f"module.m[{json.dumps('a b')}].web", "id", name=nasty, key_pair=nasty, metadata={"k": nasty}),
            entry("null_resource", f"n[{json.dumps(nasty)}]", {"id": "1"}),
        )
    )
    tree = ast.parse(files["__main__.py"])
    assert sum(isinstance(node, ast.Constant) and node.value == nasty for node in ast.walk(tree)) == 2
    assert not any(line.startswith(("```", "${")) for line in files["MIGRATION.md"].splitlines())


def test_terraform_forgets_what_was_taken_and_nothing_else(migrate):
    pool = {"id": "projects/p/locations/l/clusters/c/nodePools/work-ab12", "name": "work-ab12", "cluster": "c"}
    pool |= {"location": "l", "node_count": 2, "autoscaling": [{"min_node_count": 0, "max_node_count": 3}]}
    pool |= {"version": "1.30.1", "management": [{"auto_upgrade": True, "auto_repair": False}]}
    pool |= {
        "node_config": [
            {
                "machine_type": "small",
                "preemptible": False,
                "taint": [{"key": "a", "value": "b", "effect": "NO_SCHEDULE"}],
            }
        ]
    }
    files = migrate(
        state(
            server('module.web["a"].this', "web-a"),
            server("db[0]", "db-0"),
            server("db[1]", "db-1", block_device=[{"source_type": "volume", "boot_index": 0, "uuid": "v"}]),
            entry("google_container_cluster", "module.gke.primary", {"id": "c"}),
            entry("google_container_node_pool", 'module.gke.pools["work"]', pool),
            entry(
                "random_id",
                'module.gke.name["work"]',
                {"id": "r", "hex": "work-ab12", "keepers": {"machine_type": "small"}},
            ),
        )
    )
    forgotten = [line.split()[-1] for line in files["removed.tf"].splitlines() if "from =" in line]
    assert forgotten == ["module.web", "module.gke.google_container_node_pool.pools", "module.gke.random_id.name"]
    assert "tofu state rm 'openstack_compute_instance_v2.db[0]'" in files["MIGRATION.md"]
    assert "db[1]: it boots from a volume" in files["printed"]
    assert "module.gke.google_container_cluster.primary: no component manages it" in files["MIGRATION.md"]
    [call] = [
        node
        for node in ast.walk(ast.parse(files["__main__.py"]))
        if "GkeNodePool" in ast.dump(getattr(node, "func", ast.Pass()))
    ]
    assert ast.literal_eval(call.args[1]) == {
        "cluster": "c",
        "location": "l",
        "autoscaling": {"max_node_count": 3},
        "management": {"auto_upgrade": True, "auto_repair": False},
        "node_config": {"machine_type": "small", "taints": [{"key": "a", "value": "b", "effect": "NO_SCHEDULE"}]},
        "on_change": {"machine": "replace"},
        "existing": pool["id"],
    }


@pytest.mark.parametrize(
    ("digests", "keys"), [("aa", ["web-user-data"]), ("ab", ["web-node-user-data-web-0", "web-node-user-data-web-1"])]
)
def test_user_data_that_the_state_lacks_must_be_given_so_that_no_server_boots_without_it(migrate, digests, keys):
    files = migrate(state(*(server(f"web[{n}]", f"web-{n}", user_data=own * 40) for n, own in enumerate(digests))))
    assert re.findall(r'require_secret\("(.*?)"', files["__main__.py"]) == keys
    assert re.findall(r"--secret (.*)", files["MIGRATION.md"]) == keys


def through_nova(server_id, address, **more):
    values = {"id": f"{address}/{server_id}/", "instance_id": server_id, "floating_ip": address, "fixed_ip": ""}
    return entry("openstack_compute_floatingip_associate_v2", f"to_{server_id}", values | more)


def two_networks():
    return [{"uuid": f"net-{n}", "name": f"n{n}", "port": "", "fixed_ip_v4": f"10.0.{n}.5"} for n in (1, 2)]


def test_a_floating_ip_is_taken_however_it_was_attached(migrate):
    port = {"id": "port-a", "name": "port-a", "network_id": "net-1"}
    found = {"id": "port-d", "device_id": "d", "all_fixed_ips": ["10.0.2.5"]}
    files = migrate(
        state(
            entry("openstack_networking_port_v2", "own", port),
            server("a", "a", network=[{"name": "private", "port": "port-a"}]),
            through_nova("a", "203.0.113.1"),
            *(server(name, name, network=two_networks()) for name in "bcd"),
            through_nova("b", "203.0.113.2", fixed_ip="10.0.2.5"),
            through_nova("c", "203.0.113.3"),
            entry("openstack_networking_port_v2", "found", found) | {"mode": "data"},
            entry(
                "openstack_networking_floatingip_associate_v2",
                "to_d",
                {"floating_ip": "203.0.113.4", "port_id": "port-d"},
            ),
            entry("openstack_networking_floatingip_v2", "direct", {"address": "203.0.113.5", "port_id": "port-e"}),
            entry("openstack_networking_port_v2", "other", found | {"id": "port-e", "device_id": "e"})
            | {"mode": "data"},
            server("e", "e", network=two_networks()),
        )
    )
    assert '"floating_ips": {"a": "203.0.113.1"}' in files["__main__.py"]
    assert re.findall(r"^associate\((.*)\)", files["__main__.py"], re.MULTILINE) == [
        '"b", "b", "203.0.113.2", "net-2"',
        '"c", "c", "203.0.113.3", "net-1"',
        '"d", "d", "203.0.113.4", "net-2"',
        '"e", "e", "203.0.113.5", "net-2"',
    ]
    assert re.findall(r"associate_v2\.(\w+)", files["removed.tf"]) == ["to_a", "to_b", "to_c", "to_d"]
    assert "Remove port_id from the floating IP 203.0.113.5" in files["MIGRATION.md"]


@pytest.mark.parametrize(
    ("networks", "fixed", "words"),
    [(two_networks(), "10.9.9.9", "none of its own networks"), (two_networks()[:1] * 2, "", "one of several ports")],
)
def test_a_server_whose_floating_ip_could_not_follow_it_stays_behind(migrate, networks, fixed, words):
    with pytest.raises(ToolError, match=words):
        migrate(state(server("a", "a", network=networks), through_nova("a", "203.0.113.1", fixed_ip=fixed)))


@pytest.mark.parametrize("by", ["provider", "region"])
def test_machines_of_several_regions_never_share_a_component(migrate, by):
    instances = []
    for name, region in (("a", "north"), ("b", "north"), ("c", "south")):
        resource = server(f'web["{name}"]', name, region=region if by == "region" else "")
        provider = f'{resource.pop("provider")}.by_region["{region}"]'
        instances.append(resource["instances"][0] | ({"provider": provider} if by == "provider" else {}))
    files = migrate(state(resource | {"instances": instances}))
    assert re.findall(r'"nodes": (\[.*?\])', files["__main__.py"]) == ['["a", "b"]', '["c"]']
    assert re.search(r"web-2: .*south.* Pass ", files["MIGRATION.md"])
