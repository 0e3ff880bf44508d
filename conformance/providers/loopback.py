"""A server on this machine that stands in for every host, so that no provider can reach a cloud."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Refuser(BaseHTTPRequestHandler):
    def refuse(self) -> None:
        self.send_error(HTTPStatus.FORBIDDEN)

    do_CONNECT = do_GET = do_POST = refuse

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def refusing_server() -> Iterator[str]:
    """Yields `host:port`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Refuser) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
