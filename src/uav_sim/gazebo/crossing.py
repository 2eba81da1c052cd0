"""The table of topics that cross between Gazebo and ROS."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import yaml


def bridge_table(uavs: Sequence[str]) -> list[dict[str, Any]]:
    rows = yaml.safe_load(files("uav_sim.gazebo").joinpath("bridge.yaml").read_text(encoding="utf-8"))
    return [
        row | {"topic_name": row["topic_name"].format(uav=uav)}
        for row in rows
        for uav in (uavs if "{uav}" in row["topic_name"] else [""])
    ]
