"""Settings as ROS parameters."""

from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node

from uav_core.settings import Settings
from uav_core.settings_file import build, flatten

_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


def read_settings(node: Node) -> Settings:
    """From the node's parameter overrides. The defaults are declared too, so that `ros2 param` shows them."""
    given = {
        name: each.value for name, each in node.get_parameters_by_prefix("").items() if not name.startswith(_ROS_OWN)
    }
    settings = build(
        Settings, {name: list(value) if hasattr(value, "tolist") else value for name, value in given.items()}
    )
    for name, value in flatten(settings.model_dump(mode="json")):
        if name not in given and value not in (None, [], {}):
            node.declare_parameter(name, value)
    node.add_on_set_parameters_callback(_refuse_changes)
    return settings


def _refuse_changes(parameters: list[Any]) -> SetParametersResult:
    own = all(parameter.name.startswith(_ROS_OWN) for parameter in parameters)
    return SetParametersResult(successful=own, reason="" if own else "Settings are read at start. Restart the node.")
