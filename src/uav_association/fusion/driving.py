"""Driving vehicles across UAVs: two tracks are one vehicle if they meet when carried on at their mean velocities."""

import numpy as np

from uav_association.assignment import norm2
from uav_association.fusion.biases import Biases
from uav_association.fusion.sightings import Sightings
from uav_core.arrays import Array
from uav_core.poses import NS

_MAX_UNSEEN_S = 20.0
_PLACE_M, _SPEED_M_S = 1.2, 0.5  # one sigma each
_SPEED_CHANGE_M_S = 0.25
_CREEPING_M_S, _MIN_CREEPERS = 5.0, 3
_GATE = 20.0  # squared sigmas


def sliding_sorties(sightings: Sightings) -> Array:
    """Those in which most vehicles creep along: what parked ones seem to do when the height or heading is far off."""
    span_s = np.maximum(sightings.last_ns - sightings.first_ns, 1) / NS
    creeping = sightings.moving & (np.abs(sightings.z - sightings.first_z) / span_s < _CREEPING_M_S)
    creepers, others = (np.bincount(sightings.sortie, each) for each in (creeping, sightings.firm & ~creeping))
    return np.flatnonzero((creepers >= _MIN_CREEPERS) & (creepers > others))


def group_driving(sightings: Sightings, biases: Biases) -> list[Array]:
    """The rows of each vehicle's sightings."""
    rows = np.flatnonzero(sightings.moving)
    rows = rows[np.argsort(sightings.first_ns[rows], kind="stable")]
    tracks, jacobian = sightings[rows], biases.of_sightings[rows]
    start_s, end_s = ((stamps - tracks.first_ns[:1]) / NS for stamps in (tracks.first_ns, tracks.last_ns))
    span_s = np.maximum(end_s - start_s, 0.1)
    start, velocity = tracks.first_z - jacobian @ biases.mean, (tracks.z - tracks.first_z) / span_s
    speed_var = 2 * tracks.var / span_s**2

    links = []
    for a in range(len(rows)):
        b = np.arange(a + 1, np.searchsorted(start_s, end_s[a] + _MAX_UNSEEN_S))
        if not len(b):
            continue
        meet_s = (np.minimum(end_s[a], end_s[b]) + start_s[b]) / 2
        gap = start[a] + velocity[a] * (meet_s - start_s[a]) - start[b] - velocity[b] * (meet_s - start_s[b])
        unseen_s, both_speed_var = np.maximum(start_s[b] - end_s[a], 0), speed_var[a] + speed_var[b]
        var = (
            _PLACE_M**2
            + biases.variance(jacobian[b] - jacobian[np.full(len(b), a)])
            + (_SPEED_CHANGE_M_S**2 + both_speed_var / 4) * unseen_s**2
        )
        squares = norm2(gap) / var + norm2(velocity[a] - velocity[b]) / (_SPEED_M_S**2 + both_speed_var)
        links += [
            (cost, a, int(other))
            for cost, other, fits in zip(squares + 2 * np.log(var), b, squares < _GATE, strict=True)
            if fits
        ]

    groups = [[index] for index in range(len(rows))]
    for _, a, other in sorted(links):
        one, two = groups[a], groups[other]
        together = any(
            tracks.sortie[x] == tracks.sortie[y] and start_s[x] <= end_s[y] and start_s[y] <= end_s[x]
            for x in one
            for y in two
        )
        if not together:
            one += two
            for index in two:
                groups[index] = one
    return [rows[group] for index, group in enumerate(groups) if group[0] == index]
