"""Scene reports: what a language model says of a frame, corrected by its masks."""
