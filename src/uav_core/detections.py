"""Boxes in one picture."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from uav_core.arrays import Array, Table

MAX_BOXES = 5000  # in one frame
UNKNOWN_CLASS = "vehicle"
CROP_PX = 48  # the longest side of a box's picture


@dataclass
class Detections(Table):
    boxes: Array  # (N, 4) left, top, width and height in pixels
    scores: Array  # (N,) from 0 to 1
    labels: Array  # (N,) class names
    crops: Array  # (N,) objects: a small picture of each box, RGB or grey, or None

    @classmethod
    def from_boxes(cls, boxes: ArrayLike, scores: ArrayLike, labels: ArrayLike) -> "Detections":
        shaped = np.asarray(boxes, float).reshape(-1, 4)
        return cls(shaped, np.asarray(scores, float), np.asarray(labels, object), np.full(len(shaped), None))

    @property
    def centres(self) -> Array:
        return self.boxes[:, :2] + self.boxes[:, 2:] / 2

    def within(self, width: int, height: int) -> "Detections":
        """Only the boxes that are numbers, have a size, and have their centre in a picture of this size."""
        size, sides = np.array([width, height]), self.boxes[:, 2:]
        with np.errstate(invalid="ignore"):
            sound = ((sides > 0) & (sides <= size) & (np.abs(self.centres - size / 2) <= size / 2)).all(axis=1)
        sound &= np.isfinite(self.scores)
        return self if sound.all() else self[sound]


def cut_crop(picture: Array, box: Array) -> Array:
    """A small copy of a box, which does not keep the whole frame in memory."""
    left, top, width, height = box
    window = picture[int(top) : int(top + height) + 1, int(left) : int(left + width) + 1]
    zoom = CROP_PX / max(window.shape[:2])
    if zoom >= 1:
        return window.copy()
    size = max(round(window.shape[1] * zoom), 1), max(round(window.shape[0] * zoom), 1)
    return cv2.resize(window, size, interpolation=cv2.INTER_AREA if zoom < 0.5 else cv2.INTER_LINEAR)
