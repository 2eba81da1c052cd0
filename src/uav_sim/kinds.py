"""The kinds of mission and of vehicle that the simulator knows."""

from dataclasses import dataclass, replace

from uav_core.errors import InputError


@dataclass(frozen=True)
class MissionKind:
    """A strip of land that runs east, flown along its length, and how many vehicles stand where."""

    uavs: int = 2
    length_m: float = 200.0
    lane_spacing_m: float = 20.0
    scattered: int = 0
    kerbside: int = 0
    in_bays: int = 0
    driving: int = 0
    tilt_deg: float = 0.0
    passes: int = 1  # each UAV turns at the end of its line and flies back beside it
    hover_s: float = 0.0  # the UAVs hang over the middle for so long, and fly no line


MISSION_KINDS = {
    "five": MissionKind(length_m=55, lane_spacing_m=14, scattered=5),
    "scattered": MissionKind(scattered=30),
    "oblique": MissionKind(scattered=30, tilt_deg=30),
    "road": MissionKind(length_m=170, kerbside=36),
    "lot": MissionKind(uavs=3, length_m=90, lane_spacing_m=14, in_bays=100),
    "traffic": MissionKind(scattered=24, driving=8),
    "fleet": MissionKind(uavs=6, lane_spacing_m=40, scattered=120),
    "twice": MissionKind(length_m=120, scattered=15, in_bays=30, passes=2),
    "hover": MissionKind(length_m=45, lane_spacing_m=8, scattered=5, hover_s=15),
    "town": MissionKind(length_m=110, scattered=10, kerbside=9, in_bays=10),
    "survey": MissionKind(length_m=110, scattered=10, kerbside=9, in_bays=10, driving=4, passes=2),
}


def mission_kind(name: str, uavs: int | None = None) -> MissionKind:
    if name not in MISSION_KINDS:
        raise InputError(f"There is no kind of mission '{name}'. The kinds are {', '.join(MISSION_KINDS)}.")
    return replace(MISSION_KINDS[name], uavs=uavs or MISSION_KINDS[name].uavs)


@dataclass(frozen=True)
class VehicleKind:
    share: float
    length_m: tuple[float, float]
    width_m: tuple[float, float]
    height_m: float


VEHICLE_KINDS = {
    "car": VehicleKind(0.62, (3.7, 4.9), (1.7, 1.9), 1.4),
    "pickup": VehicleKind(0.12, (4.9, 6.0), (1.8, 2.1), 1.7),
    "van": VehicleKind(0.13, (4.9, 6.0), (1.9, 2.1), 2.2),
    "truck": VehicleKind(0.09, (6.8, 9.5), (2.3, 2.55), 3.0),
    "bus": VehicleKind(0.04, (10.5, 12.5), (2.45, 2.55), 3.0),
}
