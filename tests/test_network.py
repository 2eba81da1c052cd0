from dataclasses import replace
from typing import get_args

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from esm_detector.architecture import SIZES, Activation
from esm_detector.modules import BEF, CBCSP, IASPP
from esm_detector.network import DetectorNetwork
from uav_learning.blocks import fold_batch_norms

THIN_PAPER = replace(SIZES["paper"], widths=(16, 16, 32, 32), depths=(1, 1, 1, 1), neck_depth=1)
VARIANTS = {
    "nano": SIZES["nano"],
    "small": SIZES["small"],
    "paper": THIN_PAPER,
    "baseline": replace(THIN_PAPER, bef=False, iaspp=False, cbcsp=False),
    **{f"no {name}": replace(SIZES["nano"], **{name: False}) for name in ("bef", "iaspp", "cbcsp")},
    **{name: replace(SIZES["nano"], activation=name) for name in get_args(Activation)[1:]},
}


def bands(batch=2, height=64, width=96):
    torch.manual_seed(0)
    return [torch.rand(batch, channels, height, width) * 255 for channels in (3, 1)]


def responsive(network):
    """Fresh normalisation statistics would let a deep network all but ignore its input."""
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    network.train()(*bands(4, 128, 128))
    return network.eval()


@pytest.mark.parametrize(("modules", "millions", "giga"), [(True, 80.18, 65.0), (False, 87.25, 69.71)])
def test_the_papers_network_and_its_baseline_have_the_size_and_cost_of_its_table_2(modules, millions, giga):
    with torch.device("meta"), FlopCounterMode(display=False) as counter:
        network = DetectorNetwork(replace(SIZES["paper"], bef=modules, iaspp=modules, cbcsp=modules), "abcdefgh")
        network(*bands(1, 512, 512))
    assert sum(each.numel() for each in network.parameters()) / 1e6 == pytest.approx(millions, rel=0.005)
    assert counter.get_total_flops() / 2e9 == pytest.approx(giga, rel=0.005)


@pytest.mark.parametrize("name", VARIANTS)
def test_every_variant_uses_all_its_parameters_and_folds_to_the_same_boxes(name):
    network = DetectorNetwork(VARIANTS[name], ["a", "b"])
    sum(cells.square().sum() for cells in network(*bands())).backward()
    assert [name for name, parameter in network.named_parameters() if parameter.grad is None] == []
    expected = responsive(network)(*bands())
    assert (expected[0] - expected[1]).abs().max() > 0.5
    assert expected.shape == (2, 7, 3 * (96 + 24 + 6) if VARIANTS[name].anchors else 96)
    fold_batch_norms(network)
    assert not any(isinstance(layer, torch.nn.BatchNorm2d) for layer in network.modules())
    torch.testing.assert_close(network(*bands()), expected, atol=1e-2, rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "module"), [("bef", BEF), ("iaspp", IASPP), ("cbcsp", CBCSP), ("mish", torch.nn.Mish)]
)
def test_a_switch_changes_its_module(name, module):
    def has(architecture):
        return any(isinstance(layer, module) for layer in DetectorNetwork(architecture, "a").modules())

    assert has(SIZES["nano"]) != has(VARIANTS.get(name) or VARIANTS[f"no {name}"])


def test_bef_computes_the_papers_equations():
    bef, (rgb, ir) = BEF((3, 1), (6, 2)), (band / 255 for band in bands())
    both = torch.cat(
        [branch.mix(0.5 * band * branch.mask(0.5 * band) + band) for branch, band in ((bef.rgb, rgb), (bef.ir, ir))],
        dim=1,
    )
    torch.testing.assert_close(bef(rgb, ir), bef.modal_factor(both) * both)
