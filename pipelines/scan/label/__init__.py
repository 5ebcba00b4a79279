"""A class for every point: gather the points into nodes, let the networks judge those, and carry the labels back."""
