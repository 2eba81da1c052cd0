"""Every setting. A key has the same dotted name in a YAML file, after `--set` and as a ROS parameter."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from pydantic import Field

from uav_core.settings_file import Section, build, parse_assignments, read_yaml


class CameraSettings(Section):
    mount_deg: tuple[float, float, float] | None = None
    """Roll, pitch and yaw of the camera on the body.

    `[0, 90, 0]` looks straight down with the nose at the top of the picture. Default: from TF.
    """
    fov_deg: float | None = Field(default=None, gt=0, lt=170)
    """Horizontal field of view, used in place of `camera_info`."""
    time_offset_s: float = 0.0
    """Added to the stamps of pictures and boxes to put them on the odometry's clock."""
    pair_within_s: float = Field(default=0.05, ge=0)
    """An RGB and an infrared picture this close in time are one frame."""


class PoseSettings(Section):
    ground_z_m: float | None = None
    """The ground's height in the odometry frame.

    Default: where the UAV stood before take-off, or 0 if it starts aloft.
    """
    max_gap_s: float = Field(default=1.1, gt=0)
    """Frames that fall in a longer gap between two poses are left out."""


class DetectorSettings(Section):
    weights: Path | None = None
    """An ONNX file written by `train`. Default: the shipped `nano`."""
    min_score: float = Field(default=0.4, gt=0, lt=1)
    """Boxes that score less are dropped."""
    threads: int | None = Field(default=None, ge=1, le=256)
    """CPU threads for the network. Default: one per core, at most 4."""


class TrackerSettings(Section):
    confirm_hits: int = Field(default=3, ge=1, le=16)
    """A track is confirmed by this many boxes ..."""
    confirm_frames: int = Field(default=5, ge=1, le=16)
    """... in this many consecutive frames."""
    max_m_per_px: float = Field(default=0.3, gt=0)
    """Ground that is seen more coarsely does not count as searched."""


class FusionSettings(Section):
    min_hit_share: float = Field(default=0.35, ge=0, le=1)
    """A track that had a box in a smaller share of its frames is only shown if a SAR cue stands on it."""
    position_bias_m: float = Field(default=2.0, gt=0, le=30)
    """One sigma of each UAV's own GNSS error, per axis."""
    height_bias_m: float = Field(default=1.5, gt=0, le=30)
    """One sigma of the error in its height above the ground."""
    heading_bias_deg: float = Field(default=1.5, gt=0, le=15)
    """One sigma of its heading error."""
    level_bias_deg: float = Field(default=0.4, gt=0, le=10)
    """One sigma of its roll and pitch errors, the camera's mount included."""


class SarSettings(Section):
    offset_m: float = Field(default=15.0, gt=0, le=200)
    """One sigma, per axis, of how far the pass as a whole may be off."""
    noise_m: float = Field(default=0.7, gt=0, le=20)
    """One sigma, per axis, of each cue's own error."""
    min_views: int = Field(default=3, ge=1)
    """A cue is rejected once all the ground where it could be was seen this many times."""
    time: datetime | None = None
    """When the pass was made, such as `2026-09-21T09:30:00Z`. It is only shown. UTC unless it has a zone."""


class UavSettings(Section):
    camera: CameraSettings = CameraSettings()
    pose: PoseSettings = PoseSettings()
    detector: DetectorSettings = DetectorSettings()
    tracker: TrackerSettings = TrackerSettings()


class Settings(UavSettings):
    fusion: FusionSettings = FusionSettings()
    sar: SarSettings = SarSettings()
    uavs: dict[str, UavSettings] = {}
    """Values for single UAVs, such as `uavs.uav2.camera.mount_deg`."""

    def for_uav(self, name: str) -> UavSettings:
        own = self.uavs.get(name, UavSettings()).model_dump(exclude_unset=True)
        return build(UavSettings, self.model_dump(include=set(UavSettings.model_fields)), own)


def load_settings(file: Path | None = None, assignments: Iterable[str] = ()) -> Settings:
    """The defaults, then a YAML file, then KEY=VALUE pairs."""
    return build(Settings, read_yaml(file) if file else {}, parse_assignments(assignments))
