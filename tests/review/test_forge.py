"""What the client of both forges does with a token, a redirect and a proxy."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pulumi_onchange.common.errors import ToolError
from pulumi_onchange.review.comment.gitlab import GitLab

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
    assert GitLab().accepted() == ["ab"]
    assert server.heard == [(f"/old{REQUEST}", "t0ken"), (REQUEST, None)]
    with pytest.raises(ToolError, match="answered 301 to POST"):
        GitLab().post("dev", "A report", is_empty=False)


@pytest.mark.parametrize(("no_proxy", "is_proxied"), [("fd00::/8", True), ("127.0.0.1", False)])
def test_the_proxy_of_the_environment_is_used_unless_the_host_is_exempt(server, monkeypatch, no_proxy, is_proxied):
    monkeypatch.setenv("http_proxy", server.url.removeprefix("http://"))
    monkeypatch.setenv("all_proxy", server.url.replace("http", "socks5"))
    monkeypatch.setenv("no_proxy", no_proxy)
    GitLab().accepted()
    assert server.heard == [(server.url + REQUEST if is_proxied else REQUEST, "t0ken")]


def test_a_token_with_a_line_break_is_not_printed(server, monkeypatch):
    monkeypatch.setenv("GITLAB_TOKEN", "t0ken\n")
    with pytest.raises(ToolError, match="line break") as raised:
        GitLab().accepted()
    assert "t0ken" not in str(raised.value)
