from dataclasses import replace

import pytest

from conformance.providers import catalogued, google
from conformance.providers.probe import Edit, Plan
from conformance.providers.survey import surprises
from pulumi_onchange.catalog.words import Effect

POOL, INSTANCE = "google_container_node_pool", "google_compute_instance"


@pytest.mark.parametrize("kind", google.SAMPLES)
def test_every_plan_agrees_with_the_catalog(google_surveys, kind):
    assert google_surveys[kind].disagreements() == {}


@pytest.mark.parametrize("kind", google.SAMPLES)
def test_no_field_escapes_the_check(google_surveys, kind):
    found = google_surveys[kind]
    assert [name for name, field in found.absent.items() if field.how == "measured"] == []
    if catalogued.resource_type(kind).partial:
        assert found.absent == {}
    else:
        assert found.uncatalogued == []


def test_at_least_280_pool_and_instance_fields_are_changed(google_surveys):
    assert len(google_surveys[POOL].witnessed) + len(google_surveys[INSTANCE].witnessed) >= 280


def test_a_wrong_fact_is_reported_with_what_the_provider_planned(google_surveys):
    found = google_surveys[POOL]
    field, plans = found.witnessed["NodePool.nodeConfig.spot"]
    wrong = {"NodePool.nodeConfig.spot": (replace(field, effect=Effect.ROLL), plans)}
    assert replace(found, witnessed=found.witnessed | wrong).disagreements() == {
        "NodePool.nodeConfig.spot": dict.fromkeys([Edit.CHANGE, Edit.CHANGE_BACK, Edit.UNSET], Plan.REPLACE)
    }


@pytest.mark.parametrize("kind", google.SAMPLES)
def test_every_fact_would_be_reported_if_it_were_wrong(google_surveys, kind):
    for name, (field, plans) in google_surveys[kind].witnessed.items():
        other_effect = Effect.UPDATE if field.effect is Effect.REPLACE else Effect.REPLACE
        assert surprises(replace(field, effect=other_effect), plans), name
        assert surprises(replace(field, dropped="suppressed"), plans), name
        if Edit.UNSET in plans:
            assert surprises(replace(field, sticky=not field.sticky), plans), name
