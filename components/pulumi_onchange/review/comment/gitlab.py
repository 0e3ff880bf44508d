"""The merge request of the running GitLab CI job."""

import os
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import quote

from .client import Client
from .forge import Comment, Forge, Labelling, require

_DEVELOPER = 30
_ADVICE = (
    "Run it in GitLab CI, with an access token. A job's own token cannot comment. A fork's pipeline has none of the "
    "parent's variables, so for a fork's merge request, run the pipeline in the parent project."
)


class GitLab(Forge):
    limit = 1_000_000
    writer = "at least the Developer role"

    def __init__(self, is_merged: bool = False) -> None:
        commit = ("CI_COMMIT_SHA", "CI_COMMIT_BRANCH") if is_merged else ()
        require("--gitlab", ("CI_API_V4_URL", "CI_PROJECT_ID", "GITLAB_TOKEN", *commit), _ADVICE)
        headers, needed = (
            {"PRIVATE-TOKEN": os.environ["GITLAB_TOKEN"]},
            "the `api` scope and at least the Reporter role",
        )
        self._api = Client("GitLab", os.environ["CI_API_V4_URL"], headers, needed)
        self.job_url = os.getenv("CI_JOB_URL", "")
        # A fork's pipeline runs in the fork, and its merge request is in the parent.
        project = os.getenv("CI_MERGE_REQUEST_PROJECT_ID") or os.environ["CI_PROJECT_ID"]
        self._project = f"/projects/{quote(project, safe='')}"
        number = self._merged() if is_merged else os.getenv("CI_MERGE_REQUEST_IID")
        super().__init__(number)
        self._request = f"{self._project}/merge_requests/{number}"

    def _merged(self) -> object:
        """The answer can also have open requests, and those that took the commit to another branch."""
        commit = f"{self._project}/repository/commits/{quote(os.environ['CI_COMMIT_SHA'], safe='')}"
        ours = (
            one
            for one in self._api.pages(f"{commit}/merge_requests")
            if one["target_branch"] == os.environ["CI_COMMIT_BRANCH"]
        )
        # The push can start the pipeline while its request is still locked for the merge.
        return max((one["iid"] for one in ours if one["state"] in ("merged", "locked")), default=None)

    def _labels(self) -> list[str]:
        return list(self._api.call("GET", self._request)["labels"])

    def _labellings(self) -> Iterator[Labelling]:
        for event in self._api.pages(f"{self._request}/resource_label_events"):
            # A label that was deleted since is null.
            if event["action"] == "add" and event["label"]:
                user = event["user"] or {}
                yield Labelling(event["id"], event["label"]["name"], user.get("username", ""), str(user.get("id", "")))

    def _can_write(self, user: str) -> bool:
        member = self._api.find(f"{self._project}/members/all/{quote(user, safe='')}")
        return bool(member) and member["access_level"] >= _DEVELOPER

    def _comments(self, marker: str) -> Iterator[Comment]:
        for note in self._api.pages(f"{self._request}/notes", "sort=asc"):
            if not note.get("system") and note["body"].startswith(marker):
                yield Comment(note["id"], note["body"], note["author"]["id"] == self._user)

    def _write(self, body: str, earlier: Comment | None) -> None:
        if earlier:
            self._api.call("PUT", f"{self._request}/notes/{earlier.id}", {"body": body})
        else:
            self._api.call("POST", f"{self._request}/notes", {"body": body})

    @cached_property
    def _user(self) -> int:
        return int(self._api.call("GET", "/user")["id"])
