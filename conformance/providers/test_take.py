import json

from conformance.providers import layout, sdk
from conformance.providers.take import take
from pulumi_onchange.catalog import builtin
from pulumi_onchange.common import paths

VOLUME = "aws:ebs/volume:Volume"


def test_an_empty_entry_is_filled_from_the_provider_and_a_second_run_changes_nothing(aws_surveys):
    entry, evidence = {"kind": "volume", "noun": "volume"}, aws_surveys["aws_ebs_volume"].evidence
    assert "Volume.size plans an update: read what that does." in list(
        take(VOLUME, entry, evidence, sdk.inputs(VOLUME))
    )
    assert entry["fields"]["snapshotId"] == {"effect": "replace", "how": "measured", "sticky": True}
    assert set(map(paths.parse, entry["fields"])) == set(builtin()[VOLUME].fields)
    written = layout.text(entry)
    assert list(take(VOLUME, entry, evidence, sdk.inputs(VOLUME))) == []
    assert json.loads(written) == entry


def test_a_wrong_fact_is_corrected_and_what_was_read_in_the_source_is_kept(aws_surveys):
    fields = {
        "encrypted": {"effect": "update", "how": "read", "note": "Kept."},
        "type": {"effect": "restart", "how": "read"},
    }
    entry = {"kind": "volume", "noun": "volume", "fields": fields}
    list(take(VOLUME, entry, aws_surveys["aws_ebs_volume"].evidence, sdk.inputs(VOLUME)))
    assert fields["encrypted"] == {"effect": "replace", "how": "measured", "sticky": True, "note": "Kept."}
    assert fields["type"] == {"effect": "restart", "how": "read", "sticky": True}
