"""Stand-ins for the APIs of GitHub and GitLab, with their documented paging, roles and limits."""

import json
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

BOT, PERSON = 1, 2
SHA = "c0ffee"


class Request:
    """Number 7, which was merged into main as the commit SHA. `roles` has the role of each member, by name."""

    def __init__(self):
        self.comments, self.labels, self.events, self.roles, self.writes = [], [], [], {}, 0

    def label(self, name, by, role):
        self.labels = [*{*self.labels, name}]
        self.roles[by] = role
        self.events.append(self.labelled(name, by) | {"id": len(self.events)})

    def answer(self, method, target, body, url):
        path, query = unquote(urlsplit(target).path), dict(parse_qsl(urlsplit(target).query))
        if method != "GET":
            return self.write(method, path, json.loads(body)["body"])
        status, found = self.read(path, query)
        if not isinstance(found, list):
            return status, found
        page, size = int(query.get("page", 1)), min(int(query.get("per_page", 20)), 100)
        link = ("Link", f'<{url}{path}?{urlencode(query | {"page": page + 1})}>; rel="next"')
        visible = [one for one in found[(page - 1) * size : page * size] if not one.get("internal")]
        return status, visible, *([link] if page * size < len(found) else [])


class PullRequest(Request):
    writer, triager = "write", "read"
    is_read_only = False

    def add(self, body, kind="User"):
        self.comments.append({"id": len(self.comments), "body": body, "user": {"login": kind, "type": kind}})

    def labelled(self, name, by):
        return {"event": "labeled", "label": {"name": name}, "actor": by and {"login": by}}

    def read(self, path, query):
        if path == "/user":
            return 403, {}
        pulls = [
            {"number": number, "merged_at": merged, "base": {"ref": branch}}
            for number, merged, branch in ((9, None, "main"), (8, "2031", "release"), (7, "2030", "main"))
        ]
        found = {
            "issues/7/comments": self.comments,
            "issues/7/labels": [{"name": name} for name in self.labels],
            "issues/7/events": [{"id": -1, "event": "subscribed", "actor": None}] * 120 + self.events,
            f"commits/{SHA}/pulls": pulls,
            "commits/pushed/pulls": [],
            **{f"collaborators/{name}/permission": {"permission": role} for name, role in self.roles.items() if role},
        }.get(path.removeprefix("/repos/o/r/"))
        return (404, {}) if found is None else (200, found)

    def write(self, method, path, text):
        if self.is_read_only or len(text) > 65_536:
            return 403 if self.is_read_only else 422, {}
        self.writes += 1
        if (method, path) == ("POST", "/repos/o/r/issues/7/comments"):
            self.add(text, "Bot")
        else:
            self.comments[int(path.removeprefix("/repos/o/r/issues/comments/"))]["body"] = text
        return 200, {}


class MergeRequest(Request):
    writer, triager = 30, 20
    path = "/api/v4/projects/12/merge_requests/7"
    limited = 0

    def add(self, body, author=PERSON, internal=False):
        note = {"id": len(self.comments), "body": body.strip(), "author": {"id": author}, "internal": internal}
        self.comments.append(note)

    def labelled(self, name, by):
        return {"action": "add", "label": {"name": name}, "user": by and {"id": self._id(by), "username": by}}

    def _id(self, name):
        return 100 + list(self.roles).index(name)

    def read(self, path, query):
        requests = [
            {"iid": number, "state": state, "target_branch": branch}
            for number, state, branch in ((9, "opened", "main"), (8, "merged", "release"), (7, "merged", "main"))
        ]
        deleted = {"id": -1, "action": "add", "label": None, "user": None}
        found = {
            "/api/v4/user": {"id": BOT},
            "merge_requests/7": {"labels": self.labels},
            "merge_requests/7/notes": self.comments if query.get("sort") == "asc" else self.comments[::-1],
            "merge_requests/7/resource_label_events": [deleted] * 120 + self.events[::-1],
            f"repository/commits/{SHA}/merge_requests": requests,
            "repository/commits/pushed/merge_requests": [],
            **{f"members/all/{self._id(name)}": {"access_level": role} for name, role in self.roles.items() if role},
        }.get(path.removeprefix("/api/v4/projects/12/"))
        return (404, {}) if found is None else (200, found)

    def write(self, method, path, text):
        if self.limited:
            self.limited -= 1
            return 429, {}, ("Retry-After", "0")
        if len(text) > 1_000_000:
            return 400, {}
        self.writes += 1
        if (method, path) == ("POST", f"{self.path}/notes"):
            self.add(text, BOT)
            return 201, {}
        note = self.comments[int(path.removeprefix(f"{self.path}/notes/"))]
        if method != "PUT" or note["author"]["id"] != BOT:
            return 403, {}
        note["body"] = text.strip()
        return 200, {}


def job(request, url, folder, is_merged=False):
    """The variables of a job that the request started, or else the push of its merge."""
    if isinstance(request, MergeRequest):
        own = {"CI_PROJECT_ID": "99", "CI_MERGE_REQUEST_PROJECT_ID": "12", "CI_MERGE_REQUEST_IID": "7"}
        if is_merged:
            own = {"CI_PROJECT_ID": "12", "CI_COMMIT_SHA": SHA, "CI_COMMIT_BRANCH": "main"}
        return own | {"CI_API_V4_URL": f"{url}/api/v4", "GITLAB_TOKEN": "token", "CI_JOB_URL": f"{url}/job"}
    head = {"repo": {"id": 2 if request.is_read_only else 1}}
    event = {} if is_merged else {"pull_request": {"number": 7, "head": head, "base": {"repo": {"id": 1}}}}
    (folder / "event.json").write_text(json.dumps(event))
    own = {"API_URL": url, "SERVER_URL": url, "REPOSITORY": "o/r", "EVENT_PATH": str(folder / "event.json")}
    own |= {"STEP_SUMMARY": str(folder / "summary.md"), "TOKEN": "token", "RUN_ID": "1"}
    return {f"GITHUB_{name}": value for name, value in (own | {"SHA": SHA, "REF_NAME": "main"}).items()}
