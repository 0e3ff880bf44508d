"""`make demo`, and the Go that builds its CLI."""

import re
import subprocess
import sys

import pytest

from pulumi_onchange.common.errors import ToolError
from real import toolchain
from tests.samples import ROOT


def test_the_demo_shows_a_blocked_wipe_a_deferred_image_and_a_roll_that_passes_a_busy_node():
    done = subprocess.run([sys.executable, "-m", "tools.demo"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    review, deferred, passing, following, after = re.split(r"^\$ onchange .*", done.stdout, flags=re.MULTILINE)[1:]
    assert "1 disk wiped" in review
    assert "Blocked: 1 change" in review
    assert "deferred image, rocky-9.5 → rocky-9.6: compute-0, compute-1, compute-2" in deferred
    assert "compute-0 waits for Slurm job" in passing
    assert sorted(re.findall(r"(compute-\d) is ready", passing)) == ["compute-1", "compute-2"]
    assert re.findall(r"(compute-\d) is ready", following) == ["compute-0"]
    assert "4 members: 4 up to date" in after


@pytest.mark.parametrize(
    ("on_path", "used"), [("1.26.10", "own"), ("1.27", "own"), ("1.26.3", "fetched"), (None, "fetched")]
)
def test_go_is_fetched_only_where_path_has_none_that_satisfies_the_module(tmp_path, monkeypatch, on_path, used):
    def stand_in(name, version):
        go = tmp_path / name / "bin" / "go"
        go.parent.mkdir(parents=True)
        build = f'echo {name} "$GOTOOLCHAIN" "$CGO_ENABLED" > "$5"'
        go.write_text(f'#!/bin/sh\nif [ "$1" = version ]; then echo go version go{version} a/b; else {build}; fi\n')
        go.chmod(0o755)
        return tmp_path / name

    (tmp_path / "go.mod").write_text("module tiny\n\ngo 1.26.8\n")
    monkeypatch.setenv("ONCHANGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("CGO_ENABLED", "1")
    monkeypatch.setenv("GOTOOLCHAIN", "auto")
    monkeypatch.setenv("PATH", str(stand_in("own", on_path) / "bin" if on_path else tmp_path))
    monkeypatch.setattr(toolchain, "conda_prefix", lambda go, _: stand_in("fetched", go.removeprefix("go>=")))
    built = toolchain.go_program("tiny", tmp_path)
    assert built.read_text().split() == [used, "auto", "1" if used == "own" else "0"]


def test_a_go_that_conda_forge_lacks_is_asked_for_by_its_version(tmp_path, monkeypatch):
    (tmp_path / "go.mod").write_text("module tiny\n\ngo 1.999\n")
    monkeypatch.setenv("ONCHANGE_CACHE", str(tmp_path / "cache"))
    with pytest.raises(ToolError, match=r"needs Go 1\.999 or newer on PATH\. conda-forge has no go>=1\.999"):
        toolchain.go_program("tiny", tmp_path)
