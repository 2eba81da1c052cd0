import cv2
import numpy as np
import pytest
import torch
from helpers import view_from

from esm_detector.architecture import SIZES
from esm_detector.detector import SHIPPED_WEIGHTS, Detector
from esm_detector.modules import BEF
from esm_detector.network import EsmYolo
from uav_core.errors import InputError
from uav_core.settings import DetectorSettings
from uav_learning.runtime import Runtime
from uav_sim.kinds import MissionKind
from uav_sim.renderer import Renderer, true_boxes
from uav_sim.scene import make_scene


@pytest.fixture(scope="module")
def frame():
    rng, view = np.random.default_rng(500), view_from(25)
    scene = make_scene(MissionKind(uavs=1, length_m=50, scattered=12), rng)
    corners = true_boxes(scene.vehicles, view, 0)
    return *Renderer(scene, rng).render(view, 0), (corners[:, :2] + corners[:, 2:]) / 2


@pytest.mark.parametrize("zoom", [0.5, 1, 1.03, 6])
def test_vehicles_are_found_at_any_known_scale_in_the_pictures_own_pixels(frame, zoom):
    rgb, ir = (cv2.resize(band, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) for band in frame[:2])
    found = Detector().detect(rgb, ir, metres_per_pixel=0.13 / zoom)
    found = found[found.scores >= DetectorSettings().sure_score]
    distances = np.linalg.norm(found.centres[:, None] / zoom - frame[2], axis=2)
    assert (distances.min(axis=0) < 4).sum() >= 11
    assert len(found) <= 14
    assert all(crop.ndim == 3 and 0 < max(crop.shape[:2]) <= 48 for crop in found.crops)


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


def test_a_file_that_is_no_model_is_refused():
    with pytest.raises(InputError, match="as an ONNX file"):
        Detector(DetectorSettings(weights=SHIPPED_WEIGHTS.with_suffix(".safetensors")))


def test_the_shipped_onnx_and_safetensors_files_are_one_network(frame):
    rgb, ir = np.ascontiguousarray(frame[0].transpose(2, 0, 1)[None]), frame[1][None, None]
    network, runtime = EsmYolo.load(SHIPPED_WEIGHTS.with_suffix(".safetensors")), Runtime(SHIPPED_WEIGHTS)
    with torch.no_grad():
        expected = network(torch.from_numpy(rgb), torch.from_numpy(ir)).numpy()
    np.testing.assert_allclose(runtime(rgb=rgb, ir=ir), expected, atol=5e-3)
    assert (runtime.card["classes"], runtime.card["bands"]) == (network.classes, ["rgb", "ir"])


@pytest.mark.parametrize("size", SIZES)
def test_every_size_uses_all_its_parameters(size):
    network = EsmYolo(SIZES[size], ["a", "b"])
    output = network(torch.rand(2, 3, 64, 96) * 255, torch.rand(2, 1, 64, 96) * 255)
    output.square().sum().backward()
    assert output.shape == (2, 7, 8, 12)
    assert [name for name, parameter in network.named_parameters() if parameter.grad is None] == []


def test_bef_computes_the_papers_equations():
    bef, rgb, ir = BEF(3, 1), torch.rand(2, 3, 8, 8), torch.rand(2, 1, 8, 8)
    both = torch.cat(
        [branch.mix(0.5 * band * branch.mask(0.5 * band) + band) for branch, band in ((bef.rgb, rgb), (bef.ir, ir))],
        dim=1,
    )
    torch.testing.assert_close(bef(rgb, ir), bef.modal_factor(both) * both)
