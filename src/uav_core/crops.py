"""The small picture of a vehicle that people are shown and that re-identification looks at."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from uav_core.arrays import Array
from uav_core.pictures import Band, shows_ground, write_picture

CROP_PX = 48  # its side, at most
_SIDES = 1.25  # times the box's longer side


def cut_crop(picture: Array, box: Sequence[float]) -> Array:
    """A small square copy around a box, whose inscribed circle holds the vehicle at any heading."""
    left, top, width, height = box
    side = max(round(_SIDES * max(width, height)), 2)
    middle = (round(start + (length - side) / 2) + (side - 1) / 2 for start, length in ((left, width), (top, height)))
    window = cv2.getRectSubPix(picture, (side, side), tuple(middle))  # it repeats the picture's edge
    if side <= CROP_PX:
        return window
    return cv2.resize(
        window, (CROP_PX, CROP_PX), interpolation=cv2.INTER_AREA if side > 2 * CROP_PX else cv2.INTER_LINEAR
    )


def write_crops(
    folder: Path, name: str, pictures: Mapping[Band, Array], corners: Array, vehicles: Sequence[str]
) -> None:
    """`folder/VEHICLE/NAME-BAND.png` for each box (N, 4) of left, top, right and bottom that is clear of the edge."""
    for band, picture in pictures.items():
        whole = ((corners[:, :2] > 0) & (corners[:, 2:] < picture.shape[1::-1])).all(axis=1)
        for index in np.flatnonzero(whole & shows_ground(picture)).tolist():
            box = [*corners[index, :2], *(corners[index, 2:] - corners[index, :2])]
            write_picture(folder / vehicles[index] / f"{name}-{band}.png", cut_crop(picture, box))
