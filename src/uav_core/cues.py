"""Possible vehicles from a SAR pass."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from uav_core.arrays import Array, Table
from uav_core.errors import InputError
from uav_core.geodesy import Origin

MAX_CUES = 1_000_000
_MAX_DISTANCE_M = 50_000


@dataclass
class Cues(Table):
    ids: Array  # (N,) text
    latitude: Array
    longitude: Array

    @classmethod
    def of(cls, ids: ArrayLike = (), latitude: ArrayLike = (), longitude: ArrayLike = ()) -> "Cues":
        return cls(np.asarray(ids, object), np.asarray(latitude, float), np.asarray(longitude, float))

    def near(self, origin: Origin) -> Array:
        return origin.distance_m(self.latitude, self.longitude) < _MAX_DISTANCE_M

    def check_near(self, origin: Origin) -> None:
        """Refuse a list that cannot be about this flight."""
        if not len(self) or self.near(origin).any():
            return
        place = f"{_MAX_DISTANCE_M // 1000} km of the flight at {origin.latitude:.4f}, {origin.longitude:.4f}"
        if Cues(self.ids, self.longitude, self.latitude).near(origin).any():
            raise InputError(f"The SAR cues have latitude and longitude swapped: only then is any within {place}.")
        raise InputError(
            f"No SAR cue is within {place}; the first is at {self.latitude[0]:.4f}, {self.longitude[0]:.4f}."
        )
