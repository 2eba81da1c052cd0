"""A stand-in for ros_gz_bridge, for the rows of the simulation's table. It needs Gazebo's Python bindings."""

import importlib
import threading
from array import array
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from uav_core.errors import InputError
from uav_core.files import read_text
from uav_nodes.inbox import Inbox
from uav_nodes.inputs import message_class, qos
from uav_sim.gazebo.server import gazebo_version, python_bindings

_ENCODINGS = {1: "mono8", 2: "mono16", 3: "rgb8"}  # by gz.msgs.PixelFormatType


class GzBridgeNode(Node):
    def __init__(self) -> None:
        super().__init__("gz_bridge")
        transport, self._messages = python_bindings(gazebo_version())
        self._gz = importlib.import_module(transport).Node()
        self._passing = threading.Lock()  # Gazebo calls from a thread of its own
        self._open = True
        for row in yaml.safe_load(read_text(Path(self.declare_parameter("config_file", "").value))):
            self._join(row)

    def run(self, stop: threading.Event) -> None:
        inbox = Inbox(self)
        while not stop.is_set():
            inbox.deliver(0.1)
        with self._passing:
            self._open = False

    def _join(self, row: dict[str, Any]) -> None:
        topic, ros_type, name = row["topic_name"], message_class(row["ros_type_name"]), row["gz_type_name"]
        if name not in _TYPES or _TYPES[name][1] != row["direction"]:
            raise InputError(f"{topic}: only ros_gz_bridge can pass {name} as {row['direction']}.")
        module, _, convert = _TYPES[name]
        gz_type = getattr(importlib.import_module(f"{self._messages}.{module}"), name.removeprefix("gz.msgs."))
        if row["direction"] == "ROS_TO_GZ":
            out = self._gz.advertise(topic, gz_type)
            self.create_subscription(
                ros_type, topic, lambda message: out.publish(gz_type(**convert(message))), qos(row["subscriber_queue"])
            )
            return
        publisher = self.create_publisher(ros_type, topic, qos(row["publisher_queue"]))

        def pass_on(message: Any) -> None:
            with self._passing:
                if self._open:
                    publisher.publish(convert(message))

        self._gz.subscribe(gz_type, topic, pass_on)


def _header(message: Any) -> Header:
    header = Header(frame_id=_note(message, "frame_id"))
    header.stamp.sec, header.stamp.nanosec = message.header.stamp.sec, message.header.stamp.nsec
    return header


def _note(message: Any, key: str) -> str:
    return next((each.value[0] for each in message.header.data if each.key == key), "")


def _image(message: Any) -> Image:
    return Image(
        header=_header(message),
        height=message.height,
        width=message.width,
        encoding=_ENCODINGS[message.pixel_format_type],
        step=message.step,
        data=array("B", message.data),
    )


def _camera_info(message: Any) -> CameraInfo:
    return CameraInfo(
        header=_header(message),
        height=message.height,
        width=message.width,
        distortion_model="plumb_bob",
        d=list(message.distortion.k),
        k=list(message.intrinsics.k),
        r=list(message.rectification_matrix),
        p=list(message.projection.p),
    )


def _odometry(message: Any) -> Odometry:
    odometry = Odometry(header=_header(message), child_frame_id=_note(message, "child_frame_id"))
    for ours, theirs in (
        (odometry.pose.pose.position, message.pose.position),
        (odometry.pose.pose.orientation, message.pose.orientation),
        (odometry.twist.twist.linear, message.twist.linear),
        (odometry.twist.twist.angular, message.twist.angular),
    ):
        ours.x, ours.y, ours.z = theirs.x, theirs.y, theirs.z
    odometry.pose.pose.orientation.w = message.pose.orientation.w
    return odometry


def _twist(message: Twist) -> dict[str, Any]:
    return {part: {axis: getattr(getattr(message, part), axis) for axis in "xyz"} for part in ("linear", "angular")}


# Each type's module, direction and conversion, which gives a ROS message or the fields of a Gazebo one.
_TYPES: dict[str, tuple[str, str, Callable[[Any], Any]]] = {
    "gz.msgs.Image": ("image_pb2", "GZ_TO_ROS", _image),
    "gz.msgs.CameraInfo": ("camera_info_pb2", "GZ_TO_ROS", _camera_info),
    "gz.msgs.Odometry": ("odometry_pb2", "GZ_TO_ROS", _odometry),
    "gz.msgs.Twist": ("twist_pb2", "ROS_TO_GZ", _twist),
    "gz.msgs.Empty": ("empty_pb2", "ROS_TO_GZ", lambda _: {}),
}
