"""Message definitions for reading and writing ROS 2 bags. Those of the inputs are the same in Humble and Jazzy."""

from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

# The fields of vision_msgs 4, which Humble and Jazzy share.
_VISION_MSGS = {
    "Point2D": ["float64 x", "float64 y"],
    "Pose2D": ["vision_msgs/Point2D position", "float64 theta"],
    "BoundingBox2D": ["vision_msgs/Pose2D center", "float64 size_x", "float64 size_y"],
    "ObjectHypothesis": ["string class_id", "float64 score"],
    "ObjectHypothesisWithPose": ["vision_msgs/ObjectHypothesis hypothesis", "geometry_msgs/PoseWithCovariance pose"],
    "Detection2D": [
        "std_msgs/Header header",
        "vision_msgs/ObjectHypothesisWithPose[] results",
        "vision_msgs/BoundingBox2D bbox",
        "string id",
    ],
    "Detection2DArray": ["std_msgs/Header header", "vision_msgs/Detection2D[] detections"],
}


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, fields in _VISION_MSGS.items():
        store.register(get_types_from_msg("\n".join(fields), f"vision_msgs/msg/{name}"))
    return store


def serialise(message: Any) -> bytes:
    """One of the typestore's messages, as a bag holds it and as rclpy can publish it."""
    return bytes(typestore().serialize_cdr(message, message.__msgtype__))
