"""Large pictures as overlapping tiles, so that time and memory per pixel stay what they are for a small one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise, product
from math import ceil

import cv2
import numpy as np

from esm_detector.architecture import INPUT_MULTIPLE, MISSING_BAND_LEVEL
from uav_core.arrays import Array
from uav_core.pictures import CHANNELS, Band

MAX_TILE_PX = 1024
_OVERLAP_PX = 128  # a bus is under 120 pixels long, so it is whole in the tile that holds its centre
_SHARED_PX = 8  # both tiles report a centre this near their seam, and suppression keeps one


@dataclass(frozen=True)
class Tile:
    origin: Array  # (2,) left and top
    size: tuple[int, int]  # multiples of INPUT_MULTIPLE
    own: Array  # (2, 2) the lowest and highest corner of where its boxes' centres may lie

    def inputs(self, bands: Mapping[Band, Array]) -> dict[str, Array]:
        """The network's inputs (1, C, H, W), padded on the right and below."""
        (left, top), (width, height) = self.origin, self.size
        inputs = {}
        for band, channels in CHANNELS.items():
            inputs[str(band)] = planes = np.empty((1, channels, height, width), np.uint8)
            rows = columns = 0
            if band in bands:
                window = bands[band][top : top + height, left : left + width]
                rows, columns = window.shape[:2]
                cv2.split(window, list(planes[0, :, :rows, :columns]))
            planes[..., rows:, :] = planes[..., :rows, columns:] = MISSING_BAND_LEVEL
        return inputs


def tiles(size: tuple[int, int], fixed_size: tuple[int, int] | None = None) -> Iterator[Tile]:
    """All of one size, so that a GPU runtime prepares only one."""
    along_x, along_y = map(_spans, size, fixed_size or (None, None))
    for (top, rows, *down), (left, columns, *across) in product(along_y, along_x):
        yield Tile(np.array([left, top]), (columns, rows), np.array([across, down]).T)


def _spans(length: int, side: int | None) -> list[tuple[int, int, float, float]]:
    """Each tile's start and side, and the limits of its own part."""
    longest = side or MAX_TILE_PX
    overlap = min(_OVERLAP_PX, longest // 2)
    count = max(ceil((length - overlap) / (longest - overlap)), 1)
    side = side or ceil((length + (count - 1) * overlap) / (count * INPUT_MULTIPLE)) * INPUT_MULTIPLE
    starts = [round(index * (length - side) / max(count - 1, 1)) for index in range(count)]
    seams = [-np.inf, *((start + side + following) / 2 for start, following in pairwise(starts)), np.inf]
    return [(start, side, seams[i] - _SHARED_PX, seams[i + 1] + _SHARED_PX) for i, start in enumerate(starts)]
