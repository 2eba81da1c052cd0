"""One unbroken run of a UAV's odometry: its poses, where its ground is, and where on Earth it is."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from uav_core.arrays import Array
from uav_core.geodesy import Origin
from uav_core.poses import MAX_REWIND_NS, NS, Pose, PoseHistory, to_matrix
from uav_core.settings import PoseSettings

_MAX_SILENCE_NS = 10 * NS  # past this, the odometry may have a new origin
_REST_NS, _REST_DRIFT_M, _REST_TURN = NS, 0.5, 0.003  # 0.003 between quaternions is a third of a degree
_SAME_FLIGHT_NS = 120 * NS  # after a shorter silence, the ground is still where it was
_TAKE_OFF_M = 3.0
_MAX_TIES = 4000


class Fix(NamedTuple):
    stamp_ns: int
    latitude: float
    longitude: float
    altitude_m: float


class Sortie:
    """Its plane is level, lies on the ground, and has its origin below the first pose."""

    def __init__(self, first: Pose, boot: int, settings: PoseSettings, previous: "Sortie | None" = None) -> None:
        self.boot = boot
        self.body_frame = first.child
        self.poses = PoseHistory(settings.max_gap_s)
        self._first = first
        self._ground_z: float = settings.ground_z_m or 0.0
        if previous and 0 < first.stamp_ns - previous.poses.newest_ns < _SAME_FLIGHT_NS:
            self._ground_z = previous._ground_z
        self._may_take_off = settings.ground_z_m is None
        self._fixes: deque[Fix] = deque(maxlen=100)  # waiting for the pose that follows them
        self._ties: list[tuple[float, ...]] = []
        self._tie_stride, self._tie_count = 1, 0
        self._origin: Origin | None = None

    def continues_with(self, pose: Pose) -> bool:
        return -MAX_REWIND_NS < pose.stamp_ns - self.poses.newest_ns < _MAX_SILENCE_NS

    def add_pose(self, pose: Pose) -> None:
        self.poses.add(pose)
        if self._may_take_off:
            self._watch_take_off(pose)
        self._tie_fixes()

    def add_fix(self, fix: Fix) -> None:
        self._fixes.append(fix)
        self._tie_fixes()

    def plane_from_body(self, stamp_ns: int) -> Array | None:
        values = self.poses.at(stamp_ns)
        return None if values is None else to_matrix((*self._on_plane(values), *values[3:]))

    @property
    def origin(self) -> Origin | None:
        """The plane's origin on Earth: the median of what the fixes say, so that a few wild ones do not count."""
        if self._origin is None and self._ties:
            ties = np.array(self._ties)
            latitude, longitude, altitude, east, north, z = ties.T
            altitude = altitude[np.isfinite(altitude)] - z[np.isfinite(altitude)] + self._ground_z
            central = np.argsort(latitude)[len(ties) // 2]
            near = Origin(latitude[central], longitude[central], float(np.median(altitude)) if len(altitude) else 0.0)
            offset = np.median(near.to_local(latitude, longitude) - np.column_stack([east, north]), axis=0)
            latitude, longitude = near.to_geodetic(offset)
            self._origin = Origin(float(latitude), float(longitude), near.altitude_m)
        return self._origin

    def _on_plane(self, values: tuple[float, ...]) -> tuple[float, float, float]:
        return values[0] - self._first.values[0], values[1] - self._first.values[1], values[2] - self._ground_z

    def _watch_take_off(self, pose: Pose) -> None:
        """It stood on the ground if it began quite still and then first left that spot upwards."""
        first, now = self._first.values, pose.values
        if pose.stamp_ns - self._first.stamp_ns < _REST_NS:
            self._may_take_off = (
                math.dist(first[:3], now[:3]) < _REST_DRIFT_M and math.dist(first[3:], now[3:]) < _REST_TURN
            )
        elif math.dist(first[:3], now[:3]) > _TAKE_OFF_M:
            self._may_take_off = False
            if now[2] - first[2] > _TAKE_OFF_M / 2:
                self._ground_z = first[2]

    def _tie_fixes(self) -> None:
        while self._fixes and self._fixes[0].stamp_ns <= self.poses.newest_ns:
            fix = self._fixes.popleft()
            if (values := self.poses.at(fix.stamp_ns)) is None:
                continue
            self._tie_count += 1
            if self._tie_count % self._tie_stride == 0:
                self._ties.append((*fix[1:], *self._on_plane(values)[:2], values[2]))
                self._origin = None
            if len(self._ties) >= _MAX_TIES:
                self._ties, self._tie_stride = self._ties[::2], 2 * self._tie_stride
