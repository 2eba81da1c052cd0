"""A plain CNN of convolutions, batch normalisation and max pooling, which sees a crop in polar coordinates.

There, turning the vehicle only shifts the picture along the angle, and the last pooling forgets that shift.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from uav_association.appearance import INPUT_PX
from uav_core.radio import APPEARANCE_SIZE
from uav_learning.blocks import CBL
from uav_learning.weights import export_onnx, load_weights, save_pair

WIDTHS = (16, 32, 64, 128)
_RADII, _ANGLES = 16, 32
_SAMPLED_ANGLES = 46  # more than a turn, since the convolutions use some up and must not see an end


class Embedder(nn.Module):
    """Any `body` from levels (B, 3, H, W) to `features` numbers, with the head that every such network gets."""

    def __init__(self, body: nn.Module, features: int) -> None:
        super().__init__()
        self.body = body
        self.head = nn.Sequential(nn.Linear(features, APPEARANCE_SIZE, bias=False), nn.BatchNorm1d(APPEARANCE_SIZE))

    def forward(self, crops: Tensor) -> Tensor:
        """8-bit levels (B, 3, S, S) to unit vectors (B, APPEARANCE_SIZE). A grey crop has three equal channels."""
        return functional.normalize(self.head(self.body(crops.float() / 64 - 2).float()).float())

    @property
    def card(self) -> dict[str, Any]:
        return {"model": "reid"}

    def export(self, path: Path) -> None:
        example = {"crops": torch.zeros(2, 3, INPUT_PX, INPUT_PX, dtype=torch.uint8)}
        export_onnx(self, example, {0: torch.export.Dim("count")}, self.card, path)

    def save(self, path: Path) -> None:
        save_pair(self, self.export, path)


class PolarNet(Embedder):
    def __init__(self, widths: Sequence[int] = WIDTHS) -> None:
        super().__init__(_Body(widths), 2 * widths[-1])
        self.widths = list(widths)

    @property
    def card(self) -> dict[str, Any]:
        return super().card | {"widths": self.widths}

    @classmethod
    def load(cls, path: Path) -> "PolarNet":
        state, card = load_weights(path.with_suffix(".safetensors"), "reid")
        network = cls(card["widths"])
        network.load_state_dict(state)
        return network.eval()


class _Body(nn.Module):
    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        radius = (torch.arange(_RADII) + 0.5)[:, None] / _RADII * 0.92
        angle = torch.arange(_SAMPLED_ANGLES) * 2 * torch.pi / _ANGLES
        self.grid: Tensor
        self.register_buffer("grid", torch.stack([radius * angle.cos(), radius * angle.sin()], -1), persistent=False)
        one, two, three, four = widths
        self.layers = nn.Sequential(
            CBL(3, one, 3, padding=(1, 0)), nn.MaxPool2d(2),
            CBL(one, two, 3, padding=(1, 0)), nn.MaxPool2d(2),
            CBL(two, three, 3, padding=(1, 0)),
            CBL(three, four, (_RADII // 4, 1), padding=(0, 0)), CBL(four, four),
        )  # fmt: skip

    def forward(self, crops: Tensor) -> Tensor:
        polar = functional.grid_sample(crops, self.grid.expand(crops.shape[0], -1, -1, -1), align_corners=False)
        around = self.layers(polar).flatten(2)
        return torch.cat([around.mean(dim=2), around.amax(dim=2)], dim=1)
