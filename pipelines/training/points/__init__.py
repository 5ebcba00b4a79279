"""Training the point networks."""
