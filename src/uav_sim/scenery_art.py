"""What stands on the land besides vehicles. Much of it is vehicle-sized, so that a detector has to tell them apart."""

import cv2
import numpy as np
from numpy.random import Generator

from uav_sim.sprites import Sprite, Tier, material, noise

_ROOFS = np.array(
    [(165, 85, 65), (130, 70, 55), (110, 110, 115), (70, 72, 78), (205, 208, 210), (95, 125, 150), (150, 135, 115)]
)
_LEAVES = np.array([(55, 90, 45), (85, 120, 50), (40, 62, 42), (120, 110, 80), (130, 150, 60)])


def building(rng: Generator) -> Sprite:
    sprite = Sprite(rng.uniform(8, 28), rng.uniform(6, 14), rng.uniform(2.5, 6))
    u, v, pixels, shape = sprite.u, sprite.v, sprite.pixels, sprite.alpha.shape
    pixels[:] = np.append(rng.choice(_ROOFS) + rng.normal(0, 10, 3), rng.uniform(50, 200))
    seams = np.sin(u * sprite.size_m[0] * rng.uniform(4, 14)) > 0.7
    pitch = rng.choice([0, rng.uniform(-0.3, 0.3)]) * np.sign(v)
    sprite.tiers = [
        Tier(0, 1, 1, 0),
        *([Tier(0, 1, 1, 0.7), Tier(0, 1, 0.02, 1)] if pitch.any() else [Tier(0, 1, 1, 1)]),
    ]
    stains = rng.uniform(0.01, 0.09) * (noise(rng, shape, 25) + noise(rng, shape, 4))
    pixels *= (1 + pitch + stains + rng.uniform(-0.2, 0.1) * seams)[..., None]
    pixels[~sprite.span(0.015, 0.985, 0.95)] *= rng.uniform(0.6, 1.3)
    for _ in range(rng.integers(0, 6)):  # chimneys, dormers, skylights and panels, alone or in rows
        length, width = rng.uniform(0.5, [4.5, 2.4]) / sprite.size_m * [1, 2]
        across, colour = rng.uniform(-0.8, 0.8), material(rng)
        for along in rng.random() + np.arange(rng.choice([1, 1, 6])) * length * rng.uniform(1.2, 2.5):
            pixels[(np.abs(u - along - 0.012) < length / 2) & (np.abs(v - across - 0.05) < width / 2)] *= 0.55
            pixels[(np.abs(u - along) < length / 2) & (np.abs(v - across) < width / 2)] = colour
    return sprite


def panels(rng: Generator) -> Sprite:
    """Rows of framed panes: a solar farm, a glass roof, or a wall of windows seen at a slant."""
    sprite = Sprite(rng.uniform(8, 24), rng.uniform(3, 13), rng.uniform(0, 3))
    pane_m = rng.uniform([2, 1], [5, 2.6])
    pitch_m = pane_m * rng.uniform(1.1, 1.9, 2)
    along = (sprite.u * sprite.size_m[0] + sprite.v * rng.normal(0, 1)) % pitch_m[0] / pane_m[0]
    across = (sprite.v + 1) / 2 * sprite.size_m[1] % pitch_m[1] / pane_m[1]
    pane, frame = (along < 1) & (across < 1), material(rng)
    bars = (along * rng.integers(1, 5) % 1 < rng.uniform(0, 0.2)) | (across * rng.integers(1, 3) % 1 < 0.12)
    sprite.pixels[:] = material(rng)
    sprite.pixels[pane] = material(rng) * [0.5, 0.5, 0.6, 1]
    sprite.pixels[pane & bars] = frame
    sprite.pixels *= (1 + rng.uniform(0.02, 0.15) * noise(rng, pane.shape, rng.uniform(5, 25)))[..., None]
    return sprite


def tree(rng: Generator) -> Sprite:
    crown_m = rng.choice([rng.uniform(1.2, 4), rng.uniform(4, 10)])
    sprite = Sprite(crown_m * rng.uniform(1, 1.5), crown_m, crown_m * 0.5)
    radius, shape = np.hypot(2 * sprite.u - 1, sprite.v), sprite.alpha.shape
    leaves = 0.18 * noise(rng, shape, 3) + 0.2 * noise(rng, shape, 10)
    sprite.pixels[:] = np.append(rng.choice(_LEAVES), rng.uniform(50, 150)) * (1.1 - 0.35 * radius + leaves)[..., None]
    sprite.alpha = (radius + 0.6 * leaves < 0.85).astype(np.float32)
    sprite.tiers = [Tier(0.1, 0.9, 0.8, 0, 0.6), Tier(0.13, 0.87, 0.74, 0.6, 0.6), Tier(0.33, 0.67, 0.34, 1, 0.6)]
    return sprite


