"""A plan as a launch description."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node

from uav_nodes.plan import ARGUMENTS, LAUNCHES, NodePlan, plan

_PACKAGE = "uav_perception"
_TIME_TO_SAVE_S = "30"


def describe(launch: str) -> LaunchDescription:
    def start(context: LaunchContext) -> list[Node]:
        return [_action(node) for node in plan(launch, context.launch_configurations)]

    arguments = [
        DeclareLaunchArgument(name, default_value=ARGUMENTS[name][0], description=ARGUMENTS[name][1])
        for name in LAUNCHES[launch][1]
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def _action(node: NodePlan) -> Node:
    if node.executable == "rviz2":
        layout = Path(get_package_share_directory(_PACKAGE), "config", "fleet.rviz")
        return Node(package="rviz2", executable="rviz2", arguments=["-d", str(layout)], parameters=[node.parameters])
    return Node(
        package=_PACKAGE,
        executable=node.executable,
        namespace=node.namespace or None,
        parameters=[node.parameters],
        output="screen",
        sigterm_timeout=_TIME_TO_SAVE_S,
        on_exit=Shutdown(reason="the recording has ended") if node.ends_launch else None,
    )
