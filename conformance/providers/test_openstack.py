import pytest

from conformance.providers import openstack
from conformance.providers.openstack_versions import DIFFERENCES


def departures(found):
    return found.disagreements() | dict.fromkeys(found.absent)


@pytest.mark.parametrize("kind", openstack.SAMPLES)
def test_only_the_version_explains_a_departure_from_the_catalog(openstack_surveys, kind):
    found = departures(openstack_surveys[kind])
    assert {name: planned for name, planned in found.items() if name not in DIFFERENCES} == {}


def test_no_difference_in_version_is_stale(openstack_surveys):
    found = {name: plans for each in openstack_surveys.values() for name, plans in departures(each).items()}
    listed = {name: difference.planned for name, difference in DIFFERENCES.items()}
    assert {name: planned for name, planned in found.items() if name in listed} == listed
