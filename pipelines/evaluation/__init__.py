"""Scores against known truth."""
