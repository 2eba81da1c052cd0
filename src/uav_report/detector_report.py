"""What `val` writes: figures, precision-recall curves, a confusion matrix, and pictures of detections and of BEF."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from esm_detector.datasets.samples import Sample
from esm_detector.evaluation.validation import RECALLS, Curve, Evaluation
from uav_core.arrays import Array
from uav_core.files import staged
from uav_core.pictures import write_picture
from uav_report.overlay import draw_detections

_PICTURES, _FUSION_PICTURES, _FUSED_MAPS = 12, 3, 16


def write_detector_report(
    out: Path, result: Evaluation, min_score: float, fuse: Callable[[Sample], tuple[Array, Array, Array]] | None
) -> dict[str, Any]:
    """Returns what `metrics.json` holds. The confusion matrix and the pictures count boxes from `min_score`."""
    names, confusion = [*result.classes, "background"], result.confusion(min_score)
    figures = {
        "pictures": len(result.samples),
        "map50": result.map50,
        "classes": {name: _describe(curve) for name, curve in result.by_class.items()},
        "all_as_one": _describe(result.vehicle),
        "confusion": {"min_score": min_score, "names": names, "true_by_found": confusion.tolist()},
    }
    labelled = [index for index, sample in enumerate(result.samples) if (sample.labels != "ignore").any()]
    with staged(out) as folder, matplotlib.rc_context({"text.parse_math": False}):
        (folder / "metrics.json").write_text(json.dumps(figures, indent=1), encoding="utf-8")
        _curves(result).savefig(folder / "precision_recall.png")
        _confusion(confusion, names, min_score).savefig(folder / "confusion.png")
        for index in _spread(labelled, _PICTURES):
            sample, found = result.samples[index], result.found[index]
            shown = found[found.scores >= min_score]
            bands = [draw_detections(picture, shown, sample.corners) for picture in sample.read().values()]
            write_picture(folder / "detections" / f"{sample.name}.jpg", np.hstack(bands))
        for index in _spread(labelled, _FUSION_PICTURES):
            if fuse:
                (folder / "fusion").mkdir(exist_ok=True)
                _fusion(*fuse(result.samples[index])).savefig(folder / "fusion" / f"{result.samples[index].name}.png")
    return figures


def _describe(curve: Curve) -> dict[str, float]:
    return {"labels": curve.labels, "ap50": curve.ap50, "ap50_95": curve.ap50_95}


def _spread(items: list[int], most: int) -> list[int]:
    return items[:: -(-len(items) // most) or 1]


def _curves(result: Evaluation) -> Figure:
    figure = Figure((7, 5), layout="constrained")
    axes = figure.subplots(subplot_kw={"xlabel": "Recall", "ylabel": "Precision", "xlim": (0, 1), "ylim": (0, 1.01)})
    for name, curve in result.by_class.items():
        axes.plot(RECALLS, curve.precision, label=f"{name} {curve.ap50:.3f}")
    axes.plot(RECALLS, result.vehicle.precision, "k--", label=f"all as one {result.vehicle.ap50:.3f}")
    axes.set_title(f"mAP50 {result.map50:.3f}")
    figure.legend(loc="outside right upper", title="AP50")
    return figure


def _confusion(counts: Array, names: list[str], min_score: float) -> Figure:
    figure = Figure((3 + 0.55 * len(names),) * 2, layout="constrained")
    axes = figure.subplots(subplot_kw={"xlabel": f"Found as, from a score of {min_score:g}", "ylabel": "Labelled as"})
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right")
    axes.set_yticks(range(len(names)), names)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour)
    return figure


def _fusion(rgb: Array, ir: Array, fused: Array) -> Figure:
    """Half of the single maps come from each end, since RGB's are first and infrared's last."""
    maps = (
        fused if len(fused) <= _FUSED_MAPS else np.concatenate([fused[: _FUSED_MAPS // 2], fused[-_FUSED_MAPS // 2 :]])
    )
    low, high = np.percentile(maps, [1, 99], axis=(1, 2), keepdims=True)
    maps, side = (maps - low) / np.maximum(high - low, 1e-6), int(np.ceil(np.sqrt(len(maps))))
    maps = np.pad(maps, ((0, side**2 - len(maps)), (0, 0), (0, 0)))
    sheet = np.vstack([np.hstack(row) for row in maps.reshape(side, side, *maps.shape[1:])]).clip(0, 1)
    figure = Figure((11, 9.5), layout="constrained")
    panels = {
        "RGB": rgb,
        "Infrared": np.dstack([ir] * 3),
        "Fused: mean of the channels": fused.mean(axis=0),
        "Fused: single channels": sheet,
    }
    for axes, (title, picture) in zip(figure.subplots(2, 2).flat, panels.items(), strict=True):
        axes.imshow(picture)
        axes.set(title=title, xticks=[], yticks=[])
    return figure
