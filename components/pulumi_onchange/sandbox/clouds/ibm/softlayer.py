"""The part of the SoftLayer XML-RPC API that lists orders and reloads an OS, over the sandbox's classic servers."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from xmlrpc.client import Fault
from xmlrpc.server import SimpleXMLRPCRequestHandler, SimpleXMLRPCServer

from ...providers import IsAsked
from ...store import Record, Store
from .classic import BARE_METAL

API_KEY = "sandbox-softlayer-key"
OPERATING_SYSTEMS = ("UBUNTU_22_64", "UBUNTU_24_64", "DEBIAN_12_64", "ROCKY_9_64", "REDHAT_9_64")
FAULTS = ("reload-busy", "reload-stall", "reload-wrong-os")
_CORES = 16
_POLLS_PER_RELOAD = 2


def _prices(code: str) -> list[dict[str, Any]]:
    """Only the last price suits a server: the others are for one location, or for fewer cores."""
    first = 100 * (OPERATING_SYSTEMS.index(code) + 1)

    def cores(least: int, most: int) -> dict[str, str]:
        return {
            "capacityRestrictionType": "CORE",
            "capacityRestrictionMinimum": str(least),
            "capacityRestrictionMaximum": str(most),
        }

    return [
        {"id": first, "locationGroupId": 503},
        {"id": first + 1, "locationGroupId": "", **cores(1, 4)},
        {"id": first + 2, "locationGroupId": "", **cores(5, 64)},
    ]


class _Api:
    def __init__(self, store: Store, is_asked: IsAsked) -> None:
        self._store, self._is_asked = store, is_asked

    def _dispatch(self, method: str, params: tuple[Any, ...]) -> Any:
        headers, *args = params
        headers = headers["headers"]
        if headers.get("authenticate", {}).get("apiKey") != API_KEY:
            raise Fault("SoftLayer_Exception_InvalidCredentials", "Invalid API token.")  # type: ignore[arg-type]
        if method == "getItems":
            return self._items()
        if method in ("getHardware", "getOrders"):
            return self._account(method)
        with self._store.transaction():
            id = headers["SoftLayer_Hardware_ServerInitParameters"]["id"]
            server = self._store.get(str(id))
            if not server or server.type != BARE_METAL:
                raise Fault("SoftLayer_Exception_ObjectNotFound", f"No object with id {id}.")  # type: ignore[arg-type]
            call = {"getObject": self._describe, "reloadOperatingSystem": self._reload}[method]
            answer = call(server, *args)  # type: ignore[operator]
            self._store.save(server)
            return answer

    def _items(self) -> list[dict[str, Any]]:
        return [
            {
                "keyName": f"OS_{code}",
                "itemCategory": {"categoryCode": "os"},
                "softwareDescription": {"referenceCode": code},
                "prices": _prices(code),
            }
            for code in OPERATING_SYSTEMS
        ]

    def _account(self, method: str) -> list[dict[str, Any]]:
        """Filters are not applied. An order that awaits approval has no hardware yet."""
        with self._store.transaction():
            servers = self._store.find("type", BARE_METAL)
        hardware, orders = [], []
        for server in servers:
            hostname, domain = server.state.get("hostname"), server.state.get("domain")
            item = {"categoryCode": "server", "hostName": hostname, "domainName": domain}
            status = server.state.get("_orderStatus", "APPROVED")
            orders.append({"id": int(server.id) + 5_000_000, "status": status, "orderTopLevelItems": [item]})
            if status == "APPROVED":
                billing = {"cancellationDate": server.state.get("_cancellationDate", "")}
                hardware.append({"id": int(server.id), "hostname": hostname, "domain": domain, "billingItem": billing})
        return hardware if method == "getHardware" else orders

    def _asked(self, fault: str, server: Record) -> bool:
        return self._is_asked(fault, server.name)

    def _describe(self, server: Record) -> dict[str, Any]:
        state = server.state
        reload = state.get("_reload", {"id": 1, "polls": 0})
        if reload["polls"] and not self._asked("reload-stall", server):
            reload["polls"] -= 1
            if not reload["polls"] and not self._asked("reload-wrong-os", server):
                state["osReferenceCode"] = reload["code"]
        description = {"referenceCode": state.get("osReferenceCode", "")}
        answer = {
            "id": int(server.id),
            "processorPhysicalCoreAmount": _CORES,
            "billingItem": {"package": {"id": 200}},
            "lastOperatingSystemReload": {"id": reload["id"]},
            "operatingSystem": {"softwareLicense": {"softwareDescription": description}},
        }
        if reload["polls"]:
            answer["activeTransaction"] = {"id": reload["id"], "transactionStatus": {"name": "INSTALL_OS"}}
        elif self._asked("reload-busy", server):
            answer["activeTransaction"] = {"id": 2, "transactionStatus": {"name": "FIRMWARE_UPDATE"}}
        return answer

    def _reload(self, server: Record, token: str, config: dict[str, Any]) -> str:
        if server.state.get("_reload", {}).get("polls") or self._asked("reload-busy", server):
            code = "SoftLayer_Exception_Hardware_Server_ActiveTransactionExists"
            raise Fault(code, "There is an outstanding transaction for this server.")  # type: ignore[arg-type]
        if token != "FORCE":
            return "confirm-within-ten-minutes"
        ordered = [price["id"] for price in config.get("itemPrices", [])]
        # With a price that does not suit the server, the API installs the old OS again.
        suited = (code for code in OPERATING_SYSTEMS if _prices(code)[-1]["id"] in ordered)
        server.state["_reload"] = {
            "id": 1000 + self._store.serial(),
            "polls": _POLLS_PER_RELOAD,
            "code": next(suited, server.state.get("osReferenceCode", "")),
        }
        self._store.note("rebuild", server)
        return "OK"


class _AnyService(SimpleXMLRPCRequestHandler):
    rpc_paths = ()


@contextmanager
def serve(store: Store, is_asked: IsAsked) -> Iterator[dict[str, str]]:
    with SimpleXMLRPCServer(("127.0.0.1", 0), _AnyService, logRequests=False, allow_none=True) as server:
        server.register_instance(_Api(store, is_asked))
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield {
                "IAAS_CLASSIC_ENDPOINT_URL": f"http://127.0.0.1:{server.server_address[1]}/xmlrpc/v3.1",
                "IAAS_CLASSIC_USERNAME": "sandbox",
                "IAAS_CLASSIC_API_KEY": API_KEY,
            }
        finally:
            server.shutdown()
