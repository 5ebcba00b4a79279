"""Whether a picture shows enough for "none detected" to mean anything."""

import cv2
import numpy as np

from pipelines.video.frames import Unknown

# Cells this large average away the noise of a capped lens at full gain.
GRID = (40, 30)
# Left out at each end, so that a camera's burnt-in clock or one lamp does not make a black picture usable.
OUTLYING_PERCENT = 5
# Levels out of 255. The darkest real frames that still show a scene, those of LOL, span three times this.
LEAST_CONTRAST = 4.0
# Video's black is 16, and is often decoded as such.
BLACK_BELOW = 24.0
# With nine cells in ten above this, the sensor is saturated nearly everywhere.
WHITE_ABOVE = 235.0


def unusable(picture: np.ndarray) -> Unknown | None:
    """The reason, for a uint8 RGB picture. A dark one with any structure in it is usable."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    cells = cv2.resize(grey, GRID, interpolation=cv2.INTER_AREA)
    low, tenth, high = np.percentile(cells, (OUTLYING_PERCENT, 10, 100 - OUTLYING_PERCENT))
    if tenth > WHITE_ABOVE:
        return Unknown.WASHED_OUT
    if high - low < LEAST_CONTRAST:
        return Unknown.BLACK if high < BLACK_BELOW else Unknown.BLANK
    return None
