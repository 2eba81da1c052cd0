"""ROS messages to this project's types. Messages from `rosbags` and from `rclpy` have the same fields."""

import math
import struct
from typing import Any

import cv2
import numpy as np

from uav_core import pictures
from uav_core.arrays import Array, objects
from uav_core.camera import Camera
from uav_core.detections import MAX_BOXES, UNKNOWN_CLASS, Detections
from uav_core.errors import InputError
from uav_core.frames import Frame
from uav_core.poses import NS, Pose
from uav_core.sortie import Fix

# Sample type, channels, and the conversion to BGR. OpenCV names a Bayer pattern by its second row.
_ENCODINGS: dict[str, tuple[str, int, int | None]] = {
    "mono8": ("u1", 1, None),
    "8UC1": ("u1", 1, None),
    "mono16": ("u2", 1, None),
    "16UC1": ("u2", 1, None),
    "32FC1": ("f4", 1, None),
    "bgr8": ("u1", 3, None),
    "8UC3": ("u1", 3, None),
    "bgra8": ("u1", 4, None),
    "rgb8": ("u1", 3, cv2.COLOR_RGB2BGR),
    "rgba8": ("u1", 4, cv2.COLOR_RGBA2BGR),
    "yuv422": ("u1", 2, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": ("u1", 2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": ("u1", 2, cv2.COLOR_YUV2BGR_YUY2),
    "yuyv": ("u1", 2, cv2.COLOR_YUV2BGR_YUY2),
    "bayer_rggb8": ("u1", 1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr8": ("u1", 1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg8": ("u1", 1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg8": ("u1", 1, cv2.COLOR_BayerGB2BGR),
}
ROS_PIXEL_CENTRE = 0.5  # ROS counts from the first pixel's centre, this project from its corner


def to_ns(time: Any) -> int:
    return int(time.sec) * NS + int(time.nanosec)


def cdr_stamp_ns(data: bytes) -> int:
    """The stamp of a serialised message that begins with a header."""
    seconds, nanoseconds = struct.unpack_from("<iI" if data[1] & 1 else ">iI", data, 4)
    return int(seconds * NS + nanoseconds)


def read_header(message: Any) -> tuple[int, str]:
    """The stamp and the frame."""
    return to_ns(message.header.stamp), message.header.frame_id.lstrip("/")


def _pose(message: Any, position: Any, turn: Any) -> Pose:
    values = (position.x, position.y, position.z, turn.x, turn.y, turn.z, turn.w)
    return Pose(*read_header(message), message.child_frame_id.lstrip("/"), values)


def read_odometry(message: Any) -> Pose:
    pose = _pose(message, message.pose.pose.position, message.pose.pose.orientation)
    if not pose.is_valid:
        raise InputError("the pose is not a number, or its quaternion is zero")
    return pose


def read_transforms(message: Any) -> list[Pose]:
    poses = (_pose(each, each.transform.translation, each.transform.rotation) for each in message.transforms)
    return [pose for pose in poses if pose.is_valid]


def read_fix(message: Any) -> Fix | None:
    """None while the receiver has no fix. Drivers that never set the status leave it at -2, unknown."""
    latitude, longitude = message.latitude, message.longitude
    if message.status.status == -1 or not (abs(latitude) <= 90 and abs(longitude) <= 360) or latitude == longitude == 0:
        return None
    return Fix(to_ns(message.header.stamp), latitude, longitude, message.altitude)


def read_camera_info(message: Any) -> Camera:
    k, d = (message.k, message.d) if hasattr(message, "k") else (message.K, message.D)  # ROS 1 has capitals
    matrix, distortion = np.array(k, float).reshape(3, 3), np.array(d, float)
    if not (
        matrix[0, 0] > 0
        and matrix[1, 1] > 0
        and message.width
        and message.height
        and math.isfinite(matrix.sum() + distortion.sum())
    ):
        raise InputError("it holds no calibration; calibrate the camera")
    matrix[:2, 2] += ROS_PIXEL_CENTRE
    matrix[2] = 0, 0, 1
    fisheye = message.distortion_model in ("equidistant", "fisheye")
    return Camera(message.width, message.height, matrix, np.pad(distortion, (0, 14))[: 4 if fisheye else 14], fisheye)


def read_image(message: Any, band: pictures.Band) -> Array:
    """From `Image` or `CompressedImage`."""
    data = np.frombuffer(message.data, np.uint8)
    if hasattr(message, "format"):
        return pictures.decode(data, band)
    if message.encoding not in _ENCODINGS:
        raise InputError(f"the encoding '{message.encoding}' is not one of {', '.join(_ENCODINGS)}")
    pictures.check_size(message.width, message.height)
    sample, channels, conversion = _ENCODINGS[message.encoding]
    dtype = np.dtype(sample).newbyteorder(">" if message.is_bigendian else "<")
    row_bytes = message.width * channels * dtype.itemsize
    if message.step < row_bytes or len(data) < message.step * message.height:
        raise InputError("the picture has fewer bytes than its size and encoding need")
    rows = data[: message.step * message.height].reshape(message.height, -1)[:, :row_bytes]
    picture = rows.view(dtype).astype(sample, copy=False).reshape(message.height, message.width, channels)
    if band == "rgb" and message.encoding == "rgb8":
        return picture
    if conversion is not None:
        return pictures.to_band(cv2.cvtColor(picture, conversion), band)
    return pictures.to_band(picture[..., 0] if channels == 1 else picture, band)


def read_detections(message: Any) -> Frame:
    """From `vision_msgs/Detection2DArray`."""
    _check_count(len(message.detections))
    rows, labels = [], []
    for each in message.detections:
        best = max((result.hypothesis for result in each.results), key=lambda guess: guess.score, default=None)
        box, centre = each.bbox, each.bbox.center.position
        rows.append(
            (centre.x - box.size_x / 2, centre.y - box.size_y / 2, box.size_x, box.size_y, best.score if best else 1)
        )
        labels.append((best and best.class_id) or UNKNOWN_CLASS)
    table = np.reshape(rows, (-1, 5)) + np.array([ROS_PIXEL_CENTRE, ROS_PIXEL_CENTRE, 0, 0, 0])
    return Frame(to_ns(message.header.stamp), None, detections=Detections.from_boxes(table[:, :4], table[:, 4], labels))


def read_boxes(message: Any) -> Frame:
    """From `uav_perception/Boxes`."""
    _check_count(len(message.boxes))
    rows = np.reshape([(box.left, box.top, box.width, box.height, box.score) for box in message.boxes], (-1, 5))
    labels = objects(box.label or UNKNOWN_CLASS for box in message.boxes)
    detections = Detections(rows[:, :4], rows[:, 4], labels, objects(map(_read_crop, message.boxes)))
    size = (message.image_width, message.image_height) if message.image_width and message.image_height else None
    band = message.band if message.band in pictures.BANDS else None
    return Frame(
        to_ns(message.header.stamp),
        None,
        detections=detections,
        usable=message.usable,
        sure_score=message.sure_score,
        band=band,
        size=size,
    )


def _read_crop(box: Any) -> Array | None:
    data, pixels = np.frombuffer(box.crop, np.uint8), box.crop_width * box.crop_height
    if not pixels or len(data) not in (pixels, 3 * pixels):
        return None
    return data.reshape(box.crop_height, box.crop_width, *([3] if len(data) > pixels else []))


def _check_count(boxes: int) -> None:
    if boxes > MAX_BOXES:
        raise InputError(f"the frame has more than the limit of {MAX_BOXES} boxes")
