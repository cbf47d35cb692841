"""Runs and stores: their folders, records and locks."""
