import pytest

from conformance.providers import aws, google, google_calls, openstack
from conformance.providers.survey import survey


def surveyed(cloud):
    surveys = survey(cloud.PROVIDER, cloud.SAMPLES)
    print(f"\nterraform-provider-{cloud.PROVIDER.name} {cloud.PROVIDER.version}")
    for kind, found in surveys.items():
        print(f"  {kind}: {found.summary()}")
    return surveys


@pytest.fixture(scope="package")
def aws_surveys():
    return surveyed(aws)


@pytest.fixture(scope="package")
def google_surveys():
    return surveyed(google)


@pytest.fixture(scope="package", params=["google_container_node_pool", "google_compute_instance"])
def calls(request, google_surveys):
    measured = google_calls.measure(request.param, google_surveys[request.param])
    print(f"\n  {request.param}: {measured.summary()}")
    return measured


@pytest.fixture(scope="package")
def openstack_surveys():
    return surveyed(openstack)
