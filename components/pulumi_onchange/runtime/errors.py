"""The error for arguments that a component cannot use."""

from collections.abc import Callable, Iterable

import pulumi

from ..common.problems import MAX_SHOWN, Problem


class Nested(str):
    """The subject of a component inside another. It speaks as its parent does, of its parent's arguments."""

    locate: Callable[[str], str]

    def __new__(cls, subject: str, locate: Callable[[str], str]) -> "Nested":
        made = super().__new__(cls, subject)
        made.locate = locate
        return made


class ArgumentError(pulumi.RunError):
    """Bad arguments. Pulumi prints a RunError without a traceback."""

    def __init__(self, subject: str, problems: Iterable[Problem]) -> None:
        if isinstance(subject, Nested):
            problems = [Problem(subject.locate(argument), reason) for argument, reason in problems]
        self.problems = list(dict.fromkeys(problems))
        lines = [f"  - {argument}: {reason}" for argument, reason in self.problems[:MAX_SHOWN]]
        if len(self.problems) > MAX_SHOWN:
            lines.append(f"  - and {len(self.problems) - MAX_SHOWN} more")
        super().__init__("\n".join([f"{subject} cannot use its arguments:", *lines]))
