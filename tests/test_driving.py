"""Vehicles that move, seen through a faulty detector from UAVs that sway and have biases."""

from dataclasses import replace

import numpy as np
import pytest
from flights import fly, fuse, track
from helpers import places_of

from uav_core.cues import Cues
from uav_core.poses import NS
from uav_sim.kinds import MissionKind
from uav_sim.mission import START_S, Mission
from uav_sim.scene import Vehicles

SEEDS = range(500, 504)


def drive(seed, route, kind=MissionKind(length_m=120, scattered=8), cues=None):  # noqa: B008
    """The targets that lie on `route(time)`, with the mission's own parked vehicles kept clear of it."""

    class WithDriver(Vehicles):
        def at(self, time_s):
            return np.where(self.velocity.any(axis=1, keepdims=True), route(time_s), self.xy)

    mission = Mission(kind, seed, bias_scale=0.5)
    parked = mission.scene.vehicles
    parked.xy[:, 1] += np.sign(parked.xy[:, 1]) * 6
    driver = Vehicles(np.zeros((1, 2)), np.zeros(1), np.ones((1, 2)), np.array([[4.5, 1.8]]), np.array(["car"]))
    mission.scene = replace(mission.scene, vehicles=WithDriver.join([parked, driver]))
    listed = Cues.of()
    if cues:
        places = np.vstack([parked.xy, list(cues.values())]) + 6
        listed = Cues.of([*map(str, range(len(parked))), *cues], *mission.origin.to_geodetic(places))
    targets = fuse(track(fly(mission)), listed).targets
    distances = np.linalg.norm(places_of(targets, mission.origin)[:, None] - parked.xy, axis=2).min(axis=1)
    return [target for target, distance in zip(targets, distances, strict=True) if distance > 3.5], mission


def along(*stops):
    """Eastings at given times, with the corners rounded off over two seconds."""
    times_s, eastings = np.array(stops, float).T
    return lambda time_s: (np.interp(time_s + np.linspace(-1, 1, 9), times_s, eastings).mean(), 0.0)


PULLS_AWAY = along((-5, 25), (7, 25), (30, 140))


def error_m(target, route, mission):
    return np.hypot(*(places_of([target], mission.origin)[0] - route(target.last_seen_ns / NS - START_S)))


def test_a_driver_has_its_speed_and_heading_and_takes_no_cue():
    route = along((-5, 150), (30, -25))
    for seed in SEEDS:
        targets, mission = drive(seed, route, cues={f"lane{east}": (east, 0) for east in range(10, 120, 12)})
        (car,) = [target for target in targets if target.is_vehicle]
        assert (car.moving, car.seen_by, car.sar_id) == (True, ("uav1", "uav2"), None)
        assert (car.speed_m_s, car.heading_deg) == (pytest.approx(5, abs=1), pytest.approx(270, abs=12))
        assert error_m(car, route, mission) < 3


@pytest.mark.parametrize(
    ("route", "moving"),
    [
        (along((-5, 0), (7, 48), (12, 48), (30, 156)), True),  # waits at a light
        (along((-5, -10), (10, 65), (40, 65)), False),  # arrives under both
        (along((-5, -30), (5, 20), (40, 20)), False),  # arrives, and the second UAV sees it only standing
        (PULLS_AWAY, True),
        (lambda time_s: (60 + 4 * np.sin(time_s), 4 * np.cos(time_s)), True),  # keeps turning
    ],
)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_vehicle_that_stops_starts_or_turns_stands_once(route, moving, seed):
    (car,), mission = drive(seed, route)
    assert (car.moving, car.seen_by) == (moving, ("uav1", "uav2"))
    assert error_m(car, route, mission) < 3


def test_a_vehicle_that_drove_off_keeps_the_cue_of_where_it_stood():
    (car,), _ = drive(500, PULLS_AWAY, cues={"own": (25, 0)})
    assert (car.sar_id, car.status, car.moving) == ("own", "confirmed", True)


def test_a_vehicle_that_keeps_pace_with_the_uav_is_no_stuck_box():
    for seed in SEEDS:
        (car,), _ = drive(seed, lambda time_s: (8 * time_s - 25, 0), MissionKind(uavs=1, length_m=120, scattered=8))
        assert (car.speed_m_s, car.heading_deg) == (pytest.approx(8, abs=1), pytest.approx(90, abs=10))


def test_under_hovering_uavs_parked_and_driving_vehicles_are_kept_and_stuck_boxes_are_not():
    kind, route = MissionKind(length_m=45, lane_spacing_m=8, scattered=6, hover_s=15), along((-5, -15), (20, 60))
    for seed in SEEDS:
        (car,), _ = drive(seed, route, kind)
        assert (car.moving, car.seen_by) == (True, ("uav1", "uav2"))
