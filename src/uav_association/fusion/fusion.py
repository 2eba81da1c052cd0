"""Algorithm 2: appearance and geometry between UAVs, then the check against SAR."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from uav_association.assignment import as_complex, as_points
from uav_association.fusion.biases import Biases
from uav_association.fusion.coverage import Coverage
from uav_association.fusion.driving import group_driving, sliding_sorties
from uav_association.fusion.groups import as_pattern
from uav_association.fusion.names import Names
from uav_association.fusion.parked import group_parked
from uav_association.fusion.sar_check import NO_VEHICLE, NOT_SEEN, Verdicts, check_cues
from uav_association.fusion.sightings import Sightings, gather
from uav_association.fusion.store import SortieKey, SortieStore
from uav_core.arrays import Array
from uav_core.cues import Cues
from uav_core.geodesy import Origin
from uav_core.radio import Bulletin
from uav_core.settings import Settings
from uav_core.targets import Target, TargetMap

_COMMON_GNSS_M = 0.8  # per axis: what receivers close together share, which no number of UAVs averages away
_SLIDING = (
    "most vehicles seem to creep, so the ground's height (pose.ground_z_m) or the heading is probably far off. "
    "They may stand on the map more than once, and no cue is rejected on this UAV's word."
)


@dataclass(frozen=True)
class _Vehicle:
    rows: Array  # its sightings
    z: complex
    var: float
    sar_id: str | None = None


class Fusion:
    """The map depends only on what has been received, not on its order or on how often `solve` is called; ids aside."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.cues = Cues.of()
        self._settings = settings or Settings()
        self._stores: dict[SortieKey, SortieStore] = defaultdict(SortieStore)
        self._names = Names()

    def receive(self, bulletin: Bulletin) -> None:
        self._stores[bulletin.uav, bulletin.boot].absorb(bulletin)

    @property
    def without_fix(self) -> list[SortieKey]:
        """The sorties that have reported but cannot be put on the map yet."""
        return sorted(key for key, store in self._stores.items() if store.origin is None)

    def solve(self) -> TargetMap:
        keys = sorted(key for key, store in self._stores.items() if store.origin)
        stores = [self._stores[key] for key in keys]
        if not stores or not (origin := stores[0].origin):
            return TargetMap(self._lone_cues(np.arange(len(self.cues))))
        sightings, classes = gather(stores, origin, self._settings.fusion.min_hit_share)
        sliding = sliding_sorties(sightings)
        coverage = Coverage([replace(s, footprints={}) if k in sliding else s for k, s in enumerate(stores)], origin)
        biases = Biases(sightings, len(stores), self._settings.fusion, self._settings.sar.offset_m)

        rows, groups = group_parked(sightings, coverage, biases)
        firm = np.bincount(groups, sightings.firm[rows]) > 0
        near = self.cues.near(origin)
        cues = self.cues[near]
        cue_z = as_complex(origin.to_local(cues.latitude, cues.longitude))
        verdicts = check_cues(
            cue_z, as_pattern(sightings, rows, groups, biases), firm, coverage, biases, self._settings.sar
        )
        sar_ids = {
            int(vehicle): cue for vehicle, cue in zip(verdicts.vehicle, cues.ids, strict=True) if vehicle != NO_VEHICLE
        }
        vehicles = _parked(sightings, rows, groups, biases, firm, sar_ids) + _driving(sightings, biases)

        targets = self._vehicle_targets(vehicles, sightings, classes, keys, origin)
        targets += _cue_targets(cues, verdicts, origin) + self._lone_cues(np.flatnonzero(~near))
        footprints: dict[str, list[Array]] = defaultdict(list)
        for (uav, _), outlines, shift in zip(keys, coverage.outlines, biases.sortie_shifts, strict=True):
            footprints[uav] += [as_points(outline - shift) for outline in outlines]
        warnings = [f"{uav}: {_SLIDING}" for uav in sorted({keys[sortie][0] for sortie in sliding})]
        return TargetMap(targets, origin, dict(footprints), verdicts.offset if len(cues) else None, warnings)

    def _vehicle_targets(
        self, vehicles: list[_Vehicle], sightings: Sightings, classes: list[str], keys: list[SortieKey], origin: Origin
    ) -> list[Target]:
        vehicles = sorted(vehicles, key=lambda vehicle: (sightings.first_ns[vehicle.rows].min(), vehicle.rows.min()))
        seen = [sightings[vehicle.rows] for vehicle in vehicles]
        tracks = [
            tuple((*keys[sortie], track.id) for sortie, track in zip(own.sortie, own.summary, strict=True))
            for own in seen
        ]
        labels = [classes[(own.hits @ own.votes).argmax()] for own in seen]
        names = self._names.give(list(zip(tracks, labels, strict=True)))
        latitude, longitude = origin.to_geodetic(as_points(np.array([vehicle.z for vehicle in vehicles])))
        return [
            Target(
                id=names[k].id,
                number=names[k].number,
                status="uav_only" if vehicle.sar_id is None else "confirmed",
                latitude=float(latitude[k]),
                longitude=float(longitude[k]),
                sigma_m=float(np.sqrt(vehicle.var + _COMMON_GNSS_M**2)),
                sar_id=vehicle.sar_id,
                label=labels[k],
                confidence=max(track.score for track in own.summary),
                seen_by=tuple(sorted({uav for uav, _, _ in tracks[k]})),
                last_seen_ns=int(own.last_ns.max()),
                moving=bool(own.moving[0]),
                tracks=tracks[k],
                thumbnail=next((picture.jpeg for picture in own.thumbnail[np.argsort(-own.hits)] if picture), None),
            )
            for k, (vehicle, own) in enumerate(zip(vehicles, seen, strict=True))
        ]

    def _lone_cues(self, rows: Array) -> list[Target]:
        """Cues far from any flight stay where the pass has them."""
        cues, sigma_m = self.cues[rows], self._settings.sar.offset_m
        places = zip(cues.ids, cues.latitude.tolist(), cues.longitude.tolist(), strict=True)
        return [
            Target(f"sar_{cue}", "sar_unseen", latitude, longitude, sigma_m, cue) for cue, latitude, longitude in places
        ]


