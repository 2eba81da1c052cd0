"""RGB and thermal frames of a scene. The world is flat: objects cast shadows but have no sides."""

import cv2
import numpy as np
from numpy.random import Generator

from uav_core.arrays import Array
from uav_core.camera import View, transform_points, warp
from uav_sim.scene import Scene, Vehicles
from uav_sim.sprites import Light
from uav_sim.terrain import Terrain
from uav_sim.vehicle_art import vehicle_sprite

_NIGHT_GAIN = (0.05, 0.05, 0.07, 1.0)
_SENSOR_NOISE = 2.0  # levels


def true_boxes(vehicles: Vehicles, view: View, time_s: float) -> Array:
    """Left, top, right and bottom (N, 4) of each vehicle, not clipped to the picture."""
    corners = transform_points(view.pixel_from_ground, vehicles.corners(time_s))
    return np.concatenate([corners.min(axis=1), corners.max(axis=1)], axis=1)


class Renderer:
    """Its light, terrain and sprites are the scene's looks, in Gazebo too."""

    def __init__(self, scene: Scene, rng: Generator, night: bool = False, margin_m: float = 55.0) -> None:
        self._vehicles = vehicles = scene.vehicles
        self._rng = rng
        self.light = Light.random(rng, night)
        self.terrain = Terrain(scene, self.light, rng, margin_m)
        warm = vehicles.velocity.any(axis=1) | (rng.random(len(vehicles)) < 0.4)
        self.sprites = [vehicle_sprite(*each, rng) for each in zip(vehicles.kind, vehicles.size, warm, strict=True)]

    def render(self, view: View, time_s: float) -> tuple[Array, Array]:
        """An RGB picture (H, W, 3) and a white-hot thermal one (H, W), both 8-bit."""
        frame_from_terrain = view.pixel_from_ground @ np.linalg.inv(self.terrain.pixel_from_ground)
        size = (view.camera.width, view.camera.height)
        frame = warp(self.terrain.picture, frame_from_terrain, size, fill=(105, 110, 95, 115))
        positions = self._vehicles.at(time_s)
        for index in np.flatnonzero(view.sees(positions, margin_px=-80)):
            heading = self._vehicles.heading[index]
            self.sprites[index].paste(frame, view.pixel_from_ground, positions[index], heading, self.light)
        if self.light.night:
            frame = cv2.transform(frame, np.diag(_NIGHT_GAIN))
        grain = cv2.merge([self._rng.standard_normal(frame.shape[:2], np.float32) * _SENSOR_NOISE] * 4)
        frame = cv2.add(frame, grain, dtype=cv2.CV_8U)
        return cv2.cvtColor(frame, cv2.COLOR_RGBA2RGB), cv2.GaussianBlur(cv2.extractChannel(frame, 3), (5, 5), 0.9)
