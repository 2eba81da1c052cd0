"""A SAR pass's list of possible vehicles: shifted, incomplete and partly false."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from uav_core.arrays import Array, Table
from uav_sim.scene import Scene

NO_VEHICLE = -1
_NOISE_M = 0.6
_MISSED_SHARE = 0.1
_FALSE_SHARE = (0.3, 0.4)
_FAR_SHARE = 0.25  # of the false cues, beside the strip that is flown
_CLEAR_OF_VEHICLES_M = 4.0


@dataclass
class SimulatedPass(Table):
    true_xy: Array
    offset: Array  # the same in each row
    listed_xy: Array
    vehicle: Array  # its row in the scene, or NO_VEHICLE

    @property
    def ids(self) -> list[str]:
        return [f"S{number + 1}" for number in range(len(self))]


def make_sar_pass(scene: Scene, offset_m: float, rng: Generator) -> SimulatedPass:
    vehicles = scene.vehicles
    real = np.flatnonzero(~vehicles.velocity.any(axis=1) & (rng.random(len(vehicles)) > _MISSED_SHARE))
    share = rng.uniform(*_FALSE_SHARE)
    count = max(round(len(real) * share / (1 - share)), 2)
    false: list[Array] = []
    while len(false) < count:
        xy = rng.uniform([0, -scene.half_width_m], [scene.length_m, scene.half_width_m])
        if len(false) >= count * (1 - _FAR_SHARE):
            xy[1] = np.sign(xy[1]) * (scene.half_width_m + rng.uniform(30, 45))
        if np.hypot(*(vehicles.xy - xy).T).min(initial=np.inf) > _CLEAR_OF_VEHICLES_M:
            false.append(xy)
    true_xy, direction = np.vstack([vehicles.xy[real], false]), rng.uniform(0, 2 * np.pi)
    offset = np.tile(offset_m * np.array([np.cos(direction), np.sin(direction)]), (len(true_xy), 1))
    listed = true_xy + offset + rng.normal(0, _NOISE_M, true_xy.shape)
    sar = SimulatedPass(true_xy, offset, listed, np.append(real, np.full(count, NO_VEHICLE)))
    return sar[rng.permutation(len(true_xy))]
