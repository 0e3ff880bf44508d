"""The merge request of the running GitLab CI job."""

import os
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import quote

from .forge import PAGE, Comment, Forge, require


class GitLab(Forge):
    name = "GitLab"
    limit = 1_000_000
    permission = "the `api` scope and at least the Reporter role"

    def __init__(self) -> None:
        advice = "Run it in GitLab CI, with an access token. A job's own token cannot comment."
        require("--gitlab", ("CI_API_V4_URL", "CI_PROJECT_ID", "GITLAB_TOKEN"), advice)
        number = os.getenv("CI_MERGE_REQUEST_IID")
        super().__init__(os.environ["CI_API_V4_URL"], {"PRIVATE-TOKEN": os.environ["GITLAB_TOKEN"]}, number)
        # A fork's pipeline runs in the fork, and its merge request is in the parent.
        project = os.getenv("CI_MERGE_REQUEST_PROJECT_ID") or os.environ["CI_PROJECT_ID"]
        self._request = f"/projects/{quote(project, safe='')}/merge_requests/{number}"

    def _labels(self) -> list[str]:
        return list(self._call("GET", self._request).content["labels"])

    def _comments(self, marker: str) -> Iterator[Comment]:
        page = "1"
        while page:
            notes, headers = self._call("GET", f"{self._request}/notes?sort=asc&per_page={PAGE}&page={page}")
            for note in notes:
                if not note.get("system") and note["body"].startswith(marker):
                    yield Comment(note["id"], note["body"], note["author"]["id"] == self._user)
            # A page can be short and not be the last, because notes that the token may not read are left out.
            page = headers.get("X-Next-Page", str(int(page) + 1) if len(notes) == PAGE else "")

    def _write(self, body: str, earlier: Comment | None) -> None:
        if earlier:
            self._call("PUT", f"{self._request}/notes/{earlier.id}", {"body": body})
        else:
            self._call("POST", f"{self._request}/notes", {"body": body})

    @cached_property
    def _user(self) -> int:
        return int(self._call("GET", "/user").content["id"])
