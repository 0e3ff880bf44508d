"""Slurm node groups on OpenStack."""
