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
