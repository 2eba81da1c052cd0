import json

import cv2
import numpy as np
import pytest

from esm_detector.datasets.samples import Sample
from esm_detector.evaluation.validation import Evaluation
from uav_core.arrays import objects
from uav_core.detections import Detections


def evaluation(labels, found):
    """Objects stand in a row, 100 pixels apart. A box is its place in the row, its score and its class."""
    corners = np.array([[100.0 * place, 0, 100 * place + 40, 20] for place in range(len(labels))]).reshape(-1, 4)
    places, scores, names = zip(*found, strict=True) if found else ((), (), ())
    boxes = Detections.from_boxes([[100 * place, 0, 40, 20] for place in places], scores, names)
    return Evaluation([Sample("a", {}, np.array([99_000, 50]), corners, objects(labels))], [boxes], ["car", "van"])


def test_a_wrong_class_costs_that_class_but_is_still_a_vehicle():
    result = evaluation(["car", "van", "car"], [(0, 0.9, "car"), (1, 0.8, "car"), (2, 0.7, "car")])
    assert result.vehicle.ap50 == pytest.approx(1)
    assert result.by_class["car"].ap50 == pytest.approx((51 + 50 * 2 / 3) / 101)
    assert result.by_class["van"].ap50 == 0
    assert result.confusion(0.75).tolist() == [[1, 0, 1], [1, 0, 0], [0, 0, 0]]


def test_a_box_on_something_ignored_counts_neither_way_and_a_second_box_is_false():
    found = [(1, 0.95, "car"), (2, 0.92, "car"), (0, 0.9, "car"), (0, 0.8, "van"), (5, 0.7, "car")]
    result = evaluation(["car", "ignore", "any"], found)
    assert list(result.by_class) == ["car"]
    assert (result.map50, result.vehicle.labels) == (pytest.approx(1), 2)
    assert result.confusion(0.5).tolist() == [[1, 0, 0], [0, 0, 0], [1, 1, 0]]


def test_a_full_car_park_is_counted_whole_and_empty_sides_score_nothing():
    assert evaluation(["car"] * 300, [(place, 0.9, "car") for place in range(300)]).map50 == pytest.approx(1)
    assert evaluation(["car"], []).map50 == 0
    assert evaluation(["car"], []).confusion(0.5)[0, -1] == evaluation([], [(0, 0.9, "car")]).confusion(0.5)[-1, 0] == 1


def test_val_scores_the_shipped_weights_and_draws_its_pictures(cli, pairs, tmp_path):
    run = cli("val", "--data", pairs, "--out", tmp_path)
    assert run.returncode == 0, run.stderr
    figures = json.loads((tmp_path / "metrics.json").read_text())
    assert figures["pictures"] == 12
    assert figures["all_as_one"]["ap50"] > 0.88
    assert f"mAP50 {figures['map50']:.3f}" in run.stdout
    for pattern in ("precision_recall.png", "confusion.png", "detections/*.jpg", "fusion/*.png"):
        assert cv2.imread(str(next(tmp_path.glob(pattern)))).std() > 10
