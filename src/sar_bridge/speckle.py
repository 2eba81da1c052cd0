"""What a raster's numbers are, and how bright its speckle gets by chance.

The power of speckle with L looks follows a gamma distribution of shape L. The spread of its logarithm gives L, and L
says how lopsided that logarithm must be. Only the right unit makes both agree.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammainccinv, gammaincinv

from uav_core.arrays import Array
from uav_core.settings import SarUnit

_LOOKS = np.geomspace(0.2, 2000, 400)
_TAIL = 0.1  # what lies further out is left to the vehicles
_PATCH_PX = 8  # in which the ground is taken to be even
_MAX_PATCHES = 2000
_MIN_POSITIVE_SHARE = 0.6  # taking the receiver's noise off leaves some power below zero
_LOG_PER_DB = np.log(10) / 10
_MAX_DB = 150.0


def to_power(values: Array, unit: SarUnit) -> Array:
    """As float32. NaN, which marks no data, stays."""
    if unit == "db":
        return np.exp(np.minimum(values, _MAX_DB) * np.float32(_LOG_PER_DB))
    return values * values if unit == "amplitude" else values


def guess_unit(tiles: Sequence[Array]) -> SarUnit:
    step = int(np.sqrt(sum(np.isfinite(tile).sum() for tile in tiles) / _PATCH_PX**2 / _MAX_PATCHES)) + 1
    patches = np.concatenate([_patches(tile, step) for tile in tiles]).astype(float)
    patches = patches[np.isfinite(patches).all(axis=1) & (np.ptp(patches, axis=1) > 0)]
    if not len(patches):
        return "power"
    if (patches > 0).mean() < _MIN_POSITIVE_SHARE:
        return "db"
    logs = np.log(np.maximum(patches, 1e-30))
    readings: dict[SarUnit, Array] = {"power": logs, "amplitude": 2 * logs, "db": patches * _LOG_PER_DB}
    return min(readings, key=lambda unit: _misfit(readings[unit]))


def chance_ratio(log_ratios: Array, chance: float) -> float:
    """The log ratio to the background that speckle passes with this chance, from a sample of such ratios."""
    low, middle, high = np.quantile(log_ratios, [_TAIL, 0.5, 1 - _TAIL])
    looks = _looks(high - low)
    return float(middle + np.log(gammainccinv(looks, chance) / gammaincinv(looks, 0.5)))


def _patches(tile: Array, step: int) -> Array:
    rows, columns = np.array(tile.shape) // _PATCH_PX
    whole = tile[: rows * _PATCH_PX, : columns * _PATCH_PX]
    return (
        whole.reshape(rows, _PATCH_PX, columns, _PATCH_PX)[::step, :, ::step].swapaxes(1, 2).reshape(-1, _PATCH_PX**2)
    )


def _log_quantiles(looks: Array | float) -> Array:
    return np.log([gammaincinv(looks, share) for share in (_TAIL, 0.5, 1 - _TAIL)])


def _looks(spread: float) -> float:
    low, _, high = _log_quantiles(_LOOKS)
    return float(np.exp(np.interp(-spread, low - high, np.log(_LOOKS))))


def _misfit(logs: Array) -> float:
    found = np.quantile(logs - np.median(logs, axis=1, keepdims=True), [_TAIL, 0.5, 1 - _TAIL])
    due = _log_quantiles(_looks(found[2] - found[0]))
    return abs((found[1] - found[0]) / max(found[2] - found[0], 1e-12) - (due[1] - due[0]) / (due[2] - due[0]))
