"""The catalog of AWS, Google and OpenStack, against what their real providers plan."""

from dataclasses import replace

import pytest

from conformance.providers import aws, google, openstack
from conformance.providers.catalogued import resource_types
from conformance.providers.probe import Edit, Plan
from conformance.providers.survey import Survey, is_witness
from pulumi_onchange.catalog import builtin
from pulumi_onchange.common.words import Effect

KINDS = [*aws.SAMPLES, *google.SAMPLES, *openstack.SAMPLES]


@pytest.fixture(params=KINDS)
def surveys(request):
    """One for each of Pulumi's names for the type."""
    found = request.getfixturevalue(f"{request.param.partition('_')[0]}_surveys")[request.param]
    return [Survey(facts, found.evidence) for facts in resource_types(request.param)]


def with_field(survey, path, **wrong):
    fields = {**survey.facts.fields, path: replace(survey.facts.fields[path], **wrong)}
    return replace(survey, facts=replace(survey.facts, fields=fields, cases=()))


def test_every_described_type_is_surveyed():
    """But for one that is `like` another, whose facts are only read."""
    described = (facts for token, facts in builtin().items() if token.startswith(("aws:", "gcp:", "openstack:")))
    assert {facts.terraform for facts in described if not facts.like} == set(KINDS)


def test_every_plan_agrees_with_the_catalog(surveys):
    for survey in surveys:
        assert survey.disagreements() == {}


def test_no_field_escapes_the_check(surveys):
    for survey in surveys:
        assert survey.unwitnessed == []
        assert not (survey.absent if survey.facts.partial else survey.uncatalogued)


def test_every_fact_would_be_reported_if_it_were_wrong(surveys):
    survey = surveys[0]
    for path, trials in survey.witnessed.items():
        field = survey.facts.fields[path]
        if not is_witness(trials):
            continue
        other_effect = Effect.UPDATE if field.effect is Effect.REPLACE else Effect.REPLACE
        assert with_field(survey, path, effect=other_effect, dropped=None).surprises(path), path
        if field.dropped != "suppressed":
            assert with_field(survey, path, effect=Effect.NONE, dropped="suppressed").surprises(path), path
            if Edit.UNSET in trials and trials[Edit.UNSET].plan is not Plan.REFUSED:
                assert with_field(survey, path, sticky=not field.sticky).surprises(path), path


def test_every_measured_case_that_changes_a_plan_is_needed(surveys):
    survey = surveys[0]
    for case in survey.facts.cases:
        if case.how == "measured" and case.effect:
            others = [other for other in survey.facts.cases if other is not case]
            assert replace(survey, facts=replace(survey.facts, cases=others)).disagreements(), case


def test_a_wrong_fact_is_reported_with_what_the_provider_planned(google_surveys):
    wrong = with_field(google_surveys["google_container_node_pool"], ("nodeConfig", "spot"), effect=Effect.ROLL)
    edits = [Edit.CHANGE, Edit.CHANGE_BACK, Edit.SET, Edit.UNSET]
    assert wrong.disagreements() == {"NodePool.nodeConfig.spot": dict.fromkeys(edits, Plan.REPLACE)}
