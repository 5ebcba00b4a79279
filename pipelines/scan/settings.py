"""What a user can tell the scan analysis. Any change here means measuring again."""

from dataclasses import dataclass
from typing import Literal

from pipelines.scan.designs import RingDesign

Units = Literal["m", "cm", "mm", "ft", "us-ft"]
UpAxis = Literal["z", "y"]
Labels = Literal["both", "network", "geometry"]
"""Who labels the points: the two networks with the measured joints, MFPNet alone, or geometry alone."""
Point = tuple[float, float, float]
"""In the input's own coordinates, so that it is the same place whichever way the scan is measured and numbered."""

# An edit is about the joint that lies this near it. No ring or segment is as narrow.
SAME_JOINT_M = 0.12
# Two of the widest rings that are built. One surface does not follow more.
WIDEST_RING_M = 5.0


@dataclass(frozen=True)
class JointEdit:
    """The joint at `remove` is not there, and one runs through `add`. With both, it is the same joint, moved.

    `towards` is a second point on an added intra-ring joint. Without it, the joint's skew comes from the wall.
    """

    kind: Literal["inter", "intra"]
    remove: Point | None = None
    add: Point | None = None
    towards: Point | None = None


@dataclass(frozen=True)
class ScanSettings:
    """`units` None takes them from the file, else metres. `design` None chooses a shipped one or infers it.

    `up` None takes z, and refuses a tunnel that then lies on its side.
    """

    reverse: bool = False
    design: RingDesign | None = None
    units: Units | None = None
    up: UpAxis | None = None
    joints: tuple[JointEdit, ...] = ()
    labels: Labels = "both"
