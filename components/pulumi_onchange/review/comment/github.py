"""The pull request of the running GitHub Actions job."""

import json
import os
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from ...common import paths
from ..render import markdown
from .client import Client, RefusedError
from .forge import Comment, Forge, Labelling, require

_NUMBERS = ("pull_request.number", "workflow_run.pull_requests[0].number")


class GitHub(Forge):
    limit = markdown.LIMIT
    writer = "write access"

    def __init__(self, is_merged: bool = False) -> None:
        needed = ("GITHUB_API_URL", "GITHUB_REPOSITORY", "GITHUB_EVENT_PATH", "GITHUB_TOKEN")
        commit = ("GITHUB_SHA", "GITHUB_REF_NAME") if is_merged else ()
        require("--github", (*needed, *commit), "Run it in GitHub Actions, with a token.")
        headers = {"Authorization": f"Bearer {os.environ['GITHUB_TOKEN']}", "Accept": "application/vnd.github+json"}
        self._api = Client("GitHub", os.environ["GITHUB_API_URL"], headers, "`pull-requests: write`")
        self._event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        name, server, run = (os.getenv(f"GITHUB_{key}") for key in ("REPOSITORY", "SERVER_URL", "RUN_ID"))
        self.job_url = f"{server}/{name}/actions/runs/{run}" if server and run else ""
        self._repository = f"/repos/{name}"
        number = self._merged() if is_merged else next(filter(None, map(self._told, _NUMBERS)), None)
        super().__init__(number)
        self._issue = f"{self._repository}/issues/{number}"

    def post(self, key: str, report: str, is_empty: bool) -> None:
        if summary := os.getenv("GITHUB_STEP_SUMMARY"):
            with Path(summary).open("a", encoding="utf-8") as file:
                file.write(report)
        try:
            super().post(key, report, is_empty)
        except RefusedError as error:
            if not (error.status == 403 and self._is_read_only):
                raise
            reason = "GitHub gives a fork's or Dependabot's pull request a token that cannot comment"
            print(f"warning: {reason}. The report is in the job's summary.", file=sys.stderr)

    def _told(self, path: str) -> object:
        return paths.get(self._event, paths.parse(path))

    @property
    def _is_read_only(self) -> bool:
        is_fork = self._told("pull_request.head.repo.id") != self._told("pull_request.base.repo.id")
        return is_fork or os.getenv("GITHUB_ACTOR") == "dependabot[bot]"

    def _merged(self) -> object:
        """The answer can also have open requests, and those that took the commit to another branch."""
        found = self._api.pages(f"{self._repository}/commits/{quote(os.environ['GITHUB_SHA'], safe='')}/pulls")
        merged = (one for one in found if one["merged_at"] and one["base"]["ref"] == os.environ["GITHUB_REF_NAME"])
        return max(((one["merged_at"], one["number"]) for one in merged), default=("", None))[1]

    def _labels(self) -> list[str]:
        return [label["name"] for label in self._api.pages(f"{self._issue}/labels")]

    def _labellings(self) -> Iterator[Labelling]:
        for event in self._api.pages(f"{self._issue}/events"):
            if event["event"] == "labeled":
                login = (event["actor"] or {}).get("login", "")
                yield Labelling(event["id"], event["label"]["name"], login, login)

    def _can_write(self, user: str) -> bool:
        # Here `maintain` is given as write, `triage` as read, and a custom role as the one that it builds on.
        found = self._api.find(f"{self._repository}/collaborators/{quote(user, safe='')}/permission")
        return bool(found) and found["permission"] in ("admin", "write")

    def _comments(self, marker: str) -> Iterator[Comment]:
        for comment in self._api.pages(f"{self._issue}/comments"):
            if (comment.get("body") or "").startswith(marker) and (author := comment["user"]):
                is_ours = author["login"] == self._login if self._login else author["type"] == "Bot"
                yield Comment(comment["id"], comment["body"], is_ours)

    def _write(self, body: str, earlier: Comment | None) -> None:
        if earlier:
            self._api.call("PATCH", f"{self._repository}/issues/comments/{earlier.id}", {"body": body})
        else:
            self._api.call("POST", f"{self._issue}/comments", {"body": body})

    @cached_property
    def _login(self) -> str | None:
        """The token of a workflow or an app has no user, and writes as a bot."""
        try:
            return str(self._api.call("GET", "/user")["login"])
        except RefusedError as error:
            if error.status != 403:
                raise
            return None
