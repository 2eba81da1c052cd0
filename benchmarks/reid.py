"""Our re-identification network beside the paper's baselines:  python benchmarks/reid.py DATA OUT TEST...

All are trained from scratch by the shipped recipe, shortened, and measured on each TEST folder of crops. It needs
torchvision. Finished runs in OUT are not repeated.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from timing import medians_s
from torch import nn
from torchvision import models

from uav_association.appearance import INPUT_PX, SHIPPED_WEIGHTS, open_network
from uav_association.reid import training
from uav_association.reid.crops import read_crops
from uav_association.reid.network import Embedder
from uav_association.reid.ranking import rank, with_second_views
from uav_core.settings_file import build
from uav_learning.recipes import read_recipe

STEPS, TIMED_CROPS = 800, 8


def baseline(layers: list[nn.Module], features: int) -> Embedder:
    """They shrink a picture 32 times, so they get the crop at twice its size."""
    enlarge = nn.Upsample(scale_factor=2, mode="bilinear")
    return Embedder(nn.Sequential(enlarge, *layers, nn.AdaptiveAvgPool2d(1), nn.Flatten()), features)


RUNS = {
    "ours": (lambda: None, {}),
    "ours-plain-triplet": (lambda: None, {"triplet": "plain"}),
    "mobilenet-v3-small": (lambda: baseline([models.mobilenet_v3_small().features], 576), {}),
    "shufflenet-v2-x0.5": (lambda: baseline([*models.shufflenet_v2_x0_5().children()][:-1], 1024), {}),
}

if __name__ == "__main__":
    data, out, *tests = map(Path, sys.argv[1:])
    written, networks = read_recipe("reid", Path(training.__file__).parent), {"shipped": open_network(SHIPPED_WEIGHTS)}
    for name, (make, changes) in RUNS.items():
        if not (weights := out / name / "weights.onnx").exists():
            recipe = build(training.ReidRecipe, written, {"steps": STEPS, "checkpoints": 1}, changes)
            training.train(recipe, data, weights.parent, lambda done, total: None, True, make())
        networks[name] = open_network(weights)
    for test in tests:
        crops = with_second_views(read_crops(test))[0]
        for name, embed in networks.items():
            for band, figures in rank(crops, embed).items():
                print(test.name, band, name, *(f"{key} {value:.3g}" for key, value in figures.items()))
    for count in (1, TIMED_CROPS):
        planes = np.random.default_rng(0).integers(256, size=(count, 3, INPUT_PX, INPUT_PX), dtype=np.uint8)
        times_s = medians_s(*(partial(embed, planes) for embed in networks.values()), runs=500)
        each = (f"{name} {1e6 * s / count:.0f} us" for name, s in zip(networks, times_s, strict=True))
        print(f"{count} at a time:", *each)
