"""A faulty detector, for missions without pictures: the matching paper's four cases."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from uav_core.arrays import Array
from uav_core.camera import View
from uav_core.detections import Detections
from uav_sim.kinds import VEHICLE_KINDS
from uav_sim.renderer import true_boxes
from uav_sim.scene import Vehicles

_STUCK_SPOTS, _STUCK_JITTER_PX = 3, 2.5
_RANDOM_LABEL_SHARE = 0.15
_NOISE_PX = 1.2
VISIBLE_MARGIN_PX = 8


class Faults(NamedTuple):
    false_share: float  # of all boxes
    stuck_share: float  # of the false ones
    missed_share: float  # of the true ones


# The paper's tables 1 and 2, as round means of its two UAVs.
CASES = {
    1: Faults(0.245, 0.68, 0),
    2: Faults(0.245, 0.68, 1 / 6),
    3: Faults(1 / 3, 0.5, 0),
    4: Faults(1 / 3, 0.5, 1 / 6),
}


class FaultyDetector:
    def __init__(self, rng: Generator, faults: Faults = CASES[4]) -> None:
        self._rng, self._faults = rng, faults
        self._stuck = rng.uniform(0.08, 0.92, (_STUCK_SPOTS, 2))

    def detect(self, vehicles: Vehicles, view: View, time_s: float) -> Detections:
        seen = vehicles[view.sees(vehicles.at(time_s), VISIBLE_MARGIN_PX)]
        return self.spoil(true_boxes(seen, view, time_s), seen.kind, np.array([view.camera.width, view.camera.height]))

    def spoil(self, corners: Array, kinds: Array, size: Array) -> Detections:
        """From the true boxes' corners (N, 4) in a picture of this width and height."""
        rng, faults = self._rng, self._faults
        kept = rng.random(len(corners)) > faults.missed_share
        corners, kinds = corners[kept], kinds[kept]
        true = np.hstack([corners[:, :2] + corners[:, 2:], 2 * (corners[:, 2:] - corners[:, :2])]) / 2
        true += rng.normal(0, _NOISE_PX, true.shape)

        count = rng.poisson(len(true) * faults.false_share / (1 - faults.false_share))
        false = np.hstack([rng.uniform(0.03, 0.97, (count, 2)) * size, rng.uniform(12, 40, (count, 2))])
        stuck = np.flatnonzero(rng.random(count) < faults.stuck_share)
        false[stuck, :2] = (
            rng.choice(self._stuck, len(stuck)) * size + rng.uniform(-1, 1, (len(stuck), 2)) * _STUCK_JITTER_PX
        )
        false[stuck, 2:] = rng.uniform(35, 40, (len(stuck), 2))

        boxes = np.vstack([true, false])
        boxes[:, :2] -= boxes[:, 2:] / 2
        labels = rng.choice(list(VEHICLE_KINDS), len(boxes))
        labels[: len(true)] = np.where(rng.random(len(true)) < _RANDOM_LABEL_SHARE, labels[: len(true)], kinds)
        scores = np.concatenate([rng.uniform(0.45, 0.95, len(true)), rng.uniform(0.3, 0.8, count)])
        return Detections.from_boxes(boxes, scores, labels)[rng.permutation(len(boxes))]
