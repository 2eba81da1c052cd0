import time
from pathlib import Path

import rclpy
from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_testing.actions import ReadyToTest
from rclpy.executors import SingleThreadedExecutor


def launch_under_test(name, **arguments):
    file = Path(get_package_share_directory("uav_perception"), "launch", f"{name}.launch.py")
    given = [(key, str(value)) for key, value in arguments.items()]
    return LaunchDescription(
        [IncludeLaunchDescription(PythonLaunchDescriptionSource(str(file)), launch_arguments=given), ReadyToTest()]
    )


def watch(*wishes, timeout_s=90):
    """Each wish is a message type, a topic, and a test that some message on it must pass."""
    context = rclpy.Context()
    rclpy.init(context=context)
    node, unmet, end_s = rclpy.create_node("watcher", context=context), list(wishes), time.monotonic() + timeout_s

    def checker(wish):
        return lambda message: wish in unmet and wish[2](message) and unmet.remove(wish)

    for wish in wishes:
        node.create_subscription(wish[0], wish[1], checker(wish), 10)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    while unmet and time.monotonic() < end_s:
        executor.spin_once(0.1)
    node.destroy_node()
    rclpy.shutdown(context=context)
    assert [topic for _, topic, _ in unmet] == []
