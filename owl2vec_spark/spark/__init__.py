"""Spark sessions, and the steps that run in partitions."""
