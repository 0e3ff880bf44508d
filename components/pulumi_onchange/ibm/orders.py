"""Finds the classic hardware that an account has under a name, so that a failed order is not placed again.

The provider places an order, waits hours for it, and only then gives the resource an id. An update that fails or is
killed in between leaves hardware that is billed and is in no state.
"""

from typing import Any

import pulumi
import SoftLayer

from ..common import paths
from .softlayer import Config, connect

_HARDWARE_MASK = "id,globalIdentifier,hostname,domain,billingItem.cancellationDate"
_ORDER_MASK = "id,status,orderTopLevelItems[categoryCode,hostName,domainName]"


class _StackConfig:
    def get(self, key: str, /) -> Any:
        return pulumi.runtime.get_config(key)


def already_ordered(hostname: str, domain: str, config: Config | None = None) -> list[str]:
    """The ids of the account's hardware under this name, then `order N` for each order that awaits approval.

    Hardware that is cancelled and only serves out its month does not count. `config` defaults to the running stack's.
    """
    client, name = connect(config or _StackConfig()), _full_name(hostname, domain)
    # This operator ignores case. The API can ignore a filter too, so the names are compared again here.
    like = {"operation": f"_= {hostname}"}
    named = {"orders": {"orderTopLevelItems": {"hostName": like}}}
    try:
        hardware = client.call("Account", "getHardware", mask=_HARDWARE_MASK, filter={"hardware": {"hostname": like}})
        orders = client.call("Account", "getOrders", mask=_ORDER_MASK, filter=named)
    except SoftLayer.SoftLayerAPIError as error:
        raise pulumi.RunError(
            f"Cannot tell whether {name} has been ordered before, so it was not ordered. SoftLayer says: "
            f"{error.faultString} Check the classic credentials, which must be able to view hardware and orders."
        ) from None
    return [
        *(str(server.get("id") or server["globalIdentifier"]) for server in hardware if _is_held(server, name)),
        *(f"order {order['id']}" for order in orders if _is_awaited(order, name)),
    ]


def _is_held(server: dict[str, Any], name: str) -> bool:
    is_cancelled = paths.get(server, ("billingItem", "cancellationDate"))
    return _full_name(server.get("hostname"), server.get("domain")) == name and not is_cancelled


def _is_awaited(order: dict[str, Any], name: str) -> bool:
    servers = [item for item in order.get("orderTopLevelItems", ()) if item.get("categoryCode") == "server"]
    names = [_full_name(item.get("hostName"), item.get("domainName")) for item in servers]
    return order["status"].startswith("PENDING") and name in names


def _full_name(hostname: str | None, domain: str | None) -> str:
    return f"{hostname}.{domain}".lower()
