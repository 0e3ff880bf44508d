"""What AWS's real provider asks of the cloud first, when it applies an update."""

import pytest

from conformance.providers import aws
from conformance.providers.plugin import running
from conformance.providers.probe import Edit, Plan, Prober
from pulumi_onchange.common.words import Effect


@pytest.fixture(scope="module")
def first_requests(aws_surveys):
    with running(aws.PROVIDER) as plugin:

        def ask(kind, path):
            resource, change = plugin.resource(kind), aws_surveys[kind].witnessed[path][Edit.CHANGE]
            return resource.first_requests(Prober(resource, aws.SAMPLES[kind]).state(change.before), change.after)

        yield ask


def test_an_instance_is_stopped_for_the_fields_that_restart_it_and_no_others(aws_surveys, first_requests):
    survey = aws_surveys["aws_instance"]
    updates = [path for path, trials in survey.witnessed.items() if trials[Edit.CHANGE].plan is Plan.UPDATE]
    stopping = {path for path in updates if "StopInstances" in first_requests("aws_instance", path)}
    assert ("instanceType",) in stopping
    assert stopping == {path for path, field in survey.facts.fields.items() if field.effect is Effect.RESTART}


def test_what_is_measured_to_be_local_or_unsent_is_followed_only_by_a_read(aws_surveys, first_requests):
    requests = {
        (kind, path): first_requests(kind, path)
        for kind, survey in aws_surveys.items()
        for path, field in survey.facts.fields.items()
        if field.how == "measured" and field.dropped in ("local", "unsent")
    }
    assert len(requests) > 15
    assert {
        key for key, sent in requests.items() if not all(one.startswith(("Describe", "GET")) for one in sent)
    } == set()
