"""Footage: reading it, finding hazards in it, and making it playable."""
