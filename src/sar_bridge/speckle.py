"""What a raster's numbers are, and how bright its speckle gets by chance.

The power of speckle with L looks follows a gamma distribution of shape L. The spread of its logarithm gives L, and L
says how lopsided that logarithm must be. Only the right unit makes both agree.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammainccinv, gammaincinv

from uav_core.arrays import Array
from uav_core.settings import SarUnit

Shares = tuple[float, float, float]
_LOOKS = np.geomspace(0.2, 2000, 200)
_DARK_SIDE, _DARK_HALF = (0.04, 0.3, 0.7), (0.04, 0.25, 0.5)  # vehicles are on the bright side
_BULK, _TAIL, _MIN_CLEAR_SHARE = (0.1, 0.5, 0.9), (0.9, 0.99, 0.999), 0.3
_PATCH_PX = 8  # in which the ground is taken to be even
_MAX_PATCHES = 2000
_MIN_POSITIVE_SHARE = 0.6  # taking the receiver's noise off leaves some power below zero
_LOG_PER_DB = np.log(10) / 10
_SHRUNK, _STRETCHED = 0.1, 1.35  # the least and the most spread that true dB have, in that of a single look
_MAX_LOG, _SURELY_NO_SPECKLE = 30.0, 1e-9


@dataclass(frozen=True)
class Scale:
    unit: SarUnit
    middle: float = 0.0  # this and the next are for dB, which a product for display has stretched
    db_per_count: float = 1.0

    @classmethod
    def of(cls, tiles: Sequence[Array], unit: SarUnit | None) -> "Scale":
        step = int(np.sqrt(sum(np.isfinite(tile).sum() for tile in tiles) / _PATCH_PX**2 / _MAX_PATCHES)) + 1
        patches = np.concatenate([_patches(tile, step) for tile in tiles]).astype(float)
        patches = patches[np.isfinite(patches).all(axis=1) & (np.ptp(patches, axis=1) > 0)]
        if not len(patches):
            return cls(unit or "power")
        low, _, high = _dark_side(patches * _LOG_PER_DB)
        stretch = (high - low) / np.ptp(_log_quantiles(1.0, _DARK_SIDE))
        in_db = cls("db", float(np.median(patches)), 1 / stretch if stretch > _STRETCHED else 1.0)
        if unit == "db" or (unit is None and (patches < 0).mean() > 1 - _MIN_POSITIVE_SHARE):
            return in_db
        if unit:
            return cls(unit)
        logs = np.log(np.maximum(patches, np.abs(patches[patches != 0]).min() / 2))
        readings = {cls("power"): logs, cls("amplitude"): 2 * logs}
        if stretch > _SHRUNK and (patches == 0).mean() < _DARK_SIDE[1] / 2:  # many zeros are a linear scale's floor
            readings[in_db] = patches * _LOG_PER_DB * in_db.db_per_count
        return min(readings, key=lambda scale: _misfit(readings[scale]))

    def __str__(self) -> str:
        return self.unit if self.unit != "db" else "dB" if self.db_per_count == 1 else "stretched dB"

    def to_power(self, values: Array) -> Array:
        """As float32. NaN, which marks no data, stays."""
        if self.unit != "db":
            return values * np.abs(values) if self.unit == "amplitude" else values
        logs = (values - np.float32(self.middle)) * np.float32(_LOG_PER_DB * self.db_per_count)
        return np.exp(logs.clip(-_MAX_LOG, _MAX_LOG, out=logs), out=logs)


def chance_ratio(log_ratios: Array, nearby_peaks: Array, chance: float) -> float:
    """The log ratio to the background that speckle passes with this chance, from a sample of such ratios.

    Oversampled pixels and textured ground have a longer tail than their bulk suggests. Where the sample shows one
    away from all clear returns, that tail is followed instead.
    """
    clear = _beyond(log_ratios, _DARK_HALF, _SURELY_NO_SPECKLE)
    clutter = log_ratios[nearby_peaks < clear]
    if len(clutter) < _MIN_CLEAR_SHARE * len(log_ratios):  # there are returns everywhere
        return _beyond(log_ratios, _DARK_HALF, chance)
    due, seen = (1 - _TAIL[2]) * len(clutter), (clutter > _beyond(clutter, _BULK, 1 - _TAIL[2])).sum()
    by_bulk = _beyond(clutter, _BULK, chance)
    return max(by_bulk, _beyond(clutter, _TAIL, chance)) if seen > due + 3 * np.sqrt(due) + 3 else by_bulk


def _beyond(logs: Array, shares: Shares, chance: float) -> float:
    """Of the gamma distribution that fits the sample between these shares."""
    low, middle, high = np.quantile(logs, shares)
    looks = _looks(high - low, shares)
    return float(middle + np.log(gammainccinv(looks, chance) / gammaincinv(looks, shares[1])))


def _patches(tile: Array, step: int) -> Array:
    rows, columns = np.array(tile.shape) // _PATCH_PX
    whole = tile[: rows * _PATCH_PX, : columns * _PATCH_PX].reshape(rows, _PATCH_PX, columns, _PATCH_PX)
    return whole[::step, :, ::step].swapaxes(1, 2).reshape(-1, _PATCH_PX**2)


def _log_quantiles(looks: Array | float, shares: Shares) -> Array:
    return np.log([gammaincinv(looks, share) for share in shares])


def _looks(spread: float, shares: Shares) -> float:
    low, _, high = _log_quantiles(_LOOKS, shares)
    return float(np.exp(np.interp(-spread, low - high, np.log(_LOOKS))))


def _dark_side(logs: Array) -> Array:
    """Quantiles about each patch's own level, of the patches that have nothing unusually bright in them."""
    ranked = np.sort(logs, axis=1)
    level = ranked[:, ranked.shape[1] // 2, None]
    brightest = ranked[:, -1] - level[:, 0]
    return np.quantile((ranked - level)[brightest <= 1.5 * np.quantile(brightest, 0.3)], _DARK_SIDE)


def _misfit(logs: Array) -> float:
    found = _dark_side(logs)
    due = _log_quantiles(_looks(found[2] - found[0], _DARK_SIDE), _DARK_SIDE)
    return abs((found[1] - found[0]) / max(found[2] - found[0], 1e-12) - (due[1] - due[0]) / (due[2] - due[0]))
