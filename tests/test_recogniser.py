import copy
import json
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch

from esm_detector.architecture import SIZES
from esm_detector.detector import Detector
from esm_detector.network import DetectorNetwork
from esm_detector.recogniser import SPPF
from uav_core.settings import DetectorSettings
from uav_learning.blocks import RepConv, fold_batch_norms


@pytest.mark.parametrize("outputs", [8, 16])
def test_a_rep_block_folds_into_one_convolution_with_the_same_output(outputs):
    torch.manual_seed(0)
    block, x = RepConv(8, outputs), torch.randn(4, 8, 9, 9) * 3 + 1
    for _ in range(30):  # so that the statistics are not the neutral ones
        block(x)
    fold_batch_norms(folded := copy.deepcopy(block))
    assert [type(each) for each in folded.modules()][2:] == [torch.nn.Conv2d]
    torch.testing.assert_close(folded(x), block.eval()(x), atol=1e-4, rtol=1e-4)


def test_pools_in_series_are_those_of_5_9_and_13():
    x = torch.randn(1, 2, 20, 20)
    pools = [torch.nn.functional.max_pool2d(x, side, 1, side // 2) for side in (1, 5, 9, 13)]
    assert torch.equal(SPPF()(x), torch.cat(pools, dim=1))


def test_the_papers_size_has_yolov7s_parameters_and_three_heads():
    whole = SIZES["recogniser-paper"]
    assert sum(each.numel() for each in DetectorNetwork(whole, ["car"]).parameters()) == pytest.approx(37.2e6, 0.005)
    thin = DetectorNetwork(replace(whole, widths=(16, 32, 64, 64), neck_widths=(8, 16, 32)), ["car"]).eval()
    assert thin(torch.zeros(1, 3, 64, 96), torch.zeros(1, 1, 64, 96)).shape == (1, 6, 3 * (96 + 24 + 6))


def test_it_is_trained_measured_exported_and_run_like_esm_yolo(cli, pairs, frame, tmp_path):
    short = [f"--set={each}" for each in ("steps=350", "batch=8", "crop_px=96", "checkpoints=1", "stand_ins=false")]
    trained = cli(
        "train", "--size", "recogniser", "--data", pairs, "--out", tmp_path, *short, "--set=learning_rate=0.005"
    )
    assert trained.returncode == 0, trained.stderr
    cli("val", "--data", pairs, "--weights", tmp_path / "weights.onnx", "--out", tmp_path)
    assert json.loads((tmp_path / "metrics.json").read_text())["all_as_one"]["ap50"] > 0.2
    cli("export", "--weights", tmp_path / "weights.onnx", "--out", tmp_path / "fixed.onnx")
    assert "BatchNormalization" not in {node.op_type for node in onnx.load(tmp_path / "fixed.onnx").graph.node}
    fixed, eager = (
        Detector(DetectorSettings(weights=tmp_path / name, runtime=runtime, min_score=0.1)).detect(*frame[:2], 0.13)
        for name, runtime in (("fixed.onnx", "cpu"), ("weights.safetensors", "torch"))
    )
    np.testing.assert_allclose(fixed.boxes[:3], eager.boxes[:3], atol=0.1)
    assert len(fixed) >= 3
