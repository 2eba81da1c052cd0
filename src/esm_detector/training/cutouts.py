"""Pasting cut-out objects onto real ground, which shows rare vehicles, and things like them, in any surroundings."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from uav_core.arrays import Array
from uav_core.errors import InputError
from uav_core.pictures import CUTOUT_M_PER_PX

_SOLID = 240  # the object itself is this opaque, and its shadow is not
_MOST = 4
_USUAL_LEVEL = 125


class Cutouts:
    def __init__(self, folder: Path, classes: Sequence[str]) -> None:
        """RGBA PNG files in a subfolder for each class. Those in other subfolders are background."""
        self._items: list[tuple[Array, int | None]] = []
        for file in sorted(folder.glob("*/[!.]*.png")):
            picture, name = cv2.imread(str(file), cv2.IMREAD_UNCHANGED), file.parent.name.lower()
            if picture is None or picture.dtype != np.uint8 or picture.shape[2:] != (4,):
                raise InputError(f"{file} is not an 8-bit picture with transparency.")
            self._items.append(
                (cv2.cvtColor(picture, cv2.COLOR_BGRA2RGBA), classes.index(name) if name in classes else None)
            )
        if not self._items:
            raise InputError(f"{folder} has no PNG files in subfolders.")

    def paste(
        self, rgb: Array, corners: Array, classes: Array, metres_per_pixel: float, rng: Generator
    ) -> tuple[Array, Array]:
        """Draw a few into `rgb` where no box is, and return the boxes and classes with theirs added."""
        taken, exposure = corners, min(np.sqrt(cv2.mean(rgb)[1] / _USUAL_LEVEL), 1.1)
        for _ in range(rng.integers(1, _MOST + 1)):
            picture, label = self._items[rng.integers(len(self._items))]
            picture = np.rot90(picture[:: rng.choice([-1, 1])], int(rng.integers(4)))
            size = np.maximum(np.array(picture.shape[1::-1]) * CUTOUT_M_PER_PX / metres_per_pixel, 1).astype(int)
            if (size >= len(rgb)).any():
                continue
            low = rng.integers(len(rgb) - size)
            solid = np.array(cv2.boundingRect((picture[..., 3] >= _SOLID).astype(np.uint8))).reshape(2, 2)
            box = (np.cumsum(solid, axis=0) * size / picture.shape[1::-1] + low).ravel()
            if ((taken[:, :2] < box[2:]) & (taken[:, 2:] > box[:2])).all(axis=1).any():
                continue
            small = cv2.resize(cv2.cvtColor(picture, cv2.COLOR_RGBA2mRGBA), size.tolist(), interpolation=cv2.INTER_AREA)
            small = cv2.GaussianBlur(small, (5, 5), rng.uniform(0.3, 0.8)).astype(np.float32)
            window = rgb[low[1] : low[1] + size[1], low[0] : low[0] + size[0]]
            window[:] = np.minimum(
                window * (1 - small[..., 3:] / 255) + small[..., :3] * exposure * rng.uniform(0.85, 1.2), 255
            )
            taken = np.vstack([taken, box])
            if label is not None:
                corners, classes = np.vstack([corners, box]), np.append(classes, label)
        return corners, classes
