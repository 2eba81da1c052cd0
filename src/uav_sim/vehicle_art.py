"""What vehicles look like from above, in colour and in heat."""

import cv2
import numpy as np
from numpy.random import Generator

from uav_core.arrays import Array
from uav_sim.kinds import VEHICLE_KINDS
from uav_sim.sprites import Sprite, noise

_PAINTS = np.array([
    (240, 240, 240), (228, 230, 235), (180, 184, 190), (150, 155, 162), (105, 110, 118), (62, 66, 74), (28, 30, 36),
    (35, 40, 52), (170, 35, 40), (100, 28, 40), (35, 55, 115), (70, 115, 175), (40, 80, 65), (190, 175, 145),
    (225, 190, 50),
])  # fmt: skip

# Rear window's start, roof's start, roof's end and windscreen's end, as shares of the length.
_CABINS = {
    "car": [(0.13, 0.27, 0.58, 0.74), (0.04, 0.14, 0.58, 0.76), (0.03, 0.10, 0.60, 0.75)],
    "pickup": [(0.37, 0.41, 0.64, 0.76)],
    "van": [(0.0, 0.01, 0.73, 0.86)],
    "truck": [(0.77, 0.78, 0.92, 0.97)],
    "bus": [(0.0, 0.01, 0.965, 0.995)],
}


def vehicle_sprite(kind: str, size_m: Array, warm: bool, rng: Generator) -> Sprite:
    sprite = Sprite(size_m[0], size_m[1], VEHICLE_KINDS[kind].height_m)
    u, v, pixels = sprite.u, sprite.v, sprite.pixels
    boxy = kind in ("truck", "bus")
    heat = rng.uniform(150, 215) if rng.random() < (0.7 if warm else 0.35) else rng.uniform(25, 85)
    paint = _PAINTS[0 if kind == "van" and rng.random() < 0.5 else rng.integers(len(_PAINTS))]
    paint = np.append(paint + rng.normal(0, 6, 3), heat)
    glass = np.append(rng.uniform(12, 70) * np.array([0.85, 1, 1.2]), np.clip(heat + rng.choice([-45, 45]), 10, 240))
    rear, roof_start, roof_end, front = rng.choice(_CABINS[kind]) + rng.normal(0, 0.003 if boxy else 0.012, 4)
    bow = 0.01 if boxy else rng.uniform(0.025, 0.06)

    pixels[:] = paint
    pixels[sprite.span(rear + bow, roof_end, 0.88, 0) | sprite.span(roof_end - 0.05, front, 0.86, bow)] = glass
    pixels[sprite.span(rear, roof_start + 0.05, 0.74, -bow / 2)] = glass
    roof = sprite.span(
        roof_start, roof_end, 0.95 if kind in ("van", "truck", "bus") else rng.uniform(0.64, 0.78), bow / 3
    )
    pixels[roof] = paint * rng.uniform(0.98, 1.15) + [6, 6, 8, -12]
    if kind == "car" and rng.random() < 0.25:
        pixels[sprite.span(roof_end - rng.uniform(0.14, 0.28), roof_end - 0.05, 0.45)] = glass * 1.2
    elif kind == "pickup":
        pixels[sprite.span(0.03, rear - 0.02, 0.8)] = paint * rng.uniform(0.25, 0.75)
    elif kind == "truck":
        pixels[sprite.span(0, 0.76)] = (25, 25, 28, heat)
        load = np.append(_PAINTS[rng.choice([0, 1, 2, int(rng.integers(len(_PAINTS)))])], rng.uniform(40, 210))
        pixels[sprite.span(0, 0.74)] = load
        pixels[sprite.span(0.02, 0.72, 0.85)] = load * rng.choice([1, 0.97, 0.6])
    elif kind == "bus":
        for start in rng.uniform(0.05, 0.75, 3):
            pixels[sprite.span(start, start + rng.uniform(0.06, 0.2), rng.uniform(0.3, 0.7))] = (
                paint * 0.4 + rng.uniform(40, 150)
            )

    if warm:
        pixels[..., 3] += rng.uniform(30, 110) * np.exp(-(((u - 0.88) / 0.13) ** 2) - v**2)
    edge = np.abs(v) ** 5 + np.abs(2 * u - 1) ** 14
    pixels[..., 3] += rng.uniform(-20, 70) * edge
    lit = 1 - rng.uniform(0.1, 0.45) * edge + rng.uniform(-0.15, 0.15) * v + 0.04 * noise(rng, edge.shape, 7)
    pixels[..., :3] *= lit[..., None]
    pixels[..., :3] += rng.uniform(0, 45) * np.maximum(noise(rng, edge.shape, 9) - 0.4, 0)[..., None]
    sprite.pixels = cv2.GaussianBlur(pixels, (3, 3), 0.7)
    ends = 40 if boxy else rng.uniform(6, 12)
    sprite.alpha = (np.abs(2 * u - 1) ** ends + np.abs(v) ** (12 if boxy else 5) <= 1.02).astype(np.float32)
    return sprite
