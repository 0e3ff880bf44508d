"""One lasting comment on a pull request or a merge request, whichever service hosts it."""

import os
import ssl
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar, NamedTuple
from urllib.parse import quote, urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx

from ...common.errors import ToolError
from ..render.sentences import ACCEPT_LABEL

PAGE = 100
"""The most that either service gives at once."""
_TRIES = 3
_LONGEST_WAIT = 60


class Comment(NamedTuple):
    id: int
    body: str
    is_ours: bool


class Reply(NamedTuple):
    content: Any
    headers: httpx.Headers


class RefusedError(ToolError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Forge(ABC):
    name: ClassVar[str]
    limit: ClassVar[int]
    """The characters that a comment can have."""
    permission: ClassVar[str]
    """What the token needs."""

    def __init__(self, url: str, headers: Mapping[str, str], number: object) -> None:
        """With no `number`, the job belongs to no request, and there is nothing to comment on."""
        self._url, self._headers, self._number = url.rstrip("/"), headers, number

    @abstractmethod
    def _labels(self) -> list[str]: ...

    @abstractmethod
    def _comments(self, marker: str) -> Iterator[Comment]:
        """Those that start with the marker."""

    @abstractmethod
    def _write(self, body: str, earlier: Comment | None) -> None: ...

    def accepted(self) -> list[str]:
        """The tokens in the labels as they are now, so that running a job again sees a new one."""
        labels = self._labels() if self._number else []
        return [label.removeprefix(ACCEPT_LABEL) for label in labels if label.startswith(ACCEPT_LABEL)]

    def post(self, key: str, report: str, is_empty: bool) -> None:
        """An empty plan clears an earlier comment, and never starts one."""
        if not self._number:
            return
        marker = f"<!-- onchange {quote(key)[:500]} -->\n"
        earlier = next((comment for comment in self._comments(marker) if comment.is_ours), None)
        is_news = earlier.body.strip() != (marker + report).strip() if earlier else not is_empty
        if is_news:
            self._write(marker + report, earlier)

    @cached_property
    def _client(self) -> httpx.Client:
        # By itself httpx does not trust a company's CA in the system's store, and it fails on a SOCKS ALL_PROXY.
        url = urlsplit(self._url)
        proxy = None if proxy_bypass(url.netloc) else getproxies().get(url.scheme)
        proxy = f"http://{proxy}" if proxy and "://" not in proxy else proxy
        return httpx.Client(proxy=proxy, verify=ssl.create_default_context(), timeout=60, trust_env=False)

    def _call(self, method: str, path: str, content: object = None, tries: int = _TRIES) -> Reply:
        try:
            reply = self._client.request(method, self._url + path, json=content, headers=self._headers)
            if reply.next_request and method == "GET":
                # The token must not follow a redirect, and httpx would send GitLab's header to any host.
                reply = self._client.get(reply.next_request.url, follow_redirects=True)
            if reply.is_success:
                return Reply(reply.json(), reply.headers)
        except httpx.LocalProtocolError:
            # Its own message quotes the token.
            raise ToolError(f"The {self.name} token has a space or a line break in it. Set it again.") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ToolError(f"{self.name} could not be reached: {error}") from None
        except ValueError:
            raise ToolError(f"{self._url} did not answer as {self.name}'s API does.") from None
        status, wait = reply.status_code, reply.headers.get("Retry-After", "")
        if status in (403, 429) and wait.isdigit() and int(wait) <= _LONGEST_WAIT and tries > 1:
            time.sleep(int(wait))
            return self._call(method, path, content, tries - 1)
        fix = f"The token needs {self.permission}." if status in (401, 403, 404) else "Run the job again."
        raise RefusedError(f"{self.name} answered {status} to {method} {path}. {fix}", status)


def require(flag: str, variables: tuple[str, ...], advice: str) -> None:
    if missing := [name for name in variables if not os.getenv(name)]:
        raise ToolError(f"{flag} needs {', '.join(missing)}. {advice}")
