"""A pull request or a merge request, whichever service hosts it: its one lasting comment, and who accepted what."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, NamedTuple
from urllib.parse import quote

from ...common.errors import ToolError
from ..render import markdown
from ..render.rows import printable
from ..render.sentences import ACCEPT_LABEL
from ..report import Report


class Comment(NamedTuple):
    id: int
    body: str
    is_ours: bool


class Labelling(NamedTuple):
    """Someone added a label."""

    id: int
    """A later one has a higher id."""
    label: str
    name: str
    user: str
    """As the API's paths have the user. Empty for an account that is gone."""


class Forge(ABC):
    limit: ClassVar[int]
    """The characters that a comment can have."""
    writer: ClassVar[str]
    """What a user needs in order to accept."""
    job_url: str

    def __init__(self, number: object) -> None:
        """With no `number`, the job belongs to no request, and there is nothing to comment on."""
        self._number = number
        self._remarks: list[str] = []

    @abstractmethod
    def _labels(self) -> list[str]: ...

    @abstractmethod
    def _labellings(self) -> Iterator[Labelling]: ...

    @abstractmethod
    def _can_write(self, user: str) -> bool: ...

    @abstractmethod
    def _comments(self, marker: str) -> Iterator[Comment]:
        """Those that start with the marker."""

    @abstractmethod
    def _write(self, body: str, earlier: Comment | None) -> None: ...

    def judged(self, report: Report) -> Report:
        """Accepted, if its label is there now and was added by someone with write access.

        Both services let people add labels who cannot push.
        """
        wanted = ACCEPT_LABEL + report.token
        if not (report.gate_tripped and self._number and wanted in map(str.lower, self._labels())):
            return report
        last = max((one for one in self._history if one.label.lower() == wanted), default=None)
        if last and last.user and self._can_write(last.user):
            return replace(report, gate=replace(report.gate, accepted=[report.token], accepted_by=last.name))
        who = f"{markdown.code(last.name)} added it" if last and last.user else "it is not known who added it"
        remark = f"The label does not count: {who}. Someone with {self.writer} must remove it and add it again."
        print(f"warning: {printable(remark, 500)}", file=sys.stderr)
        self._remarks.append(remark)
        return report

    def post(self, key: str, report: str, is_empty: bool) -> None:
        """An empty plan clears an earlier comment, and never starts one."""
        if not self._number:
            print("The job belongs to no pull request or merge request, so there is no comment.", file=sys.stderr)
            return
        marker = f"<!-- onchange {quote(key)[:500]} -->\n"
        body = "\n".join([marker + report, *self._remarks[:1]])
        earlier = next((comment for comment in self._comments(marker) if comment.is_ours), None)
        if earlier.body.strip() != body.strip() if earlier else not is_empty:
            self._write(body, earlier)

    @cached_property
    def _history(self) -> list[Labelling]:
        return list(self._labellings())


def require(flag: str, variables: tuple[str, ...], advice: str) -> None:
    if missing := [name for name in variables if not os.getenv(name)]:
        raise ToolError(f"{flag} needs {', '.join(missing)}. {advice}")