def _parked(
    sightings: Sightings, rows: Array, groups: Array, biases: Biases, firm: Array, sar_ids: dict[int, str]
) -> list[_Vehicle]:
    pattern = as_pattern(sightings, rows, groups, biases)
    var = pattern.var + biases.variance(pattern.jacobian)
    members = np.split(rows[np.argsort(groups, kind="stable")], np.cumsum(np.bincount(groups)))
    return [
        _Vehicle(members[k], pattern.z[k], var[k], sar_ids.get(k)) for k in range(len(firm)) if firm[k] or k in sar_ids
    ]


def _driving(sightings: Sightings, biases: Biases) -> list[_Vehicle]:
    groups = group_driving(sightings, biases)
    latest = np.array([rows[sightings.last_ns[rows].argmax()] for rows in groups], int)
    pattern = as_pattern(sightings, latest, np.arange(len(latest)), biases)
    return [
        _Vehicle(*each) for each in zip(groups, pattern.z, pattern.var + biases.variance(pattern.jacobian), strict=True)
    ]


def _cue_targets(cues: Cues, verdicts: Verdicts, origin: Origin) -> list[Target]:
    left = verdicts.vehicle == NO_VEHICLE
    latitudes, longitudes = origin.to_geodetic(as_points(verdicts.z[left]))
    sigma_m = float(np.hypot(verdicts.sigma_m, _COMMON_GNSS_M))
    return [
        Target(
            f"sar_{cue}",
            "sar_unseen" if ns == NOT_SEEN else "sar_rejected",
            latitude,
            longitude,
            sigma_m,
            cue,
            looked_ns=None if ns == NOT_SEEN else ns,
        )
        for cue, latitude, longitude, ns in zip(
            cues.ids[left], latitudes.tolist(), longitudes.tolist(), verdicts.empty_ns[left].tolist(), strict=True
        )
    ]
