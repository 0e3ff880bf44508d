"""What the catalog's other types and its lists cost a small program, in processor time. Each pair runs back to back."""

import compileall
import json
import os
import resource
import shutil
from pathlib import Path
from statistics import median

from .timing import PAIRS
from .workbench import PACK, ROOT, Workbench, examples

_STACK = "gce"


def _package(folder: Path, whole: bool) -> Path:
    """A compiled copy, as an installed package is."""
    copy = shutil.copytree(ROOT / "components" / "pulumi_onchange", folder / "pulumi_onchange")
    for file in (copy / "catalog").glob("data/*/*.json"):
        document = json.loads(file.read_bytes())
        if not whole and (document.get("stays_raw") or "types" not in document):
            file.unlink()
    compileall.compile_dir(copy, quiet=1)
    return folder


def _seconds(bench: Workbench, package: Path, *command: str | Path) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    bench.run(*command, PYTHONPATH=os.pathsep.join([str(package), bench.sandbox.env.get("PYTHONPATH", "")]))
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    with examples() as bench:
        packages = [_package(bench.folder.parent / f"package-{whole}", whole) for whole in (True, False)]
        saved = bench.folder / "preview.json"
        bench.run("pulumi", "stack", "init", _STACK)
        bench.run("onchange", "review", "--save", saved)
        commands: dict[str, list[str | Path]] = {
            "Preview under the pack": ["pulumi", "preview", "--policy-pack", PACK],
            "Review": ["onchange", "review"],
            "Review of a saved preview": ["onchange", "review", "--preview", saved],
        }
        print("| Work | Whole catalog | Components' types only | Ratio |\n|---|---|---|---|")
        for work, command in commands.items():
            pairs = [[_seconds(bench, package, *command) for package in packages] for _ in range(PAIRS)]
            whole, part = (median(side) for side in zip(*pairs, strict=True))
            print(f"| {work} | {whole:.2f} s | {part:.2f} s | {median(a / b for a, b in pairs):.2f} |", flush=True)


if __name__ == "__main__":
    main()
