"""Choosing a bag's cameras and its odometry."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from pipelines.errors import InputError
from pipelines.video.bags.bag import Bag, Reading, listed
from pipelines.video.bags.images import COMPRESSED, RAW, encoding_of, is_depth, picture_of
from pipelines.video.bags.storage import Topic

ODOMETRY = "nav_msgs/msg/Odometry"
USABLE_TYPES = (RAW, COMPRESSED, ODOMETRY)
# Each is decoded once to choose between them. A rig of a dozen cameras publishes about fifty.
MOST_IMAGE_TOPICS = 200
# Messages tried before a topic is given up: a camera's first frames may be empty.
TRIES = 10
# Levels out of 255 between red and blue. JPEG leaves less than this in a grey picture.
GREY_WITHIN = 2


@dataclass(frozen=True)
class Camera:
    """An image topic, as its first picture shows it. `fault` says why it cannot be analysed."""

    topic: Topic
    encoding: str
    fault: str | None
    colour: bool = False
    pixels: int = 0


def named(topic: Topic, names: Collection[str]) -> bool:
    return topic.name.strip("/") in {name.strip().strip("/") for name in names}


def cameras_of(bag: Bag) -> list[Camera]:
    """Every image topic, the likeliest view of the tunnel first."""
    topics = {topic for topic in bag.counts if topic.type in (RAW, COMPRESSED)}
    if len(topics) > MOST_IMAGE_TOPICS:
        raise InputError(
            f"{bag.path.name} has {len(topics):,} image topics, and the limit is {MOST_IMAGE_TOPICS}. "
            "Filter it down to the camera and the odometry."
        )
    found = {topic: Camera(topic, "", "none of its messages can be read") for topic in topics}
    tries = {topic: min(TRIES, bag.counts[topic]) for topic in topics}
    for message in bag.messages(topics):
        if message and tries[message.topic]:
            found[message.topic] = camera = _camera(bag, bag.read(message))
            tries[message.topic] = tries[message.topic] - 1 if camera.fault else 0
            if not any(tries.values()):
                break
    most = max((bag.counts[topic] for topic in topics if not found[topic].fault), default=0)

    def rank(camera: Camera) -> tuple:
        name = camera.topic.name
        # A snapshot now and then does not cover a run, however fine it is.
        steady = bag.counts[camera.topic] >= most / 10
        backwards = "rear" in name or "back" in name
        return bool(camera.fault), not steady, not camera.colour, backwards, "front" not in name, -camera.pixels, name

    return sorted(found.values(), key=rank)


def choose_cameras(bag: Bag, names: Sequence[str]) -> tuple[list[Camera], list[Camera]]:
    """Those named or else the likeliest, and the usable ones that are then left out."""
    cameras = cameras_of(bag)
    if not cameras:
        raise InputError(
            f"{bag.path.name} holds no pictures: none of its topics ({listed(sorted(it.name for it in bag.counts))}) "
            "is a sensor_msgs Image or CompressedImage. Give the bag that holds the camera."
        )
    usable = [camera for camera in cameras if not camera.fault]
    chosen = [camera for camera in cameras if named(camera.topic, names)] or cameras[:1]
    for camera in chosen:
        if camera.fault:
            remedy = f"Give --topic with one of {listed([it.topic.name for it in usable])}."
            raise InputError(
                f"{bag.path.name}: {listed([camera.topic.name])} cannot be analysed: {camera.fault}. "
                + (remedy if usable else "Record a camera as rgb8, bgr8, mono8, JPEG or PNG.")
            )
    return chosen, [camera for camera in usable if camera not in chosen]


def choose_odometry(bag: Bag, names: Sequence[str]) -> Topic | None:
    """The one named, else a filtered one, since that has fused the others, else the one with the shortest name."""
    return min(
        (topic for topic in bag.counts if topic.type == ODOMETRY),
        key=lambda topic: (not named(topic, names), "filtered" not in topic.name, len(topic.name), topic.name),
        default=None,
    )


def _camera(bag: Bag, reading: Reading) -> Camera:
    if reading.value is None:
        return Camera(reading.topic, "", "its messages are damaged")
    encoding = encoding_of(reading.value)
    if is_depth(reading.value):
        return Camera(reading.topic, encoding, f"it holds depths ({encoding}), not pictures")
    picture = picture_of(reading.value, bag.path.name)
    if picture is None:
        return Camera(reading.topic, encoding, f"no frame could be decoded from it, which is in {encoding}")
    # A colour camera's first frame may be black, so its encoding counts too.
    coloured = any(word in encoding.lower() for word in ("rgb", "bgr", "bayer", "yu", "nv"))
    coloured = coloured or np.ptp(picture[::8, ::8], axis=2).mean() > GREY_WITHIN
    return Camera(reading.topic, encoding, None, bool(coloured), picture.shape[0] * picture.shape[1])
