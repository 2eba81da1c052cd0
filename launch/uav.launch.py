"""One UAV's detector and tracker, on its companion computer."""

from launch import LaunchDescription

from uav_nodes.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe("uav")
