"""Footage: reading it, and making it playable."""
