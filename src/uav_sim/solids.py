"""Shapes in three dimensions, from a sprite's tiers."""

from dataclasses import dataclass, field

import numpy as np

from uav_core.arrays import Array
from uav_sim.sprites import Tier

_RING = 8  # points of a tier: a rectangle with its corners cut off
_ENDS = np.array([1, 1, 1, 0, 0, 0, 0, 1])  # anticlockwise from the front right; 1 is the front
_SIDES = np.array([-1, 1, 1, 1, 1, -1, -1, -1])
_ON_AN_END = np.array([1, 1, 0, 0, 1, 1, 0, 0])


@dataclass(frozen=True)
class Solid:
    tiers: list[Tier]
    size_m: Array  # length and width
    height_m: float
    xy: Array = field(default_factory=lambda: np.zeros(2))
    heading: float = 0.0

    def rings(self) -> Array:
        """East, north and up: (tiers, 8, 3)."""
        start, end, half_width, level, rounding = np.array(self.tiers).T[..., None]
        length_m, half_width_m = self.size_m[0], half_width * self.size_m[1] / 2
        cut_m = rounding * np.minimum(half_width_m, (end - start) * length_m / 2)
        along = (start + _ENDS * (end - start) - 0.5) * length_m - (2 * _ENDS - 1) * cut_m * (1 - _ON_AN_END)
        z = (along + 1j * _SIDES * (half_width_m - cut_m * _ON_AN_END)) * np.exp(1j * self.heading)
        return np.stack([z.real + self.xy[0], z.imag + self.xy[1], np.repeat(level, _RING, 1) * self.height_m], -1)

    def triangles(self) -> Array:
        """Its sides and its top, each anticlockwise from outside: (N, 3, 3)."""
        rings = self.rings()
        following = np.roll(rings, -1, axis=1)
        lower = np.stack([rings[:-1], following[:-1], following[1:]], axis=2)
        upper = np.stack([rings[:-1], following[1:], rings[1:]], axis=2)
        triangles = np.concatenate([lower.reshape(-1, 3, 3), upper.reshape(-1, 3, 3), fan(rings[-1])])
        return triangles[np.linalg.norm(normals(triangles), axis=1) > 1e-6]


def fan(outline: Array) -> Array:
    """A convex outline (N, 3) as triangles (N - 2, 3, 3)."""
    return np.stack([np.broadcast_to(outline[0], outline[2:].shape), outline[1:-1], outline[2:]], axis=1)


def normals(triangles: Array) -> Array:
    """As long as twice each triangle's area."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
