import json

import cv2
import numpy as np
import pytest
import torch
from low_light import darkened

from esm_detector.detector import SHIPPED_WEIGHTS, Detector
from esm_detector.low_light.darkness import Darkness
from esm_detector.low_light.mirnet import SHAPES, Mirnet
from esm_detector.low_light.treatments import SHIPPED_MIRNET, gain, open_treatment
from uav_association.tracking.onboard import Onboard
from uav_cli.replay import replay
from uav_core.errors import InputError
from uav_core.settings import DetectorSettings, load_settings
from uav_report.scoring import Truth, score
from uav_sim.kinds import MISSION_KINDS
from uav_sim.mission import Mission
from uav_sim.recorder import write_bag


@pytest.fixture(scope="module")
def dark(frame):
    return Darkness().of(frame[0], np.random.default_rng(0))


def test_darkness_has_the_stated_level_and_noise():
    dark = Darkness(jpeg_quality=None).of(np.full((200, 200, 3), 160, np.uint8), np.random.default_rng(0))
    assert (dark.mean(), dark.var()) == pytest.approx((16, 16 / 4 + 1 + 1 / 12), rel=0.02)


@pytest.mark.parametrize("treatment", ["gain", "gamma", "clahe", "mirnet"])
def test_the_detector_sees_a_dark_picture_lifted_and_a_bright_one_as_it_is(frame, dark, treatment):
    settings = DetectorSettings(low_light=treatment)
    treated, plain = Detector(settings), Detector(DetectorSettings(low_light="off"))
    lifted = open_treatment(settings)(dark)

    def scores(detector, picture):
        return detector.detect(picture, None, 0.13).scores.tolist()

    assert lifted.mean() > 5 * dark.mean()
    assert scores(treated, dark) == scores(plain, lifted) != scores(plain, dark)
    assert scores(treated, frame[0]) == scores(plain, frame[0])


def test_mirnet_restores_more_than_the_gain_at_any_size_and_in_every_runtime(frame, dark):
    by_onnx, by_torch = (
        open_treatment(DetectorSettings(low_light="mirnet", runtime=name)) for name in ("cpu", "torch")
    )
    wide, clean = (np.tile(each, (1, 2, 1))[:101, :1203] for each in (dark, frame[0]))  # two tiles, both padded

    def psnr(picture):
        return cv2.PSNR(clean, cv2.convertScaleAbs(picture, alpha=clean.mean() / picture.mean()))

    assert psnr(by_onnx(wide)) > psnr(gain(wide)) + 0.5
    assert np.abs(by_onnx(wide).astype(int) - by_torch(wide)).max() <= 1


def test_mirnet_at_the_papers_shape_has_its_groups_blocks_and_streams():
    network = Mirnet(SHAPES["paper"])
    kinds = [type(module).__name__ for module in network.modules()]
    assert [kinds.count(name) for name in ("MRB", "DAU", "SKFF")] == [3 * 2, 3 * 2 * 2 * 3, 3 * 2 * 4]
    levels = torch.randint(256, (1, 3, 32, 32))
    assert network.eval()(levels).tolist() == levels.tolist()  # until it is trained, its residual is zero


def test_ground_that_is_lit_already_keeps_its_contrast(frame):
    patch, low_key = np.s_[200:300, 250:380], frame[0] // 8
    low_key[patch] = frame[0][patch]
    assert gain(low_key)[patch][20:-20, 20:-20].std() > 0.8 * frame[0][patch][20:-20, 20:-20].std()
    assert gain(low_key)[:100].mean() > 5 * low_key[:100].mean()


def test_a_dark_flight_is_mapped_but_rejects_no_cue(tmp_path):
    mission = Mission(MISSION_KINDS["five"], 500, ("rgb",))
    write_bag(darkened(mission.records()), tmp_path / "bag")
    run = replay([tmp_path / "bag"], mission.cues)
    assert score(run.map.targets, Truth.model_validate(mission.truth))["target_f1"] >= 0.8
    assert "sar_rejected" not in {target.status for target in run.map.targets}
    assert "too dark" in run.warnings[0]


def test_weights_of_another_network_are_refused_at_the_start():
    with pytest.raises(InputError, match="holds MIRNet, not a re-identification network"):
        Onboard("uav1", None, load_settings(overrides={"tracker.reid_weights": SHIPPED_MIRNET}))
    with pytest.raises(InputError, match="holds a detector, not MIRNet"):
        Detector(DetectorSettings(low_light="mirnet", mirnet_weights=SHIPPED_WEIGHTS))
    with pytest.raises(InputError, match="holds MIRNet, not a detector"):
        Detector(DetectorSettings(weights=SHIPPED_MIRNET))


def test_mirnet_learns_and_is_measured_by_the_command_line(cli, pairs, tmp_path):
    short = [f"--set={each}" for each in ("steps=80", "crop_px=64", "checkpoints=1", "learning_rate=0.003")]
    trained = cli("train", "--model", "mirnet", "--size", "small", "--data", pairs, "--out", tmp_path, *short)
    assert trained.returncode == 0, trained.stderr
    cli("val", "--model", "mirnet", "--data", pairs, "--weights", tmp_path / "weights.onnx", "--out", tmp_path)
    figures = json.loads((tmp_path / "metrics.json").read_text())
    assert figures["mirnet"]["psnr_at_equal_mean_db"] > figures["gain"]["psnr_at_equal_mean_db"] + 0.1
    assert figures["gain"]["psnr_db"] > figures["off"]["psnr_db"] + 5
