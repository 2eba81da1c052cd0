"""Single vehicles, and things that are like them, with their shadows on a clear ground."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from uav_core.pictures import CUTOUT_M_PER_PX, write_picture
from uav_sim import scenery_art
from uav_sim.kinds import VEHICLE_KINDS
from uav_sim.sprites import Light, Sprite
from uav_sim.vehicle_art import vehicle_sprite

_KINDS = ("car", "car", "car", "pickup", "pickup", "pickup", "van", "truck", "truck")  # what real pictures lack most
_OTHERS = (scenery_art.clutter, scenery_art.clutter, scenery_art.tank, scenery_art.animal, scenery_art.junk)
_CANVAS_PX = 400
_PIXEL_FROM_GROUND = np.array(
    [[1 / CUTOUT_M_PER_PX, 0, _CANVAS_PX / 2], [0, -1 / CUTOUT_M_PER_PX, _CANVAS_PX / 2], [0, 0, 1]]
)


def write_cutouts(folder: Path, name: str, rng: Generator) -> None:
    """A few RGBA pictures, in a subfolder for each class and in `other`."""
    for index, kind in enumerate(_KINDS):
        size_m = np.array([rng.uniform(*VEHICLE_KINDS[kind].length_m), rng.uniform(*VEHICLE_KINDS[kind].width_m)])
        _write(folder / kind / f"{name}-{index}.png", vehicle_sprite(kind, size_m, False, rng), rng)
    for index, make in enumerate(_OTHERS):
        _write(folder / "other" / f"{name}-{index}.png", make(rng), rng)


def _write(file: Path, sprite: Sprite, rng: Generator) -> None:
    light = Light.random(rng, night=False)
    heading = rng.choice([rng.normal(0, 0.08), rng.uniform(0, np.pi)])
    layers = sprite.project((_CANVAS_PX, _CANVAS_PX), _PIXEL_FROM_GROUND, np.zeros(2), heading, light)
    assert layers is not None
    _, colour, alpha, shadow = layers
    shade = (1 - alpha) * shadow * light.shade[0]
    opacity = alpha + shade
    mixed = (alpha[..., None] * colour[..., :3] + shade[..., None] * [4, 9, 16]) / np.maximum(opacity, 1e-3)[..., None]
    write_picture(file, np.dstack([mixed, 255 * opacity]).clip(0, 255).astype(np.uint8))
