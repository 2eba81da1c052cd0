import json

import cv2
import numpy as np
import pytest
import torch
from appearance import regular_row
from hypothesis import given
from hypothesis import strategies as st

from uav_association.appearance import SHIPPED_WEIGHTS, embed, open_network, similarity, to_input
from uav_association.reid.crops import CropSet, read_crops
from uav_association.reid.losses import plain_triplet, weighted_triplet
from uav_association.reid.network import PolarNet
from uav_association.reid.ranking import rank, with_second_views
from uav_core.arrays import objects
from uav_core.crops import cut_crop
from uav_core.settings import Settings, TrackerSettings


@pytest.fixture(scope="module")
def crops(pairs):
    return read_crops(pairs)


def test_the_shipped_network_finds_unseen_vehicles_again_in_both_bands(crops):
    figures = rank(crops, open_network(SHIPPED_WEIGHTS))
    assert min(figures[band]["queries"] for band in ("rgb", "ir")) > 100
    assert min(figures[band]["map"] for band in ("rgb", "ir")) > 0.95


def test_the_two_weights_files_agree(crops):
    with torch.inference_mode():
        eager = PolarNet.load(SHIPPED_WEIGHTS)(torch.from_numpy(crops.pixels[:9])).numpy()
    np.testing.assert_allclose(open_network(SHIPPED_WEIGHTS)(crops.pixels[:9]), eager, atol=1e-3)


@given(st.floats(0, 360), st.integers(0, 11), st.sampled_from([0, 1]))
def test_a_vehicle_looks_the_same_from_any_heading(frame, heading_deg, vehicle, band):
    centre, picture = frame[2][vehicle], frame[band]
    turned = cv2.warpAffine(picture, cv2.getRotationMatrix2D(centre - 0.5, heading_deg, 1), picture.shape[1::-1])
    one, two = embed([cut_crop(each, [*(centre - 19), 38, 38]) for each in (picture, turned)], TrackerSettings())
    assert similarity(one, two) > 0.93


def test_pictures_in_different_bands_are_not_compared(frame):
    colour, grey = embed([cut_crop(each, [*(frame[2][0] - 19), 38, 38]) for each in frame[:2]], TrackerSettings())
    assert np.isnan([similarity(colour, grey), similarity(colour, 0 * colour)]).all()
    assert similarity(colour + grey, 3 * grey) == pytest.approx(1)


@given(st.floats(-50, 690), st.floats(-50, 560), st.floats(1, 300), st.floats(1, 300))
def test_any_box_gives_a_small_square_crop(frame, left, top, width, height):
    crop = cut_crop(frame[0], [left, top, width, height])
    assert crop.shape[0] == crop.shape[1] <= 48
    assert to_input([crop]).shape == (1, 3, 32, 32)


def test_map_and_ranks_follow_the_usual_rules():
    angles = np.radians([0, 1, 50, 20, 21])  # the second is its own camera's, so it does not count for the first
    crops = CropSet(angles, np.array([0, 0, 0, 1, 1]), np.array([1, 1, 2, 1, 2]), np.zeros(5, bool), objects("aaabb"))
    figures = rank(crops, lambda each: np.column_stack([np.cos(each), np.sin(each)]))["rgb"]
    assert figures["map"] == pytest.approx(np.mean([1 / 3, 1 / 3, (1 / 3 + 2 / 4) / 2, 1, 1]))
    assert (figures["rank1"], figures["rank5"]) == (0.4, 1)


@pytest.mark.parametrize("loss", [plain_triplet, weighted_triplet])
def test_a_triplet_loss_is_low_only_when_each_vehicle_is_nearest_to_itself(loss):
    same = torch.tensor([0, 0, 1, 1])[:, None] == torch.tensor([0, 0, 1, 1])
    apart, mixed = (
        torch.cdist(*[torch.tensor(each)[:, None]] * 2) for each in ([0, 0.1, 1.5, 1.6], [0, 1.5, 0.1, 1.6])
    )
    assert loss(apart, same & (apart > 0), ~same) < 0.01 < 1.5 < loss(mixed, same & (mixed > 0), ~same)


@pytest.mark.parametrize("band", [0, 1])
def test_looks_settle_a_regular_row_that_geometry_cannot(band):
    blind = Settings(tracker={"appearance": False})
    assert not any(regular_row(500, band, blind))
    right = regular_row(500, band, Settings())
    assert len(right) >= 5
    assert all(right)


def test_crops_are_cut_trained_on_and_measured_by_the_command_line(cli, pairs, tmp_path):
    assert cli("crops", "--data", pairs, "--every", 2, "--out", tmp_path / "crops").returncode == 0
    short = [f"--set={each}" for each in ("steps=100", "batch=64", "checkpoints=1", "size=small")]
    trained = cli("train", "--model", "reid", "--data", tmp_path, "--out", tmp_path / "run", *short)
    assert trained.returncode == 0, trained.stderr
    cli("val", "--model", "reid", "--data", tmp_path, "--weights", tmp_path / "run" / "weights.onnx", "--out", tmp_path)
    PolarNet().eval().export(tmp_path / "untrained.onnx")
    untrained = rank(with_second_views(read_crops(tmp_path))[0], open_network(tmp_path / "untrained.onnx"))["rgb"][
        "map"
    ]
    assert json.loads((tmp_path / "metrics.json").read_text())["rgb"]["map"] > untrained + 0.1
    assert cv2.imread(str(tmp_path / "heat.png")).std() > 20
    assert (
        "needs a folder of pictures" in cli("val", "--model", "reid", "--data", pairs / "rgb", "--out", tmp_path).stderr
    )
