"""Seeded scenes: where the road, the car park and the vehicles are. Units are metres east and north."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from uav_core.arrays import Array, Table
from uav_core.errors import InputError
from uav_sim.kinds import VEHICLE_KINDS, MissionKind

ROAD_HALF_WIDTH_M = 6.0
BAY_WIDTH_M, BAY_LENGTH_M, AISLE_M = 2.7, 5.8, 6.5
_OUTER_LANE_TO_EDGE_M = 24.0
_BAYS_TAKEN = 0.85


@dataclass
class Vehicles(Table):
    xy: Array  # (N, 2) at the start of the mission
    heading: Array  # (N,) radians from east
    velocity: Array  # (N, 2)
    size: Array  # (N, 2) length and width
    kind: Array  # (N,) str

    def at(self, time_s: float) -> Array:
        return self.xy + self.velocity * time_s

    def names(self, world: str) -> list[str]:
        return [f"{world}-{kind}_{index}" for index, kind in enumerate(self.kind)]

    def corners(self, time_s: float) -> Array:
        """(N, 4, 2)"""
        return rectangles(self.at(time_s), self.size, self.heading)


@dataclass(frozen=True)
class Scene:
    """The land spans 0..length east and -half_width..half_width north. A road, if any, runs along north = 0."""

    length_m: float
    half_width_m: float
    has_road: bool
    bays: Array  # (B, 2) centres
    vehicles: Vehicles


def rectangles(centres: Array, sizes: Array, headings: Array) -> Array:
    """Corners (N, 4, 2), clockwise from the rear left, of rectangles whose length lies along their heading."""
    local = sizes[:, None] / 2 * np.array([[-1, 1], [1, 1], [1, -1], [-1, -1]])
    turned = (local[..., 0] + 1j * local[..., 1]) * np.exp(1j * headings)[:, None]
    return centres[:, None] + np.stack([turned.real, turned.imag], axis=-1)


def make_scene(kind: MissionKind, rng: Generator) -> Scene:
    half_width = (kind.uavs - 1) * kind.lane_spacing_m / 2 + _OUTER_LANE_TO_EDGE_M
    has_road = bool(kind.kerbside or kind.driving)
    bays = _lay_out_bays(kind, has_road, rng)
    groups = [_in_bays(kind.in_bays, bays, rng), _kerbside(kind, rng), _driving(kind, rng)]
    groups.append(_scattered(kind, half_width, has_road, bays, rng))
    return Scene(kind.length_m, half_width, has_road, bays, Vehicles.join(groups))


def _new_vehicles(count: int, rng: Generator, max_length_m: float = np.inf) -> Vehicles:
    fitting = {name: kind for name, kind in VEHICLE_KINDS.items() if kind.length_m[1] <= max_length_m}
    shares = np.array([kind.share for kind in fitting.values()])
    names = rng.choice(list(fitting), count, p=shares / shares.sum())
    sizes = [(rng.uniform(*fitting[name].length_m), rng.uniform(*fitting[name].width_m)) for name in names]
    return Vehicles(np.zeros((count, 2)), np.zeros(count), np.zeros((count, 2)), np.reshape(sizes, (-1, 2)), names)


def _lay_out_bays(kind: MissionKind, has_road: bool, rng: Generator) -> Array:
    """Double rows about the middle of the strip, or one double row beside the road."""
    rows = 2 if has_road else 4
    columns = int(np.ceil(kind.in_bays / _BAYS_TAKEN / rows))
    north = np.arange(rows) * BAY_LENGTH_M + np.arange(rows) // 2 * AISLE_M
    north += ROAD_HALF_WIDTH_M + AISLE_M + BAY_LENGTH_M / 2 if has_road else -north.mean()
    east = np.arange(columns) * BAY_WIDTH_M + rng.uniform(0, max(kind.length_m - columns * BAY_WIDTH_M, 0))
    return np.stack(np.meshgrid(east, north), axis=-1).reshape(-1, 2)


def _in_bays(count: int, bays: Array, rng: Generator) -> Vehicles:
    vehicles = _new_vehicles(count, rng, max_length_m=6.0)
    vehicles.xy = bays[rng.permutation(len(bays))[:count]] + rng.normal(0, 0.1, (count, 2))
    vehicles.heading = rng.choice([-np.pi / 2, np.pi / 2], count) + rng.normal(0, 0.03, count)
    return vehicles


def _kerbside(kind: MissionKind, rng: Generator) -> Vehicles:
    vehicles = _new_vehicles(kind.kerbside, rng, max_length_m=6.0)
    pitch_m = 6.6
    places = rng.permutation(2 * int(kind.length_m / pitch_m))[: kind.kerbside]
    side = places % 2 * 2 - 1
    vehicles.xy = np.column_stack([(places // 2 + 0.5) * pitch_m, side * (ROAD_HALF_WIDTH_M - 1.2)])
    vehicles.xy += rng.normal(0, 0.15, vehicles.xy.shape)
    vehicles.heading = np.where(side > 0, np.pi, 0) + rng.normal(0, 0.02, kind.kerbside)
    return vehicles


def _driving(kind: MissionKind, rng: Generator) -> Vehicles:
    """One speed per lane, so that nobody drives through the vehicle ahead."""
    vehicles = _new_vehicles(kind.driving, rng)
    lane = np.arange(kind.driving) % 2
    direction = 1 - 2 * lane
    along = (
        (np.arange(kind.driving) // 2 + rng.uniform(0, 0.6, kind.driving)) * 2 * kind.length_m / max(kind.driving, 1)
    )
    vehicles.xy = np.column_stack([kind.length_m / 2 + direction * (along - 0.8 * kind.length_m), -1.8 * direction])
    vehicles.heading = lane * np.pi
    vehicles.velocity[:, 0] = direction * rng.uniform(4, 14, 2)[lane]
    return vehicles


def _scattered(kind: MissionKind, half_width: float, has_road: bool, bays: Array, rng: Generator) -> Vehicles:
    vehicles = _new_vehicles(kind.scattered, rng)
    vehicles.heading = rng.uniform(-np.pi, np.pi, kind.scattered)
    for index, reach in enumerate(vehicles.size[:, 0] / 2 + 0.5):
        for _ in range(1000):
            xy = rng.uniform([0, -half_width], [kind.length_m, half_width])
            on_road = has_road and abs(xy[1]) < ROAD_HALF_WIDTH_M + reach
            in_bay = (np.hypot(*(bays - xy).T) < reach + BAY_LENGTH_M / 2).any()
            touches = (np.hypot(*(vehicles.xy[:index] - xy).T) < reach + vehicles.size[:index, 0] / 2).any()
            if not (on_road or in_bay or touches):
                break
        else:
            raise InputError(f"There is no room for {kind.scattered} vehicles on {kind.length_m:g} m of land.")
        vehicles.xy[index] = xy
    return vehicles
