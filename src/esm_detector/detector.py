"""Pictures to detections, on ONNX Runtime."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from esm_detector.architecture import (
    CLASSES,
    INPUT_MULTIPLE,
    LOG_SIZE,
    MISSING_BAND_LEVEL,
    OBJECTNESS,
    OFFSET,
    OUTPUT_STRIDE,
    UNIT_BOX_PX,
)
from uav_core.arrays import Array, objects
from uav_core.detections import Detections, cut_crop
from uav_core.errors import InputError
from uav_core.frames import Frame
from uav_core.settings import DetectorSettings
from uav_learning.runtime import Runtime

SHIPPED_WEIGHTS = Path(__file__).parent / "weights" / "nano.onnx"
NOMINAL_M_PER_PX = 0.13  # a car is 35 pixels long, in the middle of the sizes that training shows
_KNOWN_M_PER_PX = (0.10, 0.17)  # pictures in this range are not resized
_MAX_ENLARGEMENT = 2.5
_MAX_OVERLAP = 0.45  # IoU; the upright boxes of cars that are parked side by side at 45 degrees reach 0.35


class Detector:
    def __init__(self, settings: DetectorSettings | None = None) -> None:
        self._settings = settings or DetectorSettings()
        self._runtime = Runtime(self._settings.weights or SHIPPED_WEIGHTS, self._settings.threads)
        self.classes = np.array(self._runtime.card["classes"], object)

    def detect(
        self, rgb: Array | None = None, ir: Array | None = None, metres_per_pixel: float | None = None
    ) -> Detections:
        """Find vehicles in 8-bit `rgb` (H, W, 3), `ir` (H, W) or an aligned pair.

        Boxes are in the pictures' own pixels.
        """
        picture = _check_bands(rgb, ir)
        height, width = picture.shape[:2]
        zoom = _zoom(metres_per_pixel)
        size = (max(round(width * zoom), 1), max(round(height * zoom), 1))
        output = self._runtime(rgb=_to_input(rgb, 3, size), ir=_to_input(ir, 1, size))[0]
        corners, scores, classes = _decode(output, self._settings.min_score, size)
        corners *= [width / size[0], height / size[1]] * 2
        boxes = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
        return Detections(
            boxes, scores, self.classes[classes], objects(cut_crop(picture, box) for box in boxes.tolist())
        )

    def annotate(self, frame: Frame) -> Frame:
        """The frame with the boxes of its pictures."""
        scale = frame.view.central_metres_per_pixel if frame.view else None
        return replace(frame, detections=self.detect(frame.rgb, frame.ir, scale), sure_score=self._settings.sure_score)


def _check_bands(rgb: Array | None, ir: Array | None) -> Array:
    """The RGB picture if there is one, else the infrared one."""
    for name, band, channels, shape in (("rgb", rgb, (3,), "(H, W, 3)"), ("ir", ir, (), "(H, W)")):
        if band is not None and (
            band.dtype != np.uint8 or band.ndim < 2 or band.shape[2:] != channels or not band.size
        ):
            raise InputError(f"The {name} picture must be uint8 of shape {shape}, not {band.dtype} {band.shape}.")
    if rgb is not None and ir is not None and rgb.shape[:2] != ir.shape:
        raise InputError(f"The two bands must be aligned and of one size, not {rgb.shape[:2]} and {ir.shape}.")
    picture = rgb if rgb is not None else ir
    if picture is None:
        raise InputError("The detector needs an RGB picture, an infrared one or both.")
    return picture


def _zoom(metres_per_pixel: float | None) -> float:
    if metres_per_pixel is None or _KNOWN_M_PER_PX[0] <= metres_per_pixel <= _KNOWN_M_PER_PX[1]:
        return 1.0
    return min(metres_per_pixel / NOMINAL_M_PER_PX, _MAX_ENLARGEMENT)


def _to_input(picture: Array | None, channels: int, size: tuple[int, int]) -> Array:
    """(1, C, H, W), padded on the right and below."""
    width, height = size
    shape = (1, channels, height + -height % INPUT_MULTIPLE, width + -width % INPUT_MULTIPLE)
    planes = np.full(shape, MISSING_BAND_LEVEL, np.uint8)
    if picture is not None:
        while picture.shape[1] >= 2 * width and picture.shape[0] >= 2 * height:  # halving is INTER_AREA's fast path
            picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        if picture.shape[:2] != (height, width):
            picture = cv2.resize(picture, size)
        for plane, channel in zip(planes[0], cv2.split(picture), strict=True):
            plane[:height, :width] = channel
    return planes


def _decode(output: Array, min_score: float, size: tuple[int, int]) -> tuple[Array, Array, Array]:
    """Corners (N, 4), scores and class indices, best first."""
    rows, columns = np.nonzero(output[OBJECTNESS] >= np.log(min_score / (1 - min_score)))
    cells = output[:, rows, columns].T.astype(float)
    centres = (np.column_stack([columns, rows]) + 0.5 + cells[:, OFFSET]) * OUTPUT_STRIDE
    halves = np.exp(cells[:, LOG_SIZE]) * UNIT_BOX_PX / 2
    low, high = np.clip(centres - halves, 0, size), np.clip(centres + halves, 0, size)
    scores = np.where((high - low >= 2).all(axis=1), 1 / (1 + np.exp(-cells[:, OBJECTNESS])), 0)
    kept = np.array(cv2.dnn.NMSBoxes(np.hstack([low, high - low]).tolist(), scores.tolist(), 0.0, _MAX_OVERLAP), int)
    return np.hstack([low, high])[kept], scores[kept], cells[kept, CLASSES].argmax(axis=1)
