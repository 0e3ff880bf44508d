"""The pull request of the running GitHub Actions job."""

import json
import os
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from ...common import paths
from ..render import markdown
from .forge import PAGE, Comment, Forge, RefusedError, require


class GitHub(Forge):
    name = "GitHub"
    limit = markdown.LIMIT
    permission = "`pull-requests: write`"

    def __init__(self) -> None:
        needed = ("GITHUB_API_URL", "GITHUB_REPOSITORY", "GITHUB_EVENT_PATH", "GITHUB_TOKEN")
        require("--github", needed, "Run it in GitHub Actions, with a token.")
        event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        places = ("pull_request.number", "workflow_run.pull_requests[0].number")
        number = next(filter(None, (paths.get(event, paths.parse(place)) for place in places)), None)
        headers = {"Authorization": f"Bearer {os.environ['GITHUB_TOKEN']}", "Accept": "application/vnd.github+json"}
        super().__init__(os.environ["GITHUB_API_URL"], headers, number)
        self._issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"

    def post(self, key: str, report: str, is_empty: bool) -> None:
        if summary := os.getenv("GITHUB_STEP_SUMMARY"):
            with Path(summary).open("a", encoding="utf-8") as file:
                file.write(report)
        super().post(key, report, is_empty)

    def _labels(self) -> list[str]:
        return [label["name"] for label in self._pages("labels")]

    def _comments(self, marker: str) -> Iterator[Comment]:
        for comment in self._pages("comments"):
            if comment["body"].startswith(marker):
                author = comment["user"]
                is_ours = author["login"] == self._login if self._login else author["type"] == "Bot"
                yield Comment(comment["id"], comment["body"], is_ours)

    def _write(self, body: str, earlier: Comment | None) -> None:
        if earlier:
            self._call("PATCH", f"{self._issues}/comments/{earlier.id}", {"body": body})
        else:
            self._call("POST", f"{self._issues}/{self._number}/comments", {"body": body})

    @cached_property
    def _login(self) -> str | None:
        """The token of a workflow or an app has no user, and writes as a bot."""
        try:
            return str(self._call("GET", "/user").content["login"])
        except RefusedError as error:
            if error.status != 403:
                raise
            return None

    def _pages(self, things: str) -> Iterator[Any]:
        for page in count(1):
            found = self._call("GET", f"{self._issues}/{self._number}/{things}?per_page={PAGE}&page={page}").content
            yield from found
            if len(found) < PAGE:
                return
