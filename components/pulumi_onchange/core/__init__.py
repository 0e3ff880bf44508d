"""The one mechanism behind every component. Nothing in here knows a cloud."""
