"""A recording through the live graph. It ends by itself, with the map saved."""

from launch import LaunchDescription

from uav_nodes.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe("bag")
