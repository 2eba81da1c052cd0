"""From the sightings that are one vehicle, or a cue that is none, to a target."""

from dataclasses import dataclass

from uav_association.assignment import as_points
from uav_association.fusion.sightings import Sightings
from uav_association.fusion.store import SortieKey
from uav_core.arrays import Array
from uav_core.cues import Cues
from uav_core.geodesy import Origin
from uav_core.targets import Target


@dataclass(frozen=True)
class Vehicle:
    rows: Array  # its sightings
    placed_by: Array  # those of them that say where it is now
    sar_id: str | None = None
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
            status="uav_only" if vehicle.sar_id is None else "confirmed",
            latitude=latitude[k],
            longitude=longitude[k],
            sigma_m=float(sigma_m[k]),
            sar_id=vehicle.sar_id,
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


def cue_target(cue: str, latitude: float, longitude: float, sigma_m: float, looked_ns: int | None = None) -> Target:
    """Rejected if its ground was looked at."""
    status = "sar_unseen" if looked_ns is None else "sar_rejected"
    return Target(f"sar_{cue}", status, latitude, longitude, sigma_m, cue, looked_ns=looked_ns)  # type: ignore[arg-type]


def listed_targets(cues: Cues, sigma_m: float, looked_ns: int | None = None) -> list[Target]:
    """Cues where the pass has them."""
    places = zip(cues.ids, cues.latitude.tolist(), cues.longitude.tolist(), strict=True)
    return [cue_target(cue, latitude, longitude, sigma_m, looked_ns) for cue, latitude, longitude in places]
