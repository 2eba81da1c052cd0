"""What BEF makes of two bands, as in the paper's figure 5."""

import logging
from collections.abc import Callable
from pathlib import Path

import torch

from esm_detector.datasets.samples import Sample, with_scales
from esm_detector.network import DetectorNetwork
from uav_core.arrays import Array

log = logging.getLogger(__name__)
FusionViewer = Callable[[Sample], tuple[Array, Array, Array]]


def fusion_viewer(weights: Path) -> FusionViewer | None:
    """A function from a sample to its first tile's RGB (H, W, 3), infrared (H, W) and fused maps (C, h, w)."""
    if not weights.with_suffix(".safetensors").exists():
        log.info("The fusion is not drawn: that needs the safetensors file beside %s.", weights.name)
        return None
    network = DetectorNetwork.load(weights)

    def view(sample: Sample) -> tuple[Array, Array, Array]:
        rgb, ir = with_scales([sample])[0].first_tile().values()
        with torch.inference_mode():
            return (
                rgb[0].transpose(1, 2, 0),
                ir[0, 0],
                network.fusion(torch.from_numpy(rgb), torch.from_numpy(ir))[0].numpy(),
            )

    return view
