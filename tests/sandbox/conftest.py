"""Calls the stand-in providers as the engine would, with no engine."""

from contextlib import closing

import pytest

from pulumi_onchange.catalog import builtin
from pulumi_onchange.common import paths
from pulumi_onchange.sandbox import planning, reading
from pulumi_onchange.sandbox.cloud import Cloud


class Resource:
    """One resource, with the inputs and the state that Pulumi would hold of it."""

    def __init__(self, cloud, token, name, id=None, state=None, inputs=None):
        self.cloud, self.token, self.name, self.stand_in = cloud, token, name, cloud.stand_in(token)
        self.id, self.state, self.inputs = id, state or {}, inputs or {}

    def checked(self, inputs):
        return planning.check(self.stand_in, self.name, self.inputs, inputs, b"seed")

    def changes(self, inputs):
        return planning.diff(self.stand_in, self.state, self.inputs, self.checked(inputs), [])

    def plan(self, inputs):
        changes = self.changes(inputs)
        return {paths.show(c.path): c.effect for c in [*changes, *planning.mirrored(self.stand_in, changes)]}

    def create(self, inputs):
        self.inputs = self.checked(inputs)
        self.id, self.state = self.cloud.create(self.token, self.name, self.inputs)
        return self

    def update(self, inputs):
        news = self.checked(inputs)
        self.state = self.cloud.update(self.token, self.id, self.name, self.state, news, self.changes(inputs))
        self.inputs = news

    def refresh(self):
        self.state = self.cloud.read(self.id, self.state)
        self.inputs = reading.refreshed_inputs(self.stand_in, self.inputs, self.state)

    def imported(self):
        state = self.cloud.read(self.id, {})
        return Resource(
            self.cloud, self.token, self.name, self.id, state, reading.imported_inputs(self.stand_in, state)
        )

    def delete(self):
        self.cloud.delete(self.id, self.name)


@pytest.fixture
def cloud(tmp_path):
    cloud = Cloud(tmp_path, builtin())
    with closing(cloud.store):
        yield cloud


@pytest.fixture
def make(cloud):
    return lambda token, name, inputs: Resource(cloud, token, name).create(inputs)
