"""Missions over the real pictures that training holds out, on which settings are chosen.

    python benchmarks/held_out.py DATA [--set KEY=VALUE ...] [--no-sar] [--dark] [--each KEY VALUE...]

DATA is the folder of `train --data`. Each mission's ground is a mosaic of held-out pictures, scaled so that their
vehicles are car-sized; the flight is simulated. `--dark` flies over the colour pictures alone, darkened.
"""

import argparse
import tempfile
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
from low_light import darkened

from esm_detector.datasets.samples import Sample, with_scales
from esm_detector.training.recipe import load_recipe
from esm_detector.training.trainer import read_sources
from uav_cli.replay import replay
from uav_core.arrays import Array
from uav_core.camera import View, warp
from uav_core.settings import load_settings
from uav_report.scoring import Truth, score
from uav_sim.kinds import MissionKind
from uav_sim.mission import Mission
from uav_sim.recorder import write_bag
from uav_sim.scene import Scene, Vehicles

KIND = MissionKind(length_m=130)
M_PER_PX, HALF_WIDTH_M, MISSIONS = 0.1, 36.0, 6
PIXEL_FROM_GROUND = np.array([[1, 0, 0], [0, -1, HALF_WIDTH_M], [0, 0, M_PER_PX]]) / M_PER_PX


class Mosaic:
    """Stands in for the simulator's renderer."""

    def __init__(self, samples: list[Sample], rng: np.random.Generator) -> None:
        height, width = round(2 * HALF_WIDTH_M / M_PER_PX), round(KIND.length_m / M_PER_PX)
        self.picture, centres = np.full((height, width, 3), 110, np.uint8), []
        for top in (0, height // 2):
            left = 0
            while left < width - 100:
                sample = samples[rng.integers(len(samples))]
                zoom = sample.metres_per_pixel / M_PER_PX
                tile = cv2.resize(
                    next(iter(sample.read().values())), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA
                )
                start = rng.integers(max(len(tile) - height // 2, 0) + 1)
                tile = np.atleast_3d(tile[start : start + height // 2, : width - left])
                self.picture[top : top + len(tile), left : left + tile.shape[1]] = tile
                corners = sample.corners[sample.labels != "ignore"] * zoom - [0, start, 0, start]
                shown = np.clip(corners, 0, tile.shape[1::-1] * 2)
                share = (shown[:, 2:] - shown[:, :2]).prod(axis=1) / (corners[:, 2:] - corners[:, :2]).prod(axis=1)
                middles = (shown[:, :2] + shown[:, 2:]) / 2 + [left, top]
                centres += [(*xy, part > 0.9) for xy, part in zip(middles, share, strict=True) if part > 0.2]
                left += tile.shape[1]
        x, y, self.whole = np.transpose(centres)
        xy = np.column_stack([x * M_PER_PX, HALF_WIDTH_M - y * M_PER_PX])
        vehicles = Vehicles(xy, np.zeros(len(xy)), np.zeros_like(xy), np.full_like(xy, 2), np.full(len(xy), "car"))
        self.scene = Scene(KIND.length_m, HALF_WIDTH_M, False, np.zeros((0, 2)), vehicles)

    def render(self, view: View, time_s: float) -> tuple[Array, Array]:
        frame = warp(self.picture, view.pixel_from_ground @ np.linalg.inv(PIXEL_FROM_GROUND), (640, 512), [110] * 3)
        return frame, frame[..., 0].copy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--no-sar", action="store_true")
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--each", nargs="+", default=["profile", "default"])
    arguments = parser.parse_args()
    recipe, _, held_out = read_sources(load_recipe("nano", {}), arguments.data)
    key, *values = arguments.each
    for name in ("thermal", "colour")[arguments.dark :]:
        source, figures = recipe.sources[name], {value: [] for value in values}
        samples = with_scales([sample for sample in held_out[name] if len(sample.labels)])
        for seed in range(MISSIONS):
            mosaic = Mosaic(samples, np.random.default_rng(seed))
            with (
                mock.patch("uav_sim.mission.make_scene", return_value=mosaic.scene),
                mock.patch("uav_sim.mission.Renderer", return_value=mosaic),
                tempfile.TemporaryDirectory() as scratch,
            ):
                mission, bag = Mission(KIND, seed, (source.band,)), Path(scratch, "bag")
                write_bag(darkened(mission.records()) if arguments.dark else mission.records(), bag)
                truth = Truth.model_validate(mission.truth)
                for vehicle, whole in zip(truth.targets, mosaic.whole, strict=True):
                    vehicle.required &= bool(whole)
                for value, runs in figures.items():
                    settings = load_settings(None, [*arguments.set, f"{key}='{value}'"])
                    cues = None if arguments.no_sar else mission.cues
                    runs.append(score(replay([bag], cues, settings).map.targets, truth))
        for value, runs in figures.items():
            print(name, value, *(f"{each} {np.mean([run[each] for run in runs]):.3f}" for each in runs[0]))


if __name__ == "__main__":
    main()
