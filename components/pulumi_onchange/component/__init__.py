"""What every component shares on the way from its arguments to a checked spec. Nothing in here knows a cloud."""
