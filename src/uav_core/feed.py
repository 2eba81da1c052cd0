"""One UAV's messages in, frames with their place on the ground out. Driven by stamps alone."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from uav_core import messages
from uav_core.arrays import Array
from uav_core.camera import Camera, View, mount_rotation, transform_points, warp
from uav_core.errors import InputError
from uav_core.frames import Frame
from uav_core.geodesy import Origin
from uav_core.pairing import Shot, ShotQueue
from uav_core.pictures import Band, shows_ground
from uav_core.poses import NS, Pose, TransformTree
from uav_core.settings import UavSettings
from uav_core.sortie import Sortie
from uav_core.topics import PICTURE_TOPICS, TF_TOPICS

_PATIENCE_NS = 2 * NS  # for the pose, mount and calibration of a frame
_MIN_HEIGHT_M = 3.0
_OTHER_CLOCK_S = 60
_ALIGNED_PX = 0.7
NO_ODOMETRY = "no odom"


class _UnplacedError(Exception):
    """A frame that cannot be put on the ground. `may_pass` is true if later messages could mend that."""

    def __init__(self, reason: str, may_pass: bool = True) -> None:
        super().__init__(reason)
        self.may_pass = may_pass


class Feed:
    def __init__(self, settings: UavSettings) -> None:
        self.problems: Counter[str] = Counter()  # how often each thing went wrong
        self.frames_placed = self.frames_seen = 0
        self._settings = settings
        self._offset_ns = round(settings.camera.time_offset_s * NS)
        self._queue = ShotQueue(settings.camera.pair_within_s)
        self._tree = TransformTree(settings.pose.max_gap_s)
        self._cameras: dict[Band, tuple[str, Camera]] = {}
        self._sortie: Sortie | None = None
        self._past_origins: dict[int, Origin | None] = {}
        self._restarts = 0
        self._mount: Array | None = None
        if settings.camera.mount_deg is not None:
            self._mount = np.eye(4)
            self._mount[:3, :3] = mount_rotation(*settings.camera.mount_deg).as_matrix()

    def origin(self, boot: int) -> Origin | None:
        """Where on Earth a sortie's plane is, once a fix has come."""
        return self._sortie.origin if self._sortie and self._sortie.boot == boot else self._past_origins.get(boot)

    def push(self, topic: str, message: Any) -> None:
        """Take a message of one of `topics.INPUT_TOPICS`. One that cannot be used is counted in `problems`."""
        band: Band = "ir" if topic.startswith("ir/") else "rgb"
        try:
            if topic == "odom":
                self._add_pose(messages.read_odometry(message))
            elif topic == "fix":
                if self._sortie and (fix := messages.read_fix(message)):
                    self._sortie.add_fix(fix)
            elif topic in TF_TOPICS:
                for pose in messages.read_transforms(message):
                    self._tree.add(pose, static=topic == "tf_static")
            elif topic in PICTURE_TOPICS:
                self._add_shot(*messages.read_header(message), band, message)
            elif topic == "detections":
                stamp_ns, optical_frame = messages.read_header(message)
                self._add_shot(
                    stamp_ns, optical_frame, None, Frame(stamp_ns, None, detections=messages.read_detections(message))
                )
            elif self._settings.camera.fov_deg is None:
                stamp_ns, optical_frame = messages.read_header(message)
                self._cameras[band] = optical_frame, messages.read_camera_info(message)
                self._queue.expect(band, stamp_ns + self._offset_ns)
        except InputError as error:
            self.problems[f"{topic} messages skipped: {error}"] += 1

    def frames(self, flush: bool = False) -> Iterator[Frame]:
        """The frames that are complete, oldest first. With `flush`, wait for nothing more."""
        while shots := self._queue.oldest(flush):
            placed: list[tuple[Array, Camera | None]] = []
            try:
                placed = [(self._plane_from_optical(shot), self._calibration(shot)) for shot in shots]
            except _UnplacedError as error:
                if error.may_pass and not flush and self._queue.newest_ns - shots[0].stamp_ns < _PATIENCE_NS:
                    return
                self.problems[f"frames left out: {error}"] += 1
            self._queue.take(shots)
            self.frames_seen += 1
            for band in self._queue.stopped_bands():
                self.problems[f"frames with one band: the {band} camera had stopped"] += 1
            if frame := self._assemble(shots, placed):
                self.frames_placed += frame.view is not None
                yield frame

    def _add_pose(self, pose: Pose) -> None:
        if self._sortie is None or not self._sortie.continues_with(pose):
            if self._sortie:
                self._past_origins[self._sortie.boot] = self._sortie.origin
            if self._sortie and pose.stamp_ns < self._sortie.poses.newest_ns:
                self._restarts += 1  # the same stamps will come again
                self._queue = ShotQueue(self._settings.camera.pair_within_s)
                self._tree.forget_motion()
            self._sortie = Sortie(pose, pose.stamp_ns + self._restarts, self._settings.pose)
        self._sortie.add_pose(pose)

    def _add_shot(self, stamp_ns: int, optical_frame: str, band: Band | None, content: Any) -> None:
        if stamp_ns == 0:
            raise InputError("its stamp is zero, so no pose can be found for it")
        if not self._queue.add(Shot(stamp_ns + self._offset_ns, optical_frame, band, content)):
            raise InputError("it came twice or too late")

    def _plane_from_optical(self, shot: Shot) -> Array:
        if self._sortie is None:
            raise _UnplacedError(NO_ODOMETRY)
        body = self._sortie.plane_from_body(shot.stamp_ns)
        if body is None:
            ahead_s = (shot.stamp_ns - self._sortie.poses.newest_ns) / NS
            if abs(ahead_s) > _OTHER_CLOCK_S:
                raise _UnplacedError(
                    f"the camera's clock is about {-ahead_s:+.3g} s from odom's, or odom had stopped "
                    "(see camera.time_offset_s)"
                )
            raise _UnplacedError("no pose at their time", may_pass=ahead_s > 0)
        optical_frame = shot.optical_frame or self._camera_of(shot)[0]
        mount = (
            self._mount
            if self._mount is not None
            else self._tree.lookup(self._sortie.body_frame, optical_frame, shot.stamp_ns)
        )
        if mount is None:
            raise _UnplacedError(
                f"no transform from '{self._sortie.body_frame}' to '{optical_frame}' "
                "(record /tf_static, or set camera.mount_deg)"
            )
        pose = body @ mount
        if pose[2, 3] < _MIN_HEIGHT_M:
            raise _UnplacedError(
                f"less than {_MIN_HEIGHT_M:g} m above the ground (odom must be east-north-up; see pose.ground_z_m)",
                may_pass=False,
            )
        return pose

    def _camera_of(self, shot: Shot) -> tuple[str, Camera]:
        """Boxes belong to the camera whose frame they name or, failing that, to the RGB one."""
        bands = (
            [shot.band]
            if shot.band
            else sorted(self._cameras, key=lambda b: (self._cameras[b][0] != shot.optical_frame, b != "rgb"))
        )
        if not bands or bands[0] not in self._cameras:
            raise _UnplacedError(
                f"no {shot.band}/camera_info (record it, or set camera.fov_deg)" if shot.band else "no camera_info"
            )
        return self._cameras[bands[0]]

    def _calibration(self, shot: Shot) -> Camera | None:
        """None where the field of view stands in for it."""
        return None if shot.band and self._settings.camera.fov_deg else self._camera_of(shot)[1]

    def _view(self, pose: Array, camera: Camera | None, picture: Array | None) -> View:
        if picture is not None:
            height, width = picture.shape[:2]
            fov = np.radians(self._settings.camera.fov_deg or 0)
            camera = (
                camera.resized(width, height) if camera else Camera.pinhole(width, height, width / 2 / np.tan(fov / 2))
            )
        assert camera is not None
        return View(camera, pose[:3, 3], pose[:3, :3])

    def _assemble(self, shots: list[Shot], placed: list[tuple[Array, Camera | None]]) -> Frame | None:
        first = shots[0]
        if first.band is None:
            frame = replace(
                first.content, stamp_ns=first.stamp_ns, view=self._view(*placed[0], None) if placed else None
            )
            if frame.view:
                sound = frame.detections.within(frame.view.camera.width, frame.view.camera.height)
                if dropped := len(frame.detections) - len(sound):
                    self.problems["boxes dropped: not numbers, empty, or outside the picture of camera_info"] += dropped
                    frame = replace(frame, detections=sound)
        else:
            pictures: dict[Band | None, Array] = {}
            views = []
            for index, shot in enumerate(shots):
                try:
                    pictures[shot.band] = messages.read_image(shot.content, shot.band or "rgb")
                    views.append(self._view(*placed[index], pictures[shot.band]) if placed else None)
                except InputError as error:
                    self.problems[f"{shot.band} pictures skipped: {error}"] += 1
            if not pictures:
                return None
            rgb, ir = pictures.get("rgb"), pictures.get("ir")
            if rgb is not None and ir is not None:
                ir = _align(ir, views[1], rgb, views[0])
            frame = Frame(first.stamp_ns, views[0], rgb, ir, usable=any(map(shows_ground, pictures.values())))
            if not frame.usable:
                self.problems["frames too dark or blank to count as a search"] += 1
        return replace(
            frame,
            boot=self._sortie.boot if self._sortie else 0,
            number=self.frames_seen,
            optical_frame=first.optical_frame,
        )


def _align(ir: Array, ir_view: View | None, rgb: Array, rgb_view: View | None) -> Array | None:
    """The infrared picture as the RGB camera saw the ground, which also makes up for their different stamps."""
    height, width = rgb.shape[:2]
    if ir_view is None or rgb_view is None:
        return ir if ir.shape == (height, width) else None
    ir_from_rgb = ir_view.pixel_from_ground @ rgb_view.ground_from_pixel
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]])
    if ir.shape == (height, width) and np.abs(transform_points(ir_from_rgb, corners) - corners).max() < _ALIGNED_PX:
        return ir
    return warp(ir, np.linalg.inv(ir_from_rgb), (width, height), fill=cv2.mean(ir))
