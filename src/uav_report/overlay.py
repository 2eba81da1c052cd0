"""A picture with its boxes drawn in."""

from collections.abc import Sequence

import cv2

from uav_core.arrays import Array
from uav_core.detections import Detections

_COLOURS = {"confirmed": (60, 160, 255), "uav_only": (255, 180, 0)}
_UNNAMED = (235, 235, 235)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def draw_boxes(picture: Array, boxes: Sequence[Sequence[float]], names: Sequence[tuple[str, str] | None]) -> Array:
    """An RGB copy. Each name is a target's id and status; a box that is on no target yet is thin and white."""
    canvas = picture.copy() if picture.ndim == 3 else cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)
    unit = max(round(canvas.shape[1] / 800), 1)
    for (left, top, width, height), name in zip(boxes, names, strict=True):
        colour = _COLOURS.get(name[1], _UNNAMED) if name else _UNNAMED
        cv2.rectangle(canvas, (round(left), round(top), round(width), round(height)), colour, unit * (2 if name else 1))
    for (left, top, _, _), name in zip(boxes, names, strict=True):  # afterwards, so that no box crosses an id
        if name:
            x, y, colour = round(left), round(top), _COLOURS.get(name[1], _UNNAMED)
            (text_width, text_height), _ = cv2.getTextSize(name[0], _FONT, 0.36 * unit, unit)
            y = max(y, text_height + 3)
            cv2.rectangle(canvas, (x - 1, y - text_height - 3), (x + text_width + 1, y), colour, cv2.FILLED)
            cv2.putText(canvas, name[0], (x, y - 3), _FONT, 0.36 * unit, (0, 0, 0), unit, cv2.LINE_AA)
    return canvas


def draw_detections(picture: Array, found: Detections, true_corners: Array | None = None) -> Array:
    """An RGB copy, with each box's class and score. Labelled boxes are thin and white."""
    truth = (
        [] if true_corners is None else [[x, y, right - x, bottom - y] for x, y, right, bottom in true_corners.tolist()]
    )
    names = [(f"{label} {score:.2f}", "uav_only") for label, score in zip(found.labels, found.scores, strict=True)]
    return draw_boxes(picture, [*found.boxes.tolist(), *truth], [*names, *[None] * len(truth)])
