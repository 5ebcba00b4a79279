"""Pictures with the right answer: from the simulator's truth, from labelled real pictures, or from a user's reports."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from pydantic import ValidationError

from models.classes import PictureClass
from models.language.answer import Answer
from models.vision.objects import DEFAULT_THRESHOLD, THRESHOLDS, find_objects
from pipelines.errors import InputError
from pipelines.limits import default_limits
from pipelines.training.pictures.example import MAYBE, Loader, picture_files
from pipelines.training.pictures.sets import open_set
from pipelines.video.frames import Frame, Seen
from pipelines.video.pictures import read_picture
from pipelines.video.scenes import grade

# Mean linear brightness, midway by ratio between the simulator's three lightings.
DARK_BELOW, DIM_BELOW = 0.02, 0.085
RENDERED_SIZE = (512, 384)


@dataclass(frozen=True, eq=False)
class Described:
    picture: np.ndarray
    """uint8 (h, w, 3), RGB."""
    answer: Answer


Example = Callable[[], Described]


def simulated(first_seed: int, count: int) -> list[Example]:
    """A corridor a seed. Two in three are crowded stills, and the third is a moment of a run, as in footage."""
    return [partial(_rendered, seed) for seed in range(first_seed, first_seed + count)]


def elsewhere(path: Path, most: int | None = None) -> list[Example]:
    """A segmenter's set of places that are no cabin, thinned evenly to `most` pictures."""
    loaders = open_set(path)
    kept = np.unique(np.linspace(0, len(loaders) - 1, min(most or len(loaders), len(loaders))).astype(int))
    return [partial(_labelled, loaders[index]) for index in kept]


def reported(folder: Path) -> list[Example]:
    """Pictures that each have their report beside them: `NAME.json` for `NAME.jpg`."""
    pictures = picture_files(folder)
    if not pictures:
        raise InputError(f"{folder} holds no pictures. Give a folder of JPEG or PNG files, each with its report.")
    return [partial(_read, picture, _report_of(picture)) for picture in pictures]


def _read(picture: Path, answer: Answer) -> Described:
    return Described(read_picture(picture), answer)


def _report_of(picture: Path) -> Answer:
    path = picture.with_suffix(".json")
    try:
        return Answer.model_validate(json.loads(path.read_bytes()))
    except OSError as fault:
        raise InputError(f"{picture} has no report: {path.name} cannot be read ({fault.strerror}). Add it.") from fault
    except ValidationError as fault:
        reason = "; ".join(f"{'.'.join(map(str, error['loc']))}: {error['msg']}" for error in fault.errors())
    except ValueError as fault:
        reason = str(fault)
    raise InputError(f"{path} is not a report ({reason}). Write it as docs/scene-reports.md shows.")


def _rendered(seed: int) -> Described:
    from pipelines.simulate.corridor import Cabin, random_frame, random_run, render_frame

    rng = np.random.default_rng([seed, 7])
    if seed % 3:
        frame = random_frame(seed, RENDERED_SIZE)
    else:
        run = random_run(seed)
        frame = render_frame(run, rng.uniform(0, run.seconds), RENDERED_SIZE)
    truth, area = frame.truth, frame.labels.size
    # What is too small for the masks to report is too small for a report.
    shown = [one for one in truth.objects if one.pixels >= THRESHOLDS.get(one.kind, DEFAULT_THRESHOLD).area * area]
    answer = _answer(
        [Seen(one.kind.name.lower(), one.side, one.box, 1.0, one.pixels) for one in shown],
        cabin="unknown" if truth.cabin == Cabin.SEGMENTED_TUNNEL else truth.cabin.value,
        space=truth.space.value,
        lighting=truth.lighting.value,
        people=[one.activity.value for one in shown if one.activity],
    )
    # Footage arrives compressed, which takes away the grain that would otherwise give the lighting away.
    _, packed = cv2.imencode(".jpg", frame.picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 96))])
    return Described(np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR)), answer)


def _labelled(load: Loader) -> Described:
    example = load()
    height, width = example.labels.shape
    labels = np.where(example.labels < MAYBE, example.labels, PictureClass.BACKGROUND).astype(np.uint8)
    objects = [
        Seen(one.kind.name.lower(), "left" if one.box[0] + one.box[2] < width else "right", one.box, 1.0, one.pixels)
        for one in find_objects(labels, np.full_like(labels, 255), (width, height))
    ]
    brightness = np.mean((example.picture[::4, ::4] / 255) ** 2.2)
    answer = _answer(
        objects,
        cabin="unknown",
        space="unknown",
        lighting="dark" if brightness < DARK_BELOW else "dim" if brightness < DIM_BELOW else "bright",
        people=["unknown"] if any(seen.kind == "worker" for seen in objects) else [],
    )
    return Described(example.picture, answer)


def _answer(objects: Sequence[Seen], **fields: Iterable[str]) -> Answer:
    sides = {side: list({seen.kind for seen in objects if seen.side == side}) for side in ("left", "right")}
    level = grade(Frame(0.0, None, tuple(objects)), default_limits()).level.value
    return Answer.model_validate(fields | sides | {"people": list(set(fields["people"])), "level": level})
