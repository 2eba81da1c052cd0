"""Every UAV of a settings file and the ground station, on one computer."""

from launch import LaunchDescription

from uav_nodes.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe("fleet")
