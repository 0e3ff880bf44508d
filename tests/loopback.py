"""Loopback stand-ins for web services."""

import json
import os
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil


@contextmanager
def serve(answer):
    """`answer(method, path, body, url)` gives a status, JSON and any headers as pairs. Yields the server's URL."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, content, *headers = answer(self.command, self.path, body, url)
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(content).encode())

        do_GET = do_POST = do_PUT = do_PATCH = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield url
        finally:
            server.shutdown()


def publish(project, onchange, *flags):
    """Publishes to a stand-in for Pulumi Cloud. Gives the pack's description and archive as they arrived."""
    received = {}

    def answer(method, path, body, url):
        received[method, path] = body
        user = {"githubLogin": "operator", "name": "operator", "organizations": [{"githubLogin": "acme"}]}
        return 200, {"/api/user": user, "/api/orgs/acme/policypacks": {"version": 1, "uploadURI": f"{url}/upload"}}.get(
            path, {}
        )

    with serve(answer) as url:
        service = {"PULUMI_BACKEND_URL": url, "PULUMI_ACCESS_TOKEN": "token"}
        command = [onchange, "policy", "publish", "acme", *flags]
        process = subprocess.Popen(command, env=project.env | service, start_new_session=True)
        process.wait()
        # CLI 3.125 leaves the pack running, in the process session that was made for it here.
        for pid in psutil.pids():
            with suppress(ProcessLookupError):
                if os.getsid(pid) == process.pid:
                    os.kill(pid, signal.SIGTERM)
    assert process.returncode == 0
    described = json.loads(received["POST", "/api/orgs/acme/policypacks"])
    assert ("POST", f"/api/orgs/acme/policypacks/onchange/versions/{described['versionTag']}/complete") in received
    return described, received["PUT", "/upload"]
