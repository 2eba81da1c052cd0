"""Flies a mission in Gazebo, which it reaches through ROS topics alone."""

import time
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import Twist, Vector3
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Empty

from uav_core.errors import InputError
from uav_core.messages import cdr_stamp_ns, read_odometry, to_ns
from uav_core.pictures import BANDS
from uav_core.poses import NS
from uav_core.topics import INPUT_TOPICS, TRANSFORMS
from uav_core.typestore import serialise
from uav_nodes.base import PerceptionNode
from uav_nodes.conversions import BOXES, to_time
from uav_nodes.folders import mission_folder
from uav_nodes.inputs import message_class, qos
from uav_nodes.onboard import SMALL_DEPTH
from uav_sim.gazebo.lockstep import START_NS, Lockstep, mission_time_s
from uav_sim.gazebo.logbook import FOLDER, Logbook
from uav_sim.gazebo.server import Server, gazebo_version
from uav_sim.gazebo.world import write_world
from uav_sim.mission import Mission

_SETTLE_S = 1.0  # once all are connected
_LAST_BULLETINS_S = 2.0
_NUDGE_S = 0.5  # steps that are sent before Gazebo listens are lost
_SAY_AFTER_S, _GIVE_UP_S = 20.0, 120.0
_PICTURE_DEPTH = 50
_WRONG_BRIDGE = "The bridge may be built for another Gazebo, as Humble's usual one is; see docs/gazebo.md"


