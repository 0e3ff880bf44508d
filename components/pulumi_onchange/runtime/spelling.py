"""Writes option paths so that every CLI and provider reads them as they are meant."""

from ..catalog.intents import Options
from ..common import paths
from . import engine

AFTER_FAILED_CREATE = "#initerror"
"""In `replaceOnChanges`, this replaces a resource whose last operation failed part of the way through."""


def ignore_changes(options: Options) -> list[str]:
    """The bridge matches an ignore path as text against its own bare spelling, which one CLI release refuses."""
    quoted = [_quoted(path) for path in options.ignore if _quoted(path) != path]
    if quoted and engine.current().refuses_bare_keys:
        return [_quoted(path) if path in options.ignore else path for path in options.ignore_changes]
    return [*options.ignore_changes, *quoted]


def replace_on_changes(options: Options) -> list[str]:
    quoted = list(map(_quoted, options.replace))
    return quoted if quoted != list(options.replace) and engine.current().refuses_bare_keys else list(options.replace)


def _quoted(path: str) -> str:
    return paths.portable(paths.parse(path))
