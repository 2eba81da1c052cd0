"""Boxes that stay put in the picture while the ground moves: dirt, landing gear, overlays, dead pixels."""

from dataclasses import dataclass

import numpy as np

from uav_association.assignment import pairs_within
from uav_association.tracking.measurements import Measurements
from uav_core.arrays import Array, Table

_SAME_SPOT_PX = 7.0
_SUSPECT_FLOW_PX, _STUCK_FLOW_PX = 2 * _SAME_SPOT_PX, 8 * _SAME_SPOT_PX
_MIN_LEAD, _MIN_LEAD_SHARE = 3, 1 / 3
_FORGET_S = 5.0


@dataclass
class Stillness(Table):
    """For each track, the pixel where most of its boxes were, found by a running majority vote."""

    pixel: Array
    ground: Array  # what was under that pixel at first
    lead: Array  # boxes there, less boxes elsewhere
    flow_px: Array  # how far the ground has moved under it

    @classmethod
    def start(cls, found: Measurements) -> "Stillness":
        return cls(found.pixel.copy(), found.z.copy(), np.ones(len(found), int), np.zeros(len(found)))

    def observe(self, rows: Array, found: Measurements) -> None:
        there = np.abs(found.pixel - self.pixel[rows]) < _SAME_SPOT_PX
        self.lead[rows] += 2 * there - 1
        self.flow_px[rows[there]] = (np.abs(found.z - self.ground[rows]) / found.m_per_px)[there]
        outvoted = self.lead[rows] == 0
        self[rows[outvoted]] = Stillness.start(found[outvoted])

    def suspect(self, hits: Array, flow_px: float = _SUSPECT_FLOW_PX) -> Array:
        return (self.flow_px > flow_px) & (self.lead >= _MIN_LEAD) & (self.lead >= _MIN_LEAD_SHARE * hits)

    def stuck(self, hits: Array) -> Array:
        return self.suspect(hits, _STUCK_FLOW_PX)


class StuckSpots:
    """Pixels that have proved false. Their boxes are kept from the tracks for as long as they keep coming."""

    def __init__(self) -> None:
        self._pixels: Array = np.zeros(0, complex)
        self._last_s: Array = np.zeros(0)

    def add(self, pixels: Array, time_s: float) -> None:
        self._pixels = np.append(self._pixels, pixels)
        self._last_s = np.append(self._last_s, np.full(len(pixels), time_s))

    def covers(self, pixels: Array) -> Array:
        return np.bincount(pairs_within(self._pixels, pixels, _SAME_SPOT_PX)[1], minlength=len(pixels)) > 0

    def filter(self, found: Measurements, time_s: float) -> Measurements:
        if not len(self._pixels):
            return found
        spots, boxes = pairs_within(self._pixels, found.pixel, _SAME_SPOT_PX)
        self._last_s[spots] = time_s
        recent = self._last_s > time_s - _FORGET_S
        self._pixels, self._last_s = self._pixels[recent], self._last_s[recent]
        return found[np.bincount(boxes, minlength=len(found)) == 0]
