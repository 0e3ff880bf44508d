"""Shows how a roll is going: a line for each event, and on a terminal a live table of who waits for what."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from ...review.render.rows import LONG_TEXT, printable
from ...rollout.controller import RolledMember

_MAX_ROWS = 20


class Display:
    def __init__(self) -> None:
        self.last_said: dict[str, str] = {}
        """By member."""

    def say(self, member: str, what: str) -> bool:
        """Whether that is news."""
        is_news = self.last_said.get(member) != what
        if is_news:
            self.last_said[member] = what
            print(f"{datetime.now():%Y-%m-%d %H:%M:%S}", printable(f"{member} {what}", LONG_TEXT), flush=True)
        return is_news

    @contextmanager
    def live(self, members: Sequence[RolledMember]) -> Iterator[None]:
        if not sys.stdout.isatty():
            yield
            return
        with Live(console=Console(), get_renderable=lambda: self._table(members), refresh_per_second=1, transient=True):
            yield

    def _table(self, members: Sequence[RolledMember]) -> RenderableType:
        waiting = [one.member.host.label for one in members if not one.is_done]
        active = [name for name in waiting if name in self.last_said]
        table = Table.grid(padding=(0, 2))
        for name in active[:_MAX_ROWS]:
            table.add_row(Text(printable(name), "cyan"), Text(printable(self.last_said[name])))
        done, queued = len(members) - len(waiting), len(waiting) - len(active)
        return Group(
            Text(f"{done:,} of {len(members):,} done, {len(active):,} under way, {queued:,} to come", "bold"), table
        )
