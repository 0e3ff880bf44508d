"""`onchange migrate`."""

import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..common.errors import ToolError

_MAX_SHOWN = 10


def migrate(
    file: Annotated[Path, Argument(help="A Terraform or OpenTofu state, or a Pulumi export. `-` is standard input.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the project.")],
) -> None:
    """Write a Pulumi project that takes over the machines of a state. It changes neither the state nor the cloud."""
    from .. import catalog
    from ..pulumi_io.files import name_of, reading
    from ..review.wording import counted
    from . import drafts, sources
    from .handover import Handover
    from .program import Program
    from .selection import gather

    if out.is_symlink() or (out.exists() and (not out.is_dir() or any(out.iterdir()))):
        raise ToolError(f"{out} already exists and will not be overwritten. Pass a new folder to --out.")
    source_state, project = sources.read(file, catalog.builtin()), drafts.label(out.resolve().name)
    with reading(name_of(file), "a state's"):
        selection = gather(source_state, project)
    program = Program()
    program.write(selection.drafts)
    handover = Handover(selection, program)
    warnings = list(handover.worth_a_warning())
    left = [f"  - {line}" for line in warnings[:_MAX_SHOWN]] + ["  - and more"] * (len(warnings) > _MAX_SHOWN)
    if not selection.drafts:
        raise ToolError("\n".join([f"{name_of(file)} has no machine that a component can take over.", *left]))
    _write(out, {"Pulumi.yaml": f'name: "{project}"\nruntime: python\n', **program.files, **handover.files()})
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in Counter(draft.kind for draft in selection.drafts).items())
    print(f"Wrote {out}, which takes over {counted(len(handover.taken), 'resource')} with {kinds}.")
    print(f"Left behind: {len(handover.left):,}.", *left, sep="\n")
    if program.secrets:
        print(f"Secrets that were not copied: {len(program.secrets):,}.")
    print(f"Read {out / 'MIGRATION.md'} next.")


def _write(out: Path, files: Mapping[str, str]) -> None:
    """The folder gets its files only once they are all whole."""
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        for name, text in files.items():
            Path(scratch, name).parent.mkdir(exist_ok=True)
            Path(scratch, name).write_bytes(text.encode(errors="replace"))
        for entry in Path(scratch).iterdir():
            entry.rename(out / entry.name)
