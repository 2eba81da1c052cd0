"""Small training crops. Whole frames would spend most of the time on empty ground."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from esm_detector.training.datasets import IGNORED, Sample
from esm_detector.training.looks import vary
from esm_detector.training.recipe import Source
from uav_core.arrays import Array
from uav_core.pictures import Band

_VEHICLE_PX = (22, 60)  # the lengths that a picture's usual vehicle is scaled to
_SCENERY_VEHICLE_PX = (5, 11)  # from so far, houses are as large as cars
_MIN_VEHICLE_PX = 12
_MIN_VISIBLE_SHARE = 0.5
_SHARE_ON_VEHICLE, _SHARE_HARD, _SHARE_SCENERY = 0.45, 0.25, 0.05  # the rest fall anywhere
_SHARE_TURNED = 0.4
_SHARE_KEPT_INSIDE = 0.7  # the others may show the picture's edge
_HARD_SPOTS_KEPT = 4000


@dataclass(frozen=True)
class Spot:
    source: int
    sample: int
    xy: Array  # (2,) in the sample's pixels
    zoom: float


@dataclass(frozen=True)
class Crop:
    pixels: Array  # (S, S, 4)
    corners: Array  # (N, 4)
    classes: Array  # (N,)
    turned: bool  # by an odd angle, which leaves a box's centre exact but not its sides
    spot: Spot
    crop_from_sample: Array  # (2, 3)


class CropSampler:
    def __init__(self, sources: list[tuple[Source, list[Sample]]], size_px: int, rng: Generator) -> None:
        self._size, self._rng = size_px, rng
        self._samples = [samples for _, samples in sources]
        self._pyramids = [[_pyramid(sample) for sample in samples] for samples in self._samples]
        shares = np.array([source.share for source, _ in sources])
        self._shares = shares / shares.sum()
        self._labelled = [
            [i for i, s in enumerate(samples) if not s.matches(source.scenery)] for source, samples in sources
        ]
        self._vehicles = [
            [(i, box) for i in labelled for box in samples[i].corners[samples[i].classes != IGNORED]]
            for samples, labelled in zip(self._samples, self._labelled, strict=True)
        ]
        land = [np.array([np.prod(s.size) / s.vehicle_px**2 for s in samples]) ** 2 for samples in self._samples]
        self._land = [each / each.sum() for each in land]  # only a picture of much land fills a crop from afar
        self._hard: list[deque[Spot]] = [deque(maxlen=_HARD_SPOTS_KEPT) for _ in sources]

    def remember_false_box(self, crop: Crop, xy: Array) -> None:
        """Show this place again: the network took it for a vehicle."""
        at = cv2.invertAffineTransform(crop.crop_from_sample) @ [*xy, 1]
        self._hard[crop.spot.source].append(Spot(crop.spot.source, crop.spot.sample, at, crop.spot.zoom))

    def draw(self) -> Crop:
        rng, spot = self._rng, self._choose_spot()
        turned = rng.random() < _SHARE_TURNED
        angle = rng.uniform(0, 2 * np.pi) if turned else rng.integers(4) * np.pi / 2
        stretch = np.exp(rng.normal(0, 0.07, 2)) * [rng.choice([-1, 1]), 1]
        linear = spot.zoom * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * stretch
        sample, reach = self._samples[spot.source][spot.sample], self._size / 2 / spot.zoom
        centre = spot.xy + rng.uniform(-0.7, 0.7, 2) * reach
        if rng.random() < _SHARE_KEPT_INSIDE:
            margin = np.minimum(0.9 * reach, sample.size / 2)
            centre = np.clip(centre, margin, sample.size - margin)
        affine = np.column_stack([linear, self._size / 2 - linear @ centre])
        corners, classes = self._move_boxes(sample, affine)
        return Crop(vary(self._cut(spot, affine), rng), corners, classes, turned, spot, affine)

    def _choose_spot(self) -> Spot:
        rng = self._rng
        source, draw = int(rng.choice(len(self._shares), p=self._shares)), rng.random()
        samples, vehicles, hard, labelled = (
            self._samples[source],
            self._vehicles[source],
            self._hard[source],
            self._labelled[source],
        )
        if draw < _SHARE_HARD and hard:
            return hard[rng.integers(len(hard))]
        xy, lengths = None, _VEHICLE_PX
        if draw > 1 - _SHARE_ON_VEHICLE and vehicles:
            index, box = vehicles[rng.integers(len(vehicles))]
            xy = (box[:2] + box[2:]) / 2
        elif draw > 1 - _SHARE_ON_VEHICLE - _SHARE_SCENERY or not labelled:
            index, lengths = int(rng.choice(len(samples), p=self._land[source])), _SCENERY_VEHICLE_PX
        else:
            index = labelled[rng.integers(len(labelled))]
        if xy is None:
            xy = rng.random(2) * samples[index].size
        return Spot(source, index, xy, np.exp(rng.uniform(*np.log(lengths))) / samples[index].vehicle_px)

    def _cut(self, spot: Spot, affine: Array) -> dict[Band, Array]:
        pyramid = self._pyramids[spot.source][spot.sample]
        level = int(np.clip(np.floor(np.log2(1.15 / spot.zoom)), 0, len(pyramid) - 1))
        linear = affine[:, :2] * 2**level
        warp = np.column_stack(
            [linear, affine[:, 2] + linear.sum(axis=1) / 2 - 0.5]
        )  # OpenCV counts from pixel centres
        border = [int(self._rng.integers(256))] * 3
        return {
            band: cv2.warpAffine(picture, warp, (self._size, self._size), borderValue=border)
            for band, picture in pyramid[level].items()
        }

    def _move_boxes(self, sample: Sample, affine: Array) -> tuple[Array, Array]:
        centres = (sample.corners[:, :2] + sample.corners[:, 2:]) / 2 @ affine[:, :2].T + affine[:, 2]
        halves = np.sqrt(((sample.corners[:, 2:] - sample.corners[:, :2]) / 2) ** 2 @ affine[:, :2].T ** 2)
        corners = np.clip(np.hstack([centres - halves, centres + halves]), 0, self._size)
        visible = (corners[:, 2:] - corners[:, :2]).prod(axis=1)
        unclear = (visible < _MIN_VISIBLE_SHARE * 4 * halves.prod(axis=1)) | (2 * halves.max(axis=1) < _MIN_VEHICLE_PX)
        return corners[visible > 0], np.where(unclear, IGNORED, sample.classes)[visible > 0]


def _pyramid(sample: Sample) -> list[dict[Band, Array]]:
    levels = [sample.bands]
    while (
        sample.vehicle_px / 2 ** len(levels) > _SCENERY_VEHICLE_PX[0]
        and min(next(iter(levels[-1].values())).shape[:2]) > 8
    ):
        levels.append(
            {band: cv2.resize(p, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for band, p in levels[-1].items()}
        )
    return levels
