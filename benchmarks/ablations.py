"""The paper's ablations at `nano` size:  python benchmarks/ablations.py OUT [--vedai DIR]

Every run is from scratch on the same number of crops. Finished runs in OUT are not repeated.
"""

import argparse
from pathlib import Path
from typing import get_args

import numpy as np

from esm_detector.architecture import Activation
from esm_detector.datasets.samples import Folder, keep_classes
from esm_detector.datasets.source import Source
from esm_detector.detector import Detector
from esm_detector.evaluation.validation import LOWEST_SCORE, evaluate
from esm_detector.training.recipe import Recipe
from esm_detector.training.trainer import train
from uav_core.settings import DetectorSettings
from uav_sim.training_pictures import write_training_pictures

RUN = {
    "size": "nano", "steps": 1500, "batch": 16, "crop_px": 128, "learning_rate": 0.004, "stand_ins": False,
    "checkpoints": 1,
}  # fmt: skip
SIMULATED = {"train": (300, 11, 0.5), "day": (80, 12, 0), "night": (80, 13, 1)}  # pairs, seed and share at night
MODULES = {
    "baseline": {"bef": False, "cbcsp": False, "iaspp": False},
    "bef": {"cbcsp": False, "iaspp": False},
    "bef-cbcsp": {"iaspp": False},
    "whole": {},
}
BANDS = {"rgb": {"bands": ["rgb"]}, "ir": {"bands": ["ir"]}, "whole": {}}
ACTIVATIONS = {name: {"activation": name} for name in get_args(Activation)[1:]}
VEDAI_HELD_OUT = ["*[036]"]
IN_SAMPLE_MISSION = ["00001194", "00001198", "00001220", "00001234", "00001247", "00001256"]


def ignore(done, total):
    pass


def measure(out, name, changes, seeds, source, tests):
    """Prints mAP50 and the AP50 of all classes as one, on each set of test pictures: the mean, and each seed's."""
    figures = []
    for seed in range(seeds):
        weights = out / f"{name}-{seed}" / "weights.onnx"
        if not weights.exists():
            train(Recipe(**RUN, **changes, seed=seed, sources={"data": source}), Path(), weights.parent, ignore, True)
        detector = Detector(DetectorSettings(weights=weights, min_score=LOWEST_SCORE, threads=1))
        results = [evaluate(detector, keep_classes(samples, list(detector.classes))) for samples in tests.values()]
        figures.append([[result.map50, result.vehicle.ap50] for result in results])
    for test, runs in zip(tests, 100 * np.array(figures).swapaxes(0, 1), strict=True):
        mean = runs.mean(axis=0)
        print(
            f"{name}, {test}: mAP50 {mean[0]:.1f} {runs[:, 0].round(1)}, AP50 {mean[1]:.1f} {runs[:, 1].round(1)}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--vedai", type=Path, help="Compare the bands on this folder of VEDAI too.")
    arguments = parser.parse_args()
    out = arguments.out
    for name, (pairs, seed, night_share) in SIMULATED.items():
        if not (out / name / "classes.txt").exists():
            write_training_pictures(out / name, pairs, seed, ignore, night_share)
    sources = {name: Source(folder=out / name, metres_per_pixel=0.13) for name in SIMULATED}
    tests = {name: Folder(sources[name], Path()).read("test") for name in ("day", "night")}
    tests["both"] = tests["day"] + tests["night"]
    for name, changes in (MODULES | BANDS).items():
        measure(out, name, changes, 3 if name in MODULES else 1, sources["train"], tests)
    if arguments.vedai:
        source = Source(folder=arguments.vedai, held_out=VEDAI_HELD_OUT, exclude=IN_SAMPLE_MISSION)
        folder = Folder(source, Path())
        unseen = [sample for sample in folder.read("train") if sample.matches(VEDAI_HELD_OUT)] + folder.read("test")
        unseen = [sample for sample in unseen if len(sample.files) == 2]
        for name, changes in BANDS.items():
            measure(out, f"vedai-{name}", changes, 1, source, {f"{len(unseen)} pairs": unseen})
    for name, changes in ACTIVATIONS.items():
        measure(out, name, changes, 1, sources["train"], tests)


if __name__ == "__main__":
    main()
