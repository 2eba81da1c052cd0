"""Ids in the paper's form, `car_2`, that stay with a vehicle as the map changes."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from uav_core.targets import TrackKey


class Name(NamedTuple):
    number: int  # counts all vehicles, so the lower is the older
    id: str


class Names:
    def __init__(self) -> None:
        self._by_track: dict[TrackKey, Name] = {}
        self._issued: Counter[str] = Counter()

    def give(self, vehicles: Sequence[tuple[Sequence[TrackKey], str]]) -> list[Name]:
        """For each vehicle's tracks and class, oldest vehicle first.

        A merge keeps the older id; of a split, the older part does.
        """
        names: list[Name] = []
        taken: set[Name] = set()
        for tracks, label in vehicles:
            name = min({self._by_track[track] for track in tracks if track in self._by_track} - taken, default=None)
            if name is None:
                self._issued[label] += 1
                name = Name(self._issued.total(), f"{label}_{self._issued[label]}")
            for track in tracks:
                self._by_track.setdefault(track, name)
            if name not in (self._by_track[track] for track in tracks):
                self._by_track |= dict.fromkeys(tracks, name)
            taken.add(name)
            names.append(name)
        return names
