"""Keeps a rehearsal from damaging the stack files that real stacks use."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

_SALT = re.compile(rb"^encryptionsalt:.*\n", re.MULTILINE)
_ENCRYPTION = re.compile(rb"^(?:encryptionsalt|secretsprovider|encryptedkey):[ \t]*(\S+)", re.MULTILINE)
_SECRET = re.compile(rb"(?<![\w:-])secure:")


@contextmanager
def kept(project: Path) -> Iterator[None]:
    """Pulumi ties a stack's file to the sandbox's passphrase, and deletes it with the stack."""
    before = _read(project)
    try:
        yield
    finally:
        after = _read(project)
        for file in (file for file in before | after if file.parent.exists()):
            if (text := _mended(file, before.get(file, b""), after.get(file))) != after.get(file):
                file.write_bytes(text)


def _read(project: Path) -> dict[Path, bytes]:
    return {file: file.read_bytes() for depth in ("", "*/") for file in project.glob(f"{depth}Pulumi.*.y*ml")}


def _mended(file: Path, old: bytes, new: bytes | None) -> bytes:
    if new is None:
        return old
    if set(_ENCRYPTION.findall(old)) == set(_ENCRYPTION.findall(new)):
        return new
    if _ENCRYPTION.search(old) or _SECRET.search(old):
        print(f"warning: {file.name} was restored, since the sandbox changed its secrets settings.", file=sys.stderr)
        return old
    if _SECRET.search(new):
        return new
    unsalted = _SALT.sub(b"", new)
    # Pulumi also reorders the keys when it writes the file.
    return old if yaml.safe_load(unsalted) == yaml.safe_load(old) else unsalted
