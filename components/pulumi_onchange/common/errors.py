"""The command line's error."""


class ToolError(Exception):
    """A command cannot do what it was asked. The message says why, and what to do."""
