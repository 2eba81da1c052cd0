"""A raster's pixels, a tile at a time, as float32 with NaN for no data."""

import cv2
import numpy as np
from rasterio.enums import MaskFlags
from rasterio.io import DatasetReader
from rasterio.windows import Window

from sar_bridge.cfar import Cfar
from uav_core.arrays import Array
from uav_core.errors import InputError

_SAMPLE_TILE_PX, _SAMPLE_SHARE, _SAMPLE_CELLS, _MAX_SAMPLE_PX = 512, 0.1, (250_000, 1_000_000), 30_000_000
_SOLID = np.ones((5, 5), np.uint8)
_LEAST_DATA, _LEAST_DB_TIMES_100 = -999.0, -9000.0  # many products mark no data with -9999, and do not say so


class Tiles:
    def __init__(self, raster: DatasetReader, band: int) -> None:
        if band > raster.count:
            raise InputError(f"it has {raster.count} bands, and so no band {band}")
        self._raster, self._bands = raster, [band]
        self._size = np.array([raster.width, raster.height])
        self.is_complex = raster.dtypes[band - 1].startswith("complex")

    def corners(self, side: Array) -> Array:
        """Row by row."""
        return np.mgrid[: self._size[1] : side[1], : self._size[0] : side[0]].reshape(2, -1).T[:, ::-1]

    def sample(self, cfar: Cfar, may_be_i_and_q: bool) -> list[Array]:
        """Tiles from all over the raster, until they hold enough pixels that differ from their neighbours."""
        side = np.maximum(_SAMPLE_TILE_PX, 4 * cfar.margin_px)
        wanted_px = np.clip(_SAMPLE_SHARE * self._size.prod(), *np.multiply(_SAMPLE_CELLS, cfar.cell_px.prod()))
        tiles, known_px = [], 0
        for corner in np.random.default_rng(0).permutation(self.corners(side)):
            tile = self.read(np.maximum(np.minimum(corner, self._size - side), 0), corner + side)
            if (count := 4 * (np.abs(np.diff(tile[::4])) > 0).sum()) and min(tile.shape[::-1] // cfar.cell_px) > 2:
                tiles.append(tile)
                known_px += count + 0.1 * tile.size  # so that ragged data cannot fill the memory
            if known_px > min(wanted_px, _MAX_SAMPLE_PX):
                break
        if not tiles:
            raise InputError("it holds no data, or is only a few pixels wide")
        if may_be_i_and_q and self._raster.count == 2 and not self.is_complex and _is_centred(tiles[0]):
            self._bands, self.is_complex = [1, 2], True
            return self.sample(cfar, may_be_i_and_q=False)
        return tiles

    def read(self, start: Array, end: Array) -> Array:
        """Between two corners. Complex pixels come as power."""
        raster, band = self._raster, self._bands[0]
        window = Window(*start, *(np.minimum(end, self._size) - start))
        kind = "complex64" if raster.dtypes[band - 1].startswith("complex") else "float32"
        parts = raster.read(self._bands, window=window, out_dtype=kind)
        values = (parts.real**2 + parts.imag**2).sum(axis=0) if self.is_complex else parts[0]
        least = _LEAST_DATA if raster.dtypes[band - 1] != "int16" else _LEAST_DB_TIMES_100
        if raster.nodata is not None:
            values[parts[0].real == np.float32(raster.nodata)] = np.nan
        if (zero := values == 0).any():  # single zeros are only dark
            values[cv2.morphologyEx(zero.view(np.uint8), cv2.MORPH_OPEN, _SOLID).view(bool)] = np.nan
        if MaskFlags.per_dataset in raster.mask_flag_enums[band - 1]:
            values[raster.read_masks(band, window=window) == 0] = np.nan
        if not (values.min() > least and values.max() < np.inf):
            values[(values <= least) | (values == np.inf)] = np.nan
        if (raster.scales[band - 1], raster.offsets[band - 1]) != (1, 0):
            values = values * np.float32(raster.scales[band - 1]) + np.float32(raster.offsets[band - 1])
        return values


def _is_centred(tile: Array) -> bool:
    """As I and Q are: even about zero. Speckle in dB reaches further down than up."""
    low, middle, high = np.nanquantile(tile[::3, ::3], [0.05, 0.5, 0.95])
    return bool(max(abs(middle), abs(low + high) / 2) < 0.03 * (high - low))
