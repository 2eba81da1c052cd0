import json

import cv2
import numpy as np
import pytest
from helpers import view_from
from hypothesis import given
from hypothesis import strategies as st

from esm_detector.detector import Detector
from esm_detector.picture_files import pair_files
from esm_detector.tiling import MAX_TILE_PX, tiles
from uav_core.errors import InputError
from uav_core.frames import Frame
from uav_core.pictures import write_picture
from uav_core.settings import DetectorSettings
from uav_sim.renderer import Renderer
from uav_sim.scene import Scene, Vehicles

SURE = DetectorSettings(min_score=DetectorSettings().sure_score)


@pytest.mark.parametrize(("zoom", "known"), [(0.5, True), (1, True), (1.03, True), (6, True), (1, False), (5, False)])
def test_vehicles_are_found_at_any_scale_in_the_pictures_own_pixels(frame, zoom, known):
    rgb, ir = (cv2.resize(band, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) for band in frame[:2])
    found = Detector(DetectorSettings(min_score=0.5)).detect(rgb, ir, metres_per_pixel=0.13 / zoom if known else None)
    distances = np.linalg.norm(found.centres[:, None] / zoom - frame[2], axis=2)
    assert (distances.min(axis=0) < 4).sum() >= 11
    assert len(found) <= 14


def test_a_frames_boxes_carry_small_pictures(frame):
    found = Detector().annotate(Frame(1, view_from(25), *frame[:2])).detections
    assert len(found) >= 11
    assert all(crop.ndim == 3 and 0 < max(crop.shape[:2]) <= 48 for crop in found.crops)


def test_a_lone_bus_is_not_shrunk_away_as_a_large_car():
    rng, view, found = np.random.default_rng(1), view_from(0), 0
    for _ in range(5):
        bus = Vehicles(
            np.zeros((1, 2)), rng.uniform(0, 3, 1), np.zeros((1, 2)), np.array([[11.5, 2.5]]), np.array(["bus"])
        )
        bands = Renderer(Scene(1, 1, False, np.zeros((0, 2)), bus), rng, margin_m=42).render(view, 0)
        told, untold = (len(Detector(SURE).detect(*bands, scale)) for scale in (0.13, None))
        assert untold >= min(told, 1)
        found += told > 0
    assert found >= 3


def test_a_blank_or_tiny_picture_has_no_vehicles():
    assert (
        len(Detector().detect(np.zeros((480, 640, 3), np.uint8)))
        == len(Detector().detect(ir=np.zeros((1, 1), np.uint8)))
        == 0
    )


@pytest.mark.parametrize(
    ("bands", "cause"),
    [
        ({}, "needs"),
        ({"rgb": np.zeros((8, 8, 3))}, "uint8"),
        ({"rgb": np.zeros((8, 8, 3), np.uint8), "ir": np.zeros((4, 4), np.uint8)}, "one size"),
    ],
)
def test_wrong_pictures_are_refused(bands, cause):
    with pytest.raises(InputError, match=cause):
        Detector().detect(**bands)


def test_a_file_that_is_no_model_is_refused(tmp_path):
    (tmp_path / "notes.onnx").write_text("not a network")
    with pytest.raises(InputError, match="as an ONNX file"):
        Detector(DetectorSettings(weights=tmp_path / "notes.onnx"))


