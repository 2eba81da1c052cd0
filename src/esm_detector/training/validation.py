"""Average precision on labelled pictures."""

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster

from esm_detector.detector import Detector
from esm_detector.training.datasets import IGNORED, Sample

_CAR_LENGTH_M = 4.5


def vehicle_ap50(detector: Detector, samples: list[Sample]) -> float:
    """AP at an IoU of 0.5 with all classes as one. Each picture's scale is taken from its labels, as if from a pose."""
    labels: list[dict[str, object]] = []
    found = []
    for index, sample in enumerate(samples):
        place = {"image_id": index, "category_id": 1}
        for (left, top, right, bottom), kind in zip(sample.corners.tolist(), sample.classes, strict=True):
            box = [left, top, right - left, bottom - top]
            labels.append(
                place | {"id": len(labels) + 1, "bbox": box, "area": box[2] * box[3], "iscrowd": int(kind == IGNORED)}
            )
        boxes = detector.detect(sample.bands.get("rgb"), sample.bands.get("ir"), _CAR_LENGTH_M / sample.vehicle_px)
        found += [
            place | {"bbox": box, "score": score}
            for box, score in zip(boxes.boxes.tolist(), boxes.scores.tolist(), strict=True)
        ]
    if not found or not labels:
        return 0.0
    truth = COCO(
        {
            "images": [{"id": i} for i in range(len(samples))],
            "annotations": labels,
            "categories": [{"id": 1, "name": "vehicle"}],
        }
    )
    evaluation = COCOeval_faster(truth, truth.loadRes(found), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    return float(np.mean(evaluation.eval["precision"][0, :, 0, 0, -1]))
