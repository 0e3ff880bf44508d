"""What Google's real provider sends for each update of a node pool or an instance, against the catalog."""

from dataclasses import replace

from conformance.providers.google_calls import Done
from conformance.providers.probe import Edit
from pulumi_onchange.common.words import Effect

_NO_CALL = dict.fromkeys((Edit.CHANGE, Edit.CHANGE_BACK, Edit.SET, Edit.UNSET), Done.UNSENT)
# Where the catalog knowingly says more than the provider does.
MILDER = {
    # Only the edit to TERMINATED stops the instance.
    "Instance.desiredStatus": {Edit.CHANGE_BACK: Done.SENT, Edit.SET: Done.SENT, Edit.UNSET: Done.UNSENT},
    # These are settings of the provider. They take effect without a call.
    "Instance.allowStoppingForUpdate": _NO_CALL,
    "Instance.deletionPolicy": _NO_CALL,
    "NodePool.deletionPolicy": _NO_CALL,
}


def changed(calls):
    return {path: calls.survey.facts.fields[path] for path, edit in calls.applied if edit is Edit.CHANGE}


def test_every_update_restarts_is_sent_or_is_never_sent_as_the_catalog_says(calls):
    assert {name: edits for name, edits in calls.disagreements().items() if edits != MILDER.get(name)} == {}


def test_every_input_that_changes_in_place_is_applied(calls):
    in_place = (Effect.NONE, Effect.UPDATE, Effect.RESTART, Effect.ROLL)
    fields = {path: calls.survey.facts.fields[path] for path in calls.survey.witnessed}
    assert set(changed(calls)) == {
        path for path, field in fields.items() if field.effect in in_place and field.dropped != "suppressed"
    }


def test_all_that_a_call_shows_is_called_measured_and_no_roll_is(calls):
    assert [path for path, it in changed(calls).items() if (it.how == "measured") == (it.effect is Effect.ROLL)] == []


def test_every_fact_would_be_reported_if_it_were_wrong(calls):
    facts = calls.survey.facts
    wrongs = {
        Done.UNSENT: (Effect.NONE, "unsent"),
        Done.SENT: (Effect.UPDATE, None),
        Done.RESTART: (Effect.RESTART, None),
    }
    for path, field in changed(calls).items():
        done = calls.applied[path, Edit.CHANGE].done
        if done is Done.FAILURE:
            continue
        for effect, dropped in (wrong for said, wrong in wrongs.items() if said is not done):
            fields = {**facts.fields, path: replace(field, effect=effect, dropped=dropped)}
            survey = replace(calls.survey, facts=replace(facts, fields=fields))
            assert replace(calls, survey=survey).foreseen(path, Edit.CHANGE) is not done, path
