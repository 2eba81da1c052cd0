"""What looks add to a map, and what they cost a UAV:  python benchmarks/appearance.py [MISSION...]

Without folders of missions, it simulates missions with pictures. Each frame is detected once.
"""

import sys
import time
from dataclasses import replace
from itertools import product
from pathlib import Path
from unittest import mock

import numpy as np
from flights import Flown, fly, fly_bag, fuse, track
from timing import medians_s

from esm_detector.detector import Detector
from sar_bridge.passes import read_cues
from uav_association.tracking.tracker import Tracker
from uav_core.arrays import objects
from uav_core.camera import View, mount_rotation
from uav_core.crops import cut_crop
from uav_core.cues import Cues
from uav_core.detections import Detections
from uav_core.pictures import BANDS
from uav_core.poses import NS
from uav_core.settings import DetectorSettings, Settings
from uav_report.scoring import Truth, read_truth, score
from uav_sim.flight import CAMERA, HEIGHT_M
from uav_sim.kinds import MISSION_KINDS, MissionKind
from uav_sim.mission import DEFAULT_ORIGIN, Mission
from uav_sim.renderer import Renderer, true_boxes
from uav_sim.scene import make_scene

SIMULATED = {  # the kind, the band, and one sigma of each UAV's position
    "town": (MISSION_KINDS["town"], "rgb", 2),
    "3 vehicles, UAVs about 10 m apart": (MissionKind(length_m=25, lane_spacing_m=10, scattered=3), "rgb", 5),
}
SEEDS, FIGURES = range(1000, 1008), ("target_f1", "cross_uav", "sar_f1")


def compare(flights: dict[str, Flown], cues: Cues, truth: Truth, fusion: dict[str, float]) -> list[float]:
    """The figures without looks and with them, then the share that they add to detecting and tracking."""
    detector, start_s = Detector(DetectorSettings(threads=1)), time.perf_counter()
    for flown in flights.values():
        flown.frames[:] = [replace(detector.annotate(frame), rgb=None, ir=None) for frame in flown.frames]
    detecting_s = time.perf_counter() - start_s
    both = [Settings(tracker={"appearance": on}, fusion=fusion) for on in (False, True)]
    off_s, on_s = medians_s(*(lambda each=each: track(flights, each, every_s=1) for each in both), runs=3)
    figures = [score(fuse(track(flights, each), cues, each).targets, truth) for each in both]
    return [each[name] for name in FIGURES for each in figures] + [(on_s - off_s) / (detecting_s + off_s)]


def _view(east: float, yaw: float) -> View:
    return View(CAMERA, np.array([east, 0, HEIGHT_M]), mount_rotation(0, 90, yaw).as_matrix())


def regular_row(seed: int, band: int, settings: Settings) -> list[bool]:
    """Two UAVs each see a part of a long even row, and one is a bay off. Says which of their matches are right."""
    rng = np.random.default_rng(seed)
    scene = make_scene(MissionKind(uavs=1, length_m=170, scattered=28), rng)
    scene.vehicles.xy[:], scene.vehicles.heading[:] = np.outer(np.arange(28), [6, 0]), np.pi / 2
    renderer, bulletins = Renderer(scene, rng, margin_m=10), []
    for uav, east, yaw, bias_m in (("a", 70, 0, 0), ("b", 100, 180, 5.5)):
        tracker = Tracker(uav, 0, settings.tracker)
        for number in range(10):
            view = _view(east + number, yaw=yaw)
            corners = true_boxes(scene.vehicles, view, 0)[view.sees(scene.vehicles.xy, 25)]
            boxes = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
            picture = renderer.render(view, 0)[band]
            found = Detections.from_boxes(boxes, [0.9] * len(boxes), ["car"] * len(boxes))
            found.crops = objects(cut_crop(picture, box) for box in boxes)
            tracker.update(NS + number * NS // 8, _view(east + number + bias_m, yaw=yaw), found)
        bulletins.append(tracker.bulletin(DEFAULT_ORIGIN))
    place = {(each.uav, own.id): own.xy[0] - 5.5 * (each.uav == "b") for each in bulletins for own in each.tracks}
    shared = [target.tracks for target in fuse(bulletins, Cues.of(), settings).targets if len(target.tracks) == 2]
    return [abs(place[a[0], a[2]] - place[b[0], b[2]]) < 1 for a, b in shared]


def row(name: str, runs: list[list[float]]) -> None:
    means = np.mean(runs, axis=0)
    pairs = (
        f"{figure} {off:.3f} -> {on:.3f}" for figure, (off, on) in zip(FIGURES, means[:-1].reshape(-1, 2), strict=True)
    )
    worse = sum(run[1] < run[0] for run in runs)
    print(f"{name}:", *pairs, f"| target_f1 worse in {worse} of {len(runs)} | time {means[-1]:+.1%}", flush=True)


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        given = fly_bag(folder / "bag"), read_cues(folder / "sar.csv"), read_truth(folder / "truth.json")
        row(str(folder), [compare(*given, {})])
    for name, (kind, band, bias) in () if sys.argv[1:] else SIMULATED.items():
        with mock.patch("uav_sim.flight.POSITION_BIAS_M", np.array([bias, bias, 1])):
            missions = [Mission(kind, seed, (band,)) for seed in SEEDS]
        stated = {"position_bias_m": bias}
        row(name, [compare(fly(each), each.cues, Truth.model_validate(each.truth), stated) for each in missions])
    for band, on in () if sys.argv[1:] else product((0, 1), (False, True)):
        right = [each for seed in SEEDS for each in regular_row(seed, band, Settings(tracker={"appearance": on}))]
        print(f"A regular row in {BANDS[band]}, looks {on}: {sum(right)} of {len(right)} matches are right")
