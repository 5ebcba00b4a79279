"""Drawing a whole scan's wall: its level first, then each slab's pixels without the fittings."""

from pathlib import Path

import numpy as np

from pipelines.scan.crew import Crew
from pipelines.scan.grid import Grid
from pipelines.scan.label.labelling import Judged, labelled_blocks
from pipelines.scan.level import flat_cells, wall_level
from pipelines.scan.sections import Sections
from pipelines.scan.slabs import Slabs
from pipelines.scan.views import write_wall_tile
from pipelines.scan.wall import Wall, draw_slab, shade_scatter

# Assumed where no part of a scan is dense enough to show its own noise.
USUAL_NOISE_MM, USUAL_SHADE_NOISE = 2.0, 0.1
LEAST_SHADE_NOISE = 0.002


def draw_wall(
    slabs: Slabs, sections: Sections, judged: Judged | None, has_intensity: bool, views: Path, crew: Crew
) -> Wall:
    grid = Grid(sections.radius_m)
    cells = crew.share(0, 0.25).each("cells", lambda slab: flat_cells(slabs, slab, sections, grid), len(slabs))
    noise_mm = _usual([own.noise_mm for own in cells], USUAL_NOISE_MM)

    def draw(slab: int) -> float:
        level = wall_level(cells, slab, sections, grid, noise_mm)
        planes = draw_slab(slabs, slab, level, labelled_blocks(slabs, slab, level, grid, judged), grid)
        write_wall_tile(views / "wall", slab, planes, sections, grid, has_intensity)
        return shade_scatter(planes)

    scatters = list(crew.share(0.25, 0.75).each("wall", draw, len(slabs)))
    shade_noise = max(_usual(scatters, USUAL_SHADE_NOISE), LEAST_SHADE_NOISE) if has_intensity else 0.0
    return Wall(slabs.folder, grid, len(slabs), noise_mm, shade_noise)


def _usual(values: list[float], otherwise: float) -> float:
    known = [value for value in values if np.isfinite(value)]
    return float(np.median(known)) if known else otherwise
