"""From the sightings that are one vehicle, or a cue that is none, to a target."""

from dataclasses import dataclass

import numpy as np

from uav_association.assignment import as_points
from uav_association.fusion.sightings import Sightings
from uav_association.fusion.store import SortieKey
from uav_core.arrays import Array
from uav_core.cues import Cue, Cues
from uav_core.geodesy import Origin
from uav_core.targets import Target

NOT_SEEN = -1


@dataclass(frozen=True)
class Vehicle:
    rows: Array  # its sightings
    placed_by: Array  # those of them that say where it is now
    cues: tuple[Cue, ...] = ()
    label: str | None = None  # by default the class with most votes


def describe(
    vehicles: list[Vehicle], z: Array, sigma_m: Array, sightings: Sightings, classes: list[str], keys: list[SortieKey],
    origin: Origin,
) -> list[Target]:  # fmt: skip
    """Oldest first, and without ids."""
    latitude, longitude = (each.tolist() for each in origin.to_geodetic(as_points(z)))
    votes, targets = sightings.hits[:, None] * sightings.votes, []
    for k, vehicle in enumerate(vehicles):
        rows = sorted(vehicle.rows.tolist())
        tracks, latest = sightings.summary[rows].tolist(), sightings.summary[vehicle.placed_by[0]]
        names = tuple((*keys[sightings.sortie[row]], track.id) for row, track in zip(rows, tracks, strict=True))
        pictures = [(track.hits, -row, sightings.thumbnail[row]) for row, track in zip(rows, tracks, strict=True)]
        target = Target(
            id="",
            status="confirmed" if vehicle.cues else "uav_only",
            latitude=latitude[k],
            longitude=longitude[k],
            sigma_m=float(sigma_m[k]),
            cues=vehicle.cues,
            label=vehicle.label or classes[votes[rows].sum(axis=0).argmax()],
            confidence=max(track.score for track in tracks),
            seen_by=tuple(sorted({uav for uav, _, _ in names})),
            last_seen_ns=max(track.last_ns for track in tracks),
            moving=latest.moving,
            velocity=latest.velocity,
            tracks=names,
            thumbnail=next((picture.jpeg for _, _, picture in sorted(pictures, reverse=True) if picture), None),
        )
        targets.append((min(track.first_ns for track in tracks), rows[0], target))
    return [target for _, _, target in sorted(targets)]


def cue_targets(cues: Cues, sigma_m: float, looked_ns: Array | int) -> list[Target]:
    """Without ids. A cue is rejected if its ground was looked at."""
    looked_ns = np.broadcast_to(looked_ns, len(cues))
    places = zip(cues.latitude.tolist(), cues.longitude.tolist(), cues.each, strict=True)
    targets = [Target("", "sar_unseen", north, east, sigma_m, (cue,)) for north, east, cue in places]
    for row in np.flatnonzero(looked_ns != NOT_SEEN).tolist():
        targets[row].status, targets[row].looked_ns = "sar_rejected", int(looked_ns[row])
    return targets


def listed_targets(cues: Cues, looked_ns: int = NOT_SEEN) -> list[Target]:
    """Cues where their passes have them."""
    return [
        target
        for source, rows in cues.by_pass().items()
        for target in cue_targets(cues[rows], source.offset_sigma_m, looked_ns)
    ]
