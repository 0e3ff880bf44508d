"""Posts a report on a pull request, and reads the labels that accept it. docs/tasks/pull-requests.md has the flow."""

from typing import TYPE_CHECKING

from ...common.errors import ToolError

if TYPE_CHECKING:
    from .forge import Forge


def forge_for(github: bool, gitlab: bool, is_merged: bool = False) -> "Forge":
    """With `is_merged`, a job that a push started belongs to the request that its commit came from."""
    if github == gitlab:
        raise ToolError("Give --github or --gitlab, and not both." if github else "Give --github or --gitlab.")
    from .github import GitHub
    from .gitlab import GitLab

    return GitHub(is_merged) if github else GitLab(is_merged)
