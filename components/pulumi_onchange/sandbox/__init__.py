"""The real Pulumi engine against stand-in clouds. Nothing in here knows about our components."""
