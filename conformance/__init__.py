"""Checks against real outside programs, run by `make conformance`."""
