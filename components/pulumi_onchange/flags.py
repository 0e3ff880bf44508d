"""What every command checks of its flags, because the parser would quietly drop a value."""

from collections.abc import Sequence
from copy import copy
from typing import Any

from typer.core import TyperCommand, TyperOption

from .common.errors import ToolError


class StrictCommand(TyperCommand):
    """Refuses two values for a flag that takes one, and an empty value, which an unset variable in a script gives."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # The parser keeps only a flag's last value, so a twin whose flags are all repeatable reads them first.
        twin = copy(self)
        twin.params = [copy(param) for param in self.params]
        single = [one for one in twin.params if isinstance(one, TyperOption) and not (one.multiple or one.is_flag)]
        for option in single:
            option.multiple = True
        given = twin.make_parser(ctx).parse_args(list(args))[0]
        for option in single:
            values = set(given.get(str(option.name), ()))
            if len(values) > 1:
                raise ToolError(f"{option.opts[0]} is given more than once, with different values. Give one.")
            if "" in values:
                raise ToolError(f"{option.opts[0]} is empty. Give it a value, or leave it out.")
        return super().parse_args(ctx, args)


def check_pulumi_flags(flags: Sequence[str], stack: str | None, refresh: bool) -> None:
    """Those after `--` come last, so they would override ours."""
    for flag in flags:
        if flag.startswith(("--cwd", "-C")):
            raise ToolError(f"{flag} cannot follow --. Run the command in that folder, so that its settings apply.")
        if stack and flag.startswith(("--stack", "-s")):
            raise ToolError("--stack is given both before and after --. Give it once.")
        if refresh and flag.startswith(("--refresh=", "-r=")):
            raise ToolError("--refresh is given both before and after --. Give it once.")
