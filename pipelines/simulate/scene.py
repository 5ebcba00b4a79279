"""A whole tunnel, ready for rays."""

from dataclasses import dataclass

from pipelines.simulate import fittings, other_styles, track
from pipelines.simulate.alignment import Alignment, build_alignment
from pipelines.simulate.lining import Lining, build_lining
from pipelines.simulate.site import Site, survey_site
from pipelines.simulate.solids import Solids, file_solids
from pipelines.simulate.spec import TunnelSpec

STRUCTURE = (track.bed, fittings.bands)
CLUTTER = (
    *(track.rails, track.power_track, track.walkway, track.people),
    *(fittings.cable_racks, fittings.pipes, fittings.signal_lines, fittings.equipment, fittings.lamps),
)
OTHER_STYLES = {
    track.bed: other_styles.flat_bed,
    track.rails: other_styles.bar_rails,
    track.power_track: other_styles.bare_power_track,
    track.walkway: other_styles.ledge,
    fittings.cable_racks: other_styles.loose_cables,
    fittings.pipes: other_styles.loose_pipes,
    fittings.signal_lines: other_styles.loose_signal_lines,
}
# In a varied tunnel, the chance of each part being in its other style.
OTHER_SHARE = 0.65


@dataclass(frozen=True)
class Scene:
    spec: TunnelSpec
    alignment: Alignment
    lining: Lining
    site: Site
    solids: Solids


def build_scene(spec: TunnelSpec) -> Scene:
    alignment = build_alignment(spec)
    lining = build_lining(spec, alignment)
    site = survey_site(spec, lining)
    builders = [*STRUCTURE, *(CLUTTER if spec.clutter > 0 else ())]
    if spec.varied:
        rng = spec.rng("styles")
        builders = [OTHER_STYLES.get(build, build) if rng.random() < OTHER_SHARE else build for build in builders]
    groups = [group for build in builders for group in build(site)]
    return Scene(spec, alignment, lining, site, file_solids(groups, spec.length_m))