@pytest.mark.parametrize("useless", ["no rgb", "no ir", "black rgb", "flat ir"])
def test_either_band_may_be_missing_or_useless(frame, useless):
    rgb, ir, centres = frame
    rgb = {"no rgb": None, "black rgb": rgb // 40}.get(useless, rgb)
    ir = {"no ir": None, "flat ir": np.full_like(ir, 90)}.get(useless, ir)
    found = Detector(SURE).detect(rgb, ir, 0.13)
    assert (np.linalg.norm(found.centres[:, None] - centres, axis=2).min(axis=0) < 4).sum() >= 9
    assert len(found) <= 14


@given(st.integers(1, 5000), st.integers(1, 5000), st.sampled_from([None, (640, 512), (1280, 720)]), st.data())
def test_a_vehicle_anywhere_is_whole_in_a_tile_that_owns_it(width, height, fixed, data):
    centre = np.array([data.draw(st.floats(0, side)) for side in (width, height)])
    low, high = (np.clip(centre + reach, 0, [width, height]) for reach in (-55, 55))
    cut = list(tiles((width, height), fixed))
    owners = [tile for tile in cut if (tile.own[0] <= centre).all() and (centre <= tile.own[1]).all()]
    assert owners
    assert all((tile.origin <= low).all() and (high <= tile.origin + tile.size).all() for tile in owners)
    (size,) = {tile.size for tile in cut}
    assert size == fixed or (max(size) <= MAX_TILE_PX and size[0] % 32 == size[1] % 32 == 0)


def test_a_picture_of_many_tiles_has_each_vehicle_once(frame):
    rgb, ir, centres = frame
    centres = (centres + np.array([[[640 * x, 512 * y]] for x in range(4) for y in range(3)])).reshape(-1, 2)
    found = Detector(SURE).detect(np.tile(rgb, (3, 4, 1)), np.tile(ir, (3, 4)), 0.13)
    near = (np.linalg.norm(found.centres[:, None] - centres, axis=2) < 12).sum(axis=0)
    assert near.max() == 1
    assert near.mean() > 0.9


def test_detect_lists_the_boxes_of_paired_and_lone_files_and_survives_a_broken_one(cli, frame, tmp_path):
    rgb, ir, centres = frame
    for name, picture in {"day/a_co.PNG": rgb, "heat/a_ir.jpg": ir, "heat/b ü.png": ir}.items():
        write_picture(tmp_path / name, picture)
    (tmp_path / "day" / "cut.jpg").write_bytes(b"\xff\xd8")
    (tmp_path / "day" / "._a_co.PNG").write_bytes(b"left by macOS")
    out = tmp_path / "new" / "boxes.json"
    run = cli("detect", "--rgb", tmp_path / "day", "--ir", tmp_path / "heat", "--out", out, "--pictures", out.parent)
    assert run.returncode == 0
    assert run.stderr.count("left out") == run.stderr.count("left out cut.jpg") == 1
    rows = json.loads(out.read_text())
    assert {row["file"] for row in rows} == {"a_co.PNG", "b ü.png"}
    assert all(list(row) == ["file", "class", "score", "bbox"] for row in rows)
    boxes = np.array([row["bbox"] for row in rows if row["file"] == "a_co.PNG"])
    distances = np.linalg.norm((boxes[:, :2] + boxes[:, 2:] / 2)[:, None] - centres, axis=2)
    assert (distances.min(axis=0) < 4).sum() >= 11
    assert len(list(out.parent.glob("*.jpg"))) == 2

    refused = cli("detect", "--rgb", tmp_path / "day" / "cut.jpg", "--out", out)
    assert (refused.returncode, json.loads(out.read_text())) == (2, rows)


def test_files_pair_in_one_folder_and_folders_without_namesakes_are_refused(tmp_path):
    for name in ("both/1_co.png", "both/1_ir.png", "both/2_co.png", "other/3.png"):
        write_picture(tmp_path / name, np.zeros((4, 4), np.uint8))
    shots = pair_files(tmp_path / "both", tmp_path / "both")
    assert {shot.name: [file.name for file in shot.files.values()] for shot in shots} == {
        "1_co.png": ["1_co.png", "1_ir.png"],
        "2_co.png": ["2_co.png"],
    }
    with pytest.raises(InputError, match="unclear which to pair"):
        pair_files(tmp_path / "other", tmp_path / "both")
    (tmp_path / "both" / "1_co.png").unlink()
    with pytest.raises(InputError, match="namesake"):
        pair_files(tmp_path / "other", tmp_path / "both")
