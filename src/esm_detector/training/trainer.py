"""From a recipe and a data folder to weights."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from esm_detector.architecture import OBJECTNESS, OUTPUT_STRIDE, SIZES
from esm_detector.detector import Detector
from esm_detector.network import EsmYolo
from esm_detector.training.crops import Crop, CropSampler
from esm_detector.training.datasets import Sample, read_source
from esm_detector.training.loss import Targets, detection_loss, make_targets
from esm_detector.training.recipe import Recipe
from esm_detector.training.validation import vehicle_ap50
from uav_core.errors import InputError
from uav_core.settings import DetectorSettings
from uav_learning.loop import best_device, fit, schedule
from uav_learning.weights import save_weights

log = logging.getLogger(__name__)
_HARD_LOGIT = -0.6  # a false box that scores 0.35 or more is shown again
_MIN_FALSE_DISTANCE_PX = 8  # outside every box; nearer cells are only badly placed


def train(recipe: Recipe, data: Path, out: Path, progress: Callable[[int, int], None]) -> Path:
    """Write `SIZE.safetensors` and `SIZE.onnx` into `out` at each checkpoint, and return the ONNX file."""
    torch.manual_seed(recipe.seed)
    sources, held_out = [], {}
    for name, source in recipe.sources.items():
        samples = read_source(source, data, recipe.classes)
        held_out[name] = [sample for sample in samples if sample.matches(source.held_out)]
        sources.append((source, [sample for sample in samples if not sample.matches(source.held_out)]))
        if not sources[-1][1]:
            raise InputError(f"Every picture of the source '{name}' is held out.")
        log.info("%s: %d pictures to train on, %d held out", name, len(sources[-1][1]), len(held_out[name]))
    sampler = CropSampler(sources, recipe.crop_px, np.random.default_rng(recipe.seed))
    device = best_device()
    network = EsmYolo(SIZES[recipe.size], recipe.classes).to(device)

    def draw_batch() -> tuple[list[Crop], Tensor, Targets]:
        crops = [sampler.draw() for _ in range(recipe.batch)]
        pixels = torch.from_numpy(np.stack([crop.pixels for crop in crops])).permute(0, 3, 1, 2)
        return crops, pixels.to(device), Targets.join([make_targets(crop) for crop in crops])

    drawer = ThreadPoolExecutor(1)
    batch = drawer.submit(draw_batch)

    def next_loss() -> Tensor:
        nonlocal batch
        crops, pixels, targets = batch.result()
        output = network(pixels[:, :3], pixels[:, 3:])
        _mine_false_boxes(sampler, crops, output)
        batch = drawer.submit(draw_batch)  # drawn during the backward pass
        return detection_loss(output, targets)

    file, losses, saved = out / f"{recipe.size}.onnx", [], 0
    steps = fit(network, next_loss, schedule(recipe.steps, recipe.minutes), recipe.learning_rate)
    for step, (done, loss, average) in enumerate(steps, 1):
        losses.append(loss)
        progress(round(done * recipe.steps), recipe.steps)
        if int(done * recipe.checkpoints) > saved:
            saved = int(done * recipe.checkpoints)
            assert isinstance(average, EsmYolo)
            save_weights(average, average.card, file.with_suffix(".safetensors"))
            average.export(file)
            log.info("step %d: loss %.3f%s", step, np.mean(losses), _measure(file, held_out))
            losses.clear()
    return file


def _mine_false_boxes(sampler: CropSampler, crops: list[Crop], output: Tensor) -> None:
    for crop, logits in zip(crops, output[:, OBJECTNESS].detach().float().cpu().numpy(), strict=True):
        cells = (np.argwhere(logits > _HARD_LOGIT)[:, None, ::-1] + 0.5) * OUTPUT_STRIDE
        outside_px = np.maximum(crop.corners[:, :2] - cells, cells - crop.corners[:, 2:]).max(axis=2)
        false = cells[outside_px.min(axis=1, initial=np.inf) > _MIN_FALSE_DISTANCE_PX, 0]
        if len(false):
            sampler.remember_false_box(crop, false[len(false) // 2])


def _measure(file: Path, held_out: dict[str, list[Sample]]) -> str:
    detector = Detector(DetectorSettings(weights=file, min_score=0.05))
    return "".join(
        f", {name} AP50 {vehicle_ap50(detector, samples):.3f}" for name, samples in held_out.items() if samples
    )
