"""Faults in transit, with the real client against the loopback API."""

import pytest
import SoftLayer

from pulumi_onchange.ibm.softlayer import Server, connect
from pulumi_onchange.sandbox.clouds.ibm import BARE_METAL


@pytest.fixture
def client(sandbox, monkeypatch):
    for name in ("SOFTLAYER_USERNAME", "SOFTLAYER_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    for name, value in sandbox.env.items():
        if name.startswith(("IAAS_", "HOME", "no_proxy")):
            monkeypatch.setenv(name, value)
    return connect(None)


@pytest.mark.parametrize("lost", ["reloadOperatingSystem", "getObject"])
def test_a_lost_answer_does_not_send_a_second_reload(sandbox, client, lost):
    hardware, _ = sandbox.cloud.create(BARE_METAL, "db", {"osReferenceCode": "UBUNTU_22_64"})
    server, real, calls = Server(client, int(hardware)), client.transport, []
    known_reload = server.status().last_reload

    def flaky(request):
        calls.append(request.method)
        answer = real(request)
        if request.method == lost and calls.count(lost) == 1:
            raise SoftLayer.TransportError(0, "timed out")
        return answer

    client.transport = flaky
    server.ensure_os("ROCKY_9_64", known_reload, [], timeout_minutes=1)
    assert (calls.count("reloadOperatingSystem"), server.status().running_os) == (1, "ROCKY_9_64")
