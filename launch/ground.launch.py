"""The ground station: fusion and, given a cue list, the SAR bridge."""

from launch import LaunchDescription

from uav_nodes.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe("ground")
