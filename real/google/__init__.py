"""Scenarios on the real Google provider. Google's API is a stand-in."""