def clutter(rng: Generator) -> Sprite:
    """Sheds, skips, tanks, pallets, benches and rocks."""
    sprite = Sprite(rng.uniform(0.8, 7), rng.uniform(0.6, 3.2), rng.uniform(0, 2))
    u, v, pixels = sprite.u, sprite.v, sprite.pixels
    pixels[:] = material(rng)
    style = rng.integers(5)
    sprite.tiers = [] if style == 3 else [Tier(0, 1, 1, 0), Tier(0, 1, 1, 1)]
    if style == 0:
        pixels[sprite.span(0.08, 0.92, 0.75)] = material(rng)
    elif style == 1:
        pixels *= (1 - rng.uniform(0.1, 0.6) * (np.sin(u * sprite.size_m[0] * rng.uniform(5, 15)) > 0.3))[..., None]
    elif style == 2:
        pixels *= (1 + rng.uniform(-0.3, 0.3) * np.sign(v))[..., None]
    elif style == 3:
        rough = rng.uniform(0, 0.2) * noise(rng, sprite.alpha.shape, 10)
        sprite.alpha = (np.hypot(2 * u - 1, v) + rough < 0.9).astype(np.float32)
    pixels *= (1 + rng.uniform(0.02, 0.2) * noise(rng, sprite.alpha.shape, rng.uniform(3, 12)))[..., None]
    return sprite


def tank(rng: Generator) -> Sprite:
    """A gas tank, a roll of hay or a boulder: rounded, smooth and without windows."""
    sprite = Sprite(rng.uniform(1.5, 5), rng.uniform(0.8, 1.7), 1.2)
    u, v = sprite.u, sprite.v
    sprite.pixels[:] = material(rng) if rng.random() < 0.5 else (240, 240, 238, rng.uniform(30, 230))
    sprite.pixels *= (1 - rng.uniform(0.1, 0.5) * (v - rng.normal(0, 0.25)) ** 2)[..., None]
    sprite.pixels[sprite.span(0.46, 0.54, 0.3)] *= rng.uniform(0.4, 1)
    sprite.alpha = (np.abs(2 * u - 1) ** rng.uniform(3, 9) + v**2 < 1).astype(np.float32)
    return sprite


def animal(rng: Generator) -> Sprite:
    sprite = Sprite(rng.uniform(1.8, 3), rng.uniform(0.7, 1.3), 1.4)
    u, v, shape = sprite.u, sprite.v, sprite.alpha.shape
    coat = rng.choice([(28, 26, 26), (30, 30, 34), (95, 55, 38), (60, 42, 34), (215, 210, 200)])
    sprite.pixels[:] = np.append(coat, 220) * (1 - 0.3 * v**2 + 0.15 * noise(rng, shape, 6))[..., None]
    body, head = np.hypot(u / 0.4 - 1, v) + 0.08 * noise(rng, shape, 6) < 1, np.hypot((u - 0.85) / 0.15, 2.5 * v) < 1
    sprite.alpha = (body | head).astype(np.float32)
    return sprite


def junk(rng: Generator) -> Sprite:
    """Planks, crates, drums and implements in a heap."""
    sprite = Sprite(rng.uniform(2, 8), rng.uniform(1.5, 5), rng.uniform(0.3, 1.5))
    sprite.alpha[:] = 0
    colours = [material(rng) for _ in range(3)]
    for _ in range(rng.integers(3, 14)):
        piece, size = np.zeros(sprite.alpha.shape, np.uint8), rng.uniform([6, 2], [45, 18])
        centre = rng.uniform(0.15, 0.85, 2) * piece.shape[::-1]
        outline = (centre.tolist(), size.tolist(), rng.choice([0, 90, rng.uniform(0, 180)]))
        cv2.fillConvexPoly(piece, cv2.boxPoints(outline).astype(np.int32), [1])
        sprite.pixels[np.roll(piece, (2, 2), (0, 1)) > 0] *= 0.4
        sprite.pixels[piece > 0], sprite.alpha[piece > 0] = colours[rng.integers(3)] * rng.uniform(0.7, 1.2), 1
    sprite.pixels *= (1 + 0.1 * noise(rng, sprite.alpha.shape, 4))[..., None]
    return sprite
