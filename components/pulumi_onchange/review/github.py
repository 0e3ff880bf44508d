"""Keeps one comment for each stack on a pull request, and writes the job summary."""

import json
import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from ..catalog import paths
from ..errors import ToolError

_ACCEPT_LABEL = "onchange:accept:"
_PAGE = 100


class GitHub:
    """The pull request of the running job, found from the variables that GitHub Actions sets."""

    def __init__(self) -> None:
        needed = ("GITHUB_API_URL", "GITHUB_REPOSITORY", "GITHUB_EVENT_PATH", "GITHUB_TOKEN")
        if missing := [name for name in needed if not os.getenv(name)]:
            raise ToolError(f"--github needs {', '.join(missing)}. Run it in GitHub Actions, with a token.")
        self._issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
        event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        self._number = paths.get(event, ("pull_request", "number")) or paths.get(
            event, ("workflow_run", "pull_requests", 0, "number")
        )

    def accepted(self) -> list[str]:
        """The labels as they are now, so that running a job again sees a new one."""
        labels = (label["name"] for label in self._pages("labels")) if self._number else ()
        return [label.removeprefix(_ACCEPT_LABEL) for label in labels if label.startswith(_ACCEPT_LABEL)]

    def post(self, key: str, body: str, is_empty: bool) -> None:
        """An empty plan clears an earlier comment, and never starts one."""
        if summary := os.getenv("GITHUB_STEP_SUMMARY"):
            with Path(summary).open("a", encoding="utf-8") as file:
                file.write(body)
        if not self._number:
            return
        marker = f"<!-- onchange {quote(key)[:500]} -->\n"
        ours = (c for c in self._pages("comments") if c["body"].startswith(marker) and self._wrote(c))
        earlier, content = next(ours, None), {"body": marker + body}
        if earlier and earlier["body"] != content["body"]:
            self._call("PATCH", f"{self._issues}/comments/{earlier['id']}", content)
        elif not earlier and not is_empty:
            self._call("POST", f"{self._issues}/{self._number}/comments", content)

    def _wrote(self, comment: dict[str, Any]) -> bool:
        # The token of a workflow or an app has no user, and writes as a bot.
        me = self._call("GET", "/user", refusal_is_none=True)
        return bool(comment["user"]["login"] == me["login"] if me else comment["user"]["type"] == "Bot")

    def _pages(self, things: str) -> Iterator[dict[str, Any]]:
        for page in count(1):
            found = self._call("GET", f"{self._issues}/{self._number}/{things}?per_page={_PAGE}&page={page}")
            yield from found
            if len(found) < _PAGE:
                return

    def _call(self, method: str, path: str, content: Any = None, refusal_is_none: bool = False) -> Any:
        headers = {
            "Authorization": f"Bearer {os.environ['GITHUB_TOKEN']}",
            "Accept": "application/vnd.github+json",
            "Content-Type": "application/json",
        }
        data = json.dumps(content).encode() if content else None
        try:
            with urlopen(
                Request(os.environ["GITHUB_API_URL"] + path, data, headers, method=method), timeout=60
            ) as reply:
                return json.load(reply)
        except HTTPError as error:
            if refusal_is_none and error.code == 403:
                return None
            fix = "The token needs `pull-requests: write`." if error.code in (401, 403, 404) else "Run the job again."
            raise ToolError(f"GitHub answered {error.code} to {method} {path}. {fix}") from None
        except OSError as error:
            raise ToolError(f"GitHub could not be reached: {error}") from None
