"""Writes option paths so that the CLI and the provider read them as they are meant."""

from ..catalog.intents import Options
from ..common import paths

AFTER_FAILED_CREATE = "#initerror"
"""In `replaceOnChanges`, this replaces a resource whose last operation failed part of the way through."""


def ignore_changes(options: Options) -> list[str]:
    """The bridge matches an ignore path as text against its own bare spelling, so a key is given both ways."""
    quoted = [_quoted(path) for path in options.ignore if _quoted(path) != path]
    return [*options.ignore_changes, *quoted]


def replace_on_changes(options: Options) -> list[str]:
    return list(map(_quoted, options.replace))


def _quoted(path: str) -> str:
    return paths.portable(paths.parse(path))
