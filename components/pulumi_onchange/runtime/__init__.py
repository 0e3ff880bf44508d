"""Carries a plan out. The only code that touches the Pulumi SDK's resources, Outputs and hooks."""
