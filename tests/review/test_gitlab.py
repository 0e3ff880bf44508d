"""The merge request's comment, against a loopback stand-in with GitLab's documented paging and limits."""

import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
import yaml

from tests.review.steps import preview, wipe
from tests.samples import ROOT

REQUEST = "/api/v4/projects/12/merge_requests/7"
BOT, PERSON = 1, 2


class MergeRequest:
    def __init__(self, folder):
        self.folder, self.notes, self.labels, self.writes, self.limited = folder, [], [], 0, 0
        self.env = self.output = None

    def add(self, body, author=PERSON, internal=False):
        self.notes.append({"id": len(self.notes), "body": body.strip(), "author": {"id": author}, "internal": internal})

    def answer(self, method, target, token, body):
        path, query = urlsplit(target).path, dict(parse_qsl(urlsplit(target).query))
        if token != "token":
            return 401, {}, {}
        if method == "GET" and path == f"{REQUEST}/notes":
            return self._page(query)
        if method == "GET":
            return 200, {"/api/v4/user": {"id": BOT}, REQUEST: {"labels": self.labels}}[path], {}
        if self.limited:
            self.limited -= 1
            return 429, {}, {"Retry-After": "0"}
        if len(text := json.loads(body)["body"]) > 1_000_000:
            return 400, {}, {}
        self.writes += 1
        if (method, path) == ("POST", f"{REQUEST}/notes"):
            self.add(text, BOT)
            return 201, {}, {}
        note = self.notes[int(path.removeprefix(f"{REQUEST}/notes/"))]
        if method != "PUT" or note["author"]["id"] != BOT:
            return 403, {}, {}
        note["body"] = text.strip()
        return 200, {}, {}

    def _page(self, query):
        page, size = int(query.get("page", 1)), min(int(query.get("per_page", 20)), 100)
        notes = self.notes if query.get("sort") == "asc" else self.notes[::-1]
        visible = [note for note in notes[(page - 1) * size : page * size] if not note["internal"]]
        return 200, visible, {"x-next-page": str(page + 1) if page * size < len(notes) else ""}

    def run(self, saved, script="onchange review --gitlab --stack dev --preview saved.json --fail-on rebuild", **env):
        (self.folder / "saved.json").write_text(json.dumps(saved))
        done = subprocess.run(
            ["sh", "-ec", script], cwd=self.folder, env=self.env | env, capture_output=True, text=True
        )
        self.output = done.stdout + done.stderr
        return done.returncode


@pytest.fixture
def merge(tmp_path):
    request = MergeRequest(tmp_path)

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, content, headers = request.answer(self.command, self.path, self.headers["PRIVATE-TOKEN"], body)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(content).encode())

        do_GET = do_POST = do_PUT = respond

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        request.env = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}",
            "PYTHONPATH": str(ROOT / "components"),
            "CI_API_V4_URL": f"http://127.0.0.1:{server.server_port}/api/v4",
            "CI_PROJECT_ID": "99",
            "CI_MERGE_REQUEST_PROJECT_ID": "12",
            "CI_MERGE_REQUEST_IID": "7",
            "GITLAB_TOKEN": "token",
        }
        yield request
        server.shutdown()


def test_one_comment_lasts_past_a_short_page_and_a_label_accepts(merge):
    assert (merge.run(preview()), merge.notes) == (0, [])
    for n in range(150):
        merge.add("Looks good", internal=n % 10 == 5)
    merge.limited = 1
    assert merge.run(preview(wipe("a"))) == 1
    merge.notes[0]["body"] = merge.notes[150]["body"]
    assert (merge.run(preview(wipe("a"))), merge.writes) == (1, 1)
    merge.labels = [re.search("onchange:accept:[0-9a-f]+", merge.notes[150]["body"])[0]]
    assert merge.run(preview(wipe("a"))) == 0
    assert "Accepted" in merge.notes[150]["body"]
    merge.run(preview(*(wipe("x" * 150 + str(n), parent=str(n)) for n in range(4000))))
    assert 65_536 < len(merge.notes[150]["body"]) <= 1_000_000
    assert "more rows are left out" in merge.notes[150]["body"]
    merge.run(preview())
    assert (len(merge.notes), "### No changes" in merge.notes[150]["body"]) == (151, True)


def test_a_refused_token_is_exit_2_with_the_fix(merge):
    assert (merge.run(preview(wipe("a")), GITLAB_TOKEN="job-token"), "`api` scope" in merge.output) == (2, True)


def test_the_example_takes_its_gate_from_the_target_branch(merge):
    script = yaml.safe_load((ROOT / "examples" / "review.gitlab-ci.yml").read_text())["review"]["script"]
    script[-1] = script[-1].replace("--refresh --policy-pack onchange-pack", "--preview saved.json")
    (merge.folder / "onchange.yaml").write_text("gate: [{fail_on: create}]")
    branch = "git init -qb main; git add .; git -c user.name=a -c user.email=a@example.com commit -qm a"
    loosen = "git remote add origin .; : > onchange.yaml"
    renamed = preview({**wipe("a"), "detailedDiff": {"name": {"kind": "update"}}})
    status = merge.run(
        renamed, "\n".join([branch, loosen, *script]), STACK="dev", CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main"
    )
    assert (status, "at or above create" in merge.notes[0]["body"]) == (1, True)
