"""What changed between inspections of one tunnel."""
