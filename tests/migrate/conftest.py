import json

import pytest
from typer.testing import CliRunner

from pulumi_onchange.cli import app


@pytest.fixture
def migrate(tmp_path):
    def run(document, encoding="utf-8", out="new"):
        text = document if isinstance(document, str) else json.dumps(document, indent=1)
        (tmp_path / "old.tfstate").write_text(text, encoding, newline="\r\n")
        out = tmp_path / out
        done = CliRunner().invoke(
            app, ["migrate", str(tmp_path / "old.tfstate"), "--out", str(out)], catch_exceptions=False
        )
        files = {str(file.relative_to(out)): file.read_bytes().decode() for file in out.rglob("*") if file.is_file()}
        return files | {"printed": done.output}

    return run
