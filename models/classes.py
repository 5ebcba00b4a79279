"""Class lists shared by the models, the simulator and the analysis."""

from enum import IntEnum


class PointClass(IntEnum):
    """Point classes, with the ids of the STSD data set. The track bed counts as lining."""

    LINING = 0
    RAIL = 1
    POWER_TRACK = 2
    WALKWAY = 3
    PIPE = 4
    CABLE = 5
    ATTACHMENT = 6
    PERSON = 7
    BIG_BOLT_HOLE = 8
    SMALL_BOLT_HOLE = 9
    SIGNAL_LINE = 10
    JOINT = 11


WALL_CLASSES = (PointClass.LINING, PointClass.BIG_BOLT_HOLE, PointClass.SMALL_BOLT_HOLE, PointClass.JOINT)
"""Everything else is a fitting."""


class PictureClass(IntEnum):
    """Picture classes: the corridor paper's fifteen, then three that its scene rules need."""

    BACKGROUND = 0
    WORKER = 1
    BOX = 2
    RAT = 3
    PRESSURE_GAUGE = 4
    FLAME = 5
    ROAD_PIT = 6
    SHOVEL = 7
    ROAD_CONE = 8
    GAS_DETECTOR = 9
    CAMERA = 10
    DISTRIBUTION_BOX = 11
    SAFETY_INDICATOR = 12
    WARNING_POST = 13
    CONSTRUCTION_FENCE = 14
    SEEPAGE = 15
    DEBRIS = 16
    FIRE_EQUIPMENT = 17


PAPER_PICTURE_CLASSES = tuple(PictureClass)[:15]
"""The classes that the paper's mIoU is taken over."""
