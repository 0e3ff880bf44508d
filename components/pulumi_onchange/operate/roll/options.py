"""What the flags of `onchange roll` ask for."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta

from ...common.errors import ToolError
from ...common.words import Intent


@dataclass(frozen=True)
class Options:
    intents: Mapping[str, Intent] = field(default_factory=dict)
    is_confirmed: bool = False
    waits: bool = True
    until: float = float("inf")
    """In seconds since the epoch."""
    force: bool = False


def intents_in(words: Sequence[str]) -> dict[str, Intent]:
    """From `--as ASPECT=INTENT`."""
    intents: dict[str, Intent] = {}
    for word in words:
        aspect, _, wanted = word.partition("=")
        if not (intent := Intent.named(wanted)):
            raise ToolError(f"--as {word} is not ASPECT=INTENT, as in image=in_place. Intents: {', '.join(Intent)}.")
        if intents.setdefault(aspect.strip().lower().replace("-", "_"), intent) is not intent:
            raise ToolError(f"--as gives {aspect} two intents. Give one.")
    return intents


def deadline_in(text: str, now: datetime) -> datetime:
    """From `--until`. A time of day is the next one, and a time with no zone is local."""
    with suppress(ValueError):
        if ":" in text[:3]:
            today = datetime.combine(now.date(), time.fromisoformat(text.zfill(5) if text[1:2] == ":" else text))
            return today if today.timestamp() > now.timestamp() else today + timedelta(days=1)
        return datetime.fromisoformat(text.upper())
    raise ToolError(f"--until {text} is not a time. Write it as 06:00, or with its date as 2027-01-31T06:00.")
