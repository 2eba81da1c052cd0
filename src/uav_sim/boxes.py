"""A faulty detector, for missions without pictures: the matching paper's case 4."""

import numpy as np
from numpy.random import Generator

from uav_core.camera import View
from uav_core.detections import Detections
from uav_sim.kinds import VEHICLE_KINDS
from uav_sim.renderer import true_boxes
from uav_sim.scene import Vehicles

_MISSED_SHARE = 1 / 6
_FALSE_PER_TRUE = 0.5  # a third of all boxes
_STUCK_SHARE, _STUCK_SPOTS, _STUCK_JITTER_PX = 0.5, 3, 2.5
_RANDOM_LABEL_SHARE = 0.15
_NOISE_PX = 1.2
VISIBLE_MARGIN_PX = 8


class FaultyDetector:
    def __init__(self, vehicles: Vehicles, rng: Generator) -> None:
        self._vehicles, self._rng = vehicles, rng
        self._stuck = rng.uniform(0.08, 0.92, (_STUCK_SPOTS, 2))

    def detect(self, view: View, time_s: float) -> Detections:
        rng, names = self._rng, list(VEHICLE_KINDS)
        size = np.array([view.camera.width, view.camera.height])
        seen = self._vehicles[view.sees(self._vehicles.at(time_s), VISIBLE_MARGIN_PX)]
        seen = seen[rng.random(len(seen)) > _MISSED_SHARE]
        corners = true_boxes(seen, view, time_s)
        true = np.hstack([corners[:, :2] + corners[:, 2:], 2 * (corners[:, 2:] - corners[:, :2])]) / 2
        true += rng.normal(0, _NOISE_PX, true.shape)

        count = rng.poisson(_FALSE_PER_TRUE * len(seen))
        false = np.hstack([rng.uniform(0.03, 0.97, (count, 2)) * size, rng.uniform(12, 40, (count, 2))])
        stuck = np.flatnonzero(rng.random(count) < _STUCK_SHARE)
        false[stuck, :2] = (
            rng.choice(self._stuck, len(stuck)) * size + rng.uniform(-1, 1, (len(stuck), 2)) * _STUCK_JITTER_PX
        )
        false[stuck, 2:] = rng.uniform(35, 40, (len(stuck), 2))

        boxes = np.vstack([true, false])
        boxes[:, :2] -= boxes[:, 2:] / 2
        labels = rng.choice(names, len(boxes))
        labels[: len(seen)] = np.where(rng.random(len(seen)) < _RANDOM_LABEL_SHARE, labels[: len(seen)], seen.kind)
        scores = np.concatenate([rng.uniform(0.45, 0.95, len(seen)), rng.uniform(0.3, 0.8, count)])
        return Detections.from_boxes(boxes, scores, labels)[rng.permutation(len(boxes))]
