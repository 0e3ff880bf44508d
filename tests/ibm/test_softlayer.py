"""Credentials, orders and faults in transit, with the real client against the loopback API."""

from itertools import product

import pulumi
import pytest
import SoftLayer

from pulumi_onchange.ibm.orders import already_ordered
from pulumi_onchange.ibm.softlayer import Server, connect
from pulumi_onchange.sandbox.clouds.ibm import BARE_METAL


@pytest.fixture
def client(sandbox, monkeypatch):
    for prefix, name in product(("SL", "SOFTLAYER"), ("USERNAME", "API_KEY", "ENDPOINT_URL")):
        monkeypatch.delenv(f"{prefix}_{name}", raising=False)
    for name, value in sandbox.env.items():
        if name.startswith(("IAAS_", "HOME", "no_proxy")):
            monkeypatch.setenv(name, value)
    return connect(None)


@pytest.mark.parametrize("error", [SoftLayer.TransportError(0, "timed out"), SoftLayer.SoftLayerAPIError(503, "busy")])
@pytest.mark.parametrize("lost", ["reloadOperatingSystem", "getObject"])
def test_a_lost_answer_does_not_send_a_second_reload(sandbox, client, lost, error):
    hardware, _ = sandbox.cloud.create(BARE_METAL, "db", {"osReferenceCode": "UBUNTU_22_64"})
    server, real, calls = Server(client, int(hardware)), client.transport, []
    known_reload = server.status().last_reload

    def flaky(request):
        calls.append(request.method)
        answer = real(request)
        if request.method == lost and calls.count(lost) == 1:
            raise error
        return answer

    client.transport = flaky
    server.ensure_os("ROCKY_9_64", known_reload, [], timeout_minutes=1)
    assert (calls.count("reloadOperatingSystem"), server.status().running_os) == (1, "ROCKY_9_64")


def test_credentials_are_taken_in_the_providers_order(client, monkeypatch):
    config = {"ibm:iaasClassicApiKey": "first", "ibm:softlayerApiKey": "second"}
    variables = {"SL_API_KEY": "third", "SOFTLAYER_API_KEY": "fourth", "IAAS_CLASSIC_API_KEY": "fifth"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    for name, value in (config | variables).items():
        assert connect(config).auth.api_key == value
        config.pop(name, None)
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("where", ["IC_API_KEY", "IBMCLOUD_API_KEY", "ibm:ibmcloudApiKey"])
def test_a_cloud_key_stands_in_for_a_classic_one(client, monkeypatch, where):
    config = {where: "cloud-key"}
    if ":" not in where:
        monkeypatch.setenv(where, "cloud-key")
    assert connect(config).auth.api_key == client.auth.api_key
    monkeypatch.delenv("IAAS_CLASSIC_API_KEY")
    assert (connect(config).auth.username, connect(config).auth.api_key) == ("apikey", "cloud-key")


def test_the_endpoint_in_a_stacks_config_does_not_lead_out_of_the_sandbox(client, monkeypatch):
    config = {"ibm:iaasClassicEndpointUrl": "http://127.0.0.1/configured"}
    assert connect(config).transport.endpoint_url == client.transport.endpoint_url
    monkeypatch.delenv("IAAS_CLASSIC_ENDPOINT_URL")
    monkeypatch.setenv("SL_ENDPOINT_URL", "http://127.0.0.1/variable")
    assert connect(config).transport.endpoint_url == "http://127.0.0.1/configured"
    assert connect(None).transport.endpoint_url == "http://127.0.0.1/variable"


def order(sandbox, hostname, domain="example.com", **hidden):
    id, _ = sandbox.cloud.create(BARE_METAL, hostname, {"hostname": hostname, "domain": domain})
    with sandbox.cloud.store.transaction():
        server = sandbox.cloud.store.get(id)
        server.state |= hidden
        sandbox.cloud.store.save(server)
    return id


def test_hardware_and_waiting_orders_are_found_by_their_whole_name(sandbox, client):
    order(sandbox, "db-2")
    order(sandbox, "db", "example.org")
    order(sandbox, "db", _cancellationDate="2027-01-31T00:00:00-06:00")
    order(sandbox, "db", _orderStatus="CANCELLED")
    assert already_ordered("db", "example.com") == []
    held, waiting = order(sandbox, "DB"), order(sandbox, "db", _orderStatus="PENDING_APPROVAL")
    assert already_ordered("db", "Example.com") == [held, f"order {int(waiting) + 5_000_000}"]


def test_an_account_that_cannot_be_read_is_not_taken_for_an_empty_one(client):
    with pytest.raises(pulumi.RunError, match=r"db\.example\.com .* not ordered.*Invalid API token") as refusal:
        already_ordered("db", "example.com", {"ibm:iaasClassicApiKey": "wrong-key"})
    assert "wrong-key" not in str(refusal.value)
