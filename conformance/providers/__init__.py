"""Checks the catalog against real Terraform providers."""
