"""Records what the repository keeps from real runs: `states` for a release, or the docs' `report`."""

import json
import re
import sys
import tarfile
import tempfile
from io import BytesIO
from pathlib import Path

from rich.console import Console
from rich.text import Text

from pulumi_onchange import __version__

from .workbench import PACK, ROOT, Workbench, examples

EDITS = {
    "bare-metal": [("UBUNTU_22_64", "UBUNTU_24_64")],
    "gce": [("nginx", "apache2")],
    "gke": [("models-v1", "models-v2")],
    "landing-zone": [("bx2-4x16", "bx2-8x32")],
    "slurm": [("rocky-9.5", "rocky-9.6"), ("m1.large", "m1.xlarge")],
}
"""For each example stack, the edits of which a release saves a preview."""
_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_WITH_PATHS = ("sourcePosition", "stackTrace")


def record_states(bench: Workbench) -> None:
    """What later releases are held to: this one's states, saved previews, manual and a sandbox folder."""
    folder = ROOT / "tests" / "release" / "states" / __version__
    # A release's files are the evidence for later releases, so they are never written again.
    if folder.exists():
        raise SystemExit(f"{__version__} is recorded already. Raise the version first.")
    files = {f"Pulumi.{stack}.yaml": (ROOT / "stacks" / f"Pulumi.{stack}.yaml").read_bytes() for stack in EDITS}
    files |= {f"{stack}.json": _deployed(bench, stack) for stack in EDITS}
    files["previews.tar.xz"] = _archive(_previews(bench))
    manual = _manual()
    files["manual.json"] = (json.dumps(manual, indent=1) + "\n").encode()
    with examples() as empty:
        programs = [block["text"] for block in manual if block["language"] == "python"]
        files["sandbox.tar.xz"] = _archive(_sandbox_folder(empty, programs))
    _check_for_paths(files)
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)


def _deployed(bench: Workbench, stack: str) -> bytes:
    bench.run("pulumi", "stack", "init", stack)
    bench.up(stack)
    return _without_paths(bench.run("pulumi", "stack", "export", "--stack", stack))


def _previews(bench: Workbench) -> dict[str, bytes]:
    """Of each stack as it is and as edited, with what this release's review says of it."""
    files = {}
    for stack, edits in EDITS.items():
        for name, its_edits in (("same", []), ("edited", edits)):
            for old, new in its_edits:
                bench.edit(stack, old, new)
            flags = (f"--stack={stack}", f"--policy-pack={PACK}", "--fail-on=delete", "--format=json")
            report = bench.run("onchange", "review", *flags, "--save=saved.json")
            # The flags name the pack, which a user has exported into the project.
            saved = (bench.folder / "saved.json").read_text().replace(str(PACK), "onchange-pack")
            files[f"{stack}.{name}.json"] = _without_paths(saved)
            files[f"{stack}.{name}.report.json"] = report.replace(str(PACK), "onchange-pack").encode()
    return files


def _manual() -> list[dict[str, str]]:
    """Every example and workflow, without the blocks that only show output."""
    workflows = [
        {"page": file.relative_to(ROOT).as_posix(), "language": "workflow", "text": file.read_text()}
        for file in sorted(ROOT.glob("examples/*.yml"))
    ]
    return workflows + [
        {"page": page.relative_to(ROOT).as_posix(), "language": language, "text": text}
        for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
        for language, text in _BLOCK.findall(page.read_text())
        if language != "text"
    ]


def _sandbox_folder(bench: Workbench, programs: list[str]) -> dict[str, bytes]:
    """A project with all the manual's programs, and in `.sandbox` what `onchange sandbox --dir` keeps of its update."""
    project = {"Pulumi.yaml": "name: manual\nruntime: python\n"}
    project["__main__.py"] = "".join(f"exec({program!r}, {{}})\n" for program in programs)
    for name, text in project.items():
        (bench.folder / name).write_text(text)
    for command in (("stack", "init", "dev"), ("up", "--yes", "--skip-preview")):
        bench.run("onchange", "sandbox", "--dir=.sandbox", "--", "pulumi", *command)
    files = {name: text.encode() for name, text in project.items()}
    # The rest is Pulumi's home, history and backups, which are full of paths.
    for pattern in ("cloud.db*", "journal.jsonl", "state/.pulumi/meta.yaml", "state/.pulumi/stacks/*/*.json"):
        for file in bench.folder.glob(f".sandbox/{pattern}"):
            content = _without_paths(file.read_text()) if file.suffix == ".json" else file.read_bytes()
            files[file.relative_to(bench.folder).as_posix()] = content
    return files


def _without_paths(text: str) -> bytes:
    document = json.loads(text, object_hook=lambda it: {key: it[key] for key in it if key not in _WITH_PATHS})
    return (json.dumps(document, indent=1) + "\n").encode()


def _check_for_paths(files: dict[str, bytes]) -> None:
    for path in (ROOT, Path.home(), Path(tempfile.gettempdir()), Path(sys.prefix)):
        for name, content in files.items():
            if f"{path}/".encode() in content:
                raise SystemExit(f"Nothing was recorded, because {name} has a path under {path}.")


def _archive(files: dict[str, bytes]) -> bytes:
    _check_for_paths(files)
    with tarfile.open(fileobj=(packed := BytesIO()), mode="w:xz") as archive:
        for name, content in sorted(files.items()):
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, BytesIO(content))
    return packed.getvalue()


def sample_report(bench: Workbench, style: str) -> str:
    """The review of a new image and a new flavor for the slurm stack."""
    if not (bench.folder / "preview.json").exists():
        bench.run("pulumi", "stack", "init", "slurm")
        bench.edit("slurm", "[compute-0, compute-1, compute-2]", str([f"compute-{n}" for n in range(12)]))
        bench.up("slurm")
        bench.edit("slurm", "rocky-9.5", "rocky-9.6")
        bench.edit("slurm", "m1.large", "m1.xlarge")
        bench.run("onchange", "review", "--policy-pack", PACK, "--save=preview.json", status=1)
    flags = ("--preview=preview.json", f"--format={style}")
    return bench.run("onchange", "review", *flags, status=1, COLUMNS="104", FORCE_COLOR="1")


def record_report(bench: Workbench) -> None:
    console = Console(record=True, width=104)
    console.print(Text.from_ansi(sample_report(bench, "text").rstrip()))
    picture = console.export_svg(title="onchange review")
    start, end = picture.index("@font-face"), picture.index(".terminal-", picture.index("@font-face"))
    (ROOT / "docs" / "review.svg").write_text(picture[:start] + picture[end:])
    print("For docs/tasks/pull-requests.md:", sample_report(bench, "markdown"), sep="\n\n")


if __name__ == "__main__":
    with examples() as workbench:
        {"states": record_states, "report": record_report}[sys.argv[1]](workbench)
