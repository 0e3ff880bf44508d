"""Nothing that a state calls sensitive reaches the project or the messages in clear."""

import base64
import copy
import gzip
import json
import textwrap
from urllib.parse import quote

import pytest

from pulumi_onchange.common import paths
from pulumi_onchange.common.errors import ToolError
from tests.migrate import states
from tests.migrate.states import entry, gce, marked, server, state

CANARY = 'c4nary/"x9+value'
SIGNATURE = {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270"}
KEY = "AAAAc4naryAAAAAAAAAAAAAA\nBBBBBBBBBBBBBBBBBBBBBBBB\n"
SOURCES = {
    "marked": [entry("acme_thing", "a", {"id": "1", "x": CANARY}, sensitive_attributes=marked("x"))],
    "in a marked map": [entry("acme_thing", "a", {"id": "1", "x": {"k": CANARY}}, sensitive_attributes=marked("x"))],
    "unmarked result": [entry("random_password", "a", {"id": "none", "result": CANARY})],
    "unmarked password": [entry("acme_user", "a", {"id": "1", "admin_password": CANARY})],
    "output": [],
}
FORMS = {
    "plain": CANARY,
    "JSON": json.dumps(CANARY),
    "URL": quote(CANARY, safe=""),
    "base64": base64.b64encode(f"x{CANARY}".encode()).decode(),
    "wrapped base64": "\n" + base64.encodebytes(f"{'x' * 50}{CANARY}".encode()).decode(),
    "gzip": base64.b64encode(gzip.compress(CANARY.encode(), mtime=0)).decode(),
}


def holding(files, text):
    return [name for name, content in files.items() if text in content]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("source", SOURCES)
def test_a_secret_inside_a_script_keeps_the_script_out(migrate, source, form):
    scripts = {"b": f"#!/bin/sh\njoin-with {FORMS[form]}\n", "c": "#!/bin/sh\ndate\n"}
    document = state(*SOURCES[source], *(gce(key, key, metadata_startup_script=text) for key, text in scripts.items()))
    document["outputs"] = {"x": {"value": CANARY, "sensitive": source == "output"}}
    files = migrate(document)
    assert holding(files, "join-with") == []
    assert 'config.require_secret("b-startup-script")' in files["__main__.py"]
    assert files["user-data/c-startup-script"] == scripts["c"]


@pytest.mark.parametrize(
    ("secret", "text"), [("4711", "pin 4711"), (4711, "pin 4711"), (KEY, textwrap.indent(KEY, "  "))]
)
def test_a_short_secret_and_an_indented_one_are_found_too_and_spoil_no_name(migrate, secret, text):
    source = entry("acme_thing", "a", {"id": "1", "x": secret}, sensitive_attributes=marked("x"))
    files = migrate(state(source, gce("b", "b-4711", metadata={"startup-script": f"join-with\n{text}"})))
    assert holding(files, "join-with") == []
    assert '"nodes": ["b-4711"]' in files["__main__.py"]


def test_an_output_of_whole_resources_leaves_no_machine_behind(migrate):
    machine = gce("b", "production-b")
    outputs = {"all": {"value": machine["instances"][0]["attributes"], "sensitive": True}}
    assert '"nodes": ["production-b"]' in migrate(state(machine) | {"outputs": outputs})["__main__.py"]


def test_twins_keys_and_addresses(migrate):
    script = {"metadata_startup_script": "run c4nary", "metadata": {"startup-script": "run c4nary"}}
    files = migrate(
        state(
            gce("a", "a", **script, marks=marked("metadata_startup_script")),
            gce("b", "b", labels={"c4nary-key": "x"}, marks=marked("labels")),
            server("c", "c", metadata={"c4nary-key": "x"}, sensitive_attributes=marked("metadata")),
            server("d", "d", key_pair="c4nary-pair", sensitive_attributes=marked("key_pair")),
            server("e", "e", key_pair="c4nary-pair", tags=["of-c4nary-pair"]),
            server('f["c4nary-pair"]', "f", metadata={"c4nary-pair": "x"}),
        )
    )
    assert holding(files, "c4nary") == []
    assert 'config.require_secret_object("b-labels")' in files["__main__.py"]
    assert "openstack_compute_instance_v2.c: its metadata is or holds a secret" in files["printed"]


def exported(name, inputs, outputs):
    own = {"name": name, "zone": "z-a", "machineType": "small", "bootDisk": {"initializeParams": {"image": "i"}}}
    own |= {"networkInterfaces": [{"network": "default"}]}
    token = "gcp:compute/instance:Instance"
    place = {"urn": f"urn:pulumi:dev::old::{token}::{name}", "type": token, "custom": True}
    return place | {"id": f"projects/p/zones/z-a/instances/{name}", "inputs": own | inputs, "outputs": own | outputs}


@pytest.mark.parametrize("is_shown", [False, True])
def test_a_pulumi_export_and_machines_with_different_secrets_do_not_share_one(migrate, is_shown):
    def secret(value):
        return SIGNATURE | ({"plaintext": json.dumps(value)} if is_shown else {"ciphertext": "v1:x"})

    def scripted(name, text):
        twins = {"metadataStartupScript": text, "metadata": {"startup-script": text}}
        return exported(name, {"metadataStartupScript": secret(text)}, twins)

    in_an_id = exported("c", {"project": secret("c4nary-project")}, {}) | {"id": "projects/c4nary-project/c"}
    resources = [scripted("a-0", "run c4nary-0"), scripted("a-1", "run c4nary-1"), in_an_id]
    resources += [exported("b", {"metadata": {"k": "then run c4nary-0"}}, {})] * is_shown
    files = migrate({"version": 3, "deployment": {"resources": resources}})
    assert holding(files, "c4nary") == []
    assert files["MIGRATION.md"].count("-startup-script\n") == 2


@pytest.mark.parametrize("fleet", [states.plain_machines, states.appliance, states.vsi_module])
def test_any_one_attribute_can_be_sensitive(migrate, other_project, tmp_path, fleet):
    other_project.up(*fleet())
    entries, tried = states.of_deployed(other_project), set()
    for index, own in enumerate(entries):
        attributes = own["instances"][0]["attributes"]
        for path in {leaf[:length] for leaf, _ in paths.leaves(attributes) for length in range(1, len(leaf) + 1)}:
            if (own["type"], own["name"], path) in tried:
                continue
            tried.add((own["type"], own["name"], path))
            edited, value = copy.deepcopy(entries), paths.get(attributes, path)
            edited[index]["instances"][0]["sensitive_attributes"] = marked(*path)
            try:
                files = migrate(state(*edited), out=f"out-{len(tried)}")
            except ToolError as error:
                assert "has no machine that" in str(error), (own["type"], path)
                files = {"printed": str(error)}
            assert "[secret]" not in files.get("__main__.py", "") + files.get("existing.json", ""), (own["type"], path)
            if isinstance(value, str) and len(value) >= 8:
                assert holding(files, json.dumps(value)) == [], (own["type"], path)
