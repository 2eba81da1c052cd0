"""What vehicles look like from above, in colour and in heat. Paint is lit by the slopes of a rough body."""

import cv2
import numpy as np
from numpy.random import Generator

from uav_core.arrays import Array
from uav_sim.kinds import VEHICLE_KINDS
from uav_sim.sprites import SPRITE_M_PER_PX, Sprite, Tier, material, noise

_PAINTS = np.array([
    (245, 245, 245), (235, 236, 240), (228, 228, 222), (180, 184, 190), (150, 155, 162), (105, 110, 118), (62, 66, 74),
    (22, 24, 28), (30, 33, 40), (38, 44, 54), (175, 35, 38), (105, 26, 32), (70, 28, 34), (30, 45, 95), (28, 38, 62),
    (70, 120, 175), (32, 66, 56), (190, 175, 145), (120, 100, 80), (225, 190, 50), (215, 95, 45), (120, 170, 160),
])  # fmt: skip
_SKY = np.array([150, 175, 200])

# Rear window's start, roof's start, roof's end and windscreen's end, as shares of the length.
_CABINS = {
    "car": [(0.14, 0.28, 0.57, 0.73), (0.2, 0.31, 0.58, 0.7), (0.04, 0.14, 0.58, 0.76), (0.03, 0.08, 0.61, 0.74)],
    "pickup": [(0.33, 0.365, 0.65, 0.77), (0.39, 0.42, 0.65, 0.76), (0.45, 0.48, 0.66, 0.75)],
    "van": [(0.0, 0.01, 0.73, 0.86), (0.0, 0.02, 0.76, 0.84)],
    "truck": [(0.77, 0.78, 0.92, 0.97), (0.62, 0.63, 0.78, 0.83), (0.66, 0.67, 0.81, 0.85)],
    "bus": [(0.0, 0.01, 0.965, 0.995)],
}


def vehicle_sprite(kind: str, size_m: Array, warm: bool, rng: Generator) -> Sprite:
    sprite = Sprite(size_m[0], size_m[1], VEHICLE_KINDS[kind].height_m)
    u, v, pixels = sprite.u, sprite.v, sprite.pixels
    boxy = kind in ("truck", "bus")
    heat = rng.uniform(150, 215) if rng.random() < (0.7 if warm else 0.35) else rng.uniform(25, 85)
    white = kind != "car" and rng.random() < 0.3
    paint = np.append(_PAINTS[0 if white else rng.integers(len(_PAINTS))] + rng.normal(0, 5, 3), heat)
    tint = rng.choice([rng.uniform(0.06, 0.25), rng.uniform(0.1, 0.6)])
    glass = np.append(tint * _SKY + rng.normal(0, 3, 3), np.clip(heat + rng.choice([-45, 45]), 10, 240))
    rear, roof_start, roof_end, front = rng.choice(_CABINS[kind]) + rng.normal(0, 0.003 if boxy else 0.012, 4)
    bow = 0.01 if boxy else rng.uniform(0.02, 0.06)
    lean = 0 if boxy else rng.normal(0, 0.09)  # seen from one side, the roof is off the middle

    pixels[:] = paint
    windscreen = sprite.span(roof_end - 0.05, front, 0.84, bow)
    pixels[sprite.span(rear + bow, roof_end, 0.88) | sprite.span(rear, roof_start + 0.05, 0.74, -bow / 2)] = glass
    pixels[windscreen] = glass * [*np.full(3, rng.uniform(0.7, 1.5)), 1]
    half_width = 0.95 if boxy or kind == "van" else rng.uniform(0.66, 0.84)
    roof = sprite.span(roof_start, roof_end, 1.1, bow / 3) & (np.abs(v - lean) < half_width)
    pixels[roof] = (paint * rng.uniform(0.98, 1.12) if rng.random() < 0.94 else material(rng)) + np.array(
        [4, 4, 6, -12]
    )
    if kind == "car" and rng.random() < 0.25:
        pixels[sprite.span(roof_end - rng.uniform(0.14, 0.28), roof_end - 0.05, 0.45)] = glass * 1.2
    if kind in ("car", "van") and rng.random() < 0.15:  # roof rails or a ladder
        pixels[roof & (np.abs(np.abs(v - lean) - rng.uniform(0.2, 0.6)) < 0.06)] *= 0.45
    top = 0.45 * cv2.blur(roof.astype(np.float32), (7, 5))
    sprite.alpha = np.abs(2 * u - 1) ** (40 if boxy else rng.uniform(6, 16)) + np.abs(v) ** (12 if boxy else 6) <= 1.02
    sprite.tiers = _tiers(kind, (rear, roof_start, roof_end, front), half_width)
    if kind == "pickup":
        _pickup_bed(sprite, rear, paint, rng)
    elif kind == "truck":
        _truck_body(sprite, rear, front, heat, rng)
    elif kind == "bus":
        for start in rng.uniform(0.05, 0.75, 3):
            hatch = sprite.span(start, start + rng.uniform(0.06, 0.2), rng.uniform(0.3, 0.7))
            pixels[hatch] = paint * 0.4 + rng.uniform(40, 150)

    if warm:
        pixels[..., 3] += rng.uniform(30, 110) * np.exp(-(((u - 0.88) / 0.13) ** 2) - v**2)
    edge = np.abs(v) ** 5 + np.abs(2 * u - 1) ** 14
    pixels[..., 3] += rng.uniform(-20, 70) * edge
    _light(sprite, top - 0.3 * edge - 0.05 * v**2, edge, rng)
    sprite.pixels, sprite.alpha = cv2.GaussianBlur(pixels, (3, 3), 0.7), sprite.alpha.astype(np.float32)
    return sprite


