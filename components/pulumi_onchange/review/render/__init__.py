"""Writes a report for a terminal, a comment or a program."""
