"""Small top-down pictures, and how they are put into larger ones.

Every picture here has four channels: red, green, blue and thermal, each from 0 to 255.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from uav_core.arrays import Array
from uav_core.camera import transform_points
from uav_sim.scene import rectangles

SPRITE_M_PER_PX = 0.07


@dataclass(frozen=True)
class Light:
    shadow_per_m: Array  # (2,) where the shadow of a point one metre up falls
    shade: Array  # (4,) the share of each channel that a shadow takes away
    night: bool

    @classmethod
    def random(cls, rng: Generator, night: bool) -> "Light":
        azimuth = rng.uniform(0, 2 * np.pi)
        shade = rng.uniform(0.15, 0.82) * np.array([1, 0.96, 0.85, 0.35], np.float32) * (not night)
        return cls(rng.uniform(0.2, 1.3) * np.array([np.cos(azimuth), np.sin(azimuth)]), shade, night)


class Tier(NamedTuple):
    """A level cut through an object, in its sprite's units. A stack of them is its shape in three dimensions."""

    start: float
    end: float
    half_width: float
    level: float  # a share of the height
    rounding: float = 0.0  # how much of the half width its corners lose


def noise(rng: Generator, shape: tuple[int, ...], grain_px: float) -> Array:
    """Smooth noise of about unit variance."""
    coarse = rng.standard_normal((int(shape[0] / grain_px) + 2, int(shape[1] / grain_px) + 2), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def material(rng: Generator) -> Array:
    """Mostly greys, sometimes a strong colour."""
    return np.append(rng.uniform(20, 240) + rng.normal(0, rng.choice([4, 4, 45]), 3), rng.uniform(30, 230))


class Sprite:
    """An object from above, facing right.

    Shapes are given in its own units: u from 0 to 1 along, v from -1 to 1 across.
    """

    def __init__(self, length_m: float, width_m: float, height_m: float) -> None:
        self.size_m = np.array([length_m, width_m])
        self.height_m = height_m
        columns, rows = np.maximum(self.size_m / SPRITE_M_PER_PX, 3).astype(int)
        self.u = np.linspace(0, 1, columns, dtype=np.float32)[None]
        self.v = np.linspace(-1, 1, rows, dtype=np.float32)[:, None]
        self.pixels = np.zeros((rows, columns, 4), np.float32)
        self.alpha = np.ones((rows, columns), np.float32)
        self.tiers: list[Tier] = []  # from the ground up; none if it is too ragged or too low to need a shape

    def span(self, start: float, end: float, half_width: float | Array = 1.1, bow: float = 0.0) -> Array:
        """The mask between two lines across, which `bow` bends backwards at the sides."""
        u = self.u + bow * self.v**2
        return (u >= start) & (u <= end) & (np.abs(self.v) <= half_width)

    def paste(self, picture: Array, pixel_from_ground: Array, xy: Array, heading: float, light: Light) -> None:
        """Draw the sprite and its shadow into an 8-bit picture."""
        if layers := self.project(picture.shape[1::-1], pixel_from_ground, xy, heading, light):
            place, colour, alpha, shadow = layers
            ground = picture[place] * (1 - shadow[..., None] * light.shade)
            picture[place] = np.clip(ground + alpha[..., None] * (colour - ground), 0, 255)

    def project(
        self, picture_size: tuple[int, ...], pixel_from_ground: Array, xy: Array, heading: float, light: Light
    ) -> tuple[tuple[slice, slice], Array, Array, Array] | None:
        """The part of a picture that it touches, if any, and its colour, opacity and shadow there."""
        outline = rectangles(xy[None], self.size_m[None], np.array([heading]))[0]
        reach = np.linspace(0.1, 1, 4)[:, None, None] * light.shadow_per_m * self.height_m
        quads = transform_points(pixel_from_ground, np.concatenate([outline[None], outline + reach]))
        low = np.maximum(np.floor(quads.min(axis=(0, 1))) - 2, 0).astype(int)
        high = np.minimum(np.ceil(quads.max(axis=(0, 1))) + 2, picture_size).astype(int)
        if (high <= low).any():
            return None
        rows, columns = self.alpha.shape
        source = np.array([[0, 0], [columns, 0], [columns, rows], [0, rows]], np.float32) - 0.5
        warps = [cv2.getPerspectiveTransform(source, (quad - low - 0.5).astype(np.float32)) for quad in quads]
        size = tuple((high - low).tolist())
        alpha, *shadows = (cv2.warpPerspective(self.alpha, warp, size) for warp in warps)
        colour = cv2.warpPerspective(self.pixels, warps[0], size, borderMode=cv2.BORDER_REPLICATE)
        return np.s_[low[1] : high[1], low[0] : high[0]], colour, alpha, cv2.blur(np.max(shadows, axis=0), (3, 3))
