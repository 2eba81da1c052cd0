"""ESM-YOLO: BEF, a CBCSP backbone that ends in IASPP, a feature pyramid and a head."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from esm_detector.architecture import CLASSES, INPUT_MULTIPLE, OBJECTNESS, Architecture
from esm_detector.modules import BEF, CBCSP, IASPP
from uav_learning.blocks import CBL
from uav_learning.weights import export_onnx, load_weights

_PATCH_PX = 4
_INITIAL_LOGIT = -4.5  # about one cell in a hundred holds a vehicle


class EsmYolo(nn.Module):
    def __init__(self, architecture: Architecture, classes: Sequence[str]) -> None:
        super().__init__()
        self.architecture, self.classes = architecture, list(classes)
        rgb_width, ir_width = architecture.band_widths
        widths, (middle, fine) = architecture.widths, architecture.neck_widths
        self.rgb_patches = CBL(3, rgb_width, _PATCH_PX, _PATCH_PX)
        self.ir_patches = CBL(1, ir_width, _PATCH_PX, _PATCH_PX)
        self.bef = BEF(rgb_width, ir_width)
        self.stages = nn.ModuleList(
            nn.Sequential(CBL(inputs, outputs, 3, 2), CBCSP(outputs, outputs, depth))
            for inputs, outputs, depth in zip(
                (rgb_width + ir_width, *widths), widths, architecture.depths, strict=False
            )
        )
        self.iaspp = IASPP(widths[2], widths[2] // 2, architecture.pools)
        self.neck_16 = nn.Sequential(CBCSP(widths[2] // 2 + widths[1], middle, 1), CBL(middle, fine))
        self.neck_8 = CBCSP(fine + widths[0], fine, 1)
        self.upsample = nn.Upsample(scale_factor=2)
        self.head = nn.Conv2d(fine, CLASSES.start + len(classes), 1)
        assert self.head.bias is not None
        self.head.bias.data[OBJECTNESS] = _INITIAL_LOGIT

    def forward(self, rgb: Tensor, ir: Tensor) -> Tensor:
        """8-bit levels (B, 3, H, W) and (B, 1, H, W) to (B, 5 + classes, H / 8, W / 8), as `architecture` lays out."""
        fused = self.bef(self.rgb_patches(rgb.float()), self.ir_patches(ir.float()))
        at_8 = self.stages[0](fused)
        at_16 = self.stages[1](at_8)
        at_32 = self.iaspp(self.stages[2](at_16))
        at_16 = self.neck_16(torch.cat([self.upsample(at_32), at_16], dim=1))
        return self.head(self.neck_8(torch.cat([self.upsample(at_16), at_8], dim=1)))

    @property
    def card(self) -> dict[str, Any]:
        return {
            "model": "esm-yolo",
            "architecture": asdict(self.architecture),
            "classes": self.classes,
            "bands": ["rgb", "ir"],
        }

    @classmethod
    def load(cls, path: Path) -> "EsmYolo":
        state, card = load_weights(path)
        network = cls(Architecture(**card["architecture"]), card["classes"])
        network.load_state_dict(state)
        return network.eval()

    def export(self, path: Path) -> None:
        size = (4 * INPUT_MULTIPLE, 5 * INPUT_MULTIPLE)
        examples = {
            band: torch.zeros(1, channels, *size, dtype=torch.uint8) for band, channels in (("rgb", 3), ("ir", 1))
        }
        export_onnx(self, examples, INPUT_MULTIPLE, self.card, path)
