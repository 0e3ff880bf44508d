"""What the client of both forges does with a token, a redirect, a proxy and a rate limit."""

import threading
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from pulumi_onchange.common.errors import ToolError
from pulumi_onchange.review.comment.client import Client
from pulumi_onchange.review.comment.gitlab import GitLab
from tests.loopback import serve

REQUEST = "/projects/1/merge_requests/7"


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.heard.append((self.path, self.headers["PRIVATE-TOKEN"]))
            self.send_response(301 if self.path.startswith("/old") else 200)
            self.send_header("Location", self.path.removeprefix("/old"))
            self.end_headers()
            self.wfile.write(b"[]" if "/notes" in self.path else b'{"labels": ["onchange:accept:ab"]}')

        do_GET = do_POST = respond

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.url = [], f"http://127.0.0.1:{server.server_port}"
        job = {"CI_API_V4_URL": server.url, "CI_PROJECT_ID": "1", "CI_MERGE_REQUEST_IID": "7", "GITLAB_TOKEN": "t0ken"}
        for name, value in (job | {"http_proxy": "", "no_proxy": "", "CI_MERGE_REQUEST_PROJECT_ID": ""}).items():
            monkeypatch.setenv(name, value)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_read_follows_a_redirect_without_the_token_and_a_write_fails(server, monkeypatch):
    monkeypatch.setenv("CI_API_V4_URL", f"{server.url}/old")
    assert GitLab()._labels() == ["onchange:accept:ab"]
    assert server.heard == [(f"/old{REQUEST}", "t0ken"), (REQUEST, None)]
    with pytest.raises(ToolError, match="answered 301 to POST"):
        GitLab().post("dev", "A report", is_empty=False)


@pytest.mark.parametrize(("no_proxy", "is_proxied"), [("fd00::/8", True), ("127.0.0.1", False)])
def test_the_proxy_of_the_environment_is_used_unless_the_host_is_exempt(server, monkeypatch, no_proxy, is_proxied):
    monkeypatch.setenv("http_proxy", server.url.removeprefix("http://"))
    monkeypatch.setenv("all_proxy", server.url.replace("http", "socks5"))
    monkeypatch.setenv("no_proxy", no_proxy)
    GitLab()._labels()
    assert server.heard == [(server.url + REQUEST if is_proxied else REQUEST, "t0ken")]


def test_a_token_with_a_line_break_is_not_printed(server, monkeypatch):
    monkeypatch.setenv("GITLAB_TOKEN", "t0ken\n")
    with pytest.raises(ToolError, match="line break") as raised:
        GitLab()._labels()
    assert "t0ken" not in str(raised.value)


NOW = 1_000_000
LIMITED = {"message": "You have exceeded a secondary rate limit."}


def spent(prefix, seconds):
    return (f"{prefix}-Remaining", "0"), (f"{prefix}-Reset", str(NOW + seconds))


@pytest.mark.parametrize(
    ("method", "answers", "waits", "error"),
    [
        ("POST", [(403, {}, ("Retry-After", "7"))], [7], None),
        ("POST", [(403, {}, *spent("X-RateLimit", 30))], [31], None),
        ("POST", [(429, {}, *spent("RateLimit", -5))], [1], None),
        ("POST", [(403, LIMITED), (429, {})], [60, 120], None),
        ("POST", [(403, LIMITED)] * 3, [60, 120], "rate limit. Run the job again in 240 s"),
        ("GET", [(403, {}, *spent("X-RateLimit", 3000))], [], "rate limit. Run the job again in 3001 s"),
        ("POST", [(403, {}, ("X-RateLimit-Remaining", "999"))], [], "The token needs leave"),
        ("GET", [(502, {}), (503, {})], [1, 2], None),
        ("POST", [(502, {})], [], "answered 502 to POST"),
    ],
)
def test_a_limit_is_waited_out_and_never_taken_for_a_missing_permission(monkeypatch, method, answers, waits, error):
    slept, left = [], iter(answers)
    monkeypatch.setattr(
        "pulumi_onchange.review.comment.client.time", SimpleNamespace(time=lambda: NOW, sleep=slept.append)
    )
    with (
        serve(lambda *_: next(left, (200, "done"))) as url,
        pytest.raises(ToolError, match=error) if error else nullcontext(),
    ):
        assert Client("Forge", url, {}, "leave").call(method, "/") == "done"
    assert slept == waits


def test_the_next_page_is_asked_of_the_same_host_whatever_the_link_says():
    pages = {"/things?per_page=100": (200, [1], ("Link", '<http://127.0.0.1:1/other?after=x>; rel="next"'))}
    with serve(lambda method, path, *_: (pages | {"/things?after=x": (200, [2])})[path]) as url:
        assert list(Client("Forge", url, {}, "").pages("/things")) == [1, 2]
