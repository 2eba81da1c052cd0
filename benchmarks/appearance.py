"""What looks add to a map, and what they cost a UAV:  python benchmarks/appearance.py [MISSION...]

Without folders of missions, it simulates missions with pictures. Each frame is detected once.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from flights import Flown, fly, fly_bag, fuse, track
from timing import medians_s

from esm_detector.detector import Detector
from sar_bridge.passes import read_cues
from uav_core.cues import Cues
from uav_core.settings import DetectorSettings, Settings
from uav_report.scoring import Truth, read_truth, score
from uav_sim.kinds import MISSION_KINDS, MissionKind
from uav_sim.mission import Mission

SIMULATED = {  # the kind, the band, and times the usual bias
    "town": (MISSION_KINDS["town"], "rgb", 1),
    "3 vehicles, 10 m of bias": (MissionKind(length_m=25, lane_spacing_m=10, scattered=3), "rgb", 5),
    "3 vehicles, 10 m of bias, thermal": (MissionKind(length_m=25, lane_spacing_m=10, scattered=3), "ir", 5),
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
        missions = (Mission(kind, seed, (band,), bias_scale=bias) for seed in SEEDS)
        stated = {"position_bias_m": 2.0 * bias}
        row(name, [compare(fly(each), each.cues, Truth.model_validate(each.truth), stated) for each in missions])
