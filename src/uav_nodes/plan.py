"""Which nodes start, with which parameters. Plain Python: the launch files only hand the plan to `launch`."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from uav_core.bags import open_recording
from uav_core.errors import InputError
from uav_core.settings import PATH_KEYS, Settings, load_settings
from uav_core.settings_file import Section, flatten
from uav_core.topics import PICTURE_TOPICS
from uav_nodes.folders import mission_folder

Arguments = Mapping[str, str]
_NEVER_SKIP_S = 3600.0

# Each launch argument's default and meaning. One with no default must be given.
ARGUMENTS: dict[str, tuple[str | None, str]] = {
    "name": ("uav1", "The UAV's name, which is the namespace of its topics."),
    "bag": (None, "The recording; several are separated by commas."),
    "config": ("", "A YAML file of settings. For a fleet, it lists the UAVs under 'uavs'."),
    "sar": ("", "A cue list, as CSV or GeoJSON. It may appear during the mission."),
    "out": ("", "The folder for results and recordings. Default: missions/DATE-TIME."),
    "profile": ("", "paper runs both algorithms as the paper prints them. Give it to UAVs and ground alike."),
    "rate": ("", "Times the recorded speed, at most. Default: 1."),
    "detector": ("true", "false if another detector publishes 'detections'."),
    "record": ("false", "Keep each UAV's inputs as a bag."),
    "viewer": ("false", "Publish each UAV's pictures with boxes and ids on viewer/image."),
    "rviz": ("false", "Open RViz."),
    "use_sim_time": ("false", "Follow /clock."),
}


@dataclass(frozen=True)
class NodePlan:
    executable: str
    namespace: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    ends_launch: bool = False  # when it exits, all the others are stopped


def plan_uav(arguments: Arguments) -> list[NodePlan]:
    return _uav(arguments["name"], _settings(arguments), arguments, detector=_flag(arguments, "detector"))


def plan_ground(arguments: Arguments) -> list[NodePlan]:
    return _ground(_settings(arguments), arguments)


def plan_fleet(arguments: Arguments) -> list[NodePlan]:
    settings = _settings(arguments)
    if not settings.uavs:
        raise InputError("A fleet needs config:=FILE, with its UAVs listed as in 'uavs: [uav1, uav2]'.")
    detector = _flag(arguments, "detector")
    return [
        node for uav in settings.uavs for node in _uav(uav, settings, arguments, detector, len(settings.uavs))
    ] + _ground(settings, arguments)


def plan_bag(arguments: Arguments) -> list[NodePlan]:
    """No frame is skipped, so the map is the one that `replay` makes."""
    bags = [Path(path.strip()).expanduser().absolute() for path in arguments["bag"].split(",")]
    with open_recording(bags) as recording:
        topics = dict(sorted(recording.topics.items()))
    arguments = {**arguments, "use_sim_time": "true"}
    overrides = {f"uavs.{uav}.live.max_delay_s": _NEVER_SKIP_S for uav in topics}
    settings = _settings(arguments, {"player.bags": bags, "player.rate": arguments["rate"] or None, **overrides})
    if settings.sar.file and not settings.sar.file.is_file():
        raise InputError(f"There is no cue list {settings.sar.file}.")
    nodes = [
        node
        for uav, own in topics.items()
        for node in _uav(uav, settings, arguments, bool(own & PICTURE_TOPICS.keys()), len(topics))
    ]
    settings = settings.model_copy(update={"uavs": {uav: settings.uavs[uav] for uav in topics}})
    return [
        *nodes,
        *_ground(settings, arguments),
        NodePlan("player", "", _parameters(settings, "player"), ends_launch=True),
    ]


# Each launch file's plan, and the arguments that it takes.
LAUNCHES: dict[str, tuple[Callable[[Arguments], list[NodePlan]], tuple[str, ...]]] = {
    "uav": (plan_uav, ("name", "config", "profile", "out", "detector", "record", "viewer", "use_sim_time")),
    "ground": (plan_ground, ("config", "profile", "sar", "out", "rviz", "use_sim_time")),
    "fleet": (plan_fleet, ("config", "profile", "sar", "out", "detector", "record", "viewer", "rviz", "use_sim_time")),
    "bag": (plan_bag, ("bag", "config", "profile", "sar", "out", "rate", "viewer", "rviz")),
}


def plan(launch: str, given: Arguments) -> list[NodePlan]:
    make, names = LAUNCHES[launch]
    if missing := [name for name in names if ARGUMENTS[name][0] is None and not given.get(name)]:
        raise InputError(f"{launch}.launch.py needs {missing[0]}:=...")
    return make(
        {name: default or "" for name, (default, _) in ARGUMENTS.items()}
        | {name: given[name] for name in names if name in given}
    )


def _flag(arguments: Arguments, name: str) -> bool:
    value = arguments[name].lower()
    if value not in ("true", "1", "false", "0"):
        raise InputError(f"{name}:= takes true or false, not '{arguments[name]}'.")
    return value in ("true", "1")


def _settings(arguments: Arguments, overrides: Mapping[str, object] | None = None) -> Settings:
    """All nodes get one folder, even if they start in different seconds."""
    config, sar, out = (
        Path(arguments[name]).expanduser() if arguments[name] else None for name in ("config", "sar", "out")
    )
    out = mission_folder(out or load_settings(config).live.out)
    given = {"sar.file": sar, "live.out": out, "profile": arguments["profile"] or None}
    return load_settings(config, overrides={**given, **(overrides or {})})


def _parameters(settings: Section, *sections: str) -> dict[str, Any]:
    values = dict(flatten(settings.model_dump(mode="json", include=set(sections), exclude_defaults=True)))
    return {
        name: str(Path(value).absolute()) if name in PATH_KEYS else value
        for name, value in values.items()
        if value != {}
    }


def _uav(name: str, settings: Settings, arguments: Arguments, detector: bool, sharing: int = 1) -> list[NodePlan]:
    """`sharing` UAVs run on this computer."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise InputError(f"'{name}' cannot name a UAV: use letters, digits and underscores, and begin with a letter.")
    parameters = _parameters(settings.for_uav(name), "camera", "pose", "detector", "tracker", "live")
    parameters |= _parameters(settings, "profile", "paper")
    parameters["use_sim_time"] = _flag(arguments, "use_sim_time")
    if sharing > 1:
        parameters.setdefault("detector.threads", max((os.cpu_count() or 1) // (2 * sharing), 1))
    wanted = {
        "detector": detector,
        "tracker": True,
        "recorder": _flag(arguments, "record"),
        "viewer": _flag(arguments, "viewer"),
    }
    return [NodePlan(executable, f"/{name}", parameters) for executable, starts in wanted.items() if starts]


def _ground(settings: Settings, arguments: Arguments) -> list[NodePlan]:
    clock = {"use_sim_time": _flag(arguments, "use_sim_time")}
    fleet = {"uavs": list(settings.uavs)} if settings.uavs else {}
    nodes = [NodePlan("fusion", "", _parameters(settings, "profile", "paper", "fusion", "sar", "live") | fleet | clock)]
    if settings.sar.file:
        nodes.append(NodePlan("sar_bridge", "", _parameters(settings, "sar") | clock))
    return [*nodes, NodePlan("rviz2", "", clock)] if _flag(arguments, "rviz") else nodes
