import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from pulumi_onchange import Effect
from pulumi_onchange.catalog import builtin
from pulumi_onchange.pulumi_io import ReadError, read_preview
from pulumi_onchange.review.render import markdown, text
from pulumi_onchange.review.render.rows import change_rows, deferred_rows
from pulumi_onchange.review.report import Report
from tests.review.steps import preview, review, update, wipe

HOSTILE = st.lists(
    st.sampled_from(["|", "`", "``", "\\", "\n", "<b>", "[a](b)", "@all", "**", "\x1b[2J", "[red]", "é"])
).map("".join)


def render(report):
    return markdown.render([report])


def violation(message, level="mandatory"):
    return {"rule": "rule", "urn": "urn", "level": level, "message": message}


def test_like_members_fold_into_one_row_under_the_verdict():
    held = {
        "urn:pulumi:dev::p::onchange:index:ComputeGroup::g": {f"n{i}": {"image": {"target": "b"}} for i in range(12)}
    }
    report = review(preview(*(wipe(f"node-{i}") for i in range(40)), pending=held))
    assert report.verdict == "40 disks wiped, 12 changes deferred"
    [row], [deferred] = change_rows(report.changes), deferred_rows(report.deferred)
    assert (row.what, row.causes) == ("40 servers rebuilt, disk wiped", ["imageId: image-1 → image-2"])
    assert row.names == ([f"node-{i}" for i in range(40)], 0)
    assert deferred.members == ([f"n{i}" for i in range(12)], 0)


def test_what_the_catalog_lacks_is_unclassified_and_on_a_machine_it_trips_a_gate_on_wipes():
    machine, bucket = update("a", {}, {"newInput": 1}), update("b", {}, {"tags": 1}, token="acme:index:Bucket")
    assert [change.effect for change in review(preview(machine, bucket)).changes] == ["unclassified"] * 2
    tripped = [(step, gate) for step in (machine, bucket) for gate in (Effect.RESTART, Effect.REBUILD, Effect.REPLACE)]
    assert [review(preview(step), gate).exit_status for step, gate in tripped] == [1, 1, 0, 1, 0, 0]


def test_an_acceptance_does_not_waive_a_mandatory_rule_and_an_advisory_fails_nothing():
    blocked = preview(wipe("a"), violations=[violation("no")])
    token = review(blocked, Effect.REBUILD).token
    assert review(blocked, Effect.REBUILD, [token]).exit_status == 1
    assert review(preview(violations=[violation("hm", "advisory")])).exit_status == 0


def test_markdown_fits_at_any_size_and_keeps_the_verdict():
    steps = [wipe("🚀" * 300 + str(i), parent=str(i)) for i in range(3000)]
    held = {f"urn:pulumi:dev::p::t::{i}": {"n": {"image": {"target": "x" * 999}}} for i in range(3000)}
    body = render(review(preview(*steps, violations=[violation("y" * 9999)] * 3000, pending=held), Effect.UPDATE))
    assert len(body.encode()) + 600 < 65_536
    assert body.startswith("### 3,000 policy violations, 3,000 disks wiped, 3,000 changes deferred")
    assert body.count("more rows are left out") == 3


@given(HOSTILE, HOSTILE)
def test_names_and_values_stay_text(name, value):
    report = review(preview(wipe(f"a{name}", f"b{value}"), violations=[violation(f"c{value}")]))
    blocks = MarkdownIt("commonmark").enable("table").parse(render(report))
    inline = [token for block in blocks for token in block.children or ()]
    assert sum(block.type == "td_open" for block in blocks) == 6
    assert {token.content for token in inline if token.type == "html_inline"} <= {"<br>"}
    assert not [
        token for token in inline if token.type == "link_open" or (token.type == "text" and "@" in token.content)
    ]
    screen = io.StringIO()
    text.show(report, Console(file=screen, width=2000, color_system=None))
    assert "\x1b" not in screen.getvalue()
    assert ("[red]" in screen.getvalue()) == ("[red]" in name + value)


@pytest.mark.parametrize(
    "content",
    ["", "{}", "[]", '{"steps": [', "[" * 100_000, json.dumps({"steps": []}), json.dumps(preview({"op": "update"}))],
    ids=range(7),
)
def test_a_file_that_is_no_whole_preview_is_never_no_changes(tmp_path, content):
    (tmp_path / "saved.json").write_text(content)
    with pytest.raises(ReadError):
        Report.of(read_preview(tmp_path / "saved.json"), builtin())


def test_the_digest_of_a_deferred_secret_stays_out_of_a_comment():
    members = {f"n{i}": {"user_data": {"current": f"sha1:{i}abc", "target": "sha1:def"}} for i in range(2)}
    body = render(review(preview(pending={"urn:pulumi:dev::p::t::g": members})))
    assert (body.count("(hidden) → (hidden)"), "sha1" in body) == (1, False)
