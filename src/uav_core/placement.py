"""Where a UAV's camera was at a given time, from its odometry, fixes, transforms and calibrations."""

from typing import NamedTuple

import numpy as np

from uav_core.arrays import Array
from uav_core.camera import Camera, View, mount_rotation
from uav_core.geodesy import Origin
from uav_core.pictures import Band
from uav_core.poses import NS, Pose, TransformTree
from uav_core.settings import UavSettings
from uav_core.sortie import Sortie

_MIN_HEIGHT_M = 3.0
_OTHER_CLOCK_S = 60
ALWAYS, FOR_GOOD = -1, -2


class UnplacedError(Exception):
    """A frame that cannot be put on the ground, at least yet.

    `missing_since_ns` is the stamp from which a message has been lacking, `ALWAYS` if none of its kind has ever come,
    or `FOR_GOOD` if no message can mend it.
    """

    def __init__(self, reason: str, missing_since_ns: int) -> None:
        super().__init__(reason)
        self.missing_since_ns = missing_since_ns


class Placed(NamedTuple):
    plane_from_optical: Array
    camera: Camera

    def view(self, size: tuple[int, int] | None) -> View:
        """For a picture of this width and height, which need not be the calibration's."""
        camera = self.camera.resized(*size) if size else self.camera
        return View(camera, self.plane_from_optical[:3, 3], self.plane_from_optical[:3, :3])


class Placer:
    def __init__(self, settings: UavSettings) -> None:
        self.sortie: Sortie | None = None
        self.transforms = TransformTree(settings.pose.max_gap_s)
        self.cameras: dict[Band, tuple[str, Camera]] = {}  # with each one's optical frame
        self._settings = settings
        self._past_origins: dict[int, Origin | None] = {}
        self._rewinds = 0
        self._mount: Array | None = None
        if settings.camera.mount_deg is not None:
            self._mount = np.eye(4)
            self._mount[:3, :3] = mount_rotation(*settings.camera.mount_deg).as_matrix()

    def origin(self, boot: int) -> Origin | None:
        """Where on Earth a sortie's plane is, once a fix has come."""
        return self.sortie.origin if self.sortie and self.sortie.boot == boot else self._past_origins.get(boot)

    def add_pose(self, pose: Pose) -> bool:
        """True if time has jumped back, as when a bag loops."""
        rewound = False
        if self.sortie is None or not self.sortie.continues_with(pose):
            if self.sortie:
                self._past_origins[self.sortie.boot] = self.sortie.origin
                rewound = pose.stamp_ns < self.sortie.poses.newest_ns
            if rewound:
                self._rewinds += 1  # the same stamps will come again
                self.transforms.forget_motion()
            self.sortie = Sortie(pose, pose.stamp_ns + self._rewinds, self._settings.pose, self.sortie)
        self.sortie.add_pose(pose)
        return rewound

    def place(self, stamp_ns: int, optical_frame: str, band: Band | None) -> Placed:
        """Raises `UnplacedError`."""
        body_frame, body = self._body(stamp_ns)
        calibrated_frame, camera = self._camera(optical_frame, band)
        pose = body @ self._body_from_optical(body_frame, optical_frame or calibrated_frame, stamp_ns)
        if pose[2, 3] < _MIN_HEIGHT_M:
            raise UnplacedError(
                f"less than {_MIN_HEIGHT_M:g} m above the ground (odom must be east-north-up; see pose.ground_z_m)",
                FOR_GOOD,
            )
        return Placed(pose, camera)

    def _body(self, stamp_ns: int) -> tuple[str, Array]:
        if self.sortie is None:
            raise UnplacedError("no odom", ALWAYS)
        if (body := self.sortie.plane_from_body(stamp_ns)) is not None:
            return self.sortie.body_frame, body
        newest_ns = self.sortie.poses.newest_ns
        if abs(ahead_s := (stamp_ns - newest_ns) / NS) > _OTHER_CLOCK_S:
            side = "ahead of" if ahead_s > 0 else "behind"
            raise UnplacedError(
                f"the camera's stamps are over a minute {side} odom's (see camera.time_offset_s)", FOR_GOOD
            )
        raise UnplacedError("no pose at their time", newest_ns if ahead_s > 0 else FOR_GOOD)

    def _body_from_optical(self, body_frame: str, optical_frame: str, stamp_ns: int) -> Array:
        mount = self._mount if self._mount is not None else self.transforms.lookup(body_frame, optical_frame, stamp_ns)
        if mount is not None:
            return mount
        reason = f"no transform from '{body_frame}' to '{optical_frame}'"
        if self.transforms.joins(body_frame, optical_frame):
            raise UnplacedError(f"{reason} at their time", stamp_ns)
        raise UnplacedError(f"{reason} (give /tf_static, or set camera.mount_deg)", ALWAYS)

    def _camera(self, optical_frame: str, band: Band | None) -> tuple[str, Camera]:
        """Boxes of an unknown band belong to the camera whose frame they name or, failing that, to the RGB one."""
        if band is None and self.cameras:
            band = min(self.cameras, key=lambda each: (self.cameras[each][0] != optical_frame, each != "rgb"))
        if band is None:
            raise UnplacedError("no camera_info", ALWAYS)
        if band not in self.cameras:
            raise UnplacedError(f"no {band}/camera_info with a calibration", ALWAYS)
        return self.cameras[band]
