"""Small ROS bags for tests."""

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

START_NS = 1_700_000_000 * 10**9
FORMS = ("ros1", "db3", "mcap")


class Messages:
    """Makes the standard messages of ROS 1 or ROS 2."""

    def __init__(self, ros1):
        self.ros1 = ros1
        self.store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)

    def make(self, name, *values):
        return self.store.types[name.replace("/", "/msg/")](*values)

    def header(self, time_ns):
        stamp = self.make("builtin_interfaces/Time", *divmod(time_ns, 10**9))
        return self.make("std_msgs/Header", *[0] * self.ros1, stamp, "robot")

    def image(self, time_ns, stored, encoding, padding=0):
        """`stored` is the array as the encoding has it."""
        rows = np.ascontiguousarray(stored).reshape(len(stored), -1).view(np.uint8)
        data, big = np.pad(rows, ((0, 0), (0, padding)), constant_values=255), stored.dtype.byteorder == ">"
        size = stored.shape[:2]
        return self.make("sensor_msgs/Image", self.header(time_ns), *size, encoding, big, data.shape[1], data.ravel())

    def compressed(self, time_ns, stored, text="rgb8; jpeg compressed bgr8"):
        content = cv2.imencode(".png" if "png" in text else ".jpg", stored)[1].ravel()
        return self.make("sensor_msgs/CompressedImage", self.header(time_ns), text, content)

    def odometry(self, time_ns, x, y=0.0):
        still = self.make("geometry_msgs/Vector3", 0.0, 0.0, 0.0)
        place = self.make("geometry_msgs/Point", x, y, 0.0)
        pose = self.make("geometry_msgs/Pose", place, self.make("geometry_msgs/Quaternion", 0.0, 0.0, 0.0, 1.0))
        twist = self.make("geometry_msgs/Twist", still, still)
        pose = self.make("geometry_msgs/PoseWithCovariance", pose, np.zeros(36))
        twist = self.make("geometry_msgs/TwistWithCovariance", twist, np.zeros(36))
        return self.make("nav_msgs/Odometry", self.header(time_ns), "base", pose, twist)


def write_bag(path, form, rows, compression=None, late_s=0.0):
    """`rows` are (time_s, topic, a method of Messages, its values...). The recorder receives each `late_s` later."""
    messages = Messages(form == "ros1")
    if messages.ros1:
        writer = rosbag1.Writer(path := path.with_suffix(".bag"))
        writer.chunk_threshold = 1 << 15
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        plugin = rosbag2.StoragePlugin["MCAP" if form == "mcap" else "SQLITE3"]
        writer = rosbag2.Writer(path, version=8, storage_plugin=plugin)
        if compression:
            writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    serialise, links = messages.store.serialize_ros1 if messages.ros1 else messages.store.serialize_cdr, {}
    with writer:
        for time_s, topic, kind, *values in sorted(rows, key=lambda row: row[0]):
            time_ns = START_NS + round(time_s * 1e9)
            message = getattr(messages, kind)(time_ns, *values)
            if topic not in links:
                links[topic] = writer.add_connection(topic, message.__msgtype__, typestore=messages.store)
            writer.write(links[topic], time_ns + round(late_s * 1e9), serialise(message, message.__msgtype__))
    return path


def filming(pictures, topic="/camera/image_raw", fps=10):
    return [(number / fps, topic, "image", picture, "rgb8") for number, picture in enumerate(pictures)]


def driving(seconds, speed_m_per_s=0.5, topic="/odom"):
    """Straight, at an angle to both axes, from somewhere that is not the origin."""
    times_s = np.arange(0.03, seconds, 0.05)
    return [(t, topic, "odometry", 40 - 0.6 * speed_m_per_s * t, 7 + 0.8 * speed_m_per_s * t) for t in times_s]
