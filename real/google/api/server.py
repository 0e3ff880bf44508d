"""Serves the stand-in on loopback. It is the provider's proxy too, and refuses every other host."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from conformance.providers.loopback import on_loopback

from .messages import ApiError, Json, Request, without_nulls


@contextmanager
def serving(answer: Callable[[str, Request], Json]) -> Iterator[str]:
    """Yields `host:port`. The answer is asked with the first part of the path, which names the API."""

    class Handler(BaseHTTPRequestHandler):
        def handle_one(self) -> None:
            try:
                status, body = 200, answer(*self.parsed())
            except ApiError as error:
                status, body = error.code, error.body()
            data = json.dumps(body).encode()
            # A provider that was killed is no longer there to be answered.
            with suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

        def parsed(self) -> tuple[str, Request]:
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if not self.path.startswith(("/compute/", "/container/")):
                raise ApiError(403, "forbidden", "Only Compute Engine and GKE are served here.")
            url = urlsplit(self.path)
            path = "".join(url.path.partition("projects/")[1:])
            body = without_nulls(json.loads(sent or "{}") or {})
            return url.path.split("/")[1], Request(self.command, path, dict(parse_qsl(url.query)), body)

        do_CONNECT = do_DELETE = do_GET = do_PATCH = do_POST = do_PUT = handle_one

        def log_message(self, format: str, *args: object) -> None:
            pass

    with on_loopback(Handler) as address:
        yield address
