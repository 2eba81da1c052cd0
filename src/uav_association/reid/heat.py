"""Which parts of a crop its vector rests on, as in the paper's table 4."""

from collections.abc import Callable

import cv2
import numpy as np

from uav_association.appearance import INPUT_PX
from uav_association.reid.crops import CropSet
from uav_core.arrays import Array

_HIDDEN_PX, _STRIDE_PX, _SHOWN_PX = 6, 2, 96
_VEHICLES, _VIEWS = 8, 4


def heat_sheet(crops: CropSet, embed: Callable[[Array], Array]) -> Array:
    """A column for each of some vehicles, with a few views of it, each above its heat map."""
    identities, counts = np.unique(crops.identity, return_counts=True)
    identities = identities[counts >= min(_VIEWS, counts.max())]
    columns = []
    for identity in identities[np.linspace(0, len(identities) - 1, min(_VEHICLES, len(identities))).astype(int)]:
        rows = np.flatnonzero(crops.identity == identity)
        views = crops.pixels[rows[np.linspace(0, len(rows) - 1, min(_VIEWS, counts.max())).astype(int)]]
        columns.append(np.vstack([_beside_its_heat(view, embed) for view in views]))
    return np.hstack(columns)


def _beside_its_heat(pixels: Array, embed: Callable[[Array], Array]) -> Array:
    """Heat is how far the vector moves when that spot is hidden."""
    starts = range(0, INPUT_PX, _STRIDE_PX)
    hidden = np.repeat(pixels[None], len(starts) ** 2 + 1, axis=0)
    for each, (y, x) in zip(hidden, ((y, x) for y in starts for x in starts), strict=False):
        top, left = (max(start + (_STRIDE_PX - _HIDDEN_PX) // 2, 0) for start in (y, x))
        each[:, top : top + _HIDDEN_PX, left : left + _HIDDEN_PX] = pixels.mean(axis=(1, 2), keepdims=True)
    vectors = embed(hidden)
    heat = (1 - vectors[:-1] @ vectors[-1]).reshape(len(starts), -1).clip(0)
    size = (_SHOWN_PX, _SHOWN_PX)
    colours = cv2.applyColorMap(
        (255 * cv2.resize(heat, size) / max(heat.max(), 1e-9)).astype(np.uint8), cv2.COLORMAP_INFERNO
    )
    shown = cv2.resize(np.ascontiguousarray(pixels.transpose(1, 2, 0)), size, interpolation=cv2.INTER_CUBIC)
    return np.hstack([shown, cv2.addWeighted(shown, 0.35, colours[..., ::-1], 0.65, 0)])
