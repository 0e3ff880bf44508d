"""Decides when each member may change."""
