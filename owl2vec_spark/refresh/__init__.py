"""Scheduled refreshes: what changed in a release, and whether it is fit to publish."""
