import json

import pytest


class Operator:
    """The commands, in a project."""

    def __init__(self, project):
        self.project = project

    def changing(self, *words, status=0, **options):
        """Gives what the clouds did."""
        before = len(self.project.journal())
        self.project.run("onchange", *map(str, words), status=status, **options)
        journal = self.project.journal()
        return type(journal)(journal[before:])

    def members(self):
        listed = json.loads(self.project.run("onchange", "status", "--format=json"))["members"]
        return {f"{member['component']}/{member['member']}": member for member in listed}

    def waiting(self):
        return {name: sorted(member["pending"]) for name, member in self.members().items() if member["pending"]}


@pytest.fixture
def operator(project):
    return Operator(project)
