"""Tells the kinds of file apart, and gives each to its reader."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from . import digest, events, export, parts
from .model import Preview, ReadError, State
from .parts import Json

STDIN = "-"
MAX_BYTES = 1_000_000_000
_CHUNK = 1 << 20
_WANT_PREVIEW = "Make one with `onchange review --save FILE` or `pulumi preview --json`."
_WANT_STATE = "Make one with `pulumi stack export --file FILE`."


def read_preview(source: Path | str) -> Preview:
    """From a file or `-`: a saved preview, `pulumi preview --json`, or events from the CLI or Pulumi Cloud."""
    with reading(name := name_of(source)):
        documents = documents_in(source, _WANT_PREVIEW)
        if len(documents) == 1 and digest.matches(documents[0]):
            return digest.read(documents[0])
        if found := events.found_in(documents):
            return events.read(found)
        raise ReadError(f"{name} is not a preview. {_what_it_is(documents)}{_WANT_PREVIEW}")


def read_state(source: Path | str) -> State:
    """From a file or `-`: `pulumi stack export`, or a backend's checkpoint."""
    with reading(name := name_of(source)):
        documents = documents_in(source, _WANT_STATE)
        if len(documents) == 1 and export.matches(documents[0]):
            return export.read(documents[0])
        raise ReadError(f"{name} is not a stack's state. {_what_it_is(documents)}{_WANT_STATE}")


@contextmanager
def reading(name: str, whose: str = "Pulumi's") -> Iterator[None]:
    """Turns whatever a damaged file makes a reader raise into a message."""
    try:
        yield
    except OSError as error:
        raise ReadError(f"{name} cannot be read: {error.strerror}.") from None
    except MemoryError:
        raise ReadError(f"{name} does not fit in memory. Reading takes about ten times its size.") from None
    except RecursionError:
        raise ReadError(f"{name} is nested too deeply.") from None
    except KeyError as error:
        raise ReadError(f"{name} is not in {whose} format: an entry lacks {error}.") from None
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise ReadError(f"{name} is not in {whose} format: {error}.") from None


def name_of(source: Path | str) -> str:
    return "Standard input" if str(source) == STDIN else str(source)


def documents_in(source: Path | str, advice: str, mask: parts.Mask | None = None) -> list[Json]:
    name, is_stdin = name_of(source), str(source) == STDIN
    too_large = ReadError(f"{name} is over the limit of {MAX_BYTES:,} bytes.")
    if not is_stdin and Path(source).stat().st_size > MAX_BYTES:
        raise too_large
    data = bytearray()
    with nullcontext(sys.stdin.buffer) if is_stdin else Path(source).open("rb") as file:
        while chunk := file.read(_CHUNK):
            data += chunk
            if len(data) > MAX_BYTES:
                raise too_large
    try:
        return list(parts.documents(data.decode(json.detect_encoding(data)), mask))
    except UnicodeDecodeError as error:
        raise ReadError(f"{name} is not Unicode text, at byte {error.start:,}. {advice}") from None
    except json.JSONDecodeError as error:
        where = f"line {error.lineno:,}, column {error.colno:,}"
        raise ReadError(f"{name} is not valid JSON at {where}. It is truncated or has other text. {advice}") from None


def _what_it_is(documents: Sequence[Json]) -> str:
    if not documents:
        return "It is empty. "
    first = documents[0]
    keys = first.keys() if isinstance(first, dict) else set()
    if len(documents) > 1 and (digest.matches(first) or export.matches(first)):
        return f"It holds {len(documents):,} documents, and each needs a file of its own. "
    if export.matches(first):
        return "It is a stack's state, which `onchange audit` reads. "
    if digest.matches(first) or events.found_in(documents):
        return "It is a preview, which `onchange review --preview` reads. "
    if "resourcePlans" in keys:
        return "It is an update plan, which `pulumi up --plan` reads. "
    if "lineage" in keys:
        return "It is a Terraform state, which `onchange migrate` reads. "
    return "It is a Terraform file. " if "terraform_version" in keys else ""
