"""Vehicle-sized returns in an array of power, at a constant false-alarm rate.

Pixels are averaged into cells of about a metre. Each window of 2 x 2 cells is compared with the eight blocks of ground
around it. Their logarithms are averaged, so a neighbouring vehicle weighs little. Their median is the background or,
where they differ as at a field's edge, the greatest.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from uav_core.arrays import Array, Table

CAR_M = 4.5  # the lengths below are for objects of this length, and grow with it
_CELL_M, _BLOCK_CELLS, _BLOCK_AWAY_CELLS = 1.0, 9, 11
_LONGEST_CELLS, _WIDEST_CELLS, _SMALLEST_PART_CELLS = 20, 9, 5
_AROUND = np.array([(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)]).T
_MIN_KNOWN_SHARE, _MIN_BLOCKS, _MIN_EVEN_SHARE = 0.3, 2, 0.2
_UNEVEN = 0.28  # the log of the greatest block over the median: five sigmas of single-look speckle
_CORE_SHARE = 0.35  # of an object's mean power, above which a pixel is part of it
_NEARBY = np.ones((7, 7), np.uint8)
_DARKEST = 1e-4  # of the median; a darker cell would drag down the logarithms of its blocks


@dataclass
class Returns(Table):
    pixel: Array  # (N, 2) column and row of the centre, from the array's corner
    strength_db: Array  # above the background
    length_m: Array
    width_m: Array
    fits: Array  # it is no larger than a vehicle can be


class Cfar:
    def __init__(self, pixel_m: Array, length_m: float = CAR_M) -> None:
        """`pixel_m` is a pixel's width and height on the ground."""
        self._pixel_m, unit_m = pixel_m, _CELL_M * length_m / CAR_M
        self.cell_px = np.maximum(np.round(unit_m / pixel_m), 1).astype(int)
        cell_m = self.cell_px * pixel_m
        self._unit_m = max(unit_m, cell_m.min())
        stretch = np.maximum(self._unit_m / cell_m, 1)
        self._block = np.round(_BLOCK_CELLS * stretch).astype(int) | 1
        self._away = np.round(_BLOCK_AWAY_CELLS * stretch).astype(int)
        reach = self._away + self._block // 2 + np.ceil(_LONGEST_CELLS / 2 * stretch).astype(int) + 4
        self.margin_px = reach * self.cell_px  # within which a tile's edge can change what is found

    def speckle_sample(self, power: Array) -> Array:
        """For separate windows on even ground: the log ratios to the background of each, and of the peak near it."""
        windows, blocks = self._measure(power)
        step = 2 * (int(np.sqrt(windows.size / 160_000)) + 1)
        chosen = windows[:-1:step, :-1:step]
        varied = (chosen > 0) & (chosen != windows[1::step, 1::step])  # a border may be filled with any one value
        rows, columns = (step * each for each in np.nonzero(varied))
        level, even = self._background(blocks, rows, columns)
        peaks = cv2.dilate(np.fmax(windows, 0), _NEARBY)
        ratios = np.log([windows[rows, columns], peaks[rows, columns]]) - level
        return ratios[:, even if even.sum() > _MIN_EVEN_SHARE * len(even) else np.isfinite(level)]

    def find(self, power: Array, threshold: float) -> Returns:
        """`threshold` is a log ratio. NaN marks no data."""
        windows, blocks = self._measure(power)
        height, width = windows.shape
        # The background is at most `_UNEVEN` under any of its blocks, which spares most windows the rest.
        x, y = self._away
        floor = np.fmax(blocks[y : y + height, :width], blocks[y : y + height, 2 * x :])
        floor = np.fmax(floor, np.fmax(blocks[:height, x : x + width], blocks[2 * y :, x : x + width]))
        rows, columns = np.divmod(np.flatnonzero(windows > np.exp(floor + np.float32(threshold - _UNEVEN))), width)
        level, _ = self._background(blocks, rows, columns)
        hit = windows[rows, columns] > np.exp(level + threshold)
        return self._objects(power, rows[hit], columns[hit], np.exp(level[hit]))

    def _measure(self, power: Array) -> tuple[Array, Array]:
        """Each window's mean power, by its top left cell; and each block's mean log, with a border of `_away` cells."""
        size = tuple((power.shape[::-1] // self.cell_px).tolist())
        whole = power[: size[1] * self.cell_px[1], : size[0] * self.cell_px[0]]
        cells = cv2.resize(whole, size, interpolation=cv2.INTER_AREA)
        if not (known := np.isfinite(cells)).all():  # a cell needs only most of its pixels
            sums, shares = (
                cv2.resize(each, size, interpolation=cv2.INTER_AREA)
                for each in (np.nan_to_num(whole), np.isfinite(whole).astype(np.float32))
            )
            known = shares > 0.7
            cells = sums / np.where(known, shares, np.float32(np.nan))
        sample = cells[::7, ::7][known[::7, ::7]]
        darkest = max(_DARKEST * np.median(sample) if len(sample) else 0, np.finfo(np.float32).tiny)
        logs = np.log(np.maximum(cells, np.float32(darkest)))
        logs[~known] = 0
        x, y = self._away.tolist()
        sums, shares = (
            cv2.boxFilter(cv2.copyMakeBorder(each, y, y, x, x, cv2.BORDER_CONSTANT), cv2.CV_32F, self._block.tolist())
            for each in (logs, known.view(np.uint8))
        )
        shares[shares < _MIN_KNOWN_SHARE] = np.nan
        pairs = cells[:-1] + cells[1:]
        return (pairs[:, :-1] + pairs[:, 1:]) * np.float32(0.25), sums[:-1, :-1] / shares[:-1, :-1]

    def _background(self, blocks: Array, rows: Array, columns: Array) -> tuple[Array, Array]:
        """The log of its power, which is NaN with too little data around; and whether it is even."""
        x, y = (_AROUND + 1) * self._away[:, None]
        width = blocks.shape[1]
        around = np.sort(blocks.ravel()[np.add.outer(rows * width + columns, y * width + x)], axis=1)  # NaN comes last
        count = np.isfinite(around).sum(axis=1)
        low, high, greatest = np.take_along_axis(
            around, np.column_stack([(count - 1) // 2, count // 2, count - 1]), 1
        ).T
        median = np.where(count >= _MIN_BLOCKS, (low + high) / 2, np.nan)
        even = greatest - median < _UNEVEN
        return np.where(even, median, np.maximum(greatest, median)), even

    def _objects(self, power: Array, rows: Array, columns: Array, background: Array) -> Returns:
        """From the windows that passed. Touching ones are one object, unless its bright pixels fall clearly apart."""
        if not len(rows):
            return Returns(np.zeros((0, 2)), np.zeros(0), np.zeros(0), np.zeros(0), np.zeros(0, bool))
        width = power.shape[1]
        flat, first = np.unique(np.add.outer([0, 1, width, width + 1], rows * width + columns), return_index=True)
        cells = np.array([flat % width, flat // width])
        inside = np.indices(self.cell_px.tolist()).reshape(2, 1, -1)
        x, y = (cells[..., None] * self.cell_px[:, None, None] + inside).reshape(2, -1)
        blob, level = (np.repeat(each, inside.shape[2]) for each in (_label(*cells), np.tile(background, 4)[first]))

        smooth = cv2.blur(np.fmax(power, 0), (self.cell_px | 1).tolist())[y, x].astype(float) + 1e-30
        typical = np.bincount(blob, smooth**2) / np.bincount(blob, smooth)  # its dim rim weighs little
        core = smooth >= _CORE_SHARE * typical[blob]
        x, y, blob, level = x[core], y[core], blob[core], level[core]
        owner, kept = self._split(blob, _label(x, y))
        return self._describe(owner, x[kept], y[kept], np.fmax(power[y, x] / level - 1, 1e-3)[kept])

    def _split(self, blob: Array, part: Array) -> tuple[Array, Array]:
        """Each kept pixel's object, and which are kept. A blob falls apart only into parts of a vehicle's size."""
        large = np.bincount(part) * self._pixel_m.prod() >= _SMALLEST_PART_CELLS * self._unit_m**2
        blob_of = np.zeros(len(large), int)
        blob_of[part] = blob
        splits = (np.bincount(blob_of, large, blob.max() + 1) > 1)[blob]
        kept = ~splits | large[part]
        return np.unique(np.where(splits, -1 - part, blob)[kept], return_inverse=True)[1], kept

    def _describe(self, owner: Array, x: Array, y: Array, excess: Array) -> Returns:
        """`excess` is each pixel's power over the background, in backgrounds. Sizes are those of an even rectangle."""
        total = np.bincount(owner, excess)
        centre = np.column_stack([np.bincount(owner, each) / np.bincount(owner) for each in (x, y)])
        east, south = ((np.column_stack([x, y]) - centre[owner]) * self._pixel_m).T
        xx, yy, xy = (np.bincount(owner, excess * each) / total for each in (east**2, south**2, east * south))
        xx, yy = xx + self._pixel_m[0] ** 2 / 12, yy + self._pixel_m[1] ** 2 / 12  # a pixel's own
        length_m, width_m = (np.sqrt(6 * (xx + yy) + sign * 6 * np.hypot(xx - yy, 2 * xy)) for sign in (1, -1))
        strength_db = 10 * np.log10(1 + total * self._pixel_m.prod() / length_m / width_m)
        fits = (length_m <= _LONGEST_CELLS * self._unit_m) & (width_m <= _WIDEST_CELLS * self._unit_m)
        return Returns(centre + 0.5, strength_db, length_m, width_m, fits)


def _label(x: Array, y: Array) -> Array:
    """Numbers from 0 for the groups of points that touch."""
    mask = np.zeros((y.max() + 1, x.max() + 1), np.uint8)
    mask[y, x] = 1
    return cv2.connectedComponents(mask)[1][y, x] - 1
