"""A whole simulated mission: its messages, its SAR list and its truth."""

import heapq
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from uav_core.cues import Cues
from uav_core.errors import InputError
from uav_core.geodesy import Origin
from uav_core.pictures import Band
from uav_core.poses import NS
from uav_sim import ros_messages
from uav_sim.boxes import CASES, FaultyDetector
from uav_sim.flight import CAMERA, Flight
from uav_sim.kinds import MissionKind
from uav_sim.renderer import Renderer
from uav_sim.sar_pass import make_sar_pass
from uav_sim.scene import make_scene
from uav_sim.truth import make_truth

START_S = 1_790_000_000
DEFAULT_ORIGIN = Origin(47.3977, 8.5456, 490.0)
_ODOMETRY_HZ, _POSES_PER_FIX, _PICTURE_HZ, _BOXES_HZ = 25, 5, 4, 10
_FIRST_FRAME_S = 0.213  # between two poses, as real frames are
_CAMERA_DELAY_NS = 30_000_000
_MAX_RENDERED_M2 = 500_000
Record = tuple[int, str, Any]  # the time of recording, the topic and the message


class Mission:
    """With no `bands`, the UAVs publish a faulty detector's boxes in place of pictures.

    The cameras stamp their frames `lateness_s` after taking them.
    """

    def __init__(
        self, kind: MissionKind, seed: int, bands: tuple[Band, ...] = (), night: bool = False, bias_scale: float = 1.0,
        sar_offset_m: float = 10.0, rate_hz: float | None = None, origin: Origin = DEFAULT_ORIGIN,
        lateness_s: float = 0.0, case: int = 4,
    ) -> None:  # fmt: skip
        rng = np.random.default_rng(seed)
        self.origin, self._seed, self._bands, self._night = origin, seed, bands, night
        self._lateness_s, self._faults = lateness_s, CASES[case]
        self.scene = make_scene(kind, rng)
        if bands and kind.length_m * 2 * self.scene.half_width_m > _MAX_RENDERED_M2:
            raise InputError(
                f"Pictures are rendered for at most {_MAX_RENDERED_M2 / 1e6:g} km². Simulate boxes instead."
            )
        self.flights = [Flight(kind, index, rng, bias_scale) for index in range(kind.uavs)]
        self._sar = make_sar_pass(self.scene, sar_offset_m, rng)
        self.duration_s = self.flights[0].duration_s
        self._pose_times_s = np.arange(0, self.duration_s, 1 / _ODOMETRY_HZ)
        self._poses = [flight.reported_poses(self._pose_times_s) for flight in self.flights]
        self._frame_times_s = np.arange(
            _FIRST_FRAME_S, self.duration_s - 0.1 - lateness_s, 1 / (rate_hz or (_PICTURE_HZ if bands else _BOXES_HZ))
        )
        self._views = {flight.name: flight.true_views(self._frame_times_s) for flight in self.flights}

    @property
    def cues(self) -> Cues:
        return Cues.of(self._sar.ids, *self.origin.to_geodetic(self._sar.listed_xy))

    @cached_property
    def truth(self) -> dict[str, Any]:
        facts = make_truth(self.scene.vehicles, self._sar, self._views, self._frame_times_s)
        return {"origin": list(self.origin), "start": START_S, "duration": self.duration_s, **facts}

    def records(self) -> Iterator[Record]:
        """Every message, in the order of recording."""
        rng = np.random.default_rng([self._seed, 2])
        renderer = Renderer(self.scene, rng, self._night) if self._bands else None
        mounts = [
            (
                ros_messages.header(START_S * NS, f"{flight.name}/base_link"),
                f"{flight.name}/{band}_optical",
                flight.mount,
            )
            for flight in self.flights
            for band in self._bands or ("rgb",)
        ]
        yield START_S * NS, "/tf_static", ros_messages.transforms(mounts)
        streams = [self._navigation(index) for index in range(len(self.flights))]
        streams += [self._camera(flight.name, renderer, FaultyDetector(rng, self._faults)) for flight in self.flights]
        yield from heapq.merge(*streams, key=lambda record: record[0])

    def _navigation(self, index: int) -> Iterator[Record]:
        flight, poses = self.flights[index], self._poses[index]
        latitudes, longitudes = self.origin.to_geodetic(poses.position[:, :2])
        body = f"{flight.name}/base_link"
        for k, (time_s, position, turn) in enumerate(
            zip(self._pose_times_s, poses.position, poses.attitude.as_quat(), strict=True)
        ):
            stamp_ns = _stamp_ns(time_s)
            yield (
                stamp_ns,
                f"/{flight.name}/odom",
                ros_messages.odometry(
                    ros_messages.header(stamp_ns, f"{flight.name}/odom"), body, position - flight.home, turn
                ),
            )
            if k % _POSES_PER_FIX == 0:
                altitude_m = self.origin.altitude_m + position[2]
                yield (
                    stamp_ns,
                    f"/{flight.name}/fix",
                    ros_messages.fix(ros_messages.header(stamp_ns, body), latitudes[k], longitudes[k], altitude_m),
                )

    def _camera(self, uav: str, renderer: Renderer | None, detector: FaultyDetector) -> Iterator[Record]:
        for view, time_s in zip(self._views[uav], self._frame_times_s, strict=True):
            stamp_ns = _stamp_ns(time_s + self._lateness_s)
            pictures = dict(zip(("rgb", "ir"), renderer.render(view, time_s), strict=True)) if renderer else {}
            for band in self._bands or ("rgb",):
                head, recorded_ns = ros_messages.header(stamp_ns, f"{uav}/{band}_optical"), stamp_ns + _CAMERA_DELAY_NS
                yield recorded_ns, f"/{uav}/{band}/camera_info", ros_messages.camera_info(head, CAMERA)
                if pictures:
                    yield recorded_ns, f"/{uav}/{band}/image_raw/compressed", ros_messages.jpeg(head, pictures[band])
                else:
                    yield (
                        recorded_ns,
                        f"/{uav}/detections",
                        ros_messages.detection_array(head, detector.detect(self.scene.vehicles, view, time_s)),
                    )


def _stamp_ns(time_s: float) -> int:
    return START_S * NS + round(time_s * NS)
