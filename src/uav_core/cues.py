"""Possible vehicles from SAR passes."""

from dataclasses import dataclass
from datetime import datetime, timezone
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from uav_core.arrays import Array, Table
from uav_core.errors import InputError
from uav_core.geodesy import Origin

MAX_CUES, MAX_PASSES = 1_000_000, 64
GUESSED_OFFSET_M, USUAL_NOISE_M = 15.0, 0.7
_MAX_DISTANCE_M = 50_000


@dataclass(eq=False)
class SarPass:
    """What all of one pass's cues share. `CueSettings` explains each."""

    name: str = ""
    time: datetime | None = None
    offset_m: float | None = None
    noise_m: float | None = None
    tie_m: tuple[float, float] = (0.0, 0.0)  # the offset, east and north, that a tie point has taken off its cues

    def __post_init__(self) -> None:
        if self.time:
            self.time = self.time.replace(tzinfo=self.time.tzinfo or timezone.utc).astimezone(timezone.utc)

    @property
    def offset_sigma_m(self) -> float:
        return self.offset_m or GUESSED_OFFSET_M


class Cue(NamedTuple):
    source: SarPass
    id: str  # unique in its pass


@dataclass
class Cues(Table):
    ids: Array  # (N,) text
    latitude: Array
    longitude: Array
    source: Array  # (N,) SarPass

    @classmethod
    def of(
        cls, ids: ArrayLike = (), latitude: ArrayLike = (), longitude: ArrayLike = (), source: SarPass | None = None
    ) -> "Cues":
        ids = np.asarray(ids, object)
        return cls(
            ids, np.asarray(latitude, float), np.asarray(longitude, float), np.full(len(ids), source or SarPass())
        )

    @property
    def each(self) -> list[Cue]:
        return list(map(Cue._make, zip(self.source.tolist(), self.ids.tolist(), strict=True)))

    def by_pass(self) -> dict[SarPass, Array]:
        """Each pass's rows. The passes are in order of time and name, whichever came first."""
        passes = sorted(
            set(self.source.tolist()), key=lambda each: (each.time.timestamp() if each.time else 0, each.name)
        )
        return {each: np.flatnonzero(self.source == each) for each in passes}

    def newest_pass(self) -> tuple["Cues", "Cues"]:
        """Its cues, and the others."""
        newest = self.source == next(reversed(self.by_pass()), None)
        return self[newest], self[~newest]

    def near(self, origin: Origin) -> Array:
        return origin.distance_m(self.latitude, self.longitude) < _MAX_DISTANCE_M

    def check_near(self, origin: Origin) -> None:
        """Refuse a pass that cannot be about this flight."""
        near = self.near(origin)
        for source, rows in self.by_pass().items():
            if near[rows].any():
                continue
            cues, of = self[rows], f" of '{source.name}'" if source.name else ""
            place = f"{_MAX_DISTANCE_M // 1000} km of the flight at {origin.latitude:.4f}, {origin.longitude:.4f}"
            if Cues.of(cues.ids, cues.longitude, cues.latitude).near(origin).any():
                raise InputError(
                    f"The SAR cues{of} have latitude and longitude swapped: only then is any within {place}."
                )
            raise InputError(
                f"No SAR cue{of} is within {place}; the first is at {cues.latitude[0]:.4f}, {cues.longitude[0]:.4f}."
            )
