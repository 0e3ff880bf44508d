"""Reloads a classic server's OS through the SoftLayer API: sends once, waits, and verifies."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Protocol

import SoftLayer

from ..common import paths

_SERVER_MASK = (
    "id,processorPhysicalCoreAmount,processorCount,billingItem.package.id,lastOperatingSystemReload.id,"
    "activeTransaction[id,transactionStatus.name],"
    "operatingSystem.softwareLicense.softwareDescription.referenceCode"
)
_ITEM_MASK = (
    "keyName,itemCategory.categoryCode,softwareDescription.referenceCode,"
    "prices[id,locationGroupId,capacityRestrictionType,capacityRestrictionMinimum,capacityRestrictionMaximum]"
)
_CLOUD_KEY_SETTINGS = ("ibm:ibmcloudApiKey", "ibm:bluemixApiKey")
_CLOUD_KEY_VARIABLES = ("IC_API_KEY", "IBMCLOUD_API_KEY")
"""The provider uses an IBM Cloud key for classic too, where it has no classic one."""
_GATEWAY_ERRORS = (429, 502, 503, 504)
_REQUEST_SECONDS = 120
_LONGEST_PAUSE_SECONDS = 30


class ReloadError(Exception):
    pass


class Config(Protocol):
    """A stack's config, by whole keys such as `ibm:iaasClassicUsername`."""

    def get(self, key: str, /) -> Any: ...


def connect(config: Config | None) -> Any:
    """Takes its settings where the IBM provider does, and failing that where the client does."""
    # The endpoint in a stack's config must not lead out of the sandbox, which names its own in this variable.
    endpoint = _setting("endpoint_url", None if os.getenv("IAAS_CLASSIC_ENDPOINT_URL") else config)
    username, key = _setting("username", config), _setting("api_key", config)
    if not (username and key) and (cloud_key := _first(_CLOUD_KEY_SETTINGS, _CLOUD_KEY_VARIABLES, config)):
        username, key = "apikey", cloud_key
    return SoftLayer.create_client_from_env(
        username=username, api_key=key, endpoint_url=endpoint, timeout=_REQUEST_SECONDS
    )


def _setting(name: str, config: Config | None) -> str | None:
    """In the provider's order, so that a reload goes to the account that the order went to."""
    keys = [f"ibm:{paths.camel(f'{prefix}_{name}')}" for prefix in ("iaas_classic", "softlayer")]
    variables = [f"{prefix}_{name.upper()}" for prefix in ("SL", "SOFTLAYER", "IAAS_CLASSIC")]
    return _first(keys, variables, config)


def _first(keys: Sequence[str], variables: Sequence[str], config: Config | None) -> str | None:
    values = [*(map(config.get, keys) if config else ()), *map(os.getenv, variables)]
    return next(filter(None, values), None)


def _is_in_transit(error: Any) -> bool:
    """Over REST the client gives a gateway's error, such as 503, as if the API itself had refused."""
    return isinstance(error, SoftLayer.TransportError) or error.faultCode in _GATEWAY_ERRORS


@dataclass(frozen=True)
class Status:
    facts: dict[str, Any]

    def _get(self, path: str) -> Any:
        return paths.get(self.facts, paths.parse(path))

    @property
    def running_os(self) -> str:
        return self._get("operatingSystem.softwareLicense.softwareDescription.referenceCode") or ""

    @property
    def last_reload(self) -> int:
        return self._get("lastOperatingSystemReload.id") or 0

    @property
    def activity(self) -> str | None:
        if not self.facts.get("activeTransaction"):
            return None
        return self._get("activeTransaction.transactionStatus.name") or "a transaction"

    @property
    def package(self) -> int | None:
        return self._get("billingItem.package.id")  # type: ignore[no-any-return]


class Server:
    def __init__(self, client: Any, hardware_id: int) -> None:
        self._client, self._id = client, hardware_id

    def status(self) -> Status:
        return Status(self._client.call("Hardware_Server", "getObject", id=self._id, mask=_SERVER_MASK))

    def ensure_os(self, code: str, known_reload: int, ssh_key_ids: list[int], timeout_minutes: float) -> None:
        """`known_reload` is the last reload that state knows: a later one may be ours, from before a crash."""
        sent = False
        for status in self._watch(timeout_minutes):
            if status.activity or (sent and status.last_reload == known_reload):
                continue
            if status.running_os == code:
                return
            if status.last_reload != known_reload:
                raise ReloadError(
                    f"Server {self._id} has been reloaded, and runs {status.running_os}, not the declared OS. "
                    "No second reload was sent. To send one, run: pulumi up --refresh"
                )
            sent = self._send(self._price(status, code), ssh_key_ids)
        raise ReloadError(
            f"Server {self._id} is not ready after {timeout_minutes:g} minutes. Update again to go on "
            "waiting: a reload that has begun is not sent twice."
        )

    def _watch(self, minutes: float) -> Iterator[Status]:
        start, pause, shown = time.monotonic(), 0.1, None
        while (elapsed := time.monotonic() - start) <= minutes * 60:
            try:
                status = self.status()
            except SoftLayer.SoftLayerAPIError as error:
                if not _is_in_transit(error):
                    raise
                print(f"Server {self._id} could not be read ({error.faultCode}); trying again.", file=sys.stderr)
            else:
                if status.activity and (progress := (status.activity, elapsed // 300)) != shown:
                    print(f"Server {self._id}: {status.activity} ({elapsed // 60:.0f} min)", file=sys.stderr)
                    shown = progress
                yield status
            time.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)

    def _send(self, price: int, ssh_key_ids: list[int]) -> bool:
        """False only where the reload is certain not to have begun."""
        config = {"itemPrices": [{"id": price}]} | ({"sshKeyIds": ssh_key_ids} if ssh_key_ids else {})
        try:
            self._client.call("Hardware_Server", "reloadOperatingSystem", "FORCE", config, id=self._id)
        except SoftLayer.SoftLayerAPIError as error:
            if _is_in_transit(error):
                # The call has no idempotency key, so an answer that was lost counts as a yes.
                return bool(error.faultCode != HTTPStatus.TOO_MANY_REQUESTS)
            # Over REST the fault has no name, so the server is asked whether it is busy.
            if str(error.faultCode).endswith("ActiveTransactionExists") or self.status().activity:
                return False
            raise
        return True

    def _price(self, status: Status, code: str) -> int:
        if not status.package:
            raise ReloadError(f"Server {self._id} has no billing item that these credentials can see.")
        items = self._client.call("Product_Package", "getItems", id=status.package, mask=_ITEM_MASK)
        offered: dict[str, list[int]] = {}
        for item in items:
            if paths.get(item, ("itemCategory", "categoryCode")) == "os":
                prices = [price["id"] for price in item.get("prices", ()) if _suits(price, status.facts)]
                name = paths.get(item, ("softwareDescription", "referenceCode")) or item["keyName"]
                offered.setdefault(name, []).extend(prices)
        if not offered.get(code):
            codes = ", ".join(sorted(name for name, prices in offered.items() if prices))
            raise ReloadError(
                f"Server {self._id} cannot be reloaded with the declared OS. Its package offers: {codes}."
            )
        return min(offered[code])


def _suits(price: dict[str, Any], server: dict[str, Any]) -> bool:
    if price.get("locationGroupId"):
        return False
    if not (kind := price.get("capacityRestrictionType")):
        return True
    size = server.get("processorCount" if kind == "PROCESSOR" else "processorPhysicalCoreAmount", 0)
    return bool(int(price["capacityRestrictionMinimum"]) <= size <= int(price["capacityRestrictionMaximum"]))
