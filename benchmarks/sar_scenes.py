"""Speckled rasters with known vehicles. The tests use them too."""

from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.random import Generator
from rasterio.transform import from_origin
from scipy.spatial import KDTree

from uav_core.arrays import Array
from uav_sim.sar_raster import CONTRAST_DB, PIXEL_M, ground_level

GRID = {"crs": "EPSG:32632", "transform": from_origin(465000, 5250000, PIXEL_M, PIXEL_M)}


def speckle(side_px: int, rng: Generator, vehicle_every_px: int = 0, looks: int = 1) -> tuple[Array, Array]:
    """Power, and the columns and rows of vehicles of 5 x 7 pixels, which are speckled too."""
    level, centres = ground_level((side_px, side_px), rng), []
    starts = range(0, side_px - vehicle_every_px + 1, vehicle_every_px) if vehicle_every_px else ()
    for corner in ((x, y) for x in starts for y in starts):
        (left, top), (width, height) = corner + rng.integers(4, vehicle_every_px - 11, 2), rng.permutation([5, 7])
        level[top : top + height, left : left + width] *= 10 ** (CONTRAST_DB / 10)
        centres.append((left + width / 2, top + height / 2))
    return level * rng.standard_gamma(looks, level.shape, np.float32) + 1e-12, np.array(centres)


def write(file: Path, values: Array, tags: dict[str, str] | None = None, **profile: Any) -> Path:
    bands = values.reshape(-1, *values.shape[-2:])
    with rasterio.open(file, "w", "GTiff", *bands.shape[::-1], dtype=values.dtype, **GRID | profile) as raster:
        raster.update_tags(**tags or {})
        raster.write(bands)
    return file


def f1(found: Array, true: Array, within_px: float = 4) -> float:
    gaps, nearest = KDTree(true).query(found)
    return 2 * len(set(nearest[gaps < within_px])) / (len(found) + len(true))