def _tiers(kind: str, cabin: tuple[float, ...], roof_half_width: float) -> list[Tier]:
    """A body up to the waist and a cabin on it. A truck's load is as high as its cab."""
    rear, roof_start, roof_end, front = np.clip(cabin, 0, 1)
    if kind == "truck":
        rear = roof_start = 0
    rounding, waist = (0.1, 0.5) if kind in ("truck", "bus") else (0.35, 0.6)
    return [
        Tier(0, 1, 1, 0, rounding),
        Tier(0, 1, 1, waist - 0.1, rounding),
        Tier(rear, front, max(roof_half_width, 0.9), waist, rounding),
        Tier(roof_start, roof_end, roof_half_width, 1, rounding / 2),
    ]


def _pickup_bed(sprite: Sprite, cab: float, paint: Array, rng: Generator) -> None:
    """Open, lined, covered or capped, and perhaps with a toolbox or a load."""
    pixels, style = sprite.pixels, rng.random()
    bed = sprite.span(0.025, cab - 0.015, rng.uniform(0.76, 0.9))
    if style < 0.12:
        pixels[bed] = paint * rng.uniform(0.9, 1.1) if rng.random() < 0.6 else material(rng)
        return
    pixels[bed, :3] = paint[:3] * rng.uniform(0.5, 0.9) if style < 0.5 else rng.uniform(18, 85)
    pixels[bed, 3] *= rng.uniform(0.6, 1.1)
    walls = np.roll(~bed, rng.integers(-7, 8, 2), (0, 1))
    pixels[bed & walls, :3] *= rng.uniform(0.25, 0.7)  # their shadow
    if rng.random() < 0.25:
        pixels[sprite.span(cab - 0.1, cab - 0.02, 0.92), :3] = rng.uniform(40, 250)
    if rng.random() < 0.35:
        _load(sprite, bed, rng)


def _truck_body(sprite: Sprite, cab: float, front: float, heat: float, rng: Generator) -> None:
    """A box, a flat bed, a tipper or a tank, behind a cab that may have a bonnet."""
    u, v, pixels, style = sprite.u, sprite.v, sprite.pixels, rng.integers(4)
    bonnet = 0.2 if front < 0.9 else 0
    sprite.alpha &= (u < cab) | (np.abs(v) < rng.uniform(0.8, 0.97) - bonnet * np.clip((u - front) / 0.15, 0, 1))
    pixels[sprite.span(0, cab - 0.01)] = (25, 25, 28, heat)
    body, inside = sprite.span(0, cab - rng.uniform(0.02, 0.05)), sprite.span(0.02, cab - 0.06, 0.85)
    colour = np.append(_PAINTS[rng.choice([0, int(rng.integers(len(_PAINTS)))])], rng.uniform(40, 210))
    pixels[body] = colour
    if style in (1, 2):
        pixels[inside, :3] = rng.uniform(45, 190) * np.array([1, rng.uniform(0.8, 1), rng.uniform(0.7, 1)])
        ribs = np.sin(u * sprite.size_m[0] * rng.uniform(6, 14)) > 0.5
        pixels[inside & ribs, :3] *= rng.choice([1, rng.uniform(0.5, 0.95)])
        pixels[inside & np.roll(~inside, (style - 1) * rng.integers(-10, 11, 2), (0, 1)), :3] *= 0.4
        if rng.random() < 0.6:
            _load(sprite, inside, rng)
    elif style == 3:
        pixels[..., :3] *= np.where(body, 1 - 0.6 * (v - rng.normal(0, 0.2)) ** 2, 1)[..., None].clip(0.2)


def _load(sprite: Sprite, bed: Array, rng: Generator) -> None:
    for _ in range(rng.integers(1, 4)):
        sprite.pixels[bed & (noise(rng, bed.shape, rng.uniform(4, 14)) > 0.7)] = material(rng)


def _light(sprite: Sprite, height_m: Array, edge: Array, rng: Generator) -> None:
    """Sun on the slopes that face it, sky mirrored in all of them, a glint, and dirt."""
    shape, azimuth = edge.shape, rng.uniform(0, 2 * np.pi)
    across, along = np.gradient(height_m + 0.004 * noise(rng, shape, 8), SPRITE_M_PER_PX)
    facing = np.tanh(along * np.cos(azimuth) + across * np.sin(azimuth))
    steep, gloss = np.tanh(np.hypot(along, across)), rng.random()
    lit = (
        1
        + rng.uniform(0.05, 0.4) * facing
        - rng.uniform(0.05, 0.45) * edge
        + rng.uniform(0, 0.06) * noise(rng, shape, 6)
    )
    glint = np.exp(-((facing - rng.uniform(0.3, 0.8)) ** 2) / 0.01) * (noise(rng, shape, 10) > rng.uniform(0.6, 2.5))
    mirrored = gloss * (0.06 + 0.14 * steep * np.maximum(1 + noise(rng, shape, 10), 0))
    colour = sprite.pixels[..., :3]
    colour[:] = colour * lit[..., None] + mirrored[..., None] * (_SKY - 0.5 * colour) + 200 * gloss * glint[..., None]
