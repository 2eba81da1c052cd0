import re
from dataclasses import replace

import cv2
import numpy as np
import pytest

from esm_detector.detector import Detector
from esm_detector.training.crops import CropSampler
from esm_detector.training.datasets import ANY_CLASS, Sample, read_source
from esm_detector.training.recipe import Source
from esm_detector.training.validation import vehicle_ap50
from uav_core.errors import InputError
from uav_core.settings import DetectorSettings
from uav_sim.training_pictures import write_training_pictures


def test_a_short_training_learns_and_its_weights_run(cli, tmp_path):
    assert cli("simulate", "--training-pairs", 12, "--out", tmp_path / "mine").returncode == 0
    (tmp_path / "recipe.yaml").write_text(
        "classes: [small, large]\nsteps: 400\nbatch: 8\ncrop_px: 128\ncheckpoints: 2\n"
        "sources: {mine: {folder: mine, held_out: ['*-0001?'], "
        "labels: {car: small, pickup: small, van: small, truck: large, bus: large}}}"
    )
    run = cli("train", tmp_path / "recipe.yaml", "--data", tmp_path, "--out", tmp_path / "run")
    assert run.returncode == 0, run.stderr
    first, second = map(float, re.findall(r"loss ([\d.]+), mine AP50", run.stderr))
    assert second < 0.9 * first
    assert list(Detector(DetectorSettings(weights=tmp_path / "run" / "nano.onnx")).classes) == ["small", "large"]
    assert b"network.py" not in (tmp_path / "run" / "nano.onnx").read_bytes()


def test_validation_scores_the_shipped_weights_high_and_misplaced_labels_low(tmp_path):
    write_training_pictures(tmp_path, 6, 500, lambda done, total: None)
    detector = Detector(DetectorSettings(min_score=0.05))
    samples = read_source(Source(folder="."), tmp_path, list(detector.classes))
    assert vehicle_ap50(detector, samples) > 0.88
    assert vehicle_ap50(detector, [replace(sample, corners=sample.corners + 25) for sample in samples]) < 0.1


def test_voc_gives_only_the_listed_split_and_the_named_labels(tmp_path):
    for folder in ("JPEGImages", "Annotations", "ImageSets/Main"):
        (tmp_path / folder).mkdir(parents=True)
    item = (
        "<object><name>{}</name><bndbox><xmin>10</xmin><ymin>20</ymin><xmax>40</xmax><ymax>35</ymax></bndbox></object>"
    )
    for name in ("a", "b"):
        cv2.imwrite(str(tmp_path / "JPEGImages" / f"{name}.jpg"), np.zeros((50, 80), np.uint8))
        items = "".join(item.format(label) for label in ("Car", "Person", "Other"))
        (tmp_path / "Annotations" / f"{name}.xml").write_text(
            f"<annotation><size><width>80</width><height>50</height></size>{items}</annotation>"
        )
    (tmp_path / "ImageSets/Main/train.txt").write_text("a\n")
    (sample,) = read_source(
        Source(folder=".", layout="voc", band="ir", labels={"Car": "car", "Other": "any"}), tmp_path, ["car"]
    )
    assert (sample.name, list(sample.bands), sample.classes.tolist()) == ("a", ["ir"], [0, ANY_CLASS])
    assert sample.corners[0] == pytest.approx([10, 20, 40, 35])


def test_a_bad_yolo_label_is_named(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((8, 8), np.uint8))
    (tmp_path / "classes.txt").write_text("car\n")
    (tmp_path / "a.txt").write_text("3 0.5 0.5 0.1 0.1\n")
    with pytest.raises(InputError, match=r"a\.txt"):
        read_source(Source(folder="."), tmp_path, ["car"])


def test_boxes_follow_their_vehicles_into_the_crops():
    picture = np.full((400, 400, 3), 60, np.uint8)
    picture[180:220, 160:240] = 250
    sample = Sample("a", {"rgb": picture}, np.array([[160.0, 180, 240, 220]]), np.array([0]), vehicle_px=80)
    sampler, errors = CropSampler([(Source(folder="."), [sample])], 96, np.random.default_rng(0)), []
    for crop in (sampler.draw() for _ in range(200)):
        if crop.classes.tolist() == [0] and not crop.turned and crop.corners.min() > 6 and crop.corners.max() < 90:
            left, top, right, bottom = crop.corners[0].round().astype(int)
            window = crop.pixels[top - 5 : bottom + 5, left - 5 : right + 5, 1].astype(float)
            if np.ptp(window) > 50:
                found = np.argwhere(window > (window.min() + window.max()) / 2).mean(axis=0) + 0.5
                errors.append(np.abs(found - np.array(window.shape) / 2).max())
    assert len(errors) > 15
    assert np.median(errors) < 0.7
