"""A flight's pictures for training: labelled pairs, and crops of each vehicle for re-identification."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from uav_core.arrays import Array
from uav_core.camera import View
from uav_core.crops import write_crops
from uav_core.files import staged
from uav_core.pictures import BANDS, Band
from uav_core.poses import NS
from uav_sim.gazebo.lockstep import Lockstep, mission_time_s
from uav_sim.mission import Mission
from uav_sim.renderer import Renderer
from uav_sim.solids import Solid
from uav_sim.training_pictures import write_pair

EVERY_NS = NS  # closer frames are near copies


class Dataset:
    """`name` tells this world's vehicles and pictures from those of others, so that folders can be merged."""

    def __init__(self, folder: Path, name: str, mission: Mission, looks: Renderer, lockstep: Lockstep) -> None:
        self._folder, self._name, self._lockstep = folder, name, lockstep
        self._light = "night" if looks.light.night else "day"
        self._flights = {flight.name: flight for flight in mission.flights}
        self._vehicles = vehicles = mission.scene.vehicles
        self._corners = np.array([
            Solid(sprite.tiers, sprite.size_m, sprite.height_m, xy, heading).rings().reshape(-1, 3)
            for sprite, xy, heading in zip(looks.sprites, vehicles.xy, vehicles.heading, strict=True)
        ])  # fmt: skip
        self._waiting: dict[tuple[str, int], dict[Band, Array]] = defaultdict(dict)

    def add(self, uav: str, stamp_ns: int, band: Band, picture: Array) -> None:
        self._waiting[uav, stamp_ns][band] = picture

    def write(self) -> None:
        """The pairs whose two pictures and pose have come."""
        for (uav, stamp_ns), pictures in list(self._waiting.items()):
            if len(pictures) == len(BANDS) and self._lockstep.has_poses(stamp_ns):
                del self._waiting[uav, stamp_ns]
                view = self._flights[uav].views(self._lockstep.poses(uav, [stamp_ns]))[0]
                boxes = self._boxes(view, mission_time_s(stamp_ns))
                frame = f"{self._light}-{uav}-{stamp_ns // EVERY_NS:04d}"
                with staged(self._folder) as scratch:
                    write_pair(scratch, f"{self._name}-{frame}", pictures, boxes, self._vehicles.kind)
                    write_crops(scratch / "crops", frame, pictures, boxes, self._vehicles.names(self._name))

    def _boxes(self, view: View, time_s: float) -> Array:
        """Left, top, right and bottom (N, 4), around each vehicle's whole shape."""
        corners = self._corners + np.pad(self._vehicles.velocity * time_s, ((0, 0), (0, 1)))[:, None]
        rays = (corners - view.position) @ view.world_from_optical @ view.camera.matrix.T
        pixels = rays[..., :2] / np.maximum(rays[..., 2:], 1e-6)  # what is behind the camera lands far outside
        return np.hstack([pixels.min(axis=1), pixels.max(axis=1)])
