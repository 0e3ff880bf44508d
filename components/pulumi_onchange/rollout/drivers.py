"""What it takes to look after a member, and how that is done with the operator's own commands."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from ..common.words import Effect
from . import processes
from .processes import Context, RolloutError

SURVEY_SECONDS = 60
"""How long a member that was found up is believed to be, and the most that asking it may take."""
_SURVEYED_AT_ONCE = 16
_MAX_SHOWN = 1_000_000


class Health(Enum):
    """Where drivers disagree, the one that comes first here counts."""

    ROLLING = auto()
    """Drained by `onchange roll`, which alone puts it back in service."""
    SET_ASIDE = auto()
    """Out of service because someone wants it so."""
    DRAINED = auto()
    """By an update that stopped."""
    UNKNOWN = auto()
    """It could not be asked."""
    DOWN = auto()
    UP = auto()


@dataclass
class Host:
    member: str
    hostname: str
    address: str
    say: Callable[[str], None]
    """Shows what the member is waiting for."""
    last_output: str = ""
    is_busy: bool = False
    """Whether its drain has found work to wait for."""
    busy_after_seconds: float = 5
    """A drain command that takes longer is taken to have found some."""
    was_set_aside: bool | None = None
    """Before we first drained it. None where that is not known."""
    component: str = ""
    """Where messages do not tell it otherwise."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """What else its commands are told, such as its zone."""

    @property
    def label(self) -> str:
        return f"{self.component}/{self.member}" if self.component else self.member

    @property
    def quoted_output(self) -> str:
        """For the end of an error."""
        return f" The last output was:\n{self.last_output}" if self.last_output else ""

    def keep(self, output: str) -> None:
        """All or nothing: a secret is masked only where it stands whole, with its spaces and line ends."""
        # A try that a timeout cuts off has often said nothing yet, and the one before it tells more.
        if output.strip():
            is_short = len(output) <= _MAX_SHOWN
            self.last_output = output if is_short else f"({len(output):,} characters, which are too many to show)"


class DrainDriver:
    """The defaults suit a driver that has nothing to do or to tell."""

    @property
    def drains(self) -> bool:
        return False

    @property
    def checks(self) -> bool:
        """Whether it finds out that a member is ready."""
        return False

    async def drain(self, host: Host, effect: Effect) -> None:
        """Returns once the member can be disturbed."""

    async def restore(self, host: Host, effect: Effect) -> bool:
        """One try at putting it back into service."""
        return True

    async def health(self, host: Host) -> Health:
        """Changes nothing."""
        return Health.UP

    async def was_left_drained(self, host: Host) -> bool:
        """Whether an earlier run drained it, and this one is to put it back in service."""
        return False

    async def awaited(self, host: Host) -> str | None:
        """What a drain would have to wait for, where that can be told without draining."""
        return None

    async def busy_until(self, host: Host) -> str:
        """Text that sorts the members by when their work ends. It is empty for one that is not known to have any."""
        return ""


@dataclass(frozen=True)
class Commands(DrainDriver):
    drain_command: Sequence[str] = ()
    ready_command: Sequence[str] = ()
    context: Context = field(default_factory=Context)
    _surveyed: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_SURVEYED_AT_ONCE))

    @property
    def drains(self) -> bool:
        return bool(self.drain_command)

    @property
    def checks(self) -> bool:
        return bool(self.ready_command)

    async def drain(self, host: Host, effect: Effect) -> None:
        if not self.drain_command:
            return
        host.say("waits for its drain command")
        slow = asyncio.get_running_loop().call_later(host.busy_after_seconds, setattr, host, "is_busy", True)
        try:
            status = await self._run(self.drain_command, host, effect)
        finally:
            slow.cancel()
        if status:
            raise RolloutError(f"its drain command failed with exit status {status}, and its machine was not touched")

    async def restore(self, host: Host, effect: Effect) -> bool:
        if self.ready_command:
            host.say("waits for its ready command to pass")
        return not self.ready_command or await self._run(self.ready_command, host, effect) == 0

    async def health(self, host: Host) -> Health:
        if not self.ready_command:
            return Health.UP
        try:
            async with self._surveyed, asyncio.timeout(SURVEY_SECONDS):
                return Health.DOWN if await self._run(self.ready_command, host, Effect.NONE) else Health.UP
        except TimeoutError:
            return Health.DOWN

    async def _run(self, words: Sequence[str], host: Host, effect: Effect) -> int:
        told = {
            **host.variables,
            "ONCHANGE_MEMBER": host.member,
            "ONCHANGE_HOSTNAME": host.hostname,
            "ONCHANGE_ADDRESS": host.address,
            "ONCHANGE_EFFECT": str(effect),
        }
        return await processes.run(words, self.context, told, host.keep)
