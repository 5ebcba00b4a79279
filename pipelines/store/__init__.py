"""The workspace: what is known about inspections, and their cached results."""
