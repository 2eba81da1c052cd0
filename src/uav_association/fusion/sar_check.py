"""The SAR pass against the map: which vehicle each cue is, or whether its ground was seen empty."""

from dataclasses import dataclass, replace

import numpy as np

from uav_association.assignment import pairs_within
from uav_association.fusion.biases import Biases
from uav_association.fusion.coverage import Coverage
from uav_association.fusion.groups import learn
from uav_association.fusion.registration import Pattern, register
from uav_core.arrays import Array
from uav_core.settings import SarSettings
from uav_core.targets import SarOffset

NO_VEHICLE, NOT_SEEN = -1, -1
_CONFIRM = 0.6  # the probability from which a cue is given to a vehicle
_COULD_BE_SIGMAS = 3.0
_UAV_NOISE_M = 0.5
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
    cue_z: Array, vehicles: Pattern, firm: Array, coverage: Coverage, biases: Biases, settings: SarSettings
) -> Verdicts:
    """Registers the cues on the parked vehicles, which also sharpens `biases`."""
    vehicle, offset = np.full(len(cue_z), NO_VEHICLE), biases.of_cues(1)
    coverage.shift(-biases.sortie_shifts)
    searched = np.bincount(coverage.looks(cue_z).point, minlength=len(cue_z)) >= settings.min_views
    reach_m = 5 * np.sqrt(biases.variance(offset)[0]) + 30
    near = np.unique(pairs_within(vehicles.z, cue_z, reach_m)[1])
    cues = Pattern(cue_z[near], np.full(len(near), settings.noise_m**2), biases.of_cues(len(near)), searched[near])
    before = biases.mean.copy()
    matches = register(cues, replace(vehicles, expected=firm), biases)
    sure = learn(cues, vehicles, matches, biases)
    biases.settle(sar_is_tied=sure > 0)
    confirmed = matches.probability >= _CONFIRM
    vehicle[near[matches.a[confirmed]]] = matches.b[confirmed]

    shift = complex((offset @ biases.mean)[0])
    z, vehicle_z = cue_z - shift, vehicles.z - vehicles.jacobian @ (biases.mean - before)
    relative_var = (
        biases.variance(cues.jacobian[matches.a] - vehicles.jacobian[matches.b]) if sure else biases.variance(offset)
    )
    offset_sigma = float(np.sqrt(np.median(relative_var)))
    could_be_m = _COULD_BE_SIGMAS * np.sqrt(offset_sigma**2 + settings.noise_m**2 + _UAV_NOISE_M**2)

    # A cue that might yet be a vehicle on the map is not rejected.
    unexplained = np.setdiff1d(np.arange(len(firm)), vehicle)
    open_cues = np.setdiff1d(
        np.flatnonzero(vehicle == NO_VEHICLE), pairs_within(vehicle_z[unexplained], z, could_be_m)[1]
    )
    coverage.shift(-biases.sortie_shifts)
    empty_ns = np.full(len(z), NOT_SEEN, np.int64)
    empty_ns[open_cues] = _seen_empty(z[open_cues], could_be_m, coverage, settings.min_views)
    sigma_m = float(np.sqrt(biases.variance(offset)[0] + settings.noise_m**2))
    return Verdicts(z, vehicle, empty_ns, sigma_m, SarOffset(shift.real, shift.imag, offset_sigma, sure))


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
