"""The land of a scene as one picture: fields, paving, buildings and trees, but no vehicles."""

import cv2
import numpy as np
import shapely
from numpy.random import Generator

from uav_core.arrays import Array
from uav_core.camera import transform_points
from uav_sim import scenery_art
from uav_sim.scene import AISLE_M, BAY_LENGTH_M, BAY_WIDTH_M, ROAD_HALF_WIDTH_M, Scene, rectangles
from uav_sim.solids import Solid
from uav_sim.sprites import Light, noise

_M_PER_PX = 0.1
_SOILS = np.array(
    [(85, 115, 60), (105, 120, 80), (140, 120, 95), (175, 160, 130), (125, 125, 125), (165, 165, 160), (80, 82, 86)]
)
_PER_HECTARE = {
    scenery_art.building: 14, scenery_art.panels: 5, scenery_art.tree: 55, scenery_art.clutter: 55,
    scenery_art.tank: 8, scenery_art.animal: 8, scenery_art.junk: 12,
}  # fmt: skip


class Terrain:
    """`solids` are the shapes of what stands on it. The picture shows them from straight above."""

    def __init__(self, scene: Scene, light: Light, rng: Generator, margin_m: float) -> None:
        self._rng = rng
        self._low = np.array([-margin_m, -scene.half_width_m - margin_m])
        self._high = np.array([scene.length_m + margin_m, scene.half_width_m + margin_m])
        self._hectares = float(np.prod(self._high - self._low)) / 1e4
        self.pixel_from_ground = (
            np.array([[1, 0, -self._low[0]], [0, -1, self._high[1]], [0, 0, _M_PER_PX]]) / _M_PER_PX
        )
        columns, rows = ((self._high - self._low) / _M_PER_PX).astype(int)
        self.picture: Array = np.full((rows, columns, 4), self._soil(), np.uint8)
        self.solids: list[Solid] = []
        self._lay_fields()
        paved = self._pave(scene)
        self._weather()
        self._build([*paved, *shapely.polygons(scene.vehicles.corners(0))], light)

    def _soil(self) -> Array:
        return np.append(self._rng.choice(_SOILS) + self._rng.normal(0, 6, 3), self._rng.uniform(95, 140))

    def _fill(self, xy: object, size: object, colour: Array, heading: float = 0.0) -> Array:
        """Paint rectangles of one size about each centre, and return their corners."""
        centres = np.reshape(np.array(xy), (-1, 2))
        quads = rectangles(centres, np.tile(np.array(size), (len(centres), 1)), np.full(len(centres), heading))
        for quad in (transform_points(self.pixel_from_ground, quads) * 16).astype(np.int32):
            cv2.fillConvexPoly(self.picture, quad, colour.tolist(), cv2.LINE_AA, 4)
        return quads

    def _lay_fields(self) -> None:
        rng = self._rng
        for _ in range(int(self._hectares * 9)):
            xy, size, heading, soil = (
                rng.uniform(self._low, self._high),
                rng.uniform(2, [70, 35]),
                rng.uniform(0, np.pi),
                self._soil(),
            )
            self._fill(xy, size, soil, heading)
            if rng.random() < 0.3:  # furrows
                across = np.arange(-size[1] / 2, size[1] / 2, rng.uniform(0.8, 4))[:, None]
                furrows = xy + across * [-np.sin(heading), np.cos(heading)]
                self._fill(furrows, (size[0], rng.uniform(0.2, 0.7)), soil * rng.uniform(0.65, 1.2), heading)

    def _pave(self, scene: Scene) -> list[shapely.Polygon]:
        rng, quads = self._rng, []
        asphalt = np.append(rng.uniform(55, 150) + rng.normal(0, 2, 3), rng.uniform(105, 150))
        white = np.append(np.full(3, rng.uniform(180, 240)), asphalt[3] - 12)
        if scene.has_road:
            middle, length = (scene.length_m / 2, 0), self._high[0] - self._low[0]
            self._fill(middle, (length, 2 * ROAD_HALF_WIDTH_M + 4), asphalt * 0.5 + 85)
            quads += list(self._fill(middle, (length, 2 * ROAD_HALF_WIDTH_M), asphalt))
            self._fill([(east, 0) for east in np.arange(self._low[0], self._high[0], 7)], (3, 0.12), white)
            crossing = rng.uniform(0, scene.length_m)
            self._fill([(crossing, north) for north in np.arange(-5, 5.5, 1.1)], (3.5, 0.45), white)
        quads += list(self._fill(scene.bays, (3 * BAY_WIDTH_M, BAY_LENGTH_M + 2 * AISLE_M), asphalt))
        for side in (-0.5, 0.5):
            self._fill(scene.bays + np.array([side * BAY_WIDTH_M, 0]), (0.06, BAY_LENGTH_M), white)
        return [shapely.Polygon(quad) for quad in quads]

    def _weather(self) -> None:
        """Blotches and grain, partly the same in both bands."""
        rng, shape = self._rng, self.picture.shape
        blotches = np.sum([rng.uniform(0.01, 0.07) * noise(rng, shape, grain) for grain in (120, 30, 8, 2.5)], axis=0)
        heat = 0.4 * blotches + 0.04 * noise(rng, shape, 50)
        gain = cv2.merge([1 + blotches] * 3 + [1 + heat])
        self.picture = cv2.multiply(self.picture, gain, dtype=cv2.CV_8U)

    def _build(self, taken: list[shapely.Polygon], light: Light) -> None:
        rng, keep_clear = self._rng, shapely.STRtree(taken)
        for make, per_hectare in _PER_HECTARE.items():
            for _ in range(rng.poisson(per_hectare * self._hectares * rng.uniform(0.4, 1.4))):
                sprite, xy, heading = make(rng), rng.uniform(self._low, self._high), rng.uniform(0, np.pi)
                outline = shapely.Polygon(rectangles(xy[None], sprite.size_m[None] + 0.6, np.array([heading]))[0])
                if not len(keep_clear.query(outline, predicate="intersects")):
                    sprite.paste(self.picture, self.pixel_from_ground, xy, heading, light)
                    if sprite.tiers:
                        self.solids.append(Solid(sprite.tiers, sprite.size_m, sprite.height_m, xy, heading))
