"""When Gazebo may take its next steps, and the twist that keeps each UAV on its course meanwhile.

Gazebo stands paused and takes one step for each message on /sim/step. It is given a frame's steps at a time, and only
while every UAV's nodes have kept up. So a slow computer slows the flight and loses no frame.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from uav_core.arrays import Array
from uav_core.poses import NS
from uav_sim.flight import Flight, Poses

FRAME_NS, STEP_NS = NS // 5, NS // 25
START_NS = NS  # a stamp of zero means "not set"
_MAX_LEAD_NS = 4 * FRAME_NS  # Gazebo renders while the detectors work


class Lockstep:
    def __init__(self, flights: Sequence[Flight]) -> None:
        self.end_ns = START_NS + math.floor(flights[0].duration_s * NS / FRAME_NS) * FRAME_NS
        self.answered: dict[str, list[int]] = {flight.name: [] for flight in flights}  # stamps of the tracked frames
        self._flights = {flight.name: flight for flight in flights}
        self._poses: dict[str, dict[int, Sequence[float]]] = {flight.name: {} for flight in flights}
        self._granted_ns = START_NS
        self.now_ns = START_NS  # the newest moment at which every UAV's pose is known
        for flight in flights:
            start = flight.true_poses(np.zeros(1))
            self.add_pose(flight.name, START_NS, [*start.position[0], *start.attitude.as_quat()[0]])

    def add_pose(self, uav: str, stamp_ns: int, position_and_quaternion: Sequence[float]) -> None:
        self._poses[uav][stamp_ns] = position_and_quaternion
        if self.has_poses(stamp_ns):
            self.now_ns = max(self.now_ns, stamp_ns)

    def has_poses(self, stamp_ns: int) -> bool:
        return all(stamp_ns in poses for poses in self._poses.values())

    def poses(self, uav: str, stamps_ns: Sequence[int]) -> Poses:
        values = np.array([self._poses[uav][stamp_ns] for stamp_ns in stamps_ns])
        return Poses(values[:, :3], Rotation.from_quat(values[:, 3:]))

    @property
    def frame_stamps_ns(self) -> range:
        """Of the frames so far. Gazebo takes one more at the start, when perhaps nobody listens."""
        return range(START_NS + FRAME_NS, min(self.now_ns, self.end_ns) + 1, FRAME_NS)

    @property
    def gazebo_lags(self) -> bool:
        """Its TriggeredPublisher can hold back the last step until the next message, so one is not waited for."""
        return self.now_ns == START_NS or self.now_ns < self._granted_ns - STEP_NS

    @property
    def lagging(self) -> list[str]:
        """The UAVs whose nodes Gazebo waits for."""
        due_ns = self.end_ns if self._granted_ns > self.end_ns else self.now_ns - _MAX_LEAD_NS
        return [uav for uav, stamps in self.answered.items() if (stamps[-1] if stamps else START_NS) < due_ns]

    @property
    def ended(self) -> bool:
        return self._granted_ns > self.end_ns and not self.lagging

    def grant(self) -> int:
        """How many steps to let Gazebo take now."""
        if self.gazebo_lags or self.lagging:
            return 0
        before_ns = max(self._granted_ns, self.now_ns)
        self._granted_ns = max(min(before_ns + FRAME_NS, self.end_ns + 2 * STEP_NS), before_ns)
        return (self._granted_ns - before_ns) // STEP_NS

    def twist(self, uav: str) -> tuple[Array, Array]:
        """Linear and angular velocity in the body's frame. Held for one frame, they put the UAV where it should be."""
        now = self.poses(uav, [self.now_ns])
        goal = self._flights[uav].true_poses(np.array([mission_time_s(self.now_ns + FRAME_NS)]))
        turn = (now.attitude.inv() * goal.attitude).as_rotvec()
        halfway = now.attitude * Rotation.from_rotvec(turn / 2)
        return halfway.inv().apply(goal.position - now.position)[0] * NS / FRAME_NS, turn[0] * NS / FRAME_NS


def mission_time_s(stamp_ns: int) -> float:
    return (stamp_ns - START_NS) / NS
