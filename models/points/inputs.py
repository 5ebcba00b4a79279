"""What the point networks take and give. Importing this loads no network."""

FEATURES = (
    *("flat", "tile_is_flat", "fullness", "count", "spread_along", "spread_round", "spread_out"),
    *("lean_along_round", "lean_along_out", "lean_round_out", "height", "spread_height"),
    *("over_tile", "over_column", "over_ring", "offset", "offset_wide", "tolerance", "run"),
    *("right", "up", "aside", "over_floor", "near_floor", "size"),
    *("has_intensity", "shade", "shade_near", "spread_shade"),
)
"""MFPNet's, for each node. `pipelines.scan.label.features` defines them."""
OFFSET_FEATURES = 7
"""The filter's: three coordinates, the same scaled to 0..1, and last the offset from the fitted section."""
SLOPES = 5
"""Besides a score for each class, MFPNet gives its slope by so many traits of the points within a node."""
