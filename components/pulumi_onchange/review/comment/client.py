"""Calls the API of GitHub or GitLab: its pages, its rate limits, and what must not happen to the token."""

import ssl
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx

from ...common.errors import ToolError

_PAGE = 100
"""The most that either service gives at once."""
_TRIES = 3
_LONGEST_WAIT = 300
_UNTOLD_WAIT = 60
"""What GitHub asks for where a limit gives no time. It doubles with each try."""


class RefusedError(ToolError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Client:
    name: str
    url: str
    headers: Mapping[str, str]
    permission: str
    """What the token needs."""

    def call(self, method: str, path: str, content: object = None) -> Any:
        return self._content(self._reply(method, path, content))

    def find(self, path: str) -> Any:
        """None where there is no such thing."""
        try:
            return self.call("GET", path)
        except RefusedError as error:
            if error.status != 404:
                raise
            return None

    def pages(self, path: str, query: str = "") -> Iterator[Any]:
        """A page can be short and not be the last, because what the token may not read is left out."""
        query = f"per_page={_PAGE}&{query}".rstrip("&")
        while query:
            reply = self._reply("GET", f"{path}?{query}")
            yield from self._content(reply)
            # Only the link's query is taken, so that the token stays with the host that it is for.
            query = urlsplit(reply.links.get("next", {}).get("url", "")).query

    def _content(self, reply: httpx.Response) -> Any:
        try:
            return reply.json()
        except ValueError:
            raise ToolError(f"{self.url} did not answer as {self.name}'s API does.") from None

    def _reply(self, method: str, path: str, content: object = None, tried: int = 0) -> httpx.Response:
        reply = self._send(method, path, content)
        if reply.is_success:
            return reply
        limit = _seconds_of_rate_limit(reply, tried)
        # A POST that ends in a server's error may have made its comment.
        wait = 2**tried if limit is None and reply.is_server_error and method != "POST" else limit
        if wait is not None and wait <= _LONGEST_WAIT and tried + 1 < _TRIES:
            print(f"{self.name} answered {reply.status_code}. Trying again in {wait} s.", file=sys.stderr)
            time.sleep(wait)
            return self._reply(method, path, content, tried + 1)
        if limit is not None:
            raise ToolError(f"The token has reached {self.name}'s rate limit. Run the job again in {limit} s.")
        status = reply.status_code
        fix = f"The token needs {self.permission}." if status in (401, 403, 404) else "Run the job again."
        raise RefusedError(f"{self.name} answered {status} to {method} {path}. {fix}", status)

    def _send(self, method: str, path: str, content: object) -> httpx.Response:
        try:
            reply = self._http.request(method, self.url.rstrip("/") + path, json=content, headers=self.headers)
            if reply.next_request and method == "GET":
                # The token must not follow a redirect, and httpx would send GitLab's header to any host.
                return self._http.get(reply.next_request.url, follow_redirects=True)
            return reply
        except (httpx.LocalProtocolError, UnicodeEncodeError):
            # Their own messages quote the token.
            raise ToolError(f"The {self.name} token has a space or a line break in it. Set it again.") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ToolError(f"{self.name} could not be reached: {error}") from None

    @cached_property
    def _http(self) -> httpx.Client:
        # By itself httpx does not trust a company's CA in the system's store, and it fails on a SOCKS ALL_PROXY.
        url = urlsplit(self.url)
        proxy = None if proxy_bypass(url.netloc) else getproxies().get(url.scheme)
        proxy = f"http://{proxy}" if proxy and "://" not in proxy else proxy
        return httpx.Client(proxy=proxy, verify=ssl.create_default_context(), timeout=60, trust_env=False)


def _seconds_of_rate_limit(reply: httpx.Response, tried: int) -> int | None:
    """None for another kind of refusal. GitHub answers 403 both for a limit and for a missing permission."""
    if reply.status_code not in (403, 429):
        return None
    if (wait := reply.headers.get("Retry-After", "")).isdecimal():
        return int(wait)
    for prefix in ("X-RateLimit", "RateLimit"):
        reset = reply.headers.get(f"{prefix}-Reset", "")
        if reply.headers.get(f"{prefix}-Remaining") == "0" and reset.isdecimal():
            return max(int(reset) - int(time.time()), 0) + 1
    is_limit = reply.status_code == 429 or "rate limit" in reply.text.lower()
    return _UNTOLD_WAIT << tried if is_limit else None
