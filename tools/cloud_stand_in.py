"""A stand-in for Pulumi Cloud that has the CLI journal an update, and keeps nothing. Every stack is empty there."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from conformance.providers.loopback import on_loopback

STACK = "acme/onchange-examples/bench"
_UPDATE = f"/api/stacks/{STACK}/update"
_ANSWERS: dict[tuple[str, str], object] = {
    ("GET", "/api/user"): {"githubLogin": "acme"},
    ("GET", f"/api/stacks/{STACK}"): {"orgName": "acme", "projectName": "onchange-examples", "stackName": "bench"},
    ("GET", f"/api/stacks/{STACK}/export"): {"version": 3, "deployment": {}},
    ("POST", _UPDATE): {"updateID": "1"},
    ("POST", f"{_UPDATE}/1"): {"version": 1, "token": "lease", "tokenExpiration": 2**33, "journalVersion": 1},
    ("GET", f"{_UPDATE}/1"): {"status": "succeeded"},
}


@contextmanager
def journaling_backend() -> Iterator[dict[str, str]]:
    """Gives the environment that points the CLI to it."""
    asked = set()

    class Handler(BaseHTTPRequestHandler):
        def respond(self) -> None:
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            asked.add(path := self.path.partition("?")[0])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(_ANSWERS.get((self.command, path), {})).encode())

        do_GET = do_POST = do_PATCH = respond

        def log_message(self, format: str, *args: object) -> None:
            pass

    with on_loopback(Handler) as address:
        yield {"PULUMI_BACKEND_URL": f"http://{address}", "PULUMI_ACCESS_TOKEN": "token"}
    if f"{_UPDATE}/1/journalentries" not in asked:
        raise SystemExit("The CLI sent no journal, so these figures are not those of journaling.")
