"""The two levels of the Pulumi CLI."""

RECENT_CLI = "3.260.0"
"""From this version everything works. From 3.125 the basics do, and what needs more is refused."""
