"""Ways to make a dark RGB picture look like day."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from esm_detector.tiling import MAX_TILE_PX, tiles
from uav_core.arrays import Array
from uav_core.pictures import bright_level, levels
from uav_core.settings import DetectorSettings
from uav_learning.runtime import Runtime, open_runtime

SHIPPED_MIRNET = Path(__file__).parents[1] / "weights" / "mirnet.onnx"
Treatment = Callable[[Array], Array]
_DARK_BELOW, _DAY_LEVEL, _MAX_GAIN = 90, 180, 25.0
_LIT_CELLS, _LIT_LEVEL = (20, 16), 200.0  # no cell's mean is lifted beyond this
_GAMMA_DAY_MEDIAN = 0.42


def is_dark(rgb: Array) -> bool:
    return bright_level(levels(rgb)) < _DARK_BELOW


def gain_for(rgb: Array) -> float:
    return min(_DAY_LEVEL / max(bright_level(levels(rgb)), 1), _MAX_GAIN)


def gain(rgb: Array) -> Array:
    """Less where a lamp or the sun lights the ground already."""
    cells = cv2.resize(np.ascontiguousarray(rgb[::4, ::4, 1]), _LIT_CELLS, interpolation=cv2.INTER_AREA)
    most = gain_for(rgb)
    if cells.max() * most <= _LIT_LEVEL:
        return cv2.convertScaleAbs(rgb, alpha=most)
    gains = np.clip(_LIT_LEVEL / np.maximum(cv2.dilate(cells, np.ones((3, 3), np.uint8)), 1), 1, most)
    return cv2.multiply(rgb, cv2.merge([cv2.resize(gains.astype(np.float32), rgb.shape[1::-1])] * 3), dtype=cv2.CV_8U)


def gamma(rgb: Array) -> Array:
    ranked = levels(rgb)
    power = np.log(_GAMMA_DAY_MEDIAN) / np.log(np.clip(ranked[len(ranked) // 2], 1, 100) / 255)
    return cv2.LUT(rgb, (255 * np.linspace(0, 1, 256) ** power).round().astype(np.uint8))


def clahe(rgb: Array) -> Array:
    """Of the brightness, after the gain: on its own it cannot lift so few levels."""
    brightness, *colour = cv2.split(cv2.cvtColor(gain(rgb), cv2.COLOR_RGB2YCrCb))
    return cv2.cvtColor(cv2.merge([cv2.createCLAHE(2.0).apply(brightness), *colour]), cv2.COLOR_YCrCb2RGB)


def restore(rgb: Array, mirnet: Runtime) -> Array:
    """The gain, and then MIRNet against the noise and the blocks that it brings out."""
    lifted = gain(rgb)
    restored = np.empty_like(lifted)
    for tile in tiles(lifted.shape[1::-1], mirnet.fixed_size):
        (left, top), (width, height) = tile.origin, tile.size
        window = lifted[top : top + height, left : left + width]
        rows, columns = window.shape[:2]
        padded = cv2.copyMakeBorder(window, 0, height - rows, 0, width - columns, cv2.BORDER_REFLECT)
        output = mirnet({"rgb": np.stack(cv2.split(padded))[None]})[0]
        x, y = np.maximum(tile.own[0] - tile.origin, 0).astype(int)
        restored[top + y : top + rows, left + x : left + columns] = cv2.merge(list(output))[y:rows, x:columns]
    return restored


def open_treatment(settings: DetectorSettings) -> Treatment | None:
    if settings.low_light != "mirnet":
        return {"off": None, "gain": gain, "gamma": gamma, "clahe": clahe}[settings.low_light]
    weights = settings.mirnet_weights or SHIPPED_MIRNET
    mirnet = open_runtime(weights, "mirnet", settings.runtime, settings.threads, _load_network, MAX_TILE_PX)
    return lambda rgb: restore(rgb, mirnet)


def _load_network(path: Path) -> Any:
    from esm_detector.low_light.mirnet import Mirnet  # only the runtime that needs PyTorch may import it

    return Mirnet.load(path)