class SimulatorNode(PerceptionNode):
    def __init__(self) -> None:
        super().__init__("simulator")
        self._clock_out = self.create_publisher(Clock, "/clock", qos(1))  # first, so that the others wait quietly
        gazebo_version()
        sim, folder = self.settings.sim, mission_folder(self.settings.live.out) / FOLDER
        self._mission = mission = Mission.of(sim)
        looks, self._lockstep = mission.looks(), Lockstep(mission.flights)
        self._logbook = Logbook(folder, sim, mission, looks, self._lockstep)
        self._server = Server(write_world(mission, looks, folder / "world", sim.gui), START_NS / NS, sim.gui)
        self._flights = {flight.name: flight for flight in mission.flights}
        self._steps = self.create_publisher(Empty, "/sim/step", qos(100))
        self._twists = {uav: self.create_publisher(Twist, f"/sim/{uav}/twist", qos(1)) for uav in self._flights}
        self._outs: dict[str, Any] = {}
        self._cameras: list[str] = []  # those that have rendered
        for uav in self._flights:
            self._join(uav)
        if kind := message_class(TRANSFORMS):
            self.create_publisher(kind, "/tf_static", qos(1, latched=True)).publish(serialise(mission.mounts(START_NS)))
        self._clock_ns = 0
        self._began_s: float | None = None  # on the steady clock, when Gazebo first moved
        self._connected = False
        self._active_s = self._nudged_s = time.monotonic()  # when anything last went forward
        self.every(0.1, self._watch)
        self.get_logger().info(f"Starting Gazebo: {len(self._flights)} UAVs, {len(mission.scene.vehicles)} vehicles")

    def work(self) -> bool:
        self._logbook.write()
        if self._began_s is not None and not self._early_s() and (steps := self._lockstep.grant()):
            for uav, out in self._twists.items():
                linear, angular = (Vector3(x=x, y=y, z=z) for x, y, z in self._lockstep.twist(uav))
                out.publish(Twist(linear=linear, angular=angular))
            for _ in range(steps):
                self._steps.publish(Empty())
            self._active_s = time.monotonic()
        return False

    def idle_s(self) -> float:
        return min(super().idle_s(), self._early_s() or np.inf)

    def finish(self) -> None:
        self._server.close()
        self._logbook.close()
        if self.done and self._began_s is not None:
            self.get_logger().info(self._logbook.summary(self._active_s - self._began_s))

    def waiting_for(self) -> list[str]:
        return self._awaited() if time.monotonic() - self._active_s > _SAY_AFTER_S else []

    def _join(self, uav: str) -> None:
        for topic in ("odom", "fix"):
            kind = message_class(INPUT_TOPICS[topic])
            self._outs[f"/{uav}/{topic}"] = self.create_publisher(kind, f"/{uav}/{topic}", qos(SMALL_DEPTH))
        self.listen(f"/sim/{uav}/truth", INPUT_TOPICS["odom"], partial(self._take_pose, uav), SMALL_DEPTH)
        self.listen(f"/{uav}/tracked_boxes", BOXES, partial(self._take_answer, uav), SMALL_DEPTH, raw=True)
        parts = ("camera_info", "image_raw") if self._logbook.wants_pictures else ("camera_info",)
        for topic in (f"{band}/{part}" for band in BANDS for part in parts):
            take = partial(self._take_camera, uav, topic)
            self.listen(f"/{uav}/{topic}", INPUT_TOPICS[topic], take, _PICTURE_DEPTH, raw=True)

    def _early_s(self) -> float:
        """By how much the flight is ahead of `sim.rate`."""
        if self._began_s is None or not self.settings.sim.rate:
            return 0
        return max(self._began_s + mission_time_s(self._lockstep.now_ns) / self.settings.sim.rate - time.monotonic(), 0)

    def _take_pose(self, uav: str, message: Any) -> None:
        self._active_s = time.monotonic()
        if self._began_s is None:
            self._began_s = self._active_s
            for each in self._flights:  # Gazebo takes a picture at the start, but gives no pose
                self._report_pose(each, START_NS)
        self._lockstep.add_pose(uav, to_ns(message.header.stamp), read_odometry(message).values)
        self._report_pose(uav, to_ns(message.header.stamp))

    def _report_pose(self, uav: str, stamp_ns: int) -> None:
        if stamp_ns > self._clock_ns and self._has_rendered:
            self._clock_ns = stamp_ns
            self._clock_out.publish(Clock(clock=to_time(stamp_ns)))
        flight, times_s = self._flights[uav], np.array([mission_time_s(stamp_ns)])
        believed = flight.as_reported(self._lockstep.poses(uav, [stamp_ns]), times_s)
        for _, topic, message in self._mission.navigation(flight, believed, [stamp_ns]):
            self._outs[topic].publish(data := serialise(message))
            self._logbook.record(uav, topic.rpartition("/")[2], data)

    def _take_camera(self, uav: str, topic: str, data: bytes) -> None:
        if (camera := f"/{uav}/{topic}") not in self._cameras and topic.endswith("camera_info"):
            self._cameras.append(camera)
        self._logbook.record(uav, topic, data)

    def _take_answer(self, uav: str, boxes: bytes) -> None:
        self._lockstep.answered[uav].append(cdr_stamp_ns(boxes))
        self._active_s = time.monotonic()
        self.health.handled()

    def _unconnected(self) -> list[str]:
        """Each topic that the flight needs, until it has its listeners. This node may be one of them."""
        own = int(self._logbook.wants_pictures)
        needs = {"/sim/step": 1}
        for uav in self._flights:
            needs |= {f"/sim/{uav}/{topic}": 1 for topic in ("twist", "truth")}
            needs |= {f"/{uav}/{band}/image_raw": 1 + own for band in BANDS}
            needs |= {f"/{uav}/{topic}": 1 for topic in ("odom", "fix", "boxes", "tracked_boxes", "tracks")}
        return [f"a subscriber to {topic}" for topic, count in needs.items() if self.count_subscribers(topic) < count]

    def _awaited(self) -> list[str]:
        if not self._connected:
            return self._unconnected()
        if self._lockstep.gazebo_lags or not self._has_rendered:
            return ["Gazebo"]
        return [f"/{uav}/tracked_boxes" for uav in self._lockstep.lagging]

    @property
    def _has_rendered(self) -> bool:
        return len(self._cameras) == len(BANDS) * len(self._flights)

    def _watch(self) -> None:
        now_s = time.monotonic()
        if not self._server.running:
            raise self._server.failure("has stopped" if self._has_rendered else "failed to start", self._has_rendered)
        if not self._connected:
            self._take_off_when_connected(now_s)
        elif self._lockstep.ended:
            self.done = now_s - self._active_s > _LAST_BULLETINS_S
        elif now_s - self._active_s > _GIVE_UP_S:
            if self._began_s is None:
                raise self._server.failure(f"has given no pose for {_GIVE_UP_S:g} s. {_WRONG_BRIDGE}", rendered=True)
            if (awaited := self._awaited()) == ["Gazebo"]:
                raise self._server.failure(f"has given no picture for {_GIVE_UP_S:g} s", self._has_rendered)
            raise InputError(f"{awaited[0]} has been silent for {_GIVE_UP_S:g} s. That UAV's nodes say why.")
        elif self._began_s is None and now_s - self._nudged_s > _NUDGE_S:
            self._steps.publish(Empty())
            self._nudged_s = now_s

    def _take_off_when_connected(self, now_s: float) -> None:
        if self._unconnected():
            self._nudged_s = now_s
        elif now_s - self._nudged_s > _SETTLE_S:
            self._connected, self._active_s = True, now_s
