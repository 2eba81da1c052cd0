"""The SAR pass against the map: which vehicle each cue is, or whether its ground was seen empty."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from uav_association.assignment import as_points, assign, pairs_within
from uav_association.fusion.biases import Biases
from uav_association.fusion.coverage import Coverage
from uav_association.fusion.groups import SURE, learn
from uav_association.fusion.registration import Pattern, register
from uav_core.arrays import Array
from uav_core.settings import SarSettings
from uav_core.targets import SarOffset

NO_VEHICLE, NOT_SEEN = -1, -1
_CONFIRM = 0.6  # the probability from which a cue is given to a vehicle
_COULD_BE_SIGMAS = 3.0
_UAV_NOISE_M = 0.5
_PATCH = 200  # vehicles that are registered at a time, so that the cost grows only as the map does
_DISC = np.concatenate([[0], 0.5 * np.exp(2j * np.pi * np.arange(5) / 5), np.exp(2j * np.pi * np.arange(12) / 12)])


@dataclass(frozen=True)
class Verdicts:
    """One entry per cue."""

    z: Array  # moved onto the fleet's frame
    vehicle: Array  # its index in the pattern, or NO_VEHICLE
    empty_ns: Array  # when its ground was last seen without it, or NOT_SEEN
    sigma_m: float
    offset: SarOffset


def check_cues(
    cue_z: Array,
    vehicles: Pattern,
    firm: Array,
    drove: Array,
    coverage: Coverage,
    biases: Biases,
    settings: SarSettings,
) -> Verdicts:
    """Registers the cues on the vehicles, which also sharpens `biases`.

    Those that `drove` take no part in that. They may afterwards get a cue that is left over.
    """
    before, offset = biases.mean.copy(), biases.of_cues(1)
    if len(cue_z):
        coverage.shift(-biases.sortie_shifts)
    tie = _Tie(cue_z, replace(vehicles, expected=firm), coverage, biases, settings)
    doubtful = [
        patch for patch in _patches(vehicles.z, np.flatnonzero(~drove)) if not tie.add(patch, only_if_sure=True)
    ]
    for patch in doubtful:
        tie.add(patch, only_if_sure=False)
    biases.settle(sar_is_tied=tie.sure > 0)

    vehicle, tied = tie.vehicle, tie.vehicle[tie.vehicle != NO_VEHICLE]
    shift = complex((offset @ biases.mean)[0])
    z, vehicle_z = cue_z - shift, vehicles.z - vehicles.jacobian @ (biases.mean - before)
    relative = biases.of_cues(len(tied)) - vehicles.jacobian[tied] if tie.sure else offset
    offset_sigma = float(np.sqrt(np.median(biases.variance(relative))))
    could_be_m = _COULD_BE_SIGMAS * np.sqrt(offset_sigma**2 + settings.noise_m**2 + _UAV_NOISE_M**2)
    stood = np.isfinite(vehicle_z)
    if tie.sure:
        drivers, left = np.flatnonzero(drove & stood), np.flatnonzero(vehicle == NO_VEHICLE)
        a, b = pairs_within(vehicle_z[drivers], z[left], could_be_m)
        chosen = assign(a, b, could_be_m - np.abs(vehicle_z[drivers[a]] - z[left[b]]))
        vehicle[left[b[chosen]]] = drivers[a[chosen]]

    # A cue that might yet be a vehicle on the map is not rejected.
    unexplained = np.setdiff1d(np.flatnonzero(stood), vehicle)
    open_cues = np.setdiff1d(
        np.flatnonzero(vehicle == NO_VEHICLE), pairs_within(vehicle_z[unexplained], z, could_be_m)[1]
    )
    empty_ns = np.full(len(z), NOT_SEEN, np.int64)
    empty_ns[open_cues] = _seen_empty(z[open_cues], could_be_m, coverage, settings.min_views)
    sigma_m = float(np.sqrt(biases.variance(offset)[0] + settings.noise_m**2))
    return Verdicts(z, vehicle, empty_ns, sigma_m, SarOffset(shift.real, shift.imag, offset_sigma, tie.sure))


class _Tie:
    """The pass is laid on the map patch by patch. Once one is sure, the rest need only a narrow search."""

    def __init__(
        self, cue_z: Array, vehicles: Pattern, coverage: Coverage, biases: Biases, settings: SarSettings
    ) -> None:
        self.vehicle, self.sure = np.full(len(cue_z), NO_VEHICLE), 0
        self._cue_z, self._vehicles, self._biases, self._noise_m = cue_z, vehicles, biases, settings.noise_m
        self._searched = np.bincount(coverage.looks(cue_z).point, minlength=len(cue_z)) >= settings.min_views
        self._tree, self._before = KDTree(as_points(cue_z)), biases.mean.copy()

    def add(self, patch: Array, only_if_sure: bool) -> bool:
        biases, offset = self._biases, self._biases.of_cues(1)
        vehicles, shift = self._vehicles.only(patch), (offset @ biases.mean)[0]
        vehicles = replace(vehicles, z=vehicles.z - vehicles.jacobian @ (biases.mean - self._before))
        centre, reach_m = vehicles.z.mean(), 5 * np.sqrt(biases.variance(offset)[0]) + 10
        at = centre + shift
        near = np.array(
            self._tree.query_ball_point([at.real, at.imag], np.abs(vehicles.z - centre).max() + reach_m), int
        )
        near = np.sort(near[self.vehicle[near] == NO_VEHICLE])
        near = near[np.unique(pairs_within(vehicles.z + shift, self._cue_z[near], reach_m)[1])]
        var = np.full(len(near), self._noise_m**2)
        cues = Pattern(self._cue_z[near] - shift, var, biases.of_cues(len(near)), self._searched[near])
        matches = register(cues, vehicles, biases)
        if (
            only_if_sure
            and len(patch) < len(self._vehicles.z)
            and not (matches.probability >= SURE).sum() > len(matches.a) / 2
        ):
            return False
        self.sure += learn(cues, vehicles, matches, biases)
        confirmed = matches.probability >= _CONFIRM
        self.vehicle[near[matches.a[confirmed]]] = patch[matches.b[confirmed]]
        return True


def _patches(z: Array, rows: Array) -> list[Array]:
    """Halved along the longer side until each is small enough."""
    if len(rows) <= _PATCH:
        return [rows] if len(rows) else []
    points = as_points(z[rows])
    rows = rows[np.argsort(points[:, np.ptp(points, axis=0).argmax()], kind="stable")]
    return _patches(z, rows[: len(rows) // 2]) + _patches(z, rows[len(rows) // 2 :])


def _seen_empty(z: Array, radius_m: float, coverage: Coverage, min_views: int) -> Array:
    """The last look at each point, if all the disc around it was seen often enough."""
    looks = coverage.looks(z)
    last_ns = np.full(len(z), NOT_SEEN, np.int64)
    np.maximum.at(last_ns, looks.point, looks.stamp_ns)
    looked = np.unique(looks.point)
    samples = (z[looked, None] + radius_m * _DISC).ravel()
    views = np.bincount(coverage.looks(samples).point, minlength=len(samples)).reshape(-1, len(_DISC))
    last_ns[looked[(views < min_views).any(axis=1)]] = NOT_SEEN
    return last_ns
