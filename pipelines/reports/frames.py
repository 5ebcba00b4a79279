"""The picture behind a video hazard."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw

from pipelines.inspection import Inspection
from pipelines.video.stills import still

LARGEST_PX = (960, 720)


def boxed_frame(inspection: Inspection, number: int, kind: str, time_s: float) -> bytes:
    """As JPEG: the raw frame of input `number`, with a box round each hazard of this class."""
    (footage,) = (it for it in inspection.footage if it.source.number == number)
    picture = Image.fromarray(still(footage.source, time_s))
    found = footage.frames[int(np.abs(footage.times_s - time_s).argmin())].frame
    scale, thick = picture.width / (found.size or picture.size)[0], max(picture.width // 250, 1)
    for box in (np.multiply(seen.box, scale) for seen in found.objects if seen.kind == kind):
        # White within black shows on a flame and in the dark.
        for colour, out in (("black", 2 * thick), ("white", thick)):
            ImageDraw.Draw(picture).rectangle((box + out * np.array([-1, -1, 1, 1])).tolist(), None, colour, thick)
    picture.thumbnail(LARGEST_PX)
    picture.save(file := BytesIO(), "JPEG", quality=88)
    return file.getvalue()
