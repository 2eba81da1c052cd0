"""UAVs in Gazebo and every node. It ends by itself, with the map saved and scored."""

from launch import LaunchDescription

from uav_nodes.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe("sim")
