"""A server on this machine that stands in for every host, so that no provider can reach a cloud."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs


@contextmanager
def refusing_server(heard: Callable[[str], None] = lambda request: None) -> Iterator[str]:
    """Yields `host:port`. A request is `heard` by the name of its AWS action, or else by its method and path."""

    class Refuser(BaseHTTPRequestHandler):
        def refuse(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
            action, *_ = parse_qs(body).get("Action", [f"{self.command} {self.path}"])
            heard(self.headers.get("X-Amz-Target", action))
            self.send_response(HTTPStatus.FORBIDDEN)
            # AWS's provider looks a table up while it plans, and goes on only if it is told that there is none.
            self.send_header("X-Amzn-ErrorType", "ResourceNotFoundException")
            self.send_header("Content-Length", "0")
            self.end_headers()

        do_CONNECT = do_DELETE = do_GET = do_HEAD = do_PATCH = do_POST = do_PUT = refuse

        def log_message(self, format: str, *args: object) -> None:
            pass

    with on_loopback(Refuser) as address:
        yield address


@contextmanager
def accepting_server(answer: Callable[[str, str, str], object]) -> Iterator[str]:
    """Yields `host:port`. The answer is asked with a request's method, path and body. As a proxy it opens nothing."""

    class Accepter(BaseHTTPRequestHandler):
        def accept(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            data = json.dumps(answer(self.command, self.path, body)).encode()
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def do_CONNECT(self) -> None:
            self.send_error(HTTPStatus.FORBIDDEN)

        do_DELETE = do_GET = do_PATCH = do_POST = do_PUT = accept

        def log_message(self, format: str, *args: object) -> None:
            pass

    with on_loopback(Accepter) as address:
        yield address


class _Server(ThreadingHTTPServer):
    # A provider opens a connection for each resource that it works on, all at once.
    request_queue_size = 128


@contextmanager
def on_loopback(handler: type[BaseHTTPRequestHandler]) -> Iterator[str]:
    """Yields `host:port`."""
    with _Server(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
