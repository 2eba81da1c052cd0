"""The detector's network. ESM-YOLO is BEF, a CSP backbone that ends in IASPP, a pyramid of CBCSP blocks, and heads.

The matching paper's recogniser takes the bands and gives its boxes in the same way, with its own backbone and neck.
"""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from pydantic import TypeAdapter
from torch import Tensor, nn

from esm_detector import recogniser
from esm_detector.architecture import STRIDES, Architecture
from esm_detector.heads import Head
from esm_detector.modules import BEF, CBCSP, IASPP, SPP
from uav_core.pictures import BANDS, CHANNELS, Band
from uav_learning.blocks import CBL, CSP
from uav_learning.weights import load_weights

_PATCH_PX = 4


class DetectorNetwork(nn.Module):
    def __init__(self, architecture: Architecture, classes: Sequence[str], bands: Sequence[Band] = BANDS) -> None:
        super().__init__()
        self.architecture, self.classes, self.bands = architecture, list(classes), list(bands)
        self.fusion = _Fusion(architecture, bands)
        self.stages = (recogniser.backbone if architecture.neck_widths else _backbone)(architecture)
        self.neck = recogniser.Neck(architecture) if architecture.neck_widths else _Neck(architecture)
        self.heads: Sequence[Head] = nn.ModuleList(  # type: ignore[assignment]
            Head(width, len(classes), stride, anchors)
            for width, stride, anchors in zip(self.neck.widths, STRIDES, architecture.anchors or [()], strict=False)
        )

    def forward(self, rgb: Tensor, ir: Tensor) -> Tensor | list[Tensor]:
        """8-bit levels (B, 3, H, W) and (B, 1, H, W) to boxes (B, 5 + classes, N), as `architecture` lays them out.

        In training it gives each head's cells, not decoded.
        """
        features = [self.fusion(rgb, ir)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        cells = [head(level) for head, level in zip(self.heads, self.neck(*features[-3:]), strict=True)]
        if self.training:
            return cells
        decoded = [head.decode(each) for head, each in zip(self.heads, cells, strict=True)]
        return torch.cat([boxes.transpose(1, 2).flatten(2) for boxes in decoded], dim=2)

    @property
    def card(self) -> dict[str, Any]:
        return {
            "model": "recogniser" if self.architecture.neck_widths else "esm-yolo",
            "architecture": asdict(self.architecture),
            "classes": self.classes,
            "bands": self.bands,
        }

    @classmethod
    def load(cls, path: Path) -> "DetectorNetwork":
        """From a safetensors file, or the one beside an ONNX file."""
        state, card = load_weights(path.with_suffix(".safetensors"), "detector")
        network = cls(TypeAdapter(Architecture).validate_python(card["architecture"]), card["classes"], card["bands"])
        network.load_state_dict(state)
        return network.eval()


class _Fusion(nn.Module):
    """Both bands to one map: of pixels, or at stride 8."""

    def __init__(self, architecture: Architecture, bands: Sequence[Band]) -> None:
        super().__init__()
        self._fuses_pixels = architecture.patch_widths is None
        channels, widths = (CHANNELS["rgb"], CHANNELS["ir"]), architecture.band_widths
        self.stems = nn.ModuleList(
            nn.Sequential(CBL(inputs, patch, _PATCH_PX, _PATCH_PX), CBL(patch, width, 3, 2))
            if band in bands
            else _NoStem(width)
            for band, inputs, patch, width in zip(
                BANDS, channels, architecture.patch_widths or (), widths, strict=False
            )
        )
        self.bef = BEF(channels if self._fuses_pixels else widths, widths) if architecture.bef else None

    def forward(self, rgb: Tensor, ir: Tensor) -> Tensor:
        if self._fuses_pixels:
            bands = [rgb.float() / 255, ir.float() / 255]
        else:
            bands = [stem(band.float()) for stem, band in zip(self.stems, (rgb, ir), strict=True)]
        return self.bef(*bands) if self.bef else torch.cat(bands, dim=1)


class _NoStem(nn.Module):
    """For a band that is never shown. Batch normalisation of its one level would magnify rounding errors."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def forward(self, band: Tensor) -> Tensor:
        return band.new_zeros(band.shape[0], self.width, band.shape[2] // STRIDES[0], band.shape[3] // STRIDES[0])


def _backbone(architecture: Architecture) -> nn.ModuleList:
    fused, widths, depths = sum(architecture.band_widths), architecture.widths, architecture.depths
    if architecture.patch_widths:
        first: list[nn.Module] = [CSP(fused, widths[0], depths[0])]
    else:  # the 6 x 6 convolution is YOLOv5's Focus layer in another form
        half = widths[0] // 2
        first = [CBL(fused, half, 6, 2), CBL(half, widths[0], 3, 2), CSP(widths[0], widths[0], depths[0])]
    stages = [first] + [
        [CBL(inputs, outputs, 3, 2), CSP(outputs, outputs, depth)]
        for (inputs, outputs), depth in zip(pairwise(widths), depths[1:], strict=True)
    ]
    last = widths[-1]
    stages[-1].insert(
        1,
        IASPP(last, last, architecture.pools, architecture.sliding_pools, architecture.activation)
        if architecture.iaspp
        else SPP(last, last),
    )
    return nn.ModuleList(nn.Sequential(*layers) for layers in stages)


class _Neck(nn.Module):
    """From stride 32 down to 8 and, for a network with three heads, up again."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()

        def block(inputs: int, outputs: int) -> nn.Module:
            if architecture.cbcsp:
                return CBCSP(inputs, outputs, architecture.neck_depth, architecture.activation)
            return CSP(inputs, outputs, architecture.neck_depth + 1)

        self.widths = fine, middle, coarse = architecture.widths[-3:]
        self.upsample = nn.Upsample(scale_factor=2)
        self.from_32, self.merge_16 = CBL(coarse, middle), block(2 * middle, middle)
        self.from_16, self.merge_8 = CBL(middle, fine), block(2 * fine, fine)
        self.way_back: Any = nn.ModuleList(
            nn.ModuleList([CBL(inputs, inputs, 3, 2), block(2 * inputs, outputs)])
            for inputs, outputs in ((fine, middle), (middle, coarse))
            if architecture.anchors
        )

    def forward(self, at_8: Tensor, at_16: Tensor, at_32: Tensor) -> list[Tensor]:
        at_32 = self.from_32(at_32)
        at_16 = self.from_16(self.merge_16(torch.cat([self.upsample(at_32), at_16], dim=1)))
        levels = [self.merge_8(torch.cat([self.upsample(at_16), at_8], dim=1))]
        for (halve, merge), lateral in zip(self.way_back, (at_16, at_32), strict=False):
            levels.append(merge(torch.cat([halve(levels[-1]), lateral], dim=1)))
        return levels
